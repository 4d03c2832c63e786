package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/fresh"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// CheckCalendar names, each once, what the calendar of a run cannot answer in its scenarios.
func CheckCalendar(plans []*recordv1.Plan, run *recordv1.Run) error {
	var errs []error
	reported := map[string]bool{}
	for _, p := range plans {
		for _, fault := range CalendarFaults(p, run) {
			err := fmt.Errorf("%s: %w", StepPlace(p, fault.Step), fault.Err)
			if !reported[err.Error()] {
				reported[err.Error()] = true
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}

// CalendarFaults returns the waits and dates of a scenario that have no answer, if it begins when its run is submitted.
// The step of a fault is the one that has the wait, which may be the use of a composite step.
func CalendarFaults(p *recordv1.Plan, run *recordv1.Run) []Fault {
	var faults []Fault
	at := run.GetSubmitted().AsTime()
	pass := func(step *recordv1.Step) {
		if step.GetWait() == nil {
			return
		}
		end, _, err := EndOfWaits([]*recordv1.Wait{step.GetWait()}, at, run)
		if err != nil {
			faults = append(faults, Fault{step, err})
			return
		}
		at = end
	}
	for _, step := range p.GetSteps() {
		for _, parent := range step.GetParents() {
			if parent.GetFirst() {
				pass(parent.GetStep())
			}
		}
		pass(step)
		if err := checkWorkingDates(step, run); err != nil {
			faults = append(faults, Fault{step, err})
		}
	}
	return faults
}

func checkWorkingDates(step *recordv1.Step, run *recordv1.Run) error {
	if !step.GetFresh() {
		return nil
	}
	dates := fresh.Dates{WorkingDays: run.GetCalendar().GetDays()}
	if today, err := wait.ClockOf(run).Today(run.GetSubmitted().AsTime()); err == nil {
		dates.CalendarToday = today.Format(time.DateOnly)
	}
	for _, r := range reference.In(step) {
		if !fresh.IsWorkingDate(r.Source, r.Path) {
			continue
		}
		if _, err := dates.Date(r.Path); err != nil {
			return fmt.Errorf("%v: %w", r, err)
		}
	}
	return nil
}

// Timeline follows the waits of a scenario that begins when its run is submitted, whose steps take no time and pass at once.
type Timeline struct {
	run *recordv1.Run
	at  time.Time
}

// NewTimeline returns one that stands before the first step.
func NewTimeline(run *recordv1.Run) *Timeline {
	return &Timeline{run: run, at: run.GetSubmitted().AsTime()}
}

// Pass moves past the next wait. If that is on the calendar and has an end, it returns the end in the calendar's zone, and otherwise zero.
func (t *Timeline) Pass(w *recordv1.Wait) time.Time {
	end, _, err := EndOfWaits([]*recordv1.Wait{w}, t.at, t.run)
	if err != nil {
		return time.Time{}
	}
	if !wait.Repeats(w) {
		t.at = end
	}
	local, err := wait.ClockOf(t.run).InCalendar(end)
	if err != nil || !wait.OnCalendar(w) {
		return time.Time{}
	}
	return local
}
