package submit

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Request asks for a run whose settings have been checked.
type Request struct {
	// Run has the run's settings and reports.
	Run       *recordv1.Run
	Selection *selection.Selection
	// MaxWait, unless it is negative, refuses a scenario that would wait longer.
	MaxWait time.Duration
	// TestData has the sets of the run's environment.
	TestData dataset.Source
	// Quarantines holds those of the project that the run is published to.
	Quarantines []*apiv1.QuarantinedScenario
	// Fetched is nil unless a job has fetched the scenarios from a project.
	Fetched *Fetched
}

// Plan binds each step to its owner in a catalog. It names every fault that it finds, so that one try shows them all.
func (r Request) Plan(c *catalog.Catalog, now time.Time, notify environments.Notify) (runs.Submission, error) {
	var err error
	c = c.WithClock(wait.ClockOf(r.Run))
	r.Selection, err = r.Selection.Against(c)
	if err != nil {
		return runs.Submission{}, refusal.Blame(err)
	}
	c = c.WithProject(r.Selection.Composites)
	r.Run.Submitted = timestamppb.New(now)
	r.Run.Mappings = r.Selection.Filter.Mappings
	r.Run.Rerun = r.Selection.Rerun
	r.Run.LeftOut = r.Selection.LeftOut
	r.Run.Omitted = r.Selection.Omitted
	r.Run.Touching = r.Selection.Filter.Touching
	if r.MaxWait >= 0 && r.Run.GetHold() != nil {
		r.Run.MaxWait = durationpb.New(r.MaxWait)
	}
	r.tellTouched(notify)
	// A job for every project has the coordinator's count of what its filters leave out.
	if r.Fetched == nil {
		r.Run.NotChecked = r.Selection.NotChecked
	} else if err := r.leaveOutLongWaits(c, notify); err != nil {
		return runs.Submission{}, err
	}
	for _, note := range r.Selection.Notes {
		notify(note.String())
	}
	for _, finding := range check.Catalog(c) {
		finding.Severity = check.Warning
		notify(report.Style(false).Finding(finding))
	}
	scenarios := r.Selection.Plans()
	sources := r.Selection.Sources
	mistyped := gherkin.Join(r.Selection.MistypedSteps(c))
	assignments := r.Selection.Assignments()
	// The rest of a large selection can be collected before its steps are bound.
	r.Selection = nil
	scope := composites.New(c)
	scope.Planner.ForRun(r.Run)
	plans, unplanned := scope.Planner.Run(scenarios)
	for _, p := range plans {
		scope.Planner.NoteDebts(p, func(step *recordv1.Step) string { return scope.Debtor(step, assignments) })
	}
	for _, finding := range check.Slips(c, plans) {
		finding.Severity = check.Warning
		notify(report.Style(false).Finding(finding))
	}
	tooLong := r.checkWaits(plans)
	unfitForLoad := checkLoad(r.Run, plans)
	unmet := r.checkTestData(c, plans, notify)
	if err := errors.Join(mistyped, unplanned, tooLong, unfitForLoad, unmet); err != nil {
		return runs.Submission{}, refusal.Blame(err)
	}
	// A dry run shows such steps as its result, and the editor in its margin.
	if !r.Run.GetDryRun() && !r.Run.GetTrial() {
		for _, warning := range unownedWarnings(plans) {
			notify(warning)
		}
	}
	return runs.Submission{Run: r.Run, Sources: sources, Manifests: c.Manifests(), Plans: plan.ForCopies(plans, r.Run.GetCopies())}, nil
}

func (r Request) checkWaits(plans []*recordv1.Plan) error {
	if err := plan.CheckCalendar(plans, r.Run); err != nil {
		return err
	}
	if r.MaxWait < 0 {
		return nil
	}
	var errs []error
	for _, p := range plans {
		total, err := plan.Waiting(p, r.Run)
		if err != nil {
			errs = append(errs, err)
		} else if total > r.MaxWait {
			errs = append(errs, fmt.Errorf("%s: the scenario may wait %s, and max-wait is %s; leave it out, or raise --max-wait",
				plan.Place(p), duration.Format(total), duration.Format(r.MaxWait)))
		}
	}
	return errors.Join(errs...)
}

// checkLoad refuses scenarios of a load run that could only fail, as fast as they are made.
func checkLoad(run *recordv1.Run, plans []*recordv1.Plan) error {
	if run.GetLoad() == nil {
		return nil
	}
	if plans == nil {
		return errors.New("a load run needs a scenario")
	}
	for _, p := range plans {
		for _, step := range p.GetSteps() {
			if plan.Owner(step) == nil {
				return fmt.Errorf("%s: %s\nEvery step of a load run needs an owner", plan.StepPlace(p, step), report.Unowned(step))
			}
		}
	}
	return nil
}
