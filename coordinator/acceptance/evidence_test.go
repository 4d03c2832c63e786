//go:build unix

package acceptance

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestThreeHundredFailuresFromThreeCausesGiveThreeGroups(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	random := rand.New(rand.NewPCG(6, 0))
	w.probe("alpha")
	feature := "Feature: Red\n"
	for i := range 300 {
		id := fmt.Sprintf("%08x", random.Uint32())
		amount := fmt.Sprintf("%.*f", random.IntN(3), random.Float64()*5000)
		at := time.Unix(1_700_000_000+random.Int64N(1e8), 0).UTC()
		feature += "Scenario: Journey\nGiven alpha fails with " + []string{
			fmt.Sprintf("refund of %s euros for order ORD-%d was rejected with status 409", amount, random.IntN(1e6)),
			fmt.Sprintf("refund of %s euros for order ORD-%d was rejected with status 503", amount, random.IntN(1e6)),
			fmt.Sprintf("account 7%s was locked at %s, %d tries ago", id, at.Format(time.RFC3339), 2+random.IntN(20)),
		}[i%3] + "\n"
	}
	w.write("features/a.feature", feature)
	counts := func(output string) (found []string) {
		for _, group := range regexp.MustCompile(`(?m)^  (\d+) × .*\n +(\w+)`).FindAllStringSubmatch(output, -1) {
			found = append(found, group[1]+" "+group[2])
		}
		return found
	}
	assert.Equal(t, []string{"100 refund", "100 refund", "100 account"}, counts(w.mustRun(1, "stepmesh run --team <alpha> --parallel 8").stdout.String()))
	assert.Equal(t, []string{"100 account", "100 refund", "100 refund"}, counts(w.mustRun(0, "stepmesh trace --groups --sort message").stdout.String()))
	assert.Equal(t, 3, strings.Count(w.mustRun(0, "stepmesh trace").stdout.String(), "  Trace "))
}

// sendSpan sends one as OTLP's JSON, below the span that a traceparent names.
func sendSpan(t testing.TB, endpoint, traceparent, id, text string) {
	parts := strings.Split(traceparent, "-")
	now := fmt.Sprint(time.Now().UnixNano())
	attribute := func(key, value string) object { return object{"key": key, "value": object{"stringValue": value}} }
	export := object{"resourceSpans": []object{{"resource": object{"attributes": []object{attribute("service.name", "vault")}}, "scopeSpans": []object{{"spans": []object{{
		"traceId": parts[1], "parentSpanId": parts[2], "spanId": strings.Repeat(id, 16), "name": "span " + id + " " + text, "kind": 2, "startTimeUnixNano": now, "endTimeUnixNano": now,
		"status":     object{"code": 2, "message": "refused " + text},
		"attributes": []object{attribute("echo", base64.StdEncoding.EncodeToString([]byte(text))), attribute("http.request.header.x_api_key", "only-the-component-knows")},
		"events":     []object{{"name": "exception", "attributes": []object{attribute("exception.message", "at "+url.QueryEscape(text))}}},
	}}}}}}}
	response, err := http.Post(endpoint+"/v1/traces", "application/json", strings.NewReader(export.String()))
	if assert.NoError(t, err) {
		assert.Equal(t, http.StatusOK, response.StatusCode)
		assert.NoError(t, response.Body.Close())
	}
}

