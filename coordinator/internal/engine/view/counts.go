package view

import (
	"hash/fnv"
	"io"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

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
