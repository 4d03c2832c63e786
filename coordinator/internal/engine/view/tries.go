package view

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// LastTry returns the try that tells how a step went, or nil. A step that the latest
// round of a "within" has not come to has none, whatever it did in earlier rounds.
func LastTry(step *recordv1.StepRecord) *recordv1.Try {
	last := Last(step.GetTries())
	if belongsToParent(step, last) {
		return nil
	}
	passedOver := step.GetStatus() == skipped && last.GetResult().GetOutcome() != stepv1.Outcome_OUTCOME_SKIPPED
	if plan.Round(step.GetStep()) != nil && (step.GetReached() == nil || passedOver) {
		return nil
	}
	return last
}

// belongsToParent says that a try handed a step on to the composite step which this one begins.
func belongsToParent(step *recordv1.StepRecord, try *recordv1.Try) bool {
	sentence := try.GetResult().GetDelegate()
	return sentence != "" && slices.ContainsFunc(step.GetStep().GetParents(), func(parent *recordv1.Parent) bool {
		return parent.GetFirst() && parent.GetStep().GetDelegate() == sentence
	})
}

// Tries counts how often a step's last owner has tried it.
func Tries(step *recordv1.StepRecord) int {
	n := 0
	for _, try := range step.GetTries() {
		if try.GetResult().GetDelegate() == "" {
			n++
		}
	}
	return n
}

// Busy is the time that a step took, without its wait. For one that is repeated with others, it is that of its last round.
func Busy(step *recordv1.StepRecord) time.Duration {
	from := LastTry(step)
	if from == nil {
		return 0
	}
	if plan.Round(step.GetStep()) == nil {
		from = step.GetTries()[0]
	}
	return max(0, step.GetEnded().AsTime().Sub(from.GetStarted().AsTime()))
}

// Began returns when a step's turn first came. It comes again in each round, and when the step is handed on to a composite step.
func Began(step *recordv1.StepRecord) *timestamppb.Timestamp {
	if tries := step.GetTries(); len(tries) > 0 && tries[0].GetStarted().AsTime().Before(step.GetReached().AsTime()) {
		return tries[0].GetStarted()
	}
	return step.GetReached()
}

// WaitEnd returns the end of the "after" and "at" waits before a step, or nil if it has not met any.
func WaitEnd(step *recordv1.StepRecord) *timestamppb.Timestamp {
	if plan.Within(step.GetStep()) != nil {
		return step.GetWithinBegan()
	}
	return step.GetDue()
}

// Deadline returns when the "within" of one of an attempt's steps is up.
// It is nil if there is none, and while the step sits out a wait in front of it.
func Deadline(run *recordv1.Run, records []*recordv1.StepRecord, step *recordv1.StepRecord) *timestamppb.Timestamp {
	within := plan.Within(step.GetStep())
	first := step
	if round := plan.Round(step.GetStep()); round != nil {
		first = records[slices.IndexFunc(records, func(other *recordv1.StepRecord) bool {
			return plan.Round(other.GetStep()).GetNumber() == round.GetNumber()
		})]
	}
	if within == nil || first.GetWithinBegan() != nil && Tries(first) == 0 {
		return nil
	}
	end, _, err := plan.EndOfWaits([]*recordv1.Wait{within}, cmp.Or(first.GetWithinBegan(), first.GetReached()).AsTime(), run)
	if err != nil {
		return nil
	}
	return timestamppb.New(end)
}

// CutShort says that a scenario has waited less than it is written to, in any of its attempts.
func CutShort(s *recordv1.Scenario) bool {
	for _, attempt := range s.GetAttempts() {
		if slices.ContainsFunc(attempt.GetSteps(), func(step *recordv1.StepRecord) bool { return step.GetCutBy() != "" }) {
			return true
		}
	}
	return false
}
