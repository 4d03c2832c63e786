package holds_test

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/holds"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var (
	passes = engine.Answered{Result: &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED}}
	fails  = engine.Answered{Result: &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_FAILED}}
)

// fixture is a real record with a served run of one scenario.
type fixture struct {
	*testing.T
	store *store.Store
	holds *holds.Holds
	run   *recordv1.Run
	// teamsErr is why the teams cannot be had.
	teamsErr error
	// meanwhile, unless it is nil, happens while a request is being judged.
	meanwhile func()
}

func (f *fixture) CatalogOf(context.Context, *recordv1.Run, uint32) (*catalog.Catalog, error) {
	if f.meanwhile != nil {
		f.meanwhile()
	}
	return catalogtest.New(catalogtest.Manifest("bank", "it pays", "it refunds {int}", "it ships", "it closes")), f.teamsErr
}

func feature(steps string) selection.File {
	return selection.File{URI: "a.feature", Text: "Feature: F\nScenario: S\nGiven it pays\n" + steps + "\n"}
}

// held passes the first step, and ends the second with an event.
func held(t *testing.T, event engine.Event, files ...selection.File) *fixture {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	s, err := store.Open(t.Context(), database.Location{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	f := &fixture{T: t, store: s}
	f.holds = &holds.Holds{Store: s.Holds, Runs: s.Runs, Overruns: s.Overruns, Served: f, MaxWait: time.Hour, Now: s.Now}
	f.run = &recordv1.Run{Uid: rand.Text(), Served: true, Parallel: 1, TimeZone: "UTC", Submitted: timestamppb.Now(), Hold: durationpb.New(time.Hour)}
	chosen, err := selection.Select(files, selection.Filter{})
	require.NoError(t, err)
	c, _ := f.CatalogOf(t.Context(), nil, 0)
	plans, err := plan.New(c.WithProject(chosen.Composites)).Run(chosen.Plans())
	require.NoError(t, err)
	require.NoError(t, s.Runs.Submit(runs.Submission{Run: f.run, Sources: chosen.Sources, Plans: plans}))
	f.execute(passes, event)
	return f
}

// execute answers one step with each event, after which the scenario is held. It returns the last text that was sent.
func (f *fixture) execute(events ...engine.Event) (sent string) {
	turn, err := f.store.Queue.Claim(f.run.Id, 1, f.store.Now())
	require.NoError(f, err)
	p, facts, secrets, err := f.store.Queue.Load(turn.Claims[0])
	require.NoError(f, err)
	state, err := engine.Restore(f.run, p, facts, secrets)
	require.NoError(f, err)
	effect := state.Handle(engine.Proceed{}, f.store.Now())
	for _, event := range events {
		sent = state.Handle(engine.Routed{}, f.store.Now()).(engine.Call).Request.Step.Text
		effect = state.Handle(event, f.store.Now())
	}
	facts, _ = state.Unsaved()
	change := queue.Change{Facts: facts, Phase: recordv1.Phase_PHASE_WAITING, WakeAt: effect.(engine.Pause).Until, Hold: state.OpenHold().Number}
	require.NoError(f, f.store.Queue.Commit(turn.Claims[0], change))
	return sent
}

func (f *fixture) request(hold uint32, files ...selection.File) holds.Request {
	return holds.Request{Run: f.run.Id, Hold: hold, By: "ada", Files: files}
}

func (f *fixture) refuses(r holds.Request, words string) {
	f.Helper()
	code, message := refusal.Explain(f.holds.Continue(f.Context(), r))
	assert.Equal(f, connect.CodeFailedPrecondition, code)
	assert.Contains(f, message, words)
}

func TestARequestCountsOnceAndOnlyForTheHoldThatItNames(t *testing.T) {
	f := held(t, fails, feature("Then it refunds 1"))
	f.refuses(f.request(2), "it is in its hold 1, and not in 2")
	require.NoError(t, f.holds.Continue(t.Context(), f.request(1)))
	f.refuses(f.request(1), "ada has continued it already")
	f.execute(fails)
	f.refuses(f.request(1), "it has failed again since")
	require.NoError(t, f.holds.End(t.Context(), f.request(2)))
	f.refuses(f.request(2), "ada has given it up")
	assert.Equal(t, connect.CodeNotFound, refusal.Code(f.holds.Continue(t.Context(), holds.Request{Run: f.run.Id, Ordinal: 1 << 31})))
}

func TestARequestThatLosesARaceSaysToWhat(t *testing.T) {
	for words, meanwhile := range map[string]func(*fixture) error{
		"ada has given it up":   func(f *fixture) error { return f.holds.End(f.Context(), f.request(1)) },
		"the run was cancelled": func(f *fixture) error { return f.store.Runs.Cancel(f.run.Id, "bo") },
		"its hold is over": func(f *fixture) error {
			_, err := f.store.Waits.WakeOverdue(queue.Served, time.Now().Add(2*time.Hour))
			return err
		},
	} {
		f := held(t, fails, feature("Then it refunds 1"))
		f.meanwhile = func() { require.NoError(t, meanwhile(f)) }
		f.refuses(f.request(1), words)
	}
}

func TestAnUnknownOutcomeNeedsTheWord(t *testing.T) {
	f := held(t, engine.Lost{}, feature("Then it refunds 1"))
	r := f.request(1)
	f.refuses(r, `"it refunds 1" may have had its effect`)
	r.Checked = true
	require.NoError(t, f.holds.Continue(t.Context(), r))
}

func TestARefusedEditLeavesTheHold(t *testing.T) {
	f := held(t, fails, feature("Then it refunds 1"))
	f.refuses(f.request(1, feature("Then it refnds 1")), "a.feature:4: undefined step")
	f.refuses(f.request(1, feature("Then it refunds 1\nnonsense")), "a.feature:5")
	f.refuses(f.request(1, feature("")), "seems to remove it")
	f.refuses(f.request(1, feature("Then after 2 hours it refunds 1")), "this coordinator allows 1h")
	f.refuses(f.request(1, selection.File{URI: "b.feature", Text: feature("Then it refunds 1").Text}), `a.feature has no scenario "S"`)
	f.teamsErr = environments.ErrStopped
	f.refuses(f.request(1), "have stopped")
	f.teamsErr = nil
	require.NoError(t, f.holds.Continue(t.Context(), f.request(1, feature("Then it refunds 2"))))
	assert.Equal(t, "it refunds 2", f.execute(fails))
}

func TestWithNoFilesTheLastEditStands(t *testing.T) {
	steps := func(amount string) selection.File {
		return selection.File{URI: "a.steps", Text: "Step: it is undone\nThen it refunds " + amount + "\n"}
	}
	f := held(t, fails, feature("Then it is undone"), steps("1"))
	require.NoError(t, f.holds.Continue(t.Context(), f.request(1, feature("Then it is undone"), steps("2"))))
	for hold := range uint32(2) {
		assert.Equal(t, "it refunds 2", f.execute(fails))
		require.NoError(t, f.holds.Continue(t.Context(), f.request(2+hold)))
	}
	s, err := f.store.Journal.Scenario(t.Context(), f.run.Id, 0)
	require.NoError(t, err)
	continued := view.Continuations(s.Attempts[0])
	assert.Equal(t, []bool{true, false, false}, []bool{continued[0].Edited, continued[1].Edited, continued[2].Edited})
}

func TestAKnownEffectNeedsTheWord(t *testing.T) {
	calls := func(method string, status uint32) *stepv1.Evidence {
		return &stepv1.Evidence{Calls: []*stepv1.Call{{Method: method, Status: status}}}
	}
	for _, c := range []struct {
		result *stepv1.Result
		needed bool
	}{
		{&stepv1.Result{HadEffect: new(true)}, true},
		{&stepv1.Result{Evidence: calls("POST", 201)}, true},
		{&stepv1.Result{Evidence: calls("POST", 409)}, false},
		{&stepv1.Result{Evidence: calls("GET", 200)}, false},
		{&stepv1.Result{Evidence: calls("POST", 200), HadEffect: new(false)}, false},
	} {
		c.result.Outcome = stepv1.Outcome_OUTCOME_FAILED
		f := held(t, engine.Answered{Result: c.result}, feature("Then it refunds 1"))
		r := f.request(1)
		if c.needed {
			f.refuses(r, `"it refunds 1" had an effect before it failed`)
			r.Checked = true
		}
		require.NoError(t, f.holds.Continue(t.Context(), r))
	}
}
