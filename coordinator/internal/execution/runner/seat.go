package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// placeKept is how long a place in a team's queue outlasts a coordinator that has died.
	placeKept = 30 * time.Second
	// untimedStep stands in for the timeout of a step that has none.
	untimedStep = time.Hour
)

// waitForSeat waits until a team that caps its concurrent steps has room. It returns no event if the step may go ahead.
func (w *worker) waitForSeat(ctx context.Context, route engine.Route) (engine.Event, error) {
	team := plan.Owner(route.Ahead[0]).GetTeam()
	limit := w.Mesh.Catalog().Team(team).MaxConcurrent()
	if limit == 0 {
		return nil, nil
	}
	// A result that waited in the queue uncommitted would keep its instance from draining.
	if err := w.commit(queue.Change{Phase: recordv1.Phase_PHASE_RUNNING}); err != nil {
		return nil, err
	}
	seat, err := w.record.Seats.Enqueue(w.claim, team, placeKept)
	if err != nil {
		return nil, err
	}
	event, err := w.waitInQueue(ctx, route, seat, limit)
	if errors.Is(err, database.ErrNotFound) {
		// The place is lost, so the step queues again.
		return engine.Proceed{}, nil
	}
	return event, err
}

func (w *worker) waitInQueue(ctx context.Context, route engine.Route, seat queue.Seat, limit int) (engine.Event, error) {
	renewed := time.Now()
	for {
		ahead, err := w.record.Seats.Ahead(ctx, seat)
		if err != nil {
			return nil, err
		}
		if ahead.Places < limit {
			return nil, w.takeSeat(seat)
		}
		if event := w.giveUpBehindOverruns(ctx, ahead.Overruns, limit); event != nil {
			return event, nil
		}
		// Those far back look less often.
		pause := time.Duration(ahead.Places-limit+1)*5*time.Millisecond + time.Since(renewed)/50
		if !w.sleepBeforeStep(ctx, route, min(pause, 250*time.Millisecond)) {
			return engine.Proceed{}, nil
		}
		if time.Since(renewed) < placeKept/3 {
			continue
		}
		renewed = time.Now()
		if err := w.record.Seats.Keep(seat, placeKept); err != nil {
			return nil, err
		}
	}
}

func (w *worker) takeSeat(seat queue.Seat) error {
	w.seat = seat
	if err := w.keepSeat(); err != nil {
		return err
	}
	w.seated = true
	return nil
}

// keepSeat keeps the seat for as long as a coordinator may wait for the step.
func (w *worker) keepSeat() error {
	keep := untimedStep
	if timeout := w.state.Timeout(); timeout != nil {
		keep = timeout.AsDuration()
	}
	return w.record.Seats.Keep(w.seat, keep+2*w.Run.GetTeamWait().AsDuration()+placeKept)
}

// queueAgain gives the claim up, and with it the facts of an execution that could not be committed. All before those was, on entering the queue.
func (w *worker) queueAgain() error {
	return w.record.Queue.Commit(w.claim, queue.Change{Phase: recordv1.Phase_PHASE_READY, Hold: w.state.OpenHold().GetNumber()})
}

// confirmSeat comes between the commit of an execution and its first call. It returns no event if the call may be made.
//
// A seat that runs out after that commit becomes an overrun, which keeps the place. One that ran out before it is gone.
func (w *worker) confirmSeat(call engine.Call) (engine.Event, error) {
	if !call.First || !w.seated {
		return nil, nil
	}
	err := w.keepSeat()
	if errors.Is(err, database.ErrNotFound) {
		return engine.NotStarted{Reason: "its place under the team's cap had run out"}, nil
	}
	return nil, err
}

// giveUpBehindOverruns gives the step up once overruns have had all of its team's places for too long.
func (w *worker) giveUpBehindOverruns(ctx context.Context, overruns []queue.Overrun, limit int) engine.Event {
	overdue := 0
	for _, overrun := range overruns {
		if w.blocksTooLong(ctx, overrun) {
			overdue++
		}
	}
	if overdue < limit {
		return nil
	}
	place := fmt.Sprintf("the last place under the cap of %d", limit)
	return engine.Unroutable{Status: recordv1.Status_STATUS_NOT_RUN, Reason: w.keptBy(place, overruns[len(overruns)-1])}
}
