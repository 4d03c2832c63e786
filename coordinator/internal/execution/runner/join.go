package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Provider starts, in the middle of a run, the services that a step turns out to need.
type Provider interface {
	// Provide says whether it has started any.
	Provide(ctx context.Context, step *recordv1.Step) (started bool, err error)
}

// delegate finds the owner of the sentence that a result hands its step on as.
func (w *worker) delegate(ctx context.Context, answer engine.Answered) engine.Answered {
	sentence := answer.Result.GetDelegate()
	if sentence == "" || answer.Result.GetOutcome() != stepv1.Outcome_OUTCOME_PASSED {
		return answer
	}
	at := w.state.Position()
	if w.Provider != nil {
		started, err := w.Provider.Provide(ctx, &recordv1.Step{Delegate: sentence, KeywordType: at.Ahead[0].GetKeywordType()})
		if err != nil {
			answer.Refusal = "the step was handed on to a team that could not be started: " + err.Error()
			return answer
		}
		// What has been started may have brought parameters, which the next claim has.
		w.yield = started
	}
	delegated, err := plan.New(w.Mesh.Catalog()).Delegate(at, sentence)
	if err != nil {
		answer.Refusal = err.Error()
	}
	answer.Delegated = delegated
	return answer
}

// waitForRunHooks waits for the before-run hooks of a team that the scenario was not planned with. It returns no event if the step may go ahead.
func (w *worker) waitForRunHooks(ctx context.Context, route engine.Route) (engine.Event, error) {
	team := plan.Owner(route.Ahead[0]).GetTeam()
	planned := slices.ContainsFunc(w.state.Scenario().GetPlan().GetSteps(), func(step *recordv1.Step) bool { return plan.Owner(step).GetTeam() == team })
	if planned || plan.IsCleanUp(route.Ahead[0]) && route.Pin != nil {
		return nil, nil
	}
	hooks := plan.New(w.Mesh.Catalog()).RunHooks(team)
	if len(hooks) == 0 {
		return nil, nil
	}
	setUp, err := w.record.Queue.JoinTeam(w.claim, team, hooks)
	if err != nil || setUp == nil {
		return nil, err
	}
	switch verdict.Of(setUp) {
	case verdict.Failed:
		return engine.Unroutable{Status: recordv1.Status_STATUS_NOT_RUN, Reason: fmt.Sprintf("a before-run hook of team %s did not pass", team)}, nil
	case verdict.Unfinished:
		// The hooks may need this scenario's slot.
		w.yield = setUp.Phase != recordv1.Phase_PHASE_RUNNING
		if !w.yield {
			w.sleepBeforeStep(ctx, route, dispatch.RetryEvery)
		}
		return engine.Proceed{}, nil
	}
	return nil, nil
}
