package web

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// pastHold is a hold that has ended.
type pastHold struct {
	*recordv1.Hold
	Outcome string
	// Changes has a line for each step that was changed, added or dropped.
	Changes []string
	// Choice is the value of the page's "step" that shows the try which led to it.
	Choice string
}

func holdsOf(s *recordv1.Scenario) []pastHold {
	var all []pastHold
	for _, hold := range view.Last(s.GetAttempts()).GetHolds() {
		if hold.GetEnded() != nil {
			all = append(all, pastHold{Hold: hold, Outcome: report.HoldOutcome(hold), Changes: report.Edits(hold), Choice: fmt.Sprint("hold-", hold.GetNumber())})
		}
	}
	return all
}

// earlierTry returns the failed step that a choice names, as it was before somebody continued it, or nil.
func earlierTry(run *recordv1.Run, d *apiv1.Diagnosis, choice string) *step {
	s := d.GetScenario()
	for _, hold := range holdsOf(s) {
		if hold.Choice == choice {
			// It has no place among the attempt's steps.
			earlier := newStep(run, s, nil, &view.Node{StepRecord: hold.GetFailed(), Position: -1})
			earlier.Hold = hold.GetNumber()
			earlier.Spans = earlierSpans(d, hold.GetNumber())
			return earlier
		}
	}
	return nil
}

func earlierSpans(d *apiv1.Diagnosis, hold uint32) (all []span) {
	for _, trace := range d.GetEarlierTraces() {
		if trace.GetHold() != hold {
			continue
		}
		for _, spans := range report.SpansByStep(trace.GetSpans()) {
			all = append(all, withBars(spans)...)
		}
	}
	return all
}
