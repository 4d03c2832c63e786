package engine

import (
	"cmp"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Count adds n scenarios like one to a run's progress. Run-level hooks can only fail it.
func Count(p *apiv1.Progress, s *apiv1.ScenarioSummary, n uint32) {
	ended := s.GetPhase() == recordv1.Phase_PHASE_DONE
	if p.Failed = p.GetFailed() || ended && !Acceptable(s.GetStatus()); s.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		return
	}
	switch p.Total += n; s.GetPhase() {
	case recordv1.Phase_PHASE_RUNNING:
		p.Running += n
	case recordv1.Phase_PHASE_WAITING:
		p.Waiting += n
	case recordv1.Phase_PHASE_DONE:
		i, found := slices.BinarySearchFunc(p.GetStatuses(), s.GetStatus(), func(c *apiv1.StatusCount, s recordv1.Status) int { return cmp.Compare(c.GetStatus(), s) })
		if !found {
			p.Statuses = slices.Insert(p.Statuses, i, &apiv1.StatusCount{Status: s.GetStatus()})
		}
		p.Done, p.Statuses[i].Count = p.GetDone()+n, p.Statuses[i].GetCount()+n
	}
}

// Passing counts the steps of an attempt that passed, without its hooks.
func Passing(attempt *recordv1.Attempt) int {
	n := 0
	for _, step := range attempt.GetSteps() {
		if step.GetStatus() == passed && !plan.IsHook(step.GetStep()) {
			n++
		}
	}
	return n
}
