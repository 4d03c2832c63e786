package runner

import (
	"context"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// heldPoll is how often the process of a local run looks whether another has continued a scenario. No news reaches it.
const heldPoll = 500 * time.Millisecond

// startEditedIn starts the team of a step or hook that an edit has brought into the scenario. It returns no event if the step may go ahead.
func (w *worker) startEditedIn(ctx context.Context, route engine.Route) engine.Event {
	if w.Provider == nil || view.Last(w.state.Scenario().GetAttempts()).GetHolds() == nil {
		return nil
	}
	team := plan.Owner(route.Ahead[0]).GetTeam()
	i := slices.IndexFunc(route.Ahead, func(step *recordv1.Step) bool { return !plan.IsHook(step) && plan.Owner(step).GetTeam() == team })
	if i < 0 {
		return nil
	}
	started, err := w.Provider.Provide(ctx, route.Ahead[i])
	if err != nil {
		return engine.Unroutable{Status: recordv1.Status_STATUS_OFFLINE, Reason: "team " + team + " could not be started: " + err.Error()}
	}
	if !started {
		return nil
	}
	// What has been started may have brought parameters, which the next claim has.
	w.yield = true
	return engine.Proceed{}
}
