package runner

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/sees"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
)

// inCoordinator says whether the current step is one that the worker does itself. Its execution has no address.
func (w *worker) inCoordinator() bool {
	return builtin.InCoordinator(plan.Owner(w.state.Position().Ahead[0]))
}

// doBuiltIn does such a step, once its execution is committed. It returns no event if ctx ends.
func (w *worker) doBuiltIn(ctx context.Context, call engine.Call) (engine.Event, error) {
	if builtin.IsLend(plan.Owner(w.state.Position().Ahead[0])) {
		return w.state.HandOverRow(), nil
	}
	answer, err := w.checkTrace(ctx, call)
	if ctx.Err() != nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return answer, nil
}

func (w *worker) checkTrace(ctx context.Context, call engine.Call) (engine.Answered, error) {
	step := sees.Step{
		Traces: w.record.Traces, Run: w.Run, Scenario: w.state.Scenario(), Request: call.Request, Cancelled: w.stopSignal(false), Now: w.record.Now,
	}
	if w.partial {
		// The spans of handlers are in the evidence.
		whole, err := w.record.Journal.Scenario(ctx, w.claim.Run, w.claim.Ordinal)
		if err != nil {
			return engine.Answered{}, err
		}
		step.Scenario = whole
	}
	return step.Do(ctx)
}
