package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// placeKept is how long a place in a team's queue outlasts a coordinator that has died.
	placeKept = 30 * time.Second
	// untimedStep stands in for the timeout of a step that has none.
	untimedStep = time.Hour
)

// seat waits until a team that caps its concurrent steps has room. It returns false if it was interrupted.
func (w *worker) seat(ctx context.Context, route engine.Route) (bool, error) {
	owner := plan.Owner(route.Ahead[0])
	limit := w.Mesh.Catalog().Team(owner.GetTeam()).MaxConcurrent()
	if limit == 0 {
		return true, nil
	}
	// A result that waited in the queue uncommitted would keep its instance from draining.
	if err := w.commit(record.Change{Phase: recordv1.Phase_PHASE_RUNNING}); err != nil {
		return false, err
	}
	keep := untimedStep
	if timeout := w.state.Timeout(); timeout != nil {
		keep = timeout.AsDuration()
	}
	for {
		seated, err := w.queue(ctx, route, limit, keep+2*w.Run.GetTeamWait().AsDuration()+placeKept)
		if !errors.Is(err, record.ErrNotFound) {
			w.seated = seated
			return seated, err
		}
	}
}

func (w *worker) queue(ctx context.Context, route engine.Route, limit int, keep time.Duration) (bool, error) {
	scope := route.Environment
	if w.Run.GetIsolated() {
		scope = fmt.Sprint(w.Run.GetUid(), " ", w.claim.Copy)
	}
	seat, err := w.store.Enqueue(w.claim, scope, plan.Owner(route.Ahead[0]).GetTeam(), placeKept)
	for renewed := time.Now(); err == nil; {
		var ahead int
		if ahead, err = w.store.Ahead(ctx, seat); err != nil {
			break
		} else if ahead < limit {
			err = w.store.KeepSeat(seat, keep)
			return err == nil, err
		}
		// Those far back look less often.
		if !w.endure(ctx, route, min(time.Duration(ahead-limit+1)*5*time.Millisecond+time.Since(renewed)/50, 250*time.Millisecond)) {
			return false, nil
		}
		if time.Since(renewed) > placeKept/3 {
			renewed, err = time.Now(), w.store.KeepSeat(seat, placeKept)
		}
	}
	return false, err
}
