package check

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// runOfNow returns what waits would go by in a run that began now, or nil if the environment is not known.
func (k *checker) runOfNow() *recordv1.Run {
	clock := k.catalog.Clock()
	if clock == nil {
		return nil
	}
	return &recordv1.Run{Submitted: timestamppb.Now(), TimeZone: clock.Zone, Calendar: clock.Calendar}
}

// calendar leaves a team's composite step alone until a scenario uses it, as the team has written it for every environment.
func (k *checker) calendar(p *recordv1.Plan) {
	run := k.runOfNow()
	if run == nil || k.trying != nil && published(k.trying) {
		return
	}
	for _, fault := range plan.CalendarFaults(p, run) {
		k.aboutStep(k.lineSubject(p, fault.Step), p, fault.Step, &catalogv1.Finding{Severity: Error, Kind: "calendar", Message: fault.Err.Error()})
	}
}

func (k *checker) describeEnds(p *recordv1.Plan) {
	run := k.runOfNow()
	if run == nil {
		return
	}
	timeline := plan.NewTimeline(run)
	for _, step := range composites.Steps(p) {
		if step.GetWait() == nil {
			continue
		}
		if end := timeline.Pass(step.GetWait()); !end.IsZero() {
			k.review.at(step.GetLine()).Until = timestamppb.New(end)
		}
	}
}
