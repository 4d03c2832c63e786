package simulation

import (
	"context"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// word turns the name of a constant, such as OUTCOME_TIMED_OUT, into "timed out".
func word(constant fmt.Stringer) string {
	_, name, _ := strings.Cut(constant.String(), "_")
	return strings.ToLower(strings.ReplaceAll(name, "_", " "))
}

func describeChange(change queue.Change) string {
	var parts []string
	for _, fact := range change.Facts {
		parts = append(parts, describeFact(fact))
	}
	for _, overrun := range change.Overruns {
		parts = append(parts, "overrun "+overrun.Sent.GetExecution().GetId())
	}
	if change.HeldUp != "" {
		parts = append(parts, "held up: "+change.HeldUp)
	}
	if change.Phase != recordv1.Phase_PHASE_RUNNING {
		parts = append(parts, "now "+word(change.Phase))
	}
	return strings.Join(parts, "; ")
}

func describeFact(fact *recordv1.Fact) string {
	switch f := fact.GetKind().(type) {
	case *recordv1.Fact_Sent:
		return fmt.Sprintf("sent %s to %s", f.Sent.GetExecution().GetId(), f.Sent.GetExecution().GetStartupId())
	case *recordv1.Fact_Withdrawn:
		return fmt.Sprintf("not started (%s)", f.Withdrawn.GetReason())
	case *recordv1.Fact_Answered:
		return "answered " + word(f.Answered.GetResult().GetOutcome())
	case *recordv1.Fact_Paused:
		return fmt.Sprintf("waits %.3fs", f.Paused.GetUntil().AsTime().Sub(fact.GetTime().AsTime()).Seconds())
	case *recordv1.Fact_StepEnded:
		return "step " + view.StatusName(f.StepEnded.GetStatus())
	case *recordv1.Fact_AttemptEnded:
		return "attempt " + view.StatusName(f.AttemptEnded.GetStatus())
	}
	message := fact.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("kind"))
	return strings.ReplaceAll(string(kind.Name()), "_", " ")
}

func (w *world) describeUnfinished() string {
	var parts []string
	for _, r := range w.runs {
		if r.closed {
			continue
		}
		parts = append(parts, fmt.Sprintf("run %d is open", r.id))
		summaries, _ := w.admin.Journal.Summaries(context.Background(), r.id, 0, 100)
		for _, s := range summaries {
			if s.Phase != recordv1.Phase_PHASE_DONE {
				parts = append(parts, fmt.Sprintf("%s is %s", place{r.id, s.Ordinal}, word(s.Phase)))
			}
		}
	}
	return strings.Join(parts, ", ")
}
