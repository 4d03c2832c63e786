package submit

import (
	"errors"
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ErrNothingLeft says that none of the fetched scenarios is for this job. The request's run says what was not checked.
var ErrNothingLeft = errors.New("no scenario is left to run")

// Fetched says whose scenarios a job runs. It cannot edit or tag those, so one that waits too long is counted, and not refused.
type Fetched struct {
	Project string
	// AllowUnchecked lets the run pass without such scenarios.
	AllowUnchecked bool
}

// tellTouched leaves the reasons to the scenarios as they are shown. A load run shows none.
func (r Request) tellTouched(notify environments.Notify) {
	if touched := r.Selection.Touched(); touched != nil && r.Run.GetLoad() != nil {
		notify(report.Touched(touched))
		return
	}
	for _, remark := range r.Selection.Remarks {
		notify(remark)
	}
}

func (r Request) leaveOutLongWaits(c *catalog.Catalog, notify environments.Notify) error {
	planner := plan.New(c)
	var kept []*gherkin.Scenario
	var tooLong, offCalendar uint32
	for _, scenario := range r.Selection.Scenarios {
		expanded := plan.Sketch(scenario.Plan)
		// A scenario with a fault is kept, and the plan of the run names the fault.
		_ = planner.Expand(expanded)
		if faults := plan.CalendarFaults(expanded, r.Run); faults != nil {
			offCalendar++
			notify(report.Line(fmt.Sprintf("%s: not checked: %v.", plan.Place(expanded), faults[0].Err)))
			continue
		}
		total, err := plan.Waiting(expanded, r.Run)
		if err != nil || r.MaxWait < 0 || total <= r.MaxWait {
			kept = append(kept, scenario)
			continue
		}
		tooLong++
		notify(report.Line(fmt.Sprintf("%s: not checked, as it may wait %s.", plan.Place(expanded), duration.Format(total))))
	}
	r.countUnchecked(tooLong, "that may wait longer than "+duration.Format(r.MaxWait))
	r.countUnchecked(offCalendar, "for which this job lacks the calendar")
	if kept == nil {
		return ErrNothingLeft
	}
	r.Selection.Scenarios = kept
	return nil
}

func (r Request) countUnchecked(n uint32, reason string) {
	if n == 0 {
		return
	}
	r.Run.NotChecked = append(r.Run.NotChecked, &recordv1.NotChecked{
		Scenarios: n, Allowed: r.Fetched.AllowUnchecked, Reason: fmt.Sprintf("of project %s %s", r.Fetched.Project, reason),
	})
}
