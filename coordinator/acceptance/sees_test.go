//go:build unix

package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// returned begins a feature whose scenarios have bought shoes and sent them back.
const returned = `Feature: Checks
Background:
  Given Noor has shoes worth 80 euros
  When the shoes come back unworn, 5 days old
`

func TestChecksOnTheShopsTrace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	w.write("features/a.steps", "Step: {who:word} has done nothing wrong\n  Then Stepmesh sees no failed span of <who>\n")
	w.write("features/a.feature", returned+`
Scenario: All hold
  Then within 30 seconds the account is credited with 80 euros
  And within 30 seconds Stepmesh sees 1 span of inventory with:
    | name | POST /shelves/{id}/restocks |
  And Stepmesh sees at least 2 spans of finance
  And Stepmesh sees at most 2 spans of inventory with:
    | span.kind | client |
  And Stepmesh sees every span of finance take at most 1 minute
  And Stepmesh sees orders call finance before returns calls inventory
  And finance has done nothing wrong
Scenario: Twice
  Then Stepmesh sees 2 spans of finance with:
    | name | POST /accounts/{id}/refunds |
Scenario: A mistyped component
  Then Stepmesh sees no span of finanse
Scenario: A mistyped attribute
  Then Stepmesh sees no span of finance with:
    | http.status_code | 200 |
Scenario: The wrong order
  Then Stepmesh sees returns call finance before returns calls inventory
Scenario: A handler is no component
  Then Stepmesh sees returns-steps call returns
`)
	w.mustRun(0, "stepmesh check --strict features/a.feature features/tracing.feature")
	w.mustRun(1, "stepmesh run --tags '' --parallel 7 -f pretty -f message:m.ndjson -f html:r.html features/a.feature features/tracing.feature")
	for _, text := range []string{
		"7 scenarios (2 passed, 5 failed)",
		"the trace has 1 such span of finance, and should have 2\nThe nearest spans:\nfinance: POST /accounts/{id}/refunds, called by returns",
		"no component called finanse has sent a span to this run",
		"no span of finance in this trace has the attribute http.status_code",
		"a call from returns to finance had not ended when one from returns to inventory began",
		"the trace has 0 calls from returns-steps to returns",
	} {
		w.shows("output", text)
	}
	assert.Contains(t, w.read("m.ndjson"), "Stepmesh sees {component} call {component}")
	assert.Contains(t, w.mustRun(0, "stepmesh steps failed span").stdout.String(), "stepmesh  built in\n  Stepmesh sees no failed span(s)")
}

func TestACheckCountsOnlyItsOwnAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	w.write("features/a.feature", `Feature: Checks
Scenario: Counted twice
  Given Noor has shoes worth 85 euros
  Then Stepmesh sees 1 span of orders with:
    | span.kind | server |
  And 7 pairs are in stock
`)
	w.mustRun(1, "stepmesh run --retry 1 -f pretty -f message:m.ndjson features/a.feature")
	w.shows("output", "✓ Then Stepmesh sees 1 span of orders with:")
	assert.NotContains(t, w.last.stdout.String(), "should have 1")
	assert.Equal(t, 2, strings.Count(w.read("m.ndjson"), `"testCaseStarted"`))
}

func TestACheckWaitsForSpansThatAreLate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	listen := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listen})
	slow := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second)
		forward.ServeHTTP(to, r)
	}))
	defer slow.Close()
	w.write("stepmesh.yaml", strings.Replace(w.read("stepmesh.yaml"), "  finance:\n", "  finance:\n    env: {OTEL_EXPORTER_OTLP_ENDPOINT: '"+slow.URL+"'}\n", 1))
	w.write("features/a.feature", returned+`Scenario: Late
  Then Stepmesh sees 1 span of finance with:
    | name | POST /accounts/{id}/refunds |
`)
	w.mustRun(0, "stepmesh run features/a.feature --trace-quiet 4s --otlp-listen "+listen)
}

func TestACheckUnderWithinDoesNotPassOnASpanThatComesTooLate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	otlp := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	mailer := w.sdk("mailer", otlp).Tracer("")
	queue := serveOnLoopback(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, mail := mailer.Start(propagation.TraceContext{}.Extract(t.Context(), propagation.HeaderCarrier(r.Header)), "mail")
		time.AfterFunc(6*time.Second, func() { mail.End() })
	}))
	feature := "Feature: Late\n"
	for _, limit := range []string{"1 second", "1 minute"} {
		feature += fmt.Sprintf("Scenario: %s\nGiven alpha posts \"mail\" to %s\nThen within %[1]s Stepmesh sees at least 1 span of mailer\n", limit, queue)
	}
	w.write("features/a.feature", feature)
	// The quiet is so long that the first try sees the span.
	w.mustRun(1, "stepmesh run -f pretty --parallel 2 --team <alpha> --trace-quiet 1m --otlp-listen "+otlp)
	w.shows("output", "nobody saw the step pass within 1s")
	w.shows("output", "✓ Then within 1 minute Stepmesh sees")
	w.shows("output", "2 scenarios (1 passed, 1 failed)")
}

