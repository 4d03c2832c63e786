package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/load"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// defaultLoadSlots is the parallel of a run at a set rate, unless it has another. It should never be what holds a scenario back.
const defaultLoadSlots = 1000

// setLoad makes a run a load run. A retry would hide what it is there to find.
func setLoad(run *recordv1.Run, s *apiv1.Settings, c config.Settings) error {
	l := s.GetLoad()
	if l == nil {
		return nil
	}
	if l.GetConcurrency() > config.MaxParallel {
		return fmt.Errorf("the concurrency is up to %d", config.MaxParallel)
	}
	run.Load = &recordv1.Load{Rate: l.GetRate(), Concurrency: l.GetConcurrency(), Duration: l.GetDuration(), Thresholds: l.GetThresholds()}
	run.Parallel = cmp.Or(l.GetConcurrency(), s.GetParallel(), min(defaultLoadSlots, uint32(c.MaxParallel)))
	run.Retry = 0
	run.FailFast = false
	return load.Check(l)
}

// checkLoad refuses scenarios that could only fail, as fast as they are made.
func checkLoad(run *recordv1.Run, plans []*recordv1.Plan) error {
	if run.GetLoad() != nil && plans == nil {
		return errors.New("a load run needs a scenario")
	}
	for _, p := range plans {
		for _, step := range p.GetSteps() {
			if run.GetLoad() != nil && plan.Owner(step) == nil {
				return fmt.Errorf("%s: %s\nEvery step of a load run needs an owner", plan.StepPlace(p, step), report.Unowned(step))
			}
		}
	}
	return nil
}

func (a *App) tally(ctx context.Context, run *recordv1.Run) (*load.Tally, error) {
	tally := load.NewTally(run)
	ordinals, err := a.store.Ordinals(ctx, run.GetId(), recordv1.Phase_PHASE_DONE, 0)
	for i := 0; err == nil && i < len(ordinals); i++ {
		var scenario diagnose.Traced
		scenario, err = a.traced(ctx, run.GetId(), ordinals[i])
		tally.Add(scenario)
	}
	return tally, err
}

func (a *App) tallyOf(ctx context.Context, id int64) (*load.Tally, error) {
	v, err := a.see(ctx, id, viewer)
	if err != nil {
		return nil, err
	}
	if v.run.GetLoad() == nil || v.run.GetFinished() == nil {
		return nil, refuse(connect.CodeFailedPrecondition, "run %d is not a load run that has finished", id)
	}
	return a.tally(ctx, v.run)
}

// GetLoadReport refuses a comparison that could find nothing, which would pass for a clean one.
func (a *App) GetLoadReport(ctx context.Context, r *apiv1.GetLoadReportRequest) (*apiv1.GetLoadReportResponse, error) {
	var baseline *load.Tally
	tally, err := a.tallyOf(ctx, r.GetRun())
	if err == nil && r.GetBaseline() != 0 {
		baseline, err = a.tallyOf(ctx, r.GetBaseline())
		if err == nil && !load.Comparable(baseline, tally) {
			err = refuse(connect.CodeFailedPrecondition, "runs %d and %d have too few executions of any step in common to compare", r.GetBaseline(), r.GetRun())
		}
	}
	if err != nil {
		return nil, err
	}
	return &apiv1.GetLoadReportResponse{Report: tally.Report(baseline)}, nil
}