func TestPlantedSecretsAppearNowhere(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "pdftotext")
	const parameter, bearer, apiKey, issued = "p@ss/w0rd+from=config&x", "bearer-of-the-team-77", "key-in-the-url-4711", "issued by/the+component"
	secrets := []string{parameter, bearer, apiKey, issued, "only-the-component-knows"}
	everything := strings.Join(secrets[:4], " ")
	w := newWorld(t)
	exported := startCollector(w, "http/protobuf")
	var latest sync.Map
	component := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		latest.Store("parent", r.Header.Get("Traceparent"))
		if endpoint, _ := latest.Load("endpoint"); r.URL.Path == "/login" {
			// This span comes before the step's result has made the issued value a secret.
			sendSpan(t, endpoint.(string), r.Header.Get("Traceparent"), "1", everything)
			time.Sleep(300 * time.Millisecond)
			fmt.Fprint(response, "secret ", issued)
			return
		}
		response.Header().Set("X-Echo", url.QueryEscape(everything))
		http.Error(response, fmt.Sprintf("%s %s %s", body, everything, base64.StdEncoding.EncodeToString([]byte(everything))), http.StatusTeapot)
	}))
	defer component.Close()
	w.env = append(w.env, "PLANTED="+parameter, "PROBE_BEARER="+bearer, "PROBE_API_KEY="+apiKey)
	w.shared("params: {planted: {env: PLANTED}}\n", "alpha", "beta")
	latest.Store("endpoint", w.vars["server"])
	w.write("features/a.feature", fmt.Sprintf(`Feature: Secrets
Scenario: Journey
Given alpha posts "${param.planted}" to %s/login
And after 200ms beta logs ${session.answer} and ${param.planted}
And alpha posts "${session.answer}" to %[1]s/pay
`, component.URL))

	shown := w.mustRun(1, "stepmesh run").String()
	parent, _ := latest.Load("parent")
	sendSpan(t, w.vars["server"], parent.(string), "2", everything)
	sendSpan(t, w.vars["server"], "00-"+strings.Repeat("ab", 16)+"-"+strings.Repeat("cd", 8)+"-01", "3", "of-another-trace")
	w.await("the late span is stored", func() bool { return strings.Contains(w.mustRun(0, "stepmesh trace").stdout.String(), "vault: span 2") })
	assert.Contains(t, w.mustRun(0, "stepmesh trace --scenario 0 --format json").stdout.String(), "span 1 [hidden] [hidden] [hidden] [hidden]")
	shown += w.last.String() + w.mustRun(0, "stepmesh trace").String()
	for _, format := range []string{"pretty", "junit", "json", "message", "html", "pdf"} {
		w.mustRun(0, fmt.Sprintf("stepmesh report 1 --format %s:out.%[1]s", format))
	}
	w.mustRun(0, "pdftotext -raw out.pdf")
	assert.Contains(t, w.read("out.txt"), "418 I'm a teapot: [hidden]")
	w.write("shown", shown+strings.ReplaceAll(w.read("out.txt"), "\n", ""))
	search := func() {
		for _, secret := range append(secrets, "of-another-trace") {
			for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret)} {
				w.nowhere(form)
			}
			// Inside longer text, base64 has three forms of it.
			for offset := range 3 {
				encoded := base64.StdEncoding.EncodeToString([]byte("xxx"[:offset] + secret))
				w.nowhere(encoded[4 : len(encoded)-4])
			}
		}
	}
	search()
	w.stopServer()
	exported.mu.Lock()
	require.NotEmpty(t, exported.spans)
	w.write("exported", fmt.Sprint(exported.spans)+w.server.String()+w.teams["alpha"].stderr.String())
	exported.mu.Unlock()
	search()
}

func TestTheReceiverKeepsToItsLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("features/a.feature", outline(1, "alpha fails"))
	w.mustRun(1, "stepmesh run")
	diagnosis := func() object { return w.must("ada", "InsightService/Diagnose", object{"run": 1}) }
	trace := diagnosis().text("diagnosis.traceId")
	before := len(diagnosis().list("diagnosis.spans"))
	var spans []object
	for i := range 2100 {
		spans = append(spans, object{"traceId": trace, "spanId": fmt.Sprintf("%016x", i+1), "name": "late"})
	}
	for body, want := range map[string]int{
		object{"resourceSpans": []object{{"scopeSpans": []object{{"spans": spans}}}}}.String(): http.StatusOK,
		"{": http.StatusBadRequest, strings.Repeat(" ", 64<<20+1): http.StatusRequestEntityTooLarge,
	} {
		response, _ := w.send("", http.MethodPost, "/v1/traces", strings.NewReader(body)) //nolint:bodyclose // send does.
		assert.Equal(t, want, response.StatusCode)
	}
	w.await("as many as the limit allows are stored", func() bool { return len(diagnosis().list("diagnosis.spans")) == before+2000 })
}

