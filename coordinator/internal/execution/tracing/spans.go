// Package tracing draws a scenario's traces from its record, and exports them over OTLP.
//
// No span is held open, so none dies with a process: ids and times are in the
// record, and a span is exported once it has ended, by whichever process is there.
package tracing

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Span is a span with the team whose handler made it. That is empty for the coordinator's own.
type Span struct {
	*tracepb.Span
	Team string
}

// Spans returns the spans of a scenario's steps and attempts that have ended. They
// come in groups, one for each step and attempt. Later facts only add groups at the end.
// The span of a composite step is in the group of its last step.
func Spans(run *recordv1.Run, scenario *recordv1.Scenario) [][]Span {
	var groups [][]Span
	for number, attempt := range scenario.GetAttempts() {
		groups = append(groups, stepGroups(scenario, attempt)...)
		if attempt.GetEnded() != nil {
			groups = append(groups, append(replacedSpans(scenario.GetPlan(), attempt), Span{Span: attemptSpan(run, scenario.GetPlan(), attempt, number)}))
		}
	}
	return groups
}

// stepGroups gives the step that began a hold a group of its own, in front of those that a continuation may replace.
func stepGroups(scenario *recordv1.Scenario, attempt *recordv1.Attempt) [][]Span {
	p := scenario.GetPlan()
	closing := map[int][]Span{}
	for _, written := range view.Fold(attempt.GetSteps()) {
		addCompositeSpans(closing, p, attempt, written, 0)
	}
	holds := attempt.GetHolds()
	end := settled(attempt.GetSteps())
	if last := view.Last(holds); last != nil && last.GetEnded() == nil {
		end = int(last.GetFrom())
	}
	var groups [][]Span
	for i := range end + 1 {
		for len(holds) > 0 && int(holds[0].GetFrom()) <= i {
			groups = append(groups, stepSpans(p, attempt, holds[0].GetFailed(), -int(holds[0].GetNumber())))
			holds = holds[1:]
		}
		if i == end {
			break
		}
		var own []Span
		if step := attempt.GetSteps()[i]; step != view.Last(attempt.GetHolds()).GetFailed() {
			own = stepSpans(p, attempt, step, i)
		}
		groups = append(groups, append(own, closing[i]...))
	}
	return groups
}

// replacedSpans returns those of the steps that had passed in a round of "within" which was held, and then began again.
func replacedSpans(p *recordv1.Plan, attempt *recordv1.Attempt) []Span {
	var spans []Span
	position := len(attempt.GetSteps())
	for _, hold := range attempt.GetHolds() {
		for _, step := range hold.GetOthers() {
			position++
			if step.GetEnded() != nil {
				spans = append(spans, stepSpans(p, attempt, step, position)...)
			}
		}
	}
	return spans
}

// settled counts the steps that have ended for good. Those that "within" repeats together have not until the last of them has.
func settled(steps []*recordv1.StepRecord) int {
	current := slices.IndexFunc(steps, func(step *recordv1.StepRecord) bool { return step.GetEnded() == nil })
	if current < 0 {
		return len(steps)
	}
	// The hook of a team that joins late may stand in the middle of a round.
	next := slices.IndexFunc(steps[current:], func(step *recordv1.StepRecord) bool { return !plan.IsHook(step.GetStep()) })
	if next < 0 {
		return current
	}
	round := plan.Round(steps[current+next].GetStep())
	if round == nil {
		return current
	}
	return min(current, slices.IndexFunc(steps, func(step *recordv1.StepRecord) bool {
		return plan.Round(step.GetStep()).GetNumber() == round.GetNumber()
	}))
}

// addCompositeSpans notes the spans of a composite step that has ended and of those in it, by the position of the last step of each.
func addCompositeSpans(closing map[int][]Span, p *recordv1.Plan, attempt *recordv1.Attempt, n *view.Node, depth int) {
	for _, inner := range n.Inner {
		addCompositeSpans(closing, p, attempt, inner, depth+1)
	}
	if n.Inner == nil || n.GetEnded() == nil {
		return
	}
	leaves := n.Leaves()
	parents := leaves[0].GetStep().GetParents()
	span := &tracepb.Span{
		TraceId: attempt.GetTraceId(), SpanId: parentID(attempt, parents[:depth+1]), ParentSpanId: parentID(attempt, parents[:depth]),
		Name: view.StepTitle(n.GetStep()), Kind: tracepb.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: nanos(view.Began(leaves[0].StepRecord)), EndTimeUnixNano: nanos(n.GetEnded()),
		Status:     spanStatus(n.GetStatus(), view.Explanation(n.Decisive().StepRecord)),
		Attributes: append(writtenAt(p, n.GetStep()), textAttribute("stepmesh.status", view.StatusName(n.GetStatus()))),
	}
	last := view.Last(leaves).Position
	closing[last] = append(closing[last], Span{Span: span})
}

// parentID returns the id of the span of the last of some composite steps, or else of the attempt.
func parentID(attempt *recordv1.Attempt, parents []*recordv1.Parent) []byte {
	if len(parents) == 0 {
		return attempt.GetSpanId()
	}
	return derivedID(attempt, "composite", int(view.Last(parents).GetNumber()))
}

// writtenAt says where a step is written.
func writtenAt(p *recordv1.Plan, step *recordv1.Step) []*commonpb.KeyValue {
	at := cmp.Or(step.GetInner().GetLocation(), &stepv1.Location{File: p.GetUri(), Line: step.GetLine()})
	return []*commonpb.KeyValue{textAttribute("code.file.path", at.GetFile()), integer("code.line.number", int64(at.GetLine()))}
}

