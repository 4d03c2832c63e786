package web

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// pastHold is a hold that has ended.
type pastHold struct {
	*recordv1.Hold
	Outcome string
	// Choice is the value of the page's "step" that shows the try which led to it.
	Choice string
}

func holdsOf(s *recordv1.Scenario) []pastHold {
	var all []pastHold
	for _, hold := range view.Last(s.GetAttempts()).GetHolds() {
		if hold.GetEnded() != nil {
			all = append(all, pastHold{Hold: hold, Outcome: report.HoldOutcome(hold), Choice: fmt.Sprint("hold-", hold.GetNumber())})
		}
	}
	return all
}

// earlierTry returns the failed step that a choice names, as it was before somebody continued it, or nil.
func earlierTry(run *recordv1.Run, s *recordv1.Scenario, choice string) *step {
	for _, hold := range holdsOf(s) {
		if hold.Choice == choice {
			// It has no place among the attempt's steps.
			earlier := newStep(run, s, nil, &view.Node{StepRecord: hold.GetFailed(), Position: -1})
			earlier.Hold = hold.GetNumber()
			return earlier
		}
	}
	return nil
}
