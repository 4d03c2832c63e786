//go:build unix

package acceptance

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func encoded(e encoding.Encoding) func(string) string {
	return func(text string) string {
		bytes, _ := e.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return bytes
	}
}

func TestTheShopSavedInAnyUsualWayGivesTheSameResults(t *testing.T) {
	t.Parallel()
	results := func(t *testing.T, save func(string) string, files ...string) []string {
		w := newWorld(t)
		w.copyShop()
		for _, glob := range files {
			paths, _ := filepath.Glob(w.path(glob))
			for _, path := range paths {
				name, _ := filepath.Rel(w.dir, path)
				w.write(name, save(w.read(name)))
			}
		}
		w.mustRun(0, "stepmesh run --format json:report.json")
		return verdicts(t, w.read("report.json"))
	}
	want := results(t, nil)
	require.Len(t, want, 18)
	indent := regexp.MustCompile(`(?m)^ +`)
	for name, save := range map[string]func(string) string{
		"UTF-8 with a mark, CRLF": encoded(unicode.UTF8BOM),
		"UTF-16 LE":               encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 BE":               encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"CR, no last line end":    func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r") },
		"trailing blanks":         func(text string) string { return strings.ReplaceAll(text, "\n", " \t\n") + "\n \n" },
		"features with tabs":      func(text string) string { return indent.ReplaceAllString(text, "\t") },
		"features pasted":         func(text string) string { return strings.NewReplacer("  ", "\u00A0 ", "n ", "n\u00A0").Replace(text) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := []string{"features/*", "stepmesh.yaml"}
			if strings.HasPrefix(name, "features") {
				files = files[:1]
			}
			got := results(t, save, files...)
			for i := range got {
				got[i] = strings.ReplaceAll(got[i], "\u00A0", " ")
			}
			assert.Equal(t, want, slices.Sorted(slices.Values(got)))
		})
	}
}

func TestUnusualFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	const german = "# language: de\nFunktionalität: Konto\nSzenario: Gebühr\nAngenommen alpha books Gebühr\t\n"
	long := `{"text": "` + strings.Repeat("x", 200<<10) + `"}`
	w.write("marked.feature", "\uFEFF"+german)
	w.write("long.feature", "Feature: Long\nScenario: Long\nGiven alpha files:\n\"\"\"\n"+long+"\n\"\"\"\n")
	w.mustRun(0, "stepmesh run marked.feature long.feature --team <alpha>")
	assert.Equal(t, []string{"alpha books Gebühr", "alpha files " + long}, w.entries())

	for want, content := range map[string]string{
		"bad.feature:2: the file is not UTF-8, but perhaps Windows-1252": encoded(charmap.Windows1252)(german),
		"UTF-16 with no byte-order mark":                                 encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))(german),
		"larger than the limit of 8 MiB":                                 strings.Repeat("#\n", 5<<20),
	} {
		w.write("bad.feature", content)
		assert.Contains(t, w.mustRun(2, "stepmesh run bad.feature --team <alpha>").stderr.String(), want)
	}
}
