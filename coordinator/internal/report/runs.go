package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// State says in one word how a run stands.
func State(s *apiv1.RunSummary) string {
	run := s.GetRun()
	p := s.GetProgress()
	switch {
	case run.GetFinished() == nil && run.GetCancelled():
		return "cancelling"
	case run.GetFinished() == nil && p.GetRunning() == 0 && p.GetHeld() > 0:
		return "held"
	case run.GetFinished() == nil && p.GetRunning() == 0 && p.GetWaiting() > 0:
		return "waiting"
	case run.GetFinished() == nil && p.GetRunning() == 0 && p.GetHoldups() != nil:
		return "blocked"
	case run.GetFinished() == nil:
		return "running"
	case verdict.RunPassed(run, p) && s.GetPartial():
		// Nothing is known here of the scenarios that the caller does not see.
		return "finished"
	case verdict.RunPassed(run, p):
		return "passed"
	case run.GetCancelled():
		return "cancelled"
	}
	return "failed"
}

// Omitted says, for each team, how many scenarios its own runner's configuration has kept out of a run.
// It also names what the run was allowed to leave unchecked.
func Omitted(run *recordv1.Run) []string {
	var lines []string
	for _, o := range run.GetOmitted() {
		lines = append(lines, Line(fmt.Sprintf("%s left out by %s of team %s", Count(int(o.GetScenarios()), "scenario"), o.GetSource(), o.GetTeam())))
	}
	for _, missed := range run.GetNotChecked() {
		if missed.GetAllowed() {
			lines = append(lines, Line("not checked: "+verdict.DescribeNotChecked(missed)))
		}
	}
	return lines
}

// Counts says how a run's scenarios stand, as in "7 passed, 1 waiting".
func Counts(p *apiv1.Progress) string {
	var parts []string
	add := func(n uint32, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	for _, c := range p.GetStatuses() {
		name := view.StatusName(c.GetStatus())
		if c.GetStatus() == recordv1.Status_STATUS_PASSED && p.GetContinued() > 0 {
			name += fmt.Sprintf(" (%d %s)", p.GetContinued(), continuedWords)
		}
		add(c.GetCount(), name)
	}
	add(p.GetRunning(), "running")
	add(p.GetHeld(), "held")
	add(p.GetWaiting()-p.GetHeld(), "waiting")
	add(p.GetTotal()-p.GetDone()-p.GetRunning()-p.GetWaiting(), "queued")
	if p.GetQuarantined() > 0 {
		return fmt.Sprintf("%s (%d quarantined)", list(parts...), p.GetQuarantined())
	}
	return list(parts...)
}

// Labels writes each as KEY=VALUE, in order.
func Labels(labels map[string]string) []string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, key+"="+labels[key])
	}
	return all
}

// Runs lists runs, one to a line.
func (s Style) Runs(runs []*apiv1.RunSummary) string {
	var rows [][]string
	for _, summary := range runs {
		run := summary.GetRun()
		took := ""
		if run.GetFinished() != nil {
			took = duration.Format(run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime()))
		}
		notes := append([]string{run.GetProject(), run.GetDefinition()}, Labels(run.GetLabels())...)
		if run.GetPinned() {
			notes = append(notes, "pinned")
		}
		rows = append(rows, []string{
			fmt.Sprint(run.GetId()), State(summary), run.GetSubmitted().AsTime().Local().Format("2006-01-02 15:04"), took,
			run.GetEnvironment(), run.GetStartedBy(), Counts(summary.GetProgress()), list(notes...),
		})
	}
	return s.table(rows, "run", "state", "started", "took", "environment", "by", "scenarios", "about")
}
