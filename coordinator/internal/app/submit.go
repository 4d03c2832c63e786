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
	Selection *selection.Selection
	// MaxWait, unless it is negative, refuses a scenario that would wait longer.
	MaxWait time.Duration
}

// Submit finds the teams, plans a run and stores it for this process. Nothing has been sent when it returns.
func (a *App) Submit(ctx context.Context, request Request, site Site, notify Notify) (*Execution, error) {
	run := request.Run
	run.Uid, run.StartedBy = newID(), localUser()
	launch := run.GetLaunch()
	launch.Consul, launch.TeamAddresses, launch.OverrideAddresses = site.Consul, site.Addresses, site.Overrides
	folder := filepath.Join("services", run.GetUid())
	err := a.runner.Bus.Check(ctx)
	if err == nil && site.Services != nil {
		err = record.PrepareFolder(a.dir)
	}
	t := &teams{store: a.store}
	if launch.OtlpShared = a.config.OTLPListen != ""; err == nil && (site.Services != nil || launch.GetOtlpShared()) {
		if t.spans, err = a.openSpanPort(ctx, string(a.config.OTLPListen)); err == nil {
			site, launch.OtlpAddress = t.spans.direct(site), t.spans.address
		}
	}
	if err != nil {
		return nil, err
	}
	if err = t.connect(ctx, site, startIn(ctx, filepath.Join(a.dir, folder), site, notify)); t.services != nil {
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
	submission, err := request.plan(c, a.store.Now(), notify)
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return err
	}
	return a.submit(ctx, submission)
}

func (r Request) plan(c *catalog.Catalog, now time.Time, notify Notify) (record.Submission, error) {
	r.Run.Submitted = timestamppb.New(now)
	for _, finding := range check.Catalog(c) {
		finding.Severity = check.Warning
		notify(report.Style(false).Finding(finding))
	}
	plans, err := plan.New(c).Run(r.Selection.Plans())
	return record.Submission{Run: r.Run, Sources: r.Selection.Sources(), Manifests: c.Manifests(), Plans: plans},
		blame(errors.Join(gherkin.Join(r.Selection.MistypedSteps(c)), err, r.checkWaits(plans)))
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
	return request.dry(c, s.Notify)
}

func (r Request) dry(c *catalog.Catalog, notify Notify) (report.Record, error) {
	r.Run.Uid, r.Run.DryRun = newID(), true
	planned, err := r.plan(c, time.Now(), notify)
	r.Run.Finished = timestamppb.Now()
	var scenarios []*recordv1.Scenario
	for _, p := range planned.Plans {
		scenarios = append(scenarios, runner.Dry(r.Run, p))
	}
	return report.Unstored(r.Run, planned.Sources, planned.Manifests, scenarios), err
}
