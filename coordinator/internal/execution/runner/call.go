package runner

import (
	"context"
	"errors"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// call commits, then calls. It returns no event if ctx ends, or if it has given the claim up.
func (w *worker) call(ctx context.Context, call engine.Call) (engine.Event, error) {
	if ctx.Err() != nil {
		return nil, nil
	}
	err := w.commit(queue.Change{Phase: recordv1.Phase_PHASE_RUNNING})
	if errors.Is(err, queue.ErrSeatLost) {
		return nil, w.queueAgain()
	}
	if err != nil {
		return nil, err
	}
	event, err := w.confirmSeat(call)
	if event != nil || err != nil {
		return event, err
	}
	if err := w.hideSetUpSecrets(ctx); err != nil {
		return nil, err
	}
	if err := w.addFeatureText(ctx, call); err != nil {
		return nil, err
	}
	confirmed, err := w.confirmLocks(ctx)
	if !confirmed {
		return nil, err
	}
	if w.inCoordinator() {
		return w.doBuiltIn(ctx, call)
	}
	w.logged = w.Logs.begin()
	event, err = w.settle(ctx, call)
	if err != nil {
		return nil, err
	}
	if mayBeRunning(event) {
		w.overruns = append(w.overruns, queue.Overrunning{Team: call.Team, Sent: call.Sent})
	}
	answer, answered := event.(engine.Answered)
	if !answered {
		return event, nil
	}
	w.logged.addLines(answer.Result, call.Request.GetTraceparent())
	w.unheard = call.Sent
	w.features.noteDelivered(call)
	answer = w.delegate(ctx, answer)
	if answer.Refusal != "" && ctx.Err() != nil {
		// A start that was interrupted says nothing about the step. The instance keeps its result for the next claim.
		return nil, nil
	}
	return answer, nil
}

// settle stops asking if a holdup cannot be committed, as the claim may then be another's.
func (w *worker) settle(ctx context.Context, call engine.Call) (engine.Event, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var err error
	event := w.Mesh.Settle(ctx, dispatch.Call{
		Call: call, Cancelled: w.stopSignal(call.CleanUp), Patience: w.Run.GetTeamWait().AsDuration(), Now: w.record.Now,
		Unreachable: func(reason string) {
			err = w.reportHoldup(reason)
			if err != nil {
				stop()
			}
		},
		Queued: func() {
			err = w.lendSlot()
			if err != nil {
				stop()
			}
		},
		Recheck: func() context.Context {
			_, err = w.confirmLocks(ctx)
			if err != nil {
				stop()
			}
			return w.stopSignal(call.CleanUp)
		},
	})
	return event, err
}

// lendSlot lets the scenarios that this one waits for go on after their own waits. It must then get a slot again for its next step.
func (w *worker) lendSlot() error {
	if err := w.tellHoldup(queue.WaitsForTurn); err != nil {
		return err
	}
	if !w.lending {
		w.lending = true
		w.lenders.Add(1)
	}
	w.yield = true
	w.Nudges.Send()
	return nil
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
