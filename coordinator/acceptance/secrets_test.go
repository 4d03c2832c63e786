//go:build unix

package acceptance

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// Each scenario has its secret in one of four ways. A component then says it to another team, and puts it in a span.
func TestSecretsInRandomEncodingsAppearNowhere(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "pdftotext")
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { plantAndSearch(t, rand.New(rand.NewPCG(seed, 16))) })
	}
}

func plantAndSearch(t *testing.T, random *rand.Rand) {
	const scenarios = 16
	w := newWorld(t)
	routes := http.NewServeMux()
	exported := startCollector(w, "http/protobuf")
	component := httptest.NewServer(routes)
	defer component.Close()
	var endpoint atomic.Value
	var planted []testbed.Planted
	config := "params:\n"
	feature := "Feature: Secrets\n"
	for i := range scenarios {
		p := testbed.Plant(random, 4)
		planted = append(planted, p)
		w.env = append(w.env, fmt.Sprintf("PLANTED_%d=%s", i, p.Secret))
		routes.HandleFunc(fmt.Sprint("/secret/", i), func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "secret ", p.Secret) })
		routes.HandleFunc(fmt.Sprint("/named/", i), func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, object{"secretKey": p.Secret}) })
		routes.HandleFunc(fmt.Sprint("/says/", i), func(out http.ResponseWriter, r *http.Request) {
			sendSpan(t, endpoint.Load().(string), r.Header.Get("Traceparent"), "1", p.Text)
			fmt.Fprint(out, p.Text)
		})
		first := fmt.Sprintf(`posts "" to %s/%s/%d`, component.URL, []string{"secret", "named"}[i%2], i)
		switch i % 4 {
		case 2:
			first = fmt.Sprint("masks the variable PLANTED_", i)
		case 3:
			config += fmt.Sprintf("  p%d: {env: PLANTED_%[1]d}\n", i)
			first = fmt.Sprintf("logs ${param.p%d}", i)
		}
		feature += fmt.Sprintf("Scenario: %d\nGiven alpha %s\nThen after 10ms beta spreads what %s/says/%[1]d says\n", i, first, component.URL)
	}
	w.shared(config, "alpha", "beta")
	endpoint.Store(w.vars["server"])
	w.write("features/a.feature", feature)

	shown := w.mustRun(1, "stepmesh run --parallel 4").String()
	w.await("the spans are stored", func() bool { return strings.Count(traces(w, scenarios), `"vault"`) >= scenarios })
	shown += traces(w, scenarios)
	for _, format := range []string{"pretty", "junit", "json", "message", "html", "pdf"} {
		w.mustRun(0, fmt.Sprintf("stepmesh report 1 --format %s:out.%[1]s", format))
	}
	assert.Equal(t, scenarios, strings.Count(w.read("out.json"), `"error_message"`))
	assert.Contains(t, w.read("out.json"), "it said [hidden]")
	w.mustRun(0, "pdftotext -raw out.pdf")
	w.write("shown", shown+strings.ReplaceAll(w.read("out.txt"), "\n", ""))
	searchFor(w, planted)
	w.stopServer()
	exported.mu.Lock()
	defer exported.mu.Unlock()
	require.NotEmpty(t, exported.spans)
	w.write("exported", fmt.Sprint(exported.spans)+w.server.String())
	searchFor(w, planted)
}

func traces(w *world, scenarios int) (all string) {
	for i := range scenarios {
		all += w.mustRun(0, fmt.Sprintf("stepmesh trace --scenario %d --format json", i)).String()
	}
	return all
}

// searchFor also looks in base64, in which some reports have their attachments.
func searchFor(w *world, planted []testbed.Planted) {
	for _, p := range planted {
		for _, trace := range p.Traces() {
			w.nowhere(trace)
			for offset := range 3 {
				encoded := base64.StdEncoding.EncodeToString([]byte("xxx"[:offset] + trace))
				w.nowhere(encoded[4 : len(encoded)-4])
			}
		}
	}
}

