package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// route waits until the step may be sent, or is given up. It returns no event if ctx ends.
func (w *worker) route(ctx context.Context, route engine.Route) (engine.Event, error) {
	if builtin.InCoordinator(plan.Owner(route.Ahead[0])) {
		return engine.Routed{ManifestHash: builtin.Manifest().Hash}, nil
	}
	if plan.NeedsInstances(route.Ahead[0]) {
		return w.findHolders(ctx, route)
	}
	event, err := w.waitForTurn(ctx, route)
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	return event, nil
}

// waitForTurn waits for four things in turn. Each but the last returns no event if the step may go on to the next.
func (w *worker) waitForTurn(ctx context.Context, route engine.Route) (engine.Event, error) {
	if event := w.startEditedIn(ctx, route); event != nil {
		return event, nil
	}
	event, err := w.waitForRunHooks(ctx, route)
	if event != nil || err != nil {
		return event, err
	}
	event, err = w.waitForSeat(ctx, route)
	if event != nil || err != nil {
		return event, err
	}
	return w.waitForTeam(ctx, route)
}

// waitForTeam waits a bounded time for an instance of the step's team.
func (w *worker) waitForTeam(ctx context.Context, route engine.Route) (engine.Event, error) {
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
			if err := w.reportHoldup(obstacle.Reason); err != nil {
				return nil, err
			}
		}
		if !w.sleepBeforeStep(ctx, route, dispatch.RetryEvery) {
			return engine.Proceed{}, nil
		}
	}
}

func (w *worker) reportHoldup(reason string) error {
	reason = fmt.Sprintf("%s. Waiting up to %s for it", reason, duration.Format(w.Run.GetTeamWait().AsDuration()))
	return w.tellHoldup(reason)
}

func (w *worker) tellHoldup(reason string) error {
	if err := w.commit(queue.Change{Phase: recordv1.Phase_PHASE_RUNNING, HeldUp: reason}); err != nil {
		return err
	}
	p := w.state.Scenario().GetPlan()
	w.Observer.HeldUp(&apiv1.Holdup{Ordinal: p.GetOrdinal(), Place: plan.Place(p), Reason: reason})
	return nil
}

// sleepBeforeStep returns false, at once, if the step should wait no longer.
func (w *worker) sleepBeforeStep(ctx context.Context, route engine.Route, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-w.draining:
	case <-w.stopSignal(plan.IsCleanUp(route.Ahead[0])).Done():
	case <-time.After(d):
		return true
	}
	return false
}

// stopSignal ends when the run is cancelled, but never for clean-up. Once the locks are lost it has ended for all.
func (w *worker) stopSignal(cleanUp bool) context.Context {
	if w.locksLost {
		ended, end := context.WithCancel(context.Background())
		end()
		return ended
	}
	if cleanUp {
		return context.Background()
	}
	return w.cancelled
}
