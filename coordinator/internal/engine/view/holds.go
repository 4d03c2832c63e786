package view

import (
	"slices"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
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
