package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/mask"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Request asks for a run.
type Request struct {
	// Run has the run's settings and reports.
	Run       *recordv1.Run
	Selection *selection.Selection
	// MaxWait, unless it is negative, refuses a scenario that would wait longer.
	MaxWait time.Duration
	// Quarantines holds those of the project that the run is published to.
	Quarantines []*apiv1.QuarantinedScenario
}

// Submit finds the teams, plans a run and stores it for this process. Nothing has been sent when it returns.
func (a *App) Submit(ctx context.Context, request Request, site Site, notify Notify) (*Execution, error) {
	run := request.Run
	run.Uid = newID()
	run.StartedBy = localUser()
	launch := run.GetLaunch()
	launch.Consul = site.Consul
	launch.TeamAddresses = site.Addresses
	launch.OverrideAddresses = site.Overrides
	if a.config.Copies > 1 && site.Services == nil {
		return nil, fmt.Errorf("environment %s has no services and no up command, so there can be no second copy of it", site.Environment)
	}
	err := a.runner.Bus.Check(ctx)
	if err == nil && site.Services != nil {
		a.tidy(ctx, notify)
		err = record.PrepareFolder(a.dir)
	}
	all := a.newCopies(min(int(a.config.Copies), len(request.Selection.Scenarios)))
	launch.OtlpShared = a.config.OTLPListen != ""
	if err == nil && (site.Services != nil || launch.GetOtlpShared()) {
		all[0].spans, err = a.openSpanPort(ctx, string(a.config.OTLPListen))
		if err == nil {
			site = all[0].spans.direct(site)
			launch.OtlpAddress = all[0].spans.address
		}
	}
	if err == nil {
		err = a.bringUp(ctx, all, request, site, notify)
	}
	if err == nil {
		err = a.freeze(ctx, request, all[0], notify)
	}
	if err != nil {
		all.stop()
		return nil, err
	}
	return a.execution(run.GetId(), all), all.assign(run, time.Time{})
}

func (a *App) newCopies(n int) (all copies) {
	for range max(n, 1) {
		all = append(all, &teams{store: a.store})
	}
	return all
}

func (a *App) freeze(ctx context.Context, request Request, t *teams, notify Notify) error {
	c, err := t.catalog()
	if err != nil {
		return err
	}
	// Using the request below would keep its selection in memory.
	quarantines := request.Quarantines
	submission, err := request.plan(c, a.store.Now(), notify)
	err = errors.Join(err, context.Cause(ctx), checkPublishable(submission))
	if err != nil {
		return err
	}
	return a.submit(ctx, submission, quarantines...)
}

func (r Request) plan(c *catalog.Catalog, now time.Time, notify Notify) (record.Submission, error) {
	r.Run.Submitted = timestamppb.New(now)
	r.Run.Mappings = r.Selection.Filter.Mappings
	r.Run.Rerun = r.Selection.Rerun
	r.Run.LeftOut = r.Selection.LeftOut
	for _, note := range r.Selection.Notes {
		notify(note.String())
	}
	for _, finding := range check.Catalog(c) {
		finding.Severity = check.Warning
		notify(report.Style(false).Finding(finding))
	}
	scenarios, sources, mistyped := r.Selection.Plans(), r.Selection.Sources, r.Selection.MistypedSteps(c)
	// The rest of a large selection can be collected before its steps are bound.
	r.Selection = nil
	plans, err := plan.New(c).Run(scenarios)
	return record.Submission{Run: r.Run, Sources: sources, Manifests: c.Manifests(), Plans: plan.ForCopies(plans, r.Run.GetCopies())},
		blame(errors.Join(gherkin.Join(mistyped), err, r.checkWaits(plans), checkLoad(r.Run, plans)))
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
				plan.Place(p), duration.Format(total), duration.Format(r.MaxWait))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// DryRun plans a run and returns it as if every step had been skipped. It sends and stores nothing.
func (s Survey) DryRun(ctx context.Context, request Request) (dry report.Record, err error) {
	p := &provider{scenarios: request.Selection.Plans(), dry: true}
	s.Site.Parameters = openParameters(request.Run)
	err = s.look(ctx, p, func(t *teams) error {
		c, err := t.catalog()
		if err != nil {
			return err
		}
		if len(p.needed) > 0 {
			s.Notify("A run would start: " + p.list(p.needed))
		}
		dry, err = request.dry(c, s.Notify)
		return err
	})
	return dry, err
}

func (r Request) dry(c *catalog.Catalog, notify Notify) (report.Record, error) {
	r.Run.Uid = newID()
	r.Run.DryRun = true
	planned, err := r.plan(c, time.Now(), notify)
	r.Run.Finished = timestamppb.Now()
	if err != nil {
		return report.Record{}, err
	}
	var scenarios []*recordv1.Scenario
	for _, p := range planned.Plans {
		scenario, err := runner.Dry(r.Run, p)
		if err != nil {
			return report.Record{}, err
		}
		scenarios = append(scenarios, scenario)
	}
	mask.HideParameters(r.Run.GetParameters())
	return report.Unstored(r.Run, planned.Sources, planned.Manifests, scenarios), nil
}
