package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/gate"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// CheckGate judges the scenarios that a selection or a definition has now.
func (s *Server) CheckGate(ctx context.Context, r *apiv1.CheckGateRequest) (*apiv1.CheckGateResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	o, err := s.withDefinition(ctx, order{project: r.GetProject(), definition: r.GetDefinition(), selection: r.GetSelection()})
	if err != nil {
		return nil, err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.choose(ctx, r.GetProject(), o.selection)
	if err != nil {
		return nil, err
	}
	r.Environment = cmp.Or(r.GetEnvironment(), o.settings.GetEnvironment())
	return s.Gate(ctx, r, chosen)
}

// Gate says whether each of some scenarios has passed, as it is written now, in the runs with the request's labels.
func (a *App) Gate(ctx context.Context, r *apiv1.CheckGateRequest, chosen *selection.Selection) (*apiv1.CheckGateResponse, error) {
	if _, err := a.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	if err := checkGateRequest(r, chosen); err != nil {
		return nil, blame(err)
	}
	quarantines, err := a.quarantines(ctx, r.GetProject())
	if err != nil {
		return nil, err
	}
	g := gate.New(chosen.Plans(), gate.Rules{
		Quarantines: quarantines, AllowQuarantined: r.GetAllowQuarantined(),
		PlanOf: func(run int64, ordinal uint32) (*recordv1.Plan, error) { return a.store.Plan(ctx, run, ordinal) },
	})
	if err := a.addResults(ctx, g, r); err != nil {
		return nil, err
	}
	// These are read last, so a run that is deleted meanwhile is not missed.
	if err := a.addExpiredFailures(ctx, g, r); err != nil {
		return nil, err
	}
	return g.Decide(), nil
}

func checkGateRequest(r *apiv1.CheckGateRequest, chosen *selection.Selection) error {
	switch {
	case len(chosen.LeftOut) > 0:
		return errors.New("the rerun file leaves out scenarios that did not pass, so a gate cannot go by it; name the files")
	case len(r.GetLabels()) == 0 || len(chosen.Scenarios) == 0:
		return errors.New("a gate needs scenarios, and the label of their runs, as in artifact=v7")
	}
	return CheckLabels(r.GetLabels())
}

func (a *App) addResults(ctx context.Context, g *gate.Gate, r *apiv1.CheckGateRequest) error {
	runs, err := a.labelledRuns(ctx, r)
	if err != nil {
		return err
	}
	// coveredSince holds, for each setup, when the runs began that have all the scenarios between them.
	coveredSince := map[verdict.Setup]time.Time{}
	for _, run := range runs {
		setup := verdict.SetupOf(run)
		since, covered := coveredSince[setup]
		if covered && run.GetFinished() != nil && run.GetFinished().AsTime().Before(since) {
			continue
		}
		if err := a.store.EachResult(ctx, run, g.Add); err != nil {
			return err
		}
		if !covered && g.Covers(setup) {
			coveredSince[setup] = run.GetSubmitted().AsTime()
		}
	}
	return nil
}

// labelledRuns returns those that count for a gate, newest first.
func (a *App) labelledRuns(ctx context.Context, r *apiv1.CheckGateRequest) ([]*recordv1.Run, error) {
	filter := record.RunFilter{Project: new(r.GetProject()), Label: report.Labels(r.GetLabels())[0]}
	ids, err := a.store.Runs(ctx, filter, 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var runs []*recordv1.Run
	for _, id := range ids {
		run, err := a.store.Run(ctx, id)
		if err != nil {
			return nil, err
		}
		if run.GetLoad() == nil && inEnvironment(r, run.GetEnvironment()) && record.Labels(run.GetLabels()).Has(r.GetLabels()) {
			runs = append(runs, run)
		}
	}
	// A run may be published long after it was made.
	slices.SortStableFunc(runs, func(a, b *recordv1.Run) int { return b.GetSubmitted().AsTime().Compare(a.GetSubmitted().AsTime()) })
	return runs, nil
}

func (a *App) addExpiredFailures(ctx context.Context, g *gate.Gate, r *apiv1.CheckGateRequest) error {
	failures, err := a.store.ExpiredFailures(ctx, r.GetProject(), r.GetLabels())
	if err != nil {
		return err
	}
	for _, failure := range failures {
		if !inEnvironment(r, failure.Setup.Environment) {
			continue
		}
		if err := g.Add(failure); err != nil {
			return err
		}
	}
	return nil
}

func inEnvironment(r *apiv1.CheckGateRequest, environment string) bool {
	return r.GetEnvironment() == "" || r.GetEnvironment() == environment
}
