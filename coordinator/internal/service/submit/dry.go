package submit

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/survey"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// DryRun plans a run here, and returns it as if every step had been skipped. It sends and stores nothing.
func DryRun(ctx context.Context, here survey.Survey, request Request) (report.Record, error) {
	var dry report.Record
	here.Site = here.Site.For(request.Run)
	err := here.Visit(ctx, func(visit environments.Visit) error {
		return visit.DryRun(ctx, request.Selection, func(c *catalog.Catalog) (err error) {
			dry, err = request.dry(c, here.Notify)
			return err
		})
	})
	return dry, err
}

// DryRun does the same against the teams of a shared coordinator.
func (s *Served) DryRun(ctx context.Context, order Order, notify environments.Notify) (report.Record, error) {
	request, err := s.prepare(ctx, order)
	if err != nil {
		return report.Record{}, err
	}
	c, err := s.Environments.Catalog(ctx, request.Run.GetEnvironment(), request.Run.GetOnlyTeams())
	if err != nil {
		return report.Record{}, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return report.Record{}, err
	}
	defer release()
	return request.dry(c, notify)
}

func (r Request) dry(c *catalog.Catalog, notify environments.Notify) (report.Record, error) {
	run := r.Run
	run.Uid = environments.NewID()
	run.DryRun = true
	planned, err := r.Plan(c, time.Now(), notify)
	if err != nil {
		return report.Record{}, err
	}
	run.Finished = timestamppb.Now()
	var scenarios []*recordv1.Scenario
	for _, p := range planned.Plans {
		scenario, err := runner.Dry(run, p)
		if err != nil {
			return report.Record{}, err
		}
		scenarios = append(scenarios, scenario)
	}
	mask.HideParameters(run.GetParameters())
	return report.Unstored(run, planned.Sources, planned.Manifests, scenarios), nil
}
