package view

import (
	"hash/fnv"
	"io"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Length counts the written steps of a plan: a composite step is one, and a hook is none.
func Length(p *recordv1.Plan) int { return len(Written(Planned(p))) }

// Written returns the steps of some records that their scenario has, without the hooks.
func Written(records []*recordv1.StepRecord) []*Node {
	return slices.DeleteFunc(Fold(records), func(n *Node) bool { return plan.IsHook(n.GetStep()) })
}

// Passing counts the written steps of an attempt that passed.
func Passing(attempt *recordv1.Attempt) int {
	n := 0
	for _, step := range Written(attempt.GetSteps()) {
		if step.GetStatus() == passed {
			n++
		}
	}
	return n
}

// Build is a hash of an attempt's steps, and of the versions that they were planned against.
func Build(attempt *recordv1.Attempt) int64 {
	sum := fnv.New64a()
	for _, step := range attempt.GetSteps() {
		_, _ = io.WriteString(sum, step.GetStep().GetText()+"\x00"+plan.Owner(step.GetStep()).GetVersion()+"\x00")
	}
	return int64(sum.Sum64())
}
