package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/read/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/selection"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/duration"
)

// Request asks for a run.
type Request struct {
	// Run has the run's settings and reports.
	Run       *recordv1.Run
	Site      Site
	Selection *selection.Selection
	// MaxWait, unless it is negative, refuses a scenario that would wait longer.
	MaxWait time.Duration
}

// Submit finds the teams, plans a run and stores it. Nothing has been sent when it returns.
func (a *App) Submit(ctx context.Context, request Request, notify Notify) (*Execution, error) {
	run, site := request.Run, request.Site
	run.Uid = newID()
	run.OnlyTeams = site.OnlyTeams
	launch := run.GetLaunch()
	launch.Consul, launch.TeamAddresses, launch.OverrideAddresses = site.Consul, site.Addresses, site.Overrides
	folder := filepath.Join("services", run.GetUid())

	t := &teams{store: a.store}
	err := t.connect(ctx, site, startIn(ctx, filepath.Join(a.store.Dir(), folder), site, notify))
	if t.services != nil {
		launch.Services = folder
	}
	if err == nil {
		err = a.freeze(ctx, request, t, notify)
	}
	if err != nil {
		t.stop(false)
		return nil, err
	}
	return a.execution(run.GetId(), t), nil
}

func (a *App) freeze(ctx context.Context, request Request, t *teams, notify Notify) error {
	c, err := t.catalog()
	if err != nil {
		return err
	}
	plans, err := request.plans(c, notify)
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return err
	}
	return a.store.Submit(record.Submission{Run: request.Run, Sources: request.Selection.Sources(), Manifests: c.Manifests(), Plans: plans})
}

func (r Request) plans(c *catalog.Catalog, notify Notify) ([]*recordv1.Plan, error) {
	r.Run.Submitted, r.Run.Environment = timestamppb.Now(), r.Site.Environment
	for _, finding := range check.Catalog(c) {
		finding.Severity = check.Warning
		notify(report.Style(false).Finding(finding))
	}
	plans, err := plan.New(c).Run(r.Selection.Plans())
	return plans, errors.Join(gherkin.Join(r.Selection.MistypedSteps(c)), err, r.checkWaits(plans))
}

func (r Request) checkWaits(plans []*recordv1.Plan) error {
	if r.MaxWait < 0 {
		return nil
	}
	var errs []error
	for _, p := range plans {
		total, err := plan.Waiting(p, r.Run.GetSubmitted().AsTime(), r.Run.GetTimeZone())
		if err == nil && total > r.MaxWait {
			err = fmt.Errorf("%s: the scenario may wait %s, and max-wait is %s; leave it out, or raise --max-wait",
				report.Place(p, 0), duration.Format(total), duration.Format(r.MaxWait))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// DryRun plans a run and returns it as if every step had been skipped. It sends and stores nothing.
func (s Survey) DryRun(ctx context.Context, request Request) (report.Record, error) {
	c, err := s.catalog(ctx)
	if err != nil {
		return report.Record{}, err
	}
	run := request.Run
	run.Uid, run.DryRun = newID(), true
	plans, err := request.plans(c, s.Notify)
	run.Finished = timestamppb.Now()
	return report.Record{
		Run: run, Sources: request.Selection.Sources(), Manifests: c.Manifests(),
		Scenarios: func(yield func(*recordv1.Scenario, error) bool) {
			for _, p := range plans {
				if !yield(runner.Dry(run, p), nil) {
					return
				}
			}
		},
	}, err
}
