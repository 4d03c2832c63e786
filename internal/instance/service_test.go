package instance

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// fixture is a service with two handlers. The first takes a second unless it is cancelled,
// and the second ignores all but its gate.
type fixture struct {
	*Service
	t    *testing.T
	runs atomic.Int32
	gate chan struct{}
}

func withService(t *testing.T, b bounds, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, gate: make(chan struct{})}
		manifest, err := registry.NewManifest(&stepv1.Manifest{Team: "bank", Hooks: []*stepv1.Hook{{Id: "quick"}, {Id: "stuck"}}})
		require.NoError(t, err)
		f.Service = New(manifest, steps{f}, "test", "startup")
		f.ledger = newLedger(b)
		test(t, f)
	})
}

type steps struct{ *fixture }

func (steps) Holds(string) bool { return false }
func (steps) Open() bool        { return false }

func (s steps) Execute(ctx context.Context, request *stepv1.ExecuteRequest) Report {
	began := time.Now()
	if request.GetDefinitionId() == "stuck" {
		time.Sleep(request.GetTimeout().AsDuration())
		result := &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_TIMED_OUT, Abandoned: true}
		return Report{Result: result, Began: began, Ended: time.Now(), Returned: s.gate}
	}
	s.runs.Add(1)
	result := &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED}
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		result.Outcome = stepv1.Outcome_OUTCOME_CANCELLED
	}
	returned := make(chan struct{})
	close(returned)
	return Report{Result: result, Began: began, Ended: time.Now(), Returned: returned}
}

func (f *fixture) request(id string) *stepv1.ExecuteRequest {
	return &stepv1.ExecuteRequest{
		Execution:   &stepv1.Execution{Id: id, StartupId: f.startupID, Ticket: f.ledger.ticket()},
		Environment: "test", DefinitionId: "quick",
	}
}

// ask returns the name of the outcome or the refusal.
func (f *fixture) ask(request *stepv1.ExecuteRequest) string {
	reply, err := f.Execute(context.Background(), request)
	assert.NoError(f.t, err)
	if result := reply.GetResult(); result != nil {
		return result.Outcome.String()
	}
	return reply.GetRefusal().String()
}

func TestAskingAgainJoinsOrReturnsTheKeptResult(t *testing.T) {
	withService(t, defaultBounds, func(t *testing.T, f *fixture) {
		request := f.request("a")
		dropped, drop := context.WithCancel(t.Context())
		var askers sync.WaitGroup
		askers.Go(func() { _, _ = f.Execute(dropped, request) })
		synctest.Wait()
		drop()
		for range 5 {
			askers.Go(func() { assert.Equal(t, "OUTCOME_PASSED", f.ask(request)) })
		}
		askers.Wait()
		assert.Equal(t, "OUTCOME_PASSED", f.ask(request))

		f.ledger.release([]string{"a"})
		assert.Equal(t, "REFUSAL_FORGOTTEN", f.ask(request))
		assert.EqualValues(t, 1, f.runs.Load())
	})
}

func TestWhatIsForgottenNeverRunsAgain(t *testing.T) {
	withService(t, bounds{results: 2, resultBytes: 1 << 20, spent: 3}, func(t *testing.T, f *fixture) {
		var requests []*stepv1.ExecuteRequest
		for i := range 20 {
			requests = append(requests, f.request(strconv.Itoa(i)))
			require.Equal(t, "OUTCOME_PASSED", f.ask(requests[i]))
		}
		for _, request := range requests[:18] {
			assert.Equal(t, "REFUSAL_FORGOTTEN", f.ask(request))
		}
		assert.Equal(t, "OUTCOME_PASSED", f.ask(requests[18]))
		assert.EqualValues(t, 20, f.runs.Load())
		assert.Len(t, f.ledger.entries, 5)
	})
}

func TestTheBoundsHoldAtTheirRealSize(t *testing.T) {
	l := newLedger(defaultBounds)
	returned := make(chan struct{})
	close(returned)
	run := func(id string, result *stepv1.Result) *entry {
		e, _, _ := l.enter(&stepv1.Execution{Id: id, Ticket: l.ticket()}, func() stepv1.Refusal { return 0 })
		l.finish(e, Report{Result: result, Returned: returned})
		return e
	}
	first := run("first", &stepv1.Result{})
	for i := range 300_000 {
		run(strconv.Itoa(i), &stepv1.Result{})
		if (first.result != nil) != (i < 99_999) {
			t.Fatalf("after %d more results, the first is kept: %v", i+1, first.result != nil)
		}
	}
	assert.Len(t, l.entries, 200_000)

	large := &stepv1.Result{Message: string(make([]byte, 10<<20))}
	for i := range 100 {
		run("large"+strconv.Itoa(i), large)
	}
	assert.Equal(t, 25, l.kept.Len())
}

func TestRefusals(t *testing.T) {
	withService(t, defaultBounds, func(t *testing.T, f *fixture) {
		for want, change := range map[string]func(*stepv1.ExecuteRequest){
			"REFUSAL_OTHER_INSTANCE":     func(r *stepv1.ExecuteRequest) { r.Execution.StartupId = "earlier" },
			"REFUSAL_OTHER_ENVIRONMENT":  func(r *stepv1.ExecuteRequest) { r.Environment = "production" },
			"REFUSAL_UNKNOWN_DEFINITION": func(r *stepv1.ExecuteRequest) { r.DefinitionId = "other" },
			"REFUSAL_FORGOTTEN":          func(r *stepv1.ExecuteRequest) { r.Execution.Ticket += 100 },
		} {
			request := f.request("a")
			change(request)
			assert.Equal(t, want, f.ask(request))
		}
		assert.Zero(t, f.runs.Load())
	})
}

func TestCancelling(t *testing.T) {
	withService(t, defaultBounds, func(t *testing.T, f *fixture) {
		cancel := func(r *stepv1.ExecuteRequest) {
			_, err := f.Cancel(t.Context(), &stepv1.CancelRequest{Execution: r.Execution})
			assert.NoError(t, err)
		}
		late := f.request("late")
		running := f.request("running")
		finished := f.request("finished")
		cancel(late)
		assert.Equal(t, "REFUSAL_CANCELLED", f.ask(late))

		time.AfterFunc(time.Millisecond, func() { cancel(running) })
		assert.Equal(t, "OUTCOME_CANCELLED", f.ask(running))

		f.ask(finished)
		cancel(finished)
		assert.Equal(t, "OUTCOME_PASSED", f.ask(finished))
		assert.EqualValues(t, 2, f.runs.Load())
	})
}

func TestDrainingKeepsAResultUntilItIsReleased(t *testing.T) {
	withService(t, defaultBounds, func(t *testing.T, f *fixture) {
		request := f.request("a")
		go f.ask(request)
		synctest.Wait()
		f.BeginDrain()
		var drained atomic.Bool
		go func() { f.Drain(time.Minute); drained.Store(true) }()

		assert.Equal(t, "REFUSAL_DRAINING", f.ask(f.request("b")))
		time.Sleep(50 * time.Second)
		assert.Equal(t, "OUTCOME_PASSED", f.ask(request))
		assert.False(t, drained.Load())
		f.ledger.release([]string{"a"})
		time.Sleep(time.Second)
		assert.True(t, drained.Load())
	})
}
