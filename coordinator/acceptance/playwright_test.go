//go:build unix

package acceptance

import (
	"archive/zip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// browserShop copies the example, with the built teams in place of go run. Team web is installed in the world's own folder.
func browserShop(t *testing.T) *world {
	w := newWorld(t)
	require.NoError(t, os.CopyFS(w.path("features"), os.DirFS(filepath.Join(testbed.Root(), "teams/web/features"))))
	require.NoError(t, os.CopyFS(w.path("features"), os.DirFS(filepath.Join(testbed.Root(), "examples/browser/features"))))
	w.write("package.json", fromCheckout(t, "teams/web/package.json"))
	w.installCucumberJS("")
	config := fromCheckout(t, "examples/browser/stepmesh.yaml")
	w.write("stepmesh.yaml", strings.NewReplacer("go run ./teams/", "", "../../teams/web", ".", "../..", ".").Replace(config))
	return w
}

// unzip reads each file to its end, which checks it.
func unzip(t *testing.T, content string) map[string]string {
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	files := map[string]string{}
	for _, file := range archive.File {
		reader, err := file.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(reader)
		require.NoError(t, err)
		files[file.Name] = string(data)
	}
	return files
}

// embeddings returns the files of a JSON report, by their names.
func embeddings(t *testing.T, report string) map[string]string {
	var features []struct {
		Elements []struct {
			After []struct {
				Embeddings []struct {
					Name string
					Data []byte
				}
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(report), &features))
	files := map[string]string{}
	for _, scenario := range features[0].Elements {
		for _, hook := range scenario.After {
			for _, file := range hook.Embeddings {
				files[file.Name] = string(file.Data)
			}
		}
	}
	return files
}

func TestFullAPlaywrightTeamTakesOverASignIn(t *testing.T) {
	skipUnlessFull(t)
	w := browserShop(t)
	assert.Contains(t, w.mustRun(0, "stepmesh check --strict").stdout.String(), "0 errors")
	// The page is in a module variable, so two scenarios at once must not share a worker.
	assert.Contains(t, w.mustRun(0, "stepmesh run --parallel 2").stdout.String(), "2 scenarios (2 passed)")

	w.shared("", "alpha")
	failed := w.mustRun(1, "stepmesh run --publish <server> --use storefront=faulty --format json:run.json --format html:run.html --format pdf:run.pdf")
	assert.Contains(t, failed.stdout.String(), "the page shows a balance of 100.00 euros")
	assert.Contains(t, w.mustRun(0, "stepmesh trace").stdout.String(), "trace.zip (application/zip")

	attached := embeddings(t, w.read("run.json"))
	assert.True(t, strings.HasPrefix(attached["page.png"], "\x89PNG"))
	trace := unzip(t, attached["trace.zip"])
	assert.Contains(t, trace["trace.trace"], "addCookies")
	assert.Contains(t, trace["trace.network"], "[hidden]")
	// That is the form of the shop's cookies and tokens.
	secret := regexp.MustCompile(`\b[A-Z2-7]{26}\b`)
	for name, content := range trace {
		assert.Empty(t, secret.FindAllString(name+"\n"+content, -1), name)
	}
	for _, name := range []string{"trace.trace", "trace.network"} {
		for line := range strings.Lines(trace[name]) {
			assert.True(t, json.Valid([]byte(line)), line)
		}
	}

	b := w.browser()
	b.signIn("ada")
	b.open("/runs/1")
	b.click("A customer buys shoes")
	b.click("Screenshots and files")
	until[bool](b, `document.querySelector("figure img")?.naturalWidth === 800`)
	b.inspect("playwright-attachments")
	b.click("trace.zip")
	downloaded := func() bool {
		content, _ := os.ReadFile(w.path("trace.zip"))
		return string(content) == attached["trace.zip"]
	}
	w.await("the trace is downloaded from the web app", downloaded)

	require.NoError(t, os.Remove(w.path("trace.zip")))
	b.do(chromedp.Navigate("file://" + w.path("run.html")))
	until[bool](b, `document.querySelector("details[open] img")?.naturalWidth === 800`)
	b.keep("playwright-report")
	b.click("Save the file")
	w.await("the trace is saved from the report", downloaded)

	require.Contains(t, w.mustRun(0, "pdfdetach -list run.pdf").stdout.String(), "1: 1-trace.zip")
	w.mustRun(0, "pdfdetach -save 1 -o trace.zip run.pdf")
	assert.True(t, downloaded())
}