func TestAnAbsenceDoesNotPassWhileAMessageLacksItsConsumer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	otlp := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	web := w.sdk("web", otlp).Tracer("")
	queue := serveOnLoopback(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		caller := propagation.TraceContext{}.Extract(t.Context(), propagation.HeaderCarrier(r.Header))
		_, send := web.Start(caller, "send audit", trace.WithSpanKind(trace.SpanKindProducer))
		send.End()
	}))
	check := "When alpha posts \"mail\" to " + queue + "\nThen within 1 minute Stepmesh sees at least 1 span of web\nAnd Stepmesh sees no failed span\n"
	w.write("features/a.steps", "Step: nobody reads {name:string}\n  Given Stepmesh expects no traced consumer of \"<name>\"\n")
	w.write("features/a.feature", "Feature: Queues\nScenario: Down\n"+check+"Scenario: Untraced\nGiven nobody reads \"send audit\"\n"+check)
	w.mustRun(1, "stepmesh run -f pretty --parallel 2 --team <alpha> --trace-quiet 300ms --step-timeout 5s --otlp-listen "+otlp)
	w.shows("output", `Stepmesh cannot tell: no consumer's span has come for the message "send audit" of web`)
	w.shows("output", "2 scenarios (1 passed, 1 failed)")
}

func TestACheckAfterAContinueCountsTheSpansOfEveryTry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("trace-quiet: 500ms\n", "alpha")
	otlp := strings.TrimPrefix(w.vars["server"], "http://")
	bank := w.sdk("bank", otlp).Tracer("")
	var calls atomic.Int32
	refunds := serveOnLoopback(t, http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		_, refund := bank.Start(propagation.TraceContext{}.Extract(t.Context(), propagation.HeaderCarrier(r.Header)), "refund")
		refund.End()
		if calls.Add(1) == 1 {
			answer.WriteHeader(http.StatusBadGateway)
		}
	}))
	feature := "Feature: F\nScenario: S\nGiven alpha posts \"refund\" to " + refunds + "\nThen Stepmesh sees %s of bank\n"
	w.write("features/a.feature", fmt.Sprintf(feature, "1 span"))
	w.mustRun(0, "stepmesh run --hold 1h --detach")
	ordinal := w.firstHeld(1)
	w.run("stepmesh continue 1")
	w.awaitHold(ordinal, 1, 2)
	w.shows("diagnostics", "the trace has 2 spans of bank, and should have 1")

	w.write("features/a.feature", fmt.Sprintf(feature, "2 spans"))
	w.mustRun(0, "stepmesh continue 1")
	w.shows("output", "✓ Then Stepmesh sees 2 spans of bank")
	assert.EqualValues(t, 2, calls.Load())
}

func TestACheckNeverPassesWhereNoSpansArrive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.write("features/a.feature", "Feature: Test\nScenario: Journey\nGiven alpha books one\nThen Stepmesh sees no failed span\n")
	w.mustRun(1, "stepmesh run --team <alpha> --trace-quiet 300ms --step-timeout 30s")
	w.shows("output", "Stepmesh cannot tell: spans may be missing: this run takes no spans")

	w.write("features/a.feature", "Feature: Test\nScenario: Journey\nGiven alpha books two\nThen within 1 hour Stepmesh sees no failed span\n")
	w.mustRun(2, "stepmesh run --team <alpha>")
	w.shows("diagnostics", `features/a.feature:4: the step cannot be checked with "within"`)
	assert.Equal(t, []string{"alpha books one"}, w.entries())

	w.mustRun(2, "stepmesh run --team <alpha> --trace-quiet 0")
	w.shows("diagnostics", "trace-quiet is from 100ms to 10 minutes")
}

func TestAnAbsenceDoesNotPassAfterACrashInItsQuiet(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	w.probe("alpha")
	w.write("features/a.feature", returned+"Scenario: Journey\nThen Stepmesh sees returns call finance\nAnd alpha books one\nAnd Stepmesh sees no failed span\n")
	w.background = w.start("stepmesh run --team <alpha> --trace-quiet 5s features/a.feature", "STEPMESH_LINGER=1m")
	w.await("the check is near", func() bool { return len(w.entries()) > 0 })
	w.background.kill()
	w.mustRun(1, "stepmesh resume")
	w.shows("output", "Stepmesh cannot tell: spans may be missing")
}

func TestChecksPassTheGateFromServedAndPublishedRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.join("ada", strings.Split(w.serveShop(), "#")[1])
	w.env = append(w.env, "STEPMESH_TOKEN="+token, "STEPMESH_PROJECT=shop")
	for label, run := range map[string]string{"served": "--server <server> --stored", "published": "--publish <server>"} {
		w.mustRun(0, "stepmesh run --tags @traced --label way="+label+" "+run)
		w.shows("output", "✓ And Stepmesh sees no failed span stepmesh")
		w.mustRun(0, "stepmesh gate --server <server> --tags @traced --label way="+label)
	}
	w.mustRun(0, "stepmesh owners --server <server>")
	w.shows("output", "features/tracing.feature 1 6 6 6")
}

func TestACheckSeesTheSpansThatOtherCoordinatorsGot(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	c.copyShop()
	// Whichever coordinator has a scenario, another gets some of its spans.
	for i, team := range []string{"orders", "returns", "inventory", "finance"} {
		c.serve(team, team, "STEPMESH_REGISTER=default", fmt.Sprintf("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:%d/v1/traces", c.port+i%3))
	}
	c.awaitTeams(4)
	c.write("features/a.feature", returned+"Scenario: Absent\nThen Stepmesh sees no span of inventory\nScenario: Absent too\nThen Stepmesh sees no span of returns\n")
	c.mustRun(1, "stepmesh run --server <server> --tags '' --parallel 3 features/a.feature features/tracing.feature")
	c.shows("output", "3 scenarios (1 passed, 2 failed)")
	c.shows("output", "the trace has 3 spans of inventory, and should have 0")
	require.Equal(t, 2, strings.Count(c.last.stdout.String(), "✗ Then Stepmesh sees no span of"), c.last)
}
