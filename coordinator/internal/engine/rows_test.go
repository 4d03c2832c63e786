package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset/datasettest"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// borrowAndPay runs a scenario whose steps are "it prepares", the loan, "it pays" and an after hook.
// The bank's steps get the events in turn, and pass once those have run out. A hold is continued.
func borrowAndPay(t *testing.T, run *recordv1.Run, events ...engine.Event) *recordv1.Scenario {
	bank := catalogtest.Manifest("bank", "it prepares", "it pays")
	bank.Hooks = []*stepv1.Hook{{Id: "resets", Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO}}
	steps := []*recordv1.Step{{Text: "it prepares"}, {Text: "Stepmesh lends debtor from accounts"}, {Text: "it pays"}}
	plans, err := plan.New(catalogtest.New(bank)).Run([]*recordv1.Plan{{Stage: recordv1.Stage_STAGE_SCENARIOS, Steps: steps}})
	require.NoError(t, err)
	set, err := datasettest.Source{"accounts": "account,pin\n007,0042\n"}.Set("accounts")
	require.NoError(t, err)
	now := time.Unix(0, 0)
	facts, secrets := engine.Lend([]engine.Loan{{Role: "debtor", Set: set, Row: set.Rows[0]}}, now)
	state, err := engine.Restore(run, plans[0], facts, *secrets)
	require.NoError(t, err)

	var event engine.Event = engine.Proceed{}
	for {
		switch effect := state.Handle(event, now).(type) {
		case engine.Done:
			return state.Scenario()
		case engine.Route:
			event = engine.Routed{}
		case engine.Pause:
			state.Continue(&recordv1.Continued{Steps: state.Failure().Ahead, AcceptedUnknown: true}, now)
			event = engine.Proceed{}
		case engine.Call:
			if effect.Team == builtin.Team {
				event = state.HandOverRow()
				continue
			}
			if effect.Request.GetDefinitionId() == "it pays" {
				assert.JSONEq(t, `{"account": "007", "pin": "0042"}`, effect.Request.GetSession()["debtor"].GetJson())
			}
			event = ends(stepv1.Outcome_OUTCOME_PASSED, "")
			if len(events) > 0 {
				event = events[0]
				events = events[1:]
			}
		}
	}
}

func ends(outcome stepv1.Outcome, message string) engine.Event {
	return engine.Answered{Result: &stepv1.Result{Outcome: outcome, Message: message}}
}

func TestWhatBecomesOfALentRow(t *testing.T) {
	pass := ends(stepv1.Outcome_OUTCOME_PASSED, "")
	fail := func() engine.Event { return ends(stepv1.Outcome_OUTCOME_FAILED, "0042 is refused\nat line 3") }
	lost := engine.Lost{Reason: "it is gone"}
	const dirty = "the clean-up of team bank did not pass (failed): [hidden] is refused"
	for name, c := range map[string]struct {
		run    *recordv1.Run
		events []engine.Event
		unused bool
		doubt  string
	}{
		"all passes":                     {},
		"a step fails":                   {events: []engine.Event{pass, fail()}},
		"an outcome is unknown":          {events: []engine.Event{pass, lost}, doubt: `the outcome of "it pays" is unknown`},
		"that is before it is used":      {events: []engine.Event{lost, fail()}, unused: true},
		"the clean-up fails":             {events: []engine.Event{pass, pass, fail()}, doubt: dirty},
		"the clean-up is lost":           {events: []engine.Event{pass, pass, lost}, doubt: "the outcome of the clean-up of team bank is unknown"},
		"a retry passes":                 {run: &recordv1.Run{Retry: 1}, events: []engine.Event{pass, fail()}},
		"it follows a failed clean-up":   {run: &recordv1.Run{Retry: 1}, events: []engine.Event{pass, fail(), fail()}, doubt: "in attempt 1, " + dirty},
		"it stops before the loan":       {run: &recordv1.Run{Retry: 1}, events: []engine.Event{pass, fail(), pass, lost}, doubt: `in attempt 2, the outcome of "it prepares" is unknown`},
		"a person checks, and continues": {run: &recordv1.Run{Hold: durationpb.New(time.Hour)}, events: []engine.Event{pass, lost}},
	} {
		t.Run(name, func(t *testing.T) {
			used, doubt := verdict.OfRow(borrowAndPay(t, c.run, c.events...), "debtor")
			assert.Equal(t, !c.unused, used)
			assert.Equal(t, c.doubt, doubt)
		})
	}
}

func TestARowStaysOutIfItsCleanUpIsGone(t *testing.T) {
	ended := borrowAndPay(t, nil)
	ended.Attempts[0].Notes = []string{plan.CleanUpGone + ": team bank no longer has the hook"}
	_, doubt := verdict.OfRow(ended, "debtor")
	assert.Equal(t, ended.Attempts[0].Notes[0], doubt)
}
