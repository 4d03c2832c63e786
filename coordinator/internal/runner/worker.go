package runner

import (
	"context"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// worker carries one scenario through one claim.
type worker struct {
	*Job
	claim *record.Claim
	state *engine.State
	// answered holds the executions whose instances keep a result until it is committed.
	answered []*recordv1.Sent
}

func (w *worker) work(ctx context.Context) error {
	p, facts, secrets, err := w.Store.Load(ctx, w.claim)
	if err != nil {
		return err
	}
	w.state = engine.Restore(w.Run, p, facts, secrets)
	first := engine.Last(w.state.Scenario().GetAttempts())
	cursor := w.state.Cursor()

	for event := engine.Event(engine.Proceed{}); event != nil && err == nil; {
		if w.cancelled.Err() != nil {
			w.state.Cancel()
		}
		switch effect := w.state.Handle(event, time.Now()).(type) {
		case engine.Route:
			moved := w.state.Cursor() != cursor || engine.Last(w.state.Scenario().GetAttempts()) != first
			if w.claim.Overdrawn && moved {
				return w.commit(record.Change{Phase: recordv1.Phase_PHASE_READY})
			}
			event, err = w.route(ctx, effect)
		case engine.Call:
			event, err = w.call(ctx, effect)
		case engine.Pause:
			return w.pause(effect)
		case engine.Done:
			return w.finish(ctx, slices.ContainsFunc(facts, lacksEvidence))
		}
	}
	return err
}

func (w *worker) commit(change record.Change) error {
	change.Facts, change.Secrets = w.state.Unsaved()
	if change.Phase == recordv1.Phase_PHASE_RUNNING && len(change.Facts) == 0 {
		return nil
	}
	if err := w.Store.Commit(w.claim, change); err != nil {
		return err
	}
	for _, sent := range w.answered {
		w.Mesh.Release(sent)
	}
	w.answered = w.answered[:0]
	return nil
}

// stopSignal ends when the run is cancelled, but never for clean-up.
func (w *worker) stopSignal(cleanUp bool) context.Context {
	if cleanUp {
		return context.Background()
	}
	return w.cancelled
}

// route waits a bounded time for the step's team. It returns no event if ctx ends.
func (w *worker) route(ctx context.Context, route engine.Route) (engine.Event, error) {
	began := time.Now()
	for told := false; ; told = true {
		event, obstacle := w.Mesh.Route(ctx, route, time.Since(began), w.Run.GetTeamWait().AsDuration())
		if obstacle == nil {
			return event, nil
		}
		if !told {
			if err := w.commit(record.Change{Phase: recordv1.Phase_PHASE_RUNNING}); err != nil {
				return nil, err
			}
			w.heldUp(obstacle.Reason)
		}
		select {
		case <-ctx.Done():
			return nil, nil
		case <-w.stopSignal(plan.IsCleanUp(route.Ahead[0])).Done():
			return engine.Proceed{}, nil
		case <-time.After(dispatch.RetryEvery):
		}
	}
}

func (w *worker) heldUp(reason string) { w.Observer.HeldUp(w.state.Scenario().GetPlan(), reason) }

// call commits, then calls. It returns no event if ctx ends.
func (w *worker) call(ctx context.Context, call engine.Call) (engine.Event, error) {
	if ctx.Err() != nil {
		return nil, nil
	}
	if err := w.commit(record.Change{Phase: recordv1.Phase_PHASE_RUNNING}); err != nil {
		return nil, err
	}
	event := w.Mesh.Settle(ctx, dispatch.Call{
		Call: call, Cancelled: w.stopSignal(call.CleanUp), Patience: w.Run.GetTeamWait().AsDuration(), Troubled: w.heldUp,
	})
	if _, ok := event.(engine.Answered); ok {
		w.answered = append(w.answered, call.Sent)
	}
	return event, nil
}

func (w *worker) pause(p engine.Pause) error {
	if err := w.commit(record.Change{Phase: recordv1.Phase_PHASE_WAITING, WakeAt: p.Until, Deadline: p.Deadline}); err != nil {
		return err
	}
	w.clock.Arm(w.claim.Timer(p.Until))
	w.state.Scenario().Phase = recordv1.Phase_PHASE_WAITING
	w.Observer.Rested(w.state.Scenario())
	return nil
}

func lacksEvidence(fact *recordv1.Fact) bool {
	return fact.GetAnswered() != nil && fact.GetAnswered().GetResult().GetEvidence() == nil
}

func (w *worker) finish(ctx context.Context, incomplete bool) error {
	scenario := w.state.Scenario()
	change := record.Change{Phase: recordv1.Phase_PHASE_DONE, Status: scenario.GetStatus()}
	if w.Run.GetFailFast() && !engine.Acceptable(scenario.GetStatus()) {
		change.StopRun = "an earlier scenario did not pass, and the run has --fail-fast"
	}
	err := w.commit(change)
	if err == nil && incomplete {
		scenario, err = w.Store.Scenario(ctx, w.claim.Run, w.claim.Ordinal)
	}
	if err == nil {
		w.Observer.Rested(scenario)
	}
	return err
}
