package verdict

import (
	"cmp"
	"fmt"
	"slices"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Count adds n scenarios like one to a run's progress. Run-level hooks can only fail it.
func Count(p *apiv1.Progress, s Judged, n uint32) {
	verdict := Of(s)
	if verdict == Failed {
		p.Failed = true
	}
	if s.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		return
	}
	p.Total += n
	if verdict == Excused {
		p.Quarantined += n
	}
	if ContinuedPass(s) {
		p.Continued += n
	}
	switch s.GetPhase() {
	case recordv1.Phase_PHASE_RUNNING:
		p.Running += n
	case recordv1.Phase_PHASE_WAITING:
		p.Waiting += n
		if s.GetHold() > 0 {
			p.Held += n
		}
	case recordv1.Phase_PHASE_DONE:
		p.Done += n
		countOf(p, s.GetStatus()).Count += n
	}
}

func countOf(p *apiv1.Progress, status recordv1.Status) *apiv1.StatusCount {
	i, found := slices.BinarySearchFunc(p.GetStatuses(), status, func(c *apiv1.StatusCount, status recordv1.Status) int {
		return cmp.Compare(c.GetStatus(), status)
	})
	if !found {
		p.Statuses = slices.Insert(p.Statuses, i, &apiv1.StatusCount{Status: status})
	}
	return p.GetStatuses()[i]
}

// Conclude fails a run, once its scenarios have been counted, if it has a fault of its own.
func Conclude(run *recordv1.Run, p *apiv1.Progress) {
	if len(RunFaults(run, p)) > 0 {
		p.Failed = true
	}
}

// RunPassed says whether a run has finished, and all that it was asked to check has passed or is excused.
func RunPassed(run *recordv1.Run, p *apiv1.Progress) bool {
	return run.GetFinished() != nil && !p.GetFailed() && p.GetDone() == p.GetTotal()
}

// RunFaults returns what fails a run and is no scenario of it: what was not checked, what a rerun has left out or skipped, or the breaches of a load run, which include that.
func RunFaults(run *recordv1.Run, p *apiv1.Progress) []string {
	if len(p.GetBreaches()) > 0 {
		return p.GetBreaches()
	}
	var faults []string
	for _, leftOut := range run.GetLeftOut() {
		faults = append(faults, "left out: "+leftOut)
	}
	for _, missed := range notChecked(run) {
		faults = append(faults, "not checked: "+missed)
	}
	for _, c := range p.GetStatuses() {
		if run.GetRerun() && !run.GetDryRun() && c.GetStatus() == recordv1.Status_STATUS_SKIPPED {
			faults = append(faults, fmt.Sprintf("%d skipped in a rerun, which makes no failure good", c.GetCount()))
		}
	}
	return faults
}

// notChecked returns what a run has not checked, and was not allowed to pass without.
func notChecked(run *recordv1.Run) []string {
	var all []string
	for _, missed := range run.GetNotChecked() {
		if !missed.GetAllowed() {
			all = append(all, DescribeNotChecked(missed))
		}
	}
	return all
}

// DescribeNotChecked writes it as in "3 scenarios in projects that you are not in".
func DescribeNotChecked(missed *recordv1.NotChecked) string {
	switch missed.GetScenarios() {
	case 0:
		return "the scenarios " + missed.GetReason()
	case 1:
		return "1 scenario " + missed.GetReason()
	}
	return fmt.Sprintf("%d scenarios %s", missed.GetScenarios(), missed.GetReason())
}
