package engine

import (
	"cmp"
	"hash/fnv"
	"io"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Count adds n scenarios like one to a run's progress. Run-level hooks can only fail it.
func Count(p *apiv1.Progress, s *apiv1.ScenarioSummary, n uint32) {
	ended := s.GetPhase() == recordv1.Phase_PHASE_DONE
	if p.Failed = p.GetFailed() || ended && fails(s.GetStatus(), s.GetQuarantined()); s.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		return
	}
	switch p.Total += n; s.GetPhase() {
	case recordv1.Phase_PHASE_RUNNING:
		p.Running += n
	case recordv1.Phase_PHASE_WAITING:
		p.Waiting += n
	case recordv1.Phase_PHASE_DONE:
		if !Acceptable(s.GetStatus()) && !fails(s.GetStatus(), s.GetQuarantined()) {
			p.Quarantined += n
		}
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

// Busy is the time that a step took, without its wait.
func Busy(step *recordv1.StepRecord) time.Duration {
	if len(step.GetTries()) == 0 {
		return 0
	}
	return max(0, step.GetEnded().AsTime().Sub(step.GetTries()[0].GetStarted().AsTime()))
}

// Build is a hash of an attempt's steps, and of the versions that they were planned against.
func Build(attempt *recordv1.Attempt) int64 {
	sum := fnv.New64a()
	for _, step := range attempt.GetSteps() {
		_, _ = io.WriteString(sum, step.GetStep().GetText()+"\x00"+plan.Owner(step.GetStep()).GetVersion()+"\x00")
	}
	return int64(sum.Sum64())
}