func attemptSpan(run *recordv1.Run, p *recordv1.Plan, attempt *recordv1.Attempt, number int) *tracepb.Span {
	result := "pass"
	if !view.Acceptable(attempt.GetStatus()) {
		result = "fail"
	}
	return &tracepb.Span{
		TraceId: attempt.GetTraceId(), SpanId: attempt.GetSpanId(), Name: view.PlanTitle(p), Kind: tracepb.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: nanos(attempt.GetStarted()), EndTimeUnixNano: nanos(attempt.GetEnded()),
		Status: spanStatus(attempt.GetStatus(), view.Explanation(view.Decisive(attempt))),
		Attributes: []*commonpb.KeyValue{
			textAttribute("test.case.name", view.PlanTitle(p)), textAttribute("test.case.result.status", result), textAttribute("test.suite.name", p.GetFeature()),
			textAttribute("code.file.path", p.GetUri()), integer("code.line.number", int64(p.GetLine())),
			textAttribute("deployment.environment.name", run.GetEnvironment()), textAttribute("stepmesh.status", view.StatusName(attempt.GetStatus())),
			integer("stepmesh.continuations", int64(len(view.Continuations(attempt)))),
			integer("stepmesh.run", run.GetId()), integer("stepmesh.attempt", int64(number+1)), textAttribute("stepmesh.tags", strings.Join(p.GetTags(), " ")),
		},
	}
}

// stepSpans makes ids from the position, which must be the step's alone.
func stepSpans(p *recordv1.Plan, attempt *recordv1.Attempt, step *recordv1.StepRecord, position int) []Span {
	team := plan.Owner(step.GetStep()).GetTeam()
	last := view.Last(step.GetTries())
	own := &tracepb.Span{
		TraceId: attempt.GetTraceId(), SpanId: last.GetSent().GetSpanId(), ParentSpanId: parentID(attempt, step.GetStep().GetParents()),
		Name: view.StepTitle(step.GetStep()), Kind: tracepb.Span_SPAN_KIND_CLIENT,
		StartTimeUnixNano: nanos(view.Began(step)), EndTimeUnixNano: nanos(step.GetEnded()),
		Status: spanStatus(step.GetStatus(), view.Explanation(step)),
		Attributes: []*commonpb.KeyValue{
			textAttribute("stepmesh.team", team), textAttribute("stepmesh.status", view.StatusName(step.GetStatus())),
			textAttribute("stepmesh.execution_id", last.GetSent().GetExecution().GetId()), integer("stepmesh.tries", int64(len(step.GetTries()))),
		},
	}
	own.Attributes = append(own.Attributes, writtenAt(p, step.GetStep())...)
	if lent := step.GetLent(); lent != nil {
		own.Attributes = append(own.Attributes, textAttribute("stepmesh.test_data.set", lent.GetSet()), textAttribute("stepmesh.test_data.row", lent.GetRow()))
	}
	if last == nil {
		own.SpanId = derivedID(attempt, "step", position)
		own.Kind = tracepb.Span_SPAN_KIND_INTERNAL
	}
	spans := []Span{{Span: own}}
	if due := view.WaitEnd(step); due != nil {
		spans = append(spans, Span{Span: &tracepb.Span{
			TraceId: attempt.GetTraceId(), SpanId: derivedID(attempt, "wait", position), ParentSpanId: own.GetSpanId(),
			Name: waitName(step.GetStep()), Kind: tracepb.Span_SPAN_KIND_INTERNAL,
			StartTimeUnixNano: nanos(step.GetReached()), EndTimeUnixNano: min(nanos(due), own.GetEndTimeUnixNano()),
		}})
	}
	for _, try := range step.GetTries() {
		for _, span := range try.GetResult().GetEvidence().GetSpans() {
			// A malformed id would make a collector refuse the whole batch.
			if len(span.GetId()) == idLength && len(span.GetParentId()) == idLength {
				spans = append(spans, Span{handlerSpan(attempt, span), team})
			}
		}
	}
	return spans
}

func waitName(step *recordv1.Step) string {
	var texts []string
	for _, w := range plan.Waits(step) {
		if !wait.Repeats(w) {
			texts = append(texts, strings.Trim(w.GetText(), " ,"))
		}
	}
	return "wait " + strings.Join(texts, ", ")
}

const idLength = 8

func derivedID(attempt *recordv1.Attempt, what string, position int) []byte {
	sum := sha256.Sum256(fmt.Append(nil, attempt.GetTraceId(), what, position))
	return sum[:idLength]
}

func handlerSpan(attempt *recordv1.Attempt, span *stepv1.Span) *tracepb.Span {
	converted := &tracepb.Span{
		TraceId: attempt.GetTraceId(), SpanId: span.GetId(), ParentSpanId: span.GetParentId(), Name: span.GetName(),
		Kind: tracepb.Span_SpanKind(span.GetKind()), StartTimeUnixNano: span.GetStartUnixNano(), EndTimeUnixNano: span.GetEndUnixNano(),
	}
	for _, key := range slices.Sorted(maps.Keys(span.GetTextAttributes())) {
		converted.Attributes = append(converted.Attributes, textAttribute(key, span.GetTextAttributes()[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(span.GetIntegerAttributes())) {
		converted.Attributes = append(converted.Attributes, integer(key, span.GetIntegerAttributes()[key]))
	}
	if span.GetFailed() {
		converted.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: span.GetError()}
	}
	return converted
}

func spanStatus(s recordv1.Status, explanation string) *tracepb.Status {
	if view.Acceptable(s) {
		return nil
	}
	return &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: strings.TrimSuffix(view.StatusName(s)+": "+explanation, ": ")}
}

func nanos(t *timestamppb.Timestamp) uint64 { return uint64(t.AsTime().UnixNano()) }

func textAttribute(key, value string) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: value}}}
}

func integer(key string, value int64) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: value}}}
}
