package plan

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Written returns the step of the scenario itself that a step is, or is part of.
func Written(step *recordv1.Step) *recordv1.Step {
	if parents := step.GetParents(); len(parents) > 0 {
		return parents[0].GetStep()
	}
	return step
}

// Waits returns those that stand before a step: of the composite steps that begin with it, and then its own. Only the last can be a "within".
func Waits(step *recordv1.Step) []*recordv1.Wait {
	var waits []*recordv1.Wait
	for _, parent := range step.GetParents() {
		if w := parent.GetStep().GetWait(); w != nil && parent.GetFirst() {
			waits = append(waits, w)
		}
	}
	if step.GetWait() != nil {
		waits = append(waits, step.GetWait())
	}
	return waits
}

// Round returns the composite step whose "within" repeats a step together with others, or nil.
func Round(step *recordv1.Step) *recordv1.Parent {
	for _, parent := range step.GetParents() {
		if wait.Repeats(parent.GetStep().GetWait()) {
			return parent
		}
	}
	return nil
}

// Within returns the wait that repeats a step, by itself or together with others, or nil.
func Within(step *recordv1.Step) *recordv1.Wait {
	if wait.Repeats(step.GetWait()) {
		return step.GetWait()
	}
	return Round(step).GetStep().GetWait()
}
