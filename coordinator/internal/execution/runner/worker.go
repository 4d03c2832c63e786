package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// worker carries one scenario through one claim.
type worker struct {
	*Job
	Copy
	claim *queue.Claim
	state *engine.State
	// partial says that the state was restored without some large evidence.
	partial bool
	// answered holds the executions whose instances keep a result until it is committed.
	answered []*recordv1.Sent
	// unheard is the one whose result has come, and has yet to reach the engine.
	unheard *recordv1.Sent
	// seated says that the current step counts towards its team's cap.
	seated bool
	// seat is the one that was taken last.
	seat queue.Seat
	// overruns holds the executions that have ended since the last commit, and whose handlers may not have.
	overruns []queue.Overrunning
	// yield gives the claim up before the next step is sent.
	yield bool
	// lending says that the scenario has lent its slot, and counts among the job's lenders.
	lending bool
	// locksLost says that another record may have had the scenario's locks.
	locksLost bool
	// logged is the call that the engine has yet to hear the end of.
	logged *loggedCall
}

func (w *worker) work(ctx context.Context) error {
	done := w.record.Queue.Expect()
	defer done()
	p, facts, secrets, err := w.record.Queue.Load(w.claim)
	keyLost := w.KeyLost || errors.Is(err, vault.ErrOtherKey) && w.cancelled.Err() != nil
	if err != nil && !keyLost {
		return err
	}
	w.state, err = engine.Restore(w.run(w.Run), p, facts, secrets)
	if err != nil {
		return w.leaveToNewer(p, err)
	}
	w.partial = slices.ContainsFunc(facts, lacksEvidence)
	if keyLost {
		return w.giveUp(ctx)
	}
	// An execution that is taken over keeps the seat that it has.
	w.seated = true
	return w.carryOut(ctx)
}

// carryOut does what the engine asks, until the claim is given up. If ctx ends, it leaves the scenario as a crash would.
func (w *worker) carryOut(ctx context.Context) error {
	claimedAt := w.position()
	var event engine.Event = engine.Proceed{}
	for event != nil {
		// This comes after each call as well, as a result counts only if the locks were held until then.
		confirmed, err := w.confirmLocks(ctx)
		if !confirmed {
			return err
		}
		switch effect := w.handle(event).(type) {
		case engine.Route:
			// A claim with no slot is for one step only.
			needsSlot := w.claim.Slotless && w.position() != claimedAt
			if needsSlot || w.yield || closed(w.draining) {
				return w.commit(queue.Change{Phase: recordv1.Phase_PHASE_READY})
			}
			event, err = w.route(ctx, effect)
		case engine.Call:
			event, err = w.call(ctx, effect)
		case engine.Pause:
			return w.pause(ctx, effect)
		case engine.Done:
			return w.finish(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) handle(event engine.Event) engine.Effect {
	if w.cancelled.Err() != nil {
		w.state.Cancel()
	}
	effect := w.state.Handle(event, w.record.Now())
	w.endLoggedCall(event)
	if w.unheard != nil {
		w.answered = append(w.answered, w.unheard)
		w.unheard = nil
	}
	if _, calls := effect.(engine.Call); !calls {
		w.seated = false
	}
	return effect
}

type position struct{ attempt, step int }

func (w *worker) position() position {
	return position{attempt: len(w.state.Scenario().GetAttempts()), step: w.state.Cursor()}
}

// leaveToNewer stops a run that only this process executes. A served one goes on without the scenario.
func (w *worker) leaveToNewer(p *recordv1.Plan, cause error) error {
	if !w.Run.GetServed() {
		return fmt.Errorf("%s: %w", plan.Place(p), cause)
	}
	slog.Warn("a scenario is left to a newer coordinator", "run", w.claim.Run, "scenario", w.claim.Ordinal)
	return w.record.Queue.LeaveToNewer(w.claim)
}

// commit adds to a change all that has happened since the last one.
func (w *worker) commit(change queue.Change) error {
	change.Facts, change.Secrets = w.state.Unsaved()
	change.Hold = w.state.OpenHold().GetNumber()
	change.Seated = w.seated
	change.Overruns = w.overruns
	if change.Phase == recordv1.Phase_PHASE_RUNNING && len(change.Facts) == 0 && change.HeldUp == "" {
		return nil
	}
	if err := w.record.Queue.Commit(w.claim, change); err != nil {
		return err
	}
	for _, sent := range w.answered {
		w.Mesh.Release(sent)
	}
	w.answered = w.answered[:0]
	w.overruns = nil
	return nil
}

func (w *worker) pause(ctx context.Context, p engine.Pause) error {
	if err := w.commit(queue.Change{Phase: recordv1.Phase_PHASE_WAITING, WakeAt: p.Until, Deadline: p.Deadline}); err != nil {
		return err
	}
	w.clock.Arm(w.claim.Timer(p.Until))
	w.state.Scenario().Phase = recordv1.Phase_PHASE_WAITING
	if w.state.Scenario().GetHold() != nil {
		return w.tellWhole(ctx, w.state.Scenario())
	}
	w.Observer.Rested(w.state.Scenario())
	return nil
}

func lacksEvidence(fact *recordv1.Fact) bool {
	return fact.GetAnswered() != nil && fact.GetAnswered().GetResult().GetEvidence() == nil
}

func (w *worker) finish(ctx context.Context) error {
	scenario := w.state.Scenario()
	change := queue.Change{Phase: recordv1.Phase_PHASE_DONE, Ended: scenario, Fingerprints: w.state.Fingerprints(), RowsInDoubt: w.state.LostLocks()}
	if w.Run.GetFailFast() && verdict.OfScenario(scenario) == verdict.Failed {
		change.StopRun = "an earlier scenario did not pass, and the run has --fail-fast"
	}
	return w.end(ctx, change)
}

// end commits the last change of the scenario, and tells the observer.
func (w *worker) end(ctx context.Context, change queue.Change) error {
	if err := w.commitEnd(change); err != nil {
		return err
	}
	return w.tellWhole(ctx, change.Ended)
}

// tellWhole tells the observer of a scenario with all of its evidence. Of a hold that has ended meanwhile it says nothing.
func (w *worker) tellWhole(ctx context.Context, scenario *recordv1.Scenario) error {
	if !w.partial {
		w.Observer.Rested(scenario)
		return nil
	}
	whole, err := w.record.Journal.Scenario(ctx, w.claim.Run, w.claim.Ordinal)
	if err != nil {
		return err
	}
	if whole.GetHold().GetNumber() == scenario.GetHold().GetNumber() {
		w.Observer.Rested(whole)
	}
	return nil
}
