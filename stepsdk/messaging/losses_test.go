package messaging_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

func TestACallThatIsDroppedBeforeItsScenarioClaimsItFailsThatScenario(t *testing.T) {
	t.Parallel()
	b := newBench(t, accepting)
	s, end := b.ending("rest")
	other, endOther := b.ending("rest")
	other.Step(`the reference is "R-2"`)
	require.Equal(t, "202", b.call("/notices/R-1", ""))
	large := strings.Repeat("x", 16*mebibyte)
	for range 16 {
		require.Equal(t, "202", b.call("/notices/nobody", large))
	}
	s.Step(`the reference is "R-1"`)
	assert.Contains(t, end(), `a call for this scenario is lost: "Notice" to Supplier was dropped`)
	assert.Empty(t, endOther())

	later, endLater := b.ending("rest")
	later.Step(`the reference is "R-1"`)
	assert.Empty(t, endLater())
}

func TestACallThatIsTooMuchToReadFailsTheScenariosUnderWay(t *testing.T) {
	t.Parallel()
	for limit, c := range map[string]struct{ path, body string }{
		"16 MiB":     {"/notices/R-1", strings.Repeat("x", 16*mebibyte+1)},
		"100 levels": {"/notices/R-1", strings.Repeat("[", 101) + strings.Repeat("]", 101)},
		"1000 rows":  {"/orders", order(strings.Repeat("<o:line/>", 1001))},
	} {
		b := newBench(t, accepting)
		s, end := b.ending("rest")
		s.Step(`the reference is "R-1"`)
		b.call(c.path, c.body)
		assert.Regexp(t, "(?s)a call that may have been for this scenario is lost: POST .*the limit of "+limit, end())

		later, endLater := b.ending("rest")
		later.Step(`the reference is "R-2"`)
		b.call("/unmapped", c.body)
		assert.Empty(t, endLater())
	}
}

func TestAnotherProcessJudgesNoScenarioThatHasHadAStep(t *testing.T) {
	steps, err := (*glue.Team)(newBench(t, accepting).Team).Build()
	require.NoError(t, err)
	require.True(t, steps.Manifest.GetKeepsState())
	execute := func(id string, session map[string]*stepv1.Value) stepv1.Outcome {
		return steps.Execute(t.Context(), &stepv1.ExecuteRequest{
			DefinitionId: id, Scenario: &stepv1.Scenario{Id: "elsewhere", Tags: []string{"@mapping:soap11"}}, Step: &stepv1.Step{}, Session: session,
		}).Result.GetOutcome()
	}
	afterAStep := map[string]*stepv1.Value{"trade-messages": {Json: "{}"}}
	end := steps.Manifest.Hooks[1].Id
	assert.Equal(t, stepv1.Outcome_OUTCOME_STATE_LOST, execute(steps.Manifest.Patterns[0].Id, afterAStep))
	assert.Equal(t, stepv1.Outcome_OUTCOME_STATE_LOST, execute(end, afterAStep))
	assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, execute(end, nil))
}

// proxy stands in front of inboxes, and sends each call to the address that route gives.
func proxy(t *testing.T, route func() string) *httptest.Server {
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: route()})
	}})
	t.Cleanup(server.Close)
	return server
}

func TestASecondInstanceBehindTheInboxFailsAScenario(t *testing.T) {
	port := testbed.FixedPorts(t, 2)
	first := fmt.Sprint("127.0.0.1:", port)
	second := fmt.Sprint("127.0.0.1:", port+1)
	var shared atomic.Bool
	var turn atomic.Int64
	front := proxy(t, func() string {
		if shared.Load() && turn.Add(1)%2 == 1 {
			return second
		}
		return first
	})
	behind := func(listen string) *bench {
		return newBench(t, accepting, "team: trade\n", "team: trade\nlisten: "+listen+"\ninbox: "+front.URL+"\n")
	}
	b := behind(first)
	alone, endAlone := b.ending("rest")
	alone.Step(sendsOrder)
	assert.Empty(t, endAlone())

	s, end := b.ending("rest")
	s.Step(`the reference is "R-1"`)
	behind(second)
	shared.Store(true)
	require.Equal(t, "202", b.call("/notices/R-1", ""))
	assert.Contains(t, end(), "another instance answers at the inbox")
}

func TestAnInboxThatCannotBeCheckedFailsAScenarioUnlessTheFileSaysSo(t *testing.T) {
	front := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(front.Close)
	inbox := "team: trade\ninbox: " + front.URL + "\n"
	steps, err := (*glue.Team)(newBench(t, accepting, "team: trade\n", inbox).Team).Build()
	require.NoError(t, err)
	begun := steps.Execute(t.Context(), &stepv1.ExecuteRequest{DefinitionId: steps.Manifest.Hooks[0].Id}).Result
	assert.Equal(t, stepv1.Outcome_OUTCOME_FAILED, begun.Outcome)
	assert.Regexp(t, `404 Not Found\n.*check-inbox: false`, begun.Message)

	s, end := newBench(t, accepting, "team: trade\n", inbox+"check-inbox: false\n").ending("rest")
	s.Step(sendsOrder)
	assert.Empty(t, end())
}

func TestAMessageThatIsHandedOnAsNothingFails(t *testing.T) {
	b := newBench(t, accepting, "          Payment:\n", "          Form: {step: '{note}'}\n          Payment:\n")
	s := b.scenario("rest")
	s.Step(`the note is ""`)
	fails(t, s.Try(`Buyer sends "Form" to Shop`), "an empty sentence")
}