func TestAnEarlierAttemptHasItsOwnSpans(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("features/a.feature", outline(1, "alpha fails once at mended"))
	w.mustRun(0, "stepmesh run --retry 1")
	first := w.must("ada", "InsightService/Diagnose", object{"run": 1, "attempt": 1})
	require.Equal(t, "STATUS_FAILED", first.text("diagnosis.failure.status"))
	span := object{"traceId": first.text("diagnosis.traceId"), "spanId": "0000000000000001", "name": "only-the-first"}
	w.send("", http.MethodPost, "/v1/traces", strings.NewReader(object{"resourceSpans": []object{{"scopeSpans": []object{{"spans": []object{span}}}}}}.String())) //nolint:bodyclose // send does.
	page := func(attempt string) string {
		_, content := w.send("ada", http.MethodGet, "/runs/1/scenarios/0?step=all&tab=trace&attempt="+attempt, nil) //nolint:bodyclose // send does.
		return string(content)
	}
	w.await("its page has the span", func() bool { return strings.Contains(page("1"), "only-the-first") })
	assert.Contains(t, page("1"), "Attempt 2")
	assert.NotContains(t, page("2"), "only-the-first")
	assert.Contains(t, page("3"), "no attempt 3")
}

const scripts = "Zoë Łódź Şişli Brașov Győr Ελληνικά Кириллица Україна ქართული Հայերեն"

func TestEvidenceHasEverythingAsText(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "pdftotext")
	w := newWorld(t)
	w.probe("alpha", "PROBE_VERSION=4.1.0")
	picture := image.NewNRGBA64(image.Rect(0, 0, 900, 1900))
	for y := range 1900 {
		for x := range 900 {
			picture.Set(x, y, color.NRGBA{uint8(x / 4), uint8(y / 8), 200, 255})
		}
	}
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, picture))
	w.write("screen.png", encoded.String())
	w.write("broken.png", "\x89PNG not really")
	w.write("page.html", "<script>alert(1)</script>")
	component := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.WriteHeader(http.StatusConflict)
		_ = json.NewEncoder(response).Encode(object{"lines": strings.Fields(strings.Repeat("many ", 150) + "last-line"), "long": strings.Repeat("x", 600)})
	}))
	defer component.Close()
	table := "| n | name | remark |\n"
	for n := range 120 {
		table += fmt.Sprintf("| %d | row-%[1]d | %s |\n", n, strings.Repeat("wide ", n%40))
	}
	w.write("features/a.feature", fmt.Sprintf("Feature: Evidence\nScenario: %s <b>bold</b> 漢\nGiven alpha logs %[1]s\nAnd alpha lists:\n%s"+
		"And alpha attaches the file screen.png as image/png\nAnd alpha attaches the file broken.png as image/png\nAnd alpha attaches the file page.html as text/html\n"+
		"And alpha stores order as {\"id\": 7}\nAnd after 10ms alpha posts \"{}\" to %s\nScenario: Second\nGiven alpha books one\n", scripts, table, component.URL))
	w.mustRun(1, "stepmesh run --team <alpha> --label build=7 --set tenant=acme --format html:evidence.html --format pdf:evidence.pdf")
	w.mustRun(0, "pdftotext -layout evidence.pdf")
	html := w.read("evidence.html")
	pdf := w.read("evidence.txt")
	for _, want := range append(strings.Fields(scripts), "build=7", "acme", "4.1.0", "#alpha", "row-0", "row-119", "last-line", "Authorization: [hidden]", "after waiting 10ms", "order") {
		assert.Contains(t, html, want)
		assert.Contains(t, pdf, want)
	}
	assert.Contains(t, pdf, "<U+6F22>")
	assert.Greater(t, strings.Count(pdf, "remark"), 2, "the header is on each page of the table")
	assert.Contains(t, w.mustRun(0, "pdfdetach -list evidence.pdf").stdout.String(), "2 embedded files")
	assert.Equal(t, 2, strings.Count(w.mustRun(0, "pdfimages -list evidence.pdf").stdout.String(), " rgb "))
	assert.NotRegexp(t, `<script|<b>|(src|href)="(http|/)|data:text`, html)
	if keep := os.Getenv("STEPMESH_TEST_OUTPUT"); keep != "" {
		w.mustRun(0, "cp evidence.html evidence.pdf "+keep)
	}
}
