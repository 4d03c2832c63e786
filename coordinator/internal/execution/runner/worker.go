package runner

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// worker carries one scenario through one claim.
type worker struct {
	*Job
	Copy
	claim *record.Claim
	state *engine.State
	// answered holds the executions whose instances keep a result until it is committed.
	answered []*recordv1.Sent
	// seated says that the current step counts towards its team's cap.
	seated bool
	// overruns holds the executions that have ended since the last commit, and whose handlers may not have.
	overruns []record.Overrunning
	// yield gives the claim up before the next step is sent.
	yield bool
	// visit is the call that the engine has yet to hear the end of.
	visit *visit
}

func (w *worker) work(ctx context.Context) error {
	defer w.store.Expect()()
	p, facts, secrets, err := w.store.Load(w.claim)
	if err != nil {
		return err
	}
	w.state, err = engine.Restore(w.run(w.Run), p, facts, secrets)
	if err != nil {
		return w.leaveToNewer(p, err)
	}
	first := view.Last(w.state.Scenario().GetAttempts())
	cursor := w.state.Cursor()
	// An execution that is taken over keeps the seat that it has.
	w.seated = true

	for event := engine.Event(engine.Proceed{}); event != nil && err == nil; {
		if w.cancelled.Err() != nil {
			w.state.Cancel()
		}
		effect := w.state.Handle(event, w.store.Now())
		w.endVisit(event)
		if _, calls := effect.(engine.Call); !calls {
			w.seated = false
		}
		switch effect := effect.(type) {
		case engine.Route:
			moved := w.state.Cursor() != cursor || view.Last(w.state.Scenario().GetAttempts()) != first
			if w.claim.Overdrawn && moved || w.yield || w.isDraining() {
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

// leaveToNewer stops a run that only this process executes. A served one goes on without the scenario.
func (w *worker) leaveToNewer(p *recordv1.Plan, cause error) error {
	if !w.Run.GetServed() {
		return fmt.Errorf("%s: %w", plan.Place(p), cause)
	}
	slog.Warn("a scenario is left to a newer coordinator", "run", w.claim.Run, "scenario", w.claim.Ordinal)
	return w.store.LeaveToNewer(w.claim)
}

func (w *worker) commit(change record.Change) error {
	change.Facts, change.Secrets = w.state.Unsaved()
	change.Seated = w.seated
	change.Overruns = w.overruns
	if change.Phase == recordv1.Phase_PHASE_RUNNING && len(change.Facts) == 0 && change.HeldUp == "" {
		return nil
	}
	if err := w.store.Commit(w.claim, change); err != nil {
		return err
	}
	for _, sent := range w.answered {
		w.Mesh.Release(sent)
	}
	w.answered = w.answered[:0]
	w.overruns = nil
	return nil
}

// stopSignal ends when the run is cancelled, but never for clean-up.
func (w *worker) stopSignal(cleanUp bool) context.Context {
	if cleanUp {
		return context.Background()
	}
	return w.cancelled
}

// endure lets some time pass before a step, and returns false if the step should wait no longer.
func (w *worker) endure(ctx context.Context, route engine.Route, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-w.draining:
	case <-w.stopSignal(plan.IsCleanUp(route.Ahead[0])).Done():
	case <-time.After(d):
		return true
	}
	return false
}

// route waits until the step may be sent, or is given up. It returns no event if ctx ends.
func (w *worker) route(ctx context.Context, route engine.Route) (engine.Event, error) {
	event, err := w.join(ctx, route)
	if event == nil && err == nil {
		event, err = w.seat(ctx, route)
	}
	if event == nil && err == nil {
		event, err = w.findInstance(ctx, route)
	}
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	return event, nil
}

// findInstance waits a bounded time for the step's team.
func (w *worker) findInstance(ctx context.Context, route engine.Route) (engine.Event, error) {
	began := time.Now()
	told := false
	for {
		event, obstacle := w.Mesh.Route(ctx, route, time.Since(began), w.Run.GetTeamWait().AsDuration())
		if obstacle == nil {
			return event, nil
		}
		// A service that has just come back takes a moment to connect to.
		if !told && time.Since(began) > 3*dispatch.RetryEvery {
			told = true
			if err := w.heldUp(obstacle.Reason); err != nil {
				return nil, err
			}
		}
		if !w.endure(ctx, route, dispatch.RetryEvery) {
			return engine.Proceed{}, nil
		}
	}
}

func (w *worker) heldUp(reason string) error {
	reason = fmt.Sprintf("%s. Waiting up to %s for it", reason, duration.Format(w.Run.GetTeamWait().AsDuration()))
	err := w.commit(record.Change{Phase: recordv1.Phase_PHASE_RUNNING, HeldUp: reason})
	if p := w.state.Scenario().GetPlan(); err == nil {
		w.Observer.HeldUp(&apiv1.Holdup{Ordinal: p.GetOrdinal(), Place: plan.Place(p), Reason: reason})
	}
	return err
}

// call commits, then calls. It returns no event if ctx ends.
func (w *worker) call(ctx context.Context, call engine.Call) (engine.Event, error) {
	if ctx.Err() != nil {
		return nil, nil
	}
	if err := w.commit(record.Change{Phase: recordv1.Phase_PHASE_RUNNING}); err != nil {
		return nil, err
	}
	if err := w.hideSetUpSecrets(ctx); err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	var err error
	w.visit = w.Logs.begin()
	event := w.Mesh.Settle(ctx, dispatch.Call{
		Call: call, Cancelled: w.stopSignal(call.CleanUp), Patience: w.Run.GetTeamWait().AsDuration(), Now: w.store.Now,
		Unreachable: func(reason string) {
			err = w.heldUp(reason)
			if err != nil {
				fail()
			}
		},
	})
	if mayBeRunning(event) {
		w.overruns = append(w.overruns, record.Overrunning{Team: call.Team, Sent: call.Sent})
	}
	answer, answered := event.(engine.Answered)
	if !answered {
		return event, err
	}
	w.visit.addLines(answer.Result, call.Request.GetTraceparent())
	w.answered = append(w.answered, call.Sent)
	answer = w.delegate(ctx, answer)
	if answer.Refusal != "" && ctx.Err() != nil {
		// A start that was interrupted says nothing about the step. The instance keeps its result for the next claim.
		return nil, err
	}
	return answer, err
}

// mayBeRunning says that an event ends an execution whose handler may go on.
func mayBeRunning(event engine.Event) bool {
	switch e := event.(type) {
	case engine.Answered:
		return e.Result.GetAbandoned()
	case engine.Lost:
		return !e.Gone
	}
	return false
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
	change := record.Change{Phase: recordv1.Phase_PHASE_DONE, Ended: scenario, Prints: w.state.Fingerprints()}
	if w.Run.GetFailFast() && verdict.OfScenario(scenario) == verdict.Failed {
		change.StopRun = "an earlier scenario did not pass, and the run has --fail-fast"
	}
	err := w.commitEnd(change)
	if err == nil && incomplete {
		scenario, err = w.store.Scenario(ctx, w.claim.Run, w.claim.Ordinal)
	}
	if err == nil {
		w.Observer.Rested(scenario)
	}
	return err
}
