package view

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Continuations returns the holds after which somebody has let an attempt go on, in order.
func Continuations(attempt *recordv1.Attempt) []*recordv1.Hold {
	var continued []*recordv1.Hold
	for _, hold := range attempt.GetHolds() {
		if hold.GetContinued() {
			continued = append(continued, hold)
		}
	}
	return continued
}

// Continued says that somebody has continued a scenario after a failure.
func Continued(s *recordv1.Scenario) bool { return Continuations(Last(s.GetAttempts())) != nil }

// EarlierSteps returns the records that a continuation has replaced: those of the steps that "within" repeated with the failed one, and then that.
func EarlierSteps(hold *recordv1.Hold) []*recordv1.StepRecord {
	return append(slices.Clone(hold.GetOthers()), hold.GetFailed())
}

// CalledUnrepeatable says that a handler which is not repeatable was called for a step.
func CalledUnrepeatable(step *recordv1.StepRecord) bool {
	called := func(try *recordv1.Try) bool { return try.GetResult().GetOutcome() != stepv1.Outcome_OUTCOME_STATE_LOST }
	return !plan.Owner(step.GetStep()).GetRepeatable() && slices.ContainsFunc(step.GetTries(), called)
}

// HadEffect says that a step is known to have changed something. Where its host does not tell, the calls in its evidence do.
func HadEffect(step *recordv1.StepRecord) bool {
	return slices.ContainsFunc(step.GetTries(), func(try *recordv1.Try) bool {
		result := try.GetResult()
		if result != nil && result.HadEffect != nil {
			return result.GetHadEffect()
		}
		return CalledUnrepeatable(step) && slices.ContainsFunc(result.GetEvidence().GetCalls(), acceptedChange)
	})
}

func acceptedChange(call *stepv1.Call) bool {
	return call.GetStatus()/100 == 2 && slices.Contains([]string{"POST", "PUT", "PATCH", "DELETE"}, call.GetMethod())
}