const probeServices = "services:\n  alpha: {command: probe, env: {PROBE_TEAM: alpha}}\n  beta: {command: probe, env: {PROBE_TEAM: beta}}\n"

func TestWhatANameHidesStillReachesStepsAndServicesAfterACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "WANTED=garnet-2209")
	w.write("stepmesh.yaml", probeServices+"format: [html:out.html, message:out.ndjson]\n")
	w.write("features/a.feature", `Feature: Names
Scenario: Journey
Given alpha stores login as {"user": "Noor", "pwd": "${param.db-password}"}
When after 1 second beta finds "${session.login.pwd}" in the variable WANTED
Then beta finds "${param.db-password}" in the variable STEPMESH_PARAM_DB_PASSWORD
And beta logs ${session.login.user} has ${param.db-password} and ${param.passphrase}
`)
	const settings = " --set db-password=$WANTED --set passphrase=sesame"
	w.mustRun(0, "stepmesh run --dry-run --format html:dry.html"+settings)
	w.background = w.start("stepmesh run" + settings)
	w.await("the scenario waits", func() bool { return strings.Contains(w.background.String(), "waits until") })
	w.background.kill()
	require.NoError(t, os.RemoveAll(w.path("ledger")))
	w.mustRun(0, "stepmesh resume")
	assert.Contains(t, w.read("out.html"), "Noor has [hidden] and [hidden]")
	w.nowhere("garnet-2209")
	assert.NotContains(t, w.read("dry.html"), "sesame")
}

func TestARerunHasTheParametersThatANameHides(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "WANTED=garnet-2209")
	w.shared("", "alpha")
	w.write("features/a.feature", "Feature: Names\nScenario: Journey\nGiven alpha finds \"${param.db-password}\" in the variable WANTED\nAnd alpha fails once at mended\n")
	w.mustRun(1, "stepmesh run --set db-password=$WANTED")
	w.mustRun(0, "stepmesh rerun 1")
	run := w.must("ada", "RunService/GetRun", object{"run": 2})
	assert.Equal(t, "[hidden]", run.text("summary.run.parameters.db-password.value"))
	assert.NotContains(t, run.String(), "sealed")
	w.nowhere("garnet-2209")
}

func TestWhatARunLevelHookMasksIsHiddenInEveryScenario(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "KEPT=garnet-2209")
	w.write("stepmesh.yaml", strings.Replace(probeServices, "PROBE_TEAM: alpha", "PROBE_TEAM: alpha, PROBE_RUN_MASK: KEPT", 1))
	component := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "garnet-2209") }))
	defer component.Close()
	w.write("features/a.feature", "Feature: Hooks\nScenario: Beta's\nGiven beta spreads what "+component.URL+" says\nScenario: Alpha's\nGiven alpha books one\n")
	assert.Contains(t, w.mustRun(1, "stepmesh run").String(), "it said [hidden]")
	w.nowhere("garnet-2209")
}

func TestAServicesLogCarriesNoSecretToAnotherScenario(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ flags, first, second, want string }{
		"while its step runs": {
			"--parallel 2", "alpha prints the variable KEPT, and masks it once failed opens", "after 500ms beta fails, having printed the variable KEPT", "may be another scenario's",
		},
		"after it has ended": {"--parallel 1", "alpha masks the variable KEPT", "beta fails, having printed the variable KEPT", "[beta] printed [hidden]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "KEPT=garnet-2209")
			w.write("stepmesh.yaml", probeServices)
			w.write("features/a.feature", fmt.Sprintf("Feature: Logs\nScenario: First\nGiven %s\nScenario: Second\nGiven %s\n", c.first, c.second))
			w.background = w.start("stepmesh run --format pretty --format json:out.json " + c.flags)
			w.awaitText(&w.background.stdout, "it failed")
			w.write("failed", "")
			assert.Contains(t, w.finish(w.background).String(), c.want)
			w.mustRun(0, "rm -r .stepmesh/services")
			assert.NotContains(t, w.background.String(), "garnet-2209")
			w.nowhere("garnet-2209")
		})
	}
}
