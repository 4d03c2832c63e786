// Package tracing draws a scenario's traces from its record, and exports them over OTLP.
//
// No span is held open, so none dies with a process: ids and times are in the
// record, and a span is exported once it has ended, by whichever process is there.
package tracing

import (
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
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Span is a span with the team whose handler made it. That is empty for the coordinator's own.
type Span struct {
	*tracepb.Span
	Team string
}

// Spans returns the spans of a scenario's steps and attempts that have ended. They
// come in groups, one for each step and attempt, in the order in which those ended.
func Spans(run *recordv1.Run, scenario *recordv1.Scenario) [][]Span {
	var groups [][]Span
	for number, attempt := range scenario.GetAttempts() {
		for i, step := range attempt.GetSteps() {
			if step.GetEnded() != nil {
				groups = append(groups, stepSpans(scenario.GetPlan(), attempt, i))
			}
		}
		if attempt.GetEnded() != nil {
			groups = append(groups, []Span{{Span: attemptSpan(run, scenario.GetPlan(), attempt, number)}})
		}
	}
	return groups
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
			integer("stepmesh.run", run.GetId()), integer("stepmesh.attempt", int64(number+1)), textAttribute("stepmesh.tags", strings.Join(p.GetTags(), " ")),
		},
	}
}

func stepSpans(p *recordv1.Plan, attempt *recordv1.Attempt, position int) []Span {
	step := attempt.GetSteps()[position]
	team := plan.Owner(step.GetStep()).GetTeam()
	last := view.Last(step.GetTries())
	own := &tracepb.Span{
		TraceId: attempt.GetTraceId(), SpanId: last.GetSent().GetSpanId(), ParentSpanId: attempt.GetSpanId(),
		Name: view.StepTitle(step.GetStep()), Kind: tracepb.Span_SPAN_KIND_CLIENT,
		StartTimeUnixNano: nanos(step.GetReached()), EndTimeUnixNano: nanos(step.GetEnded()),
		Status: spanStatus(step.GetStatus(), view.Explanation(step)),
		Attributes: []*commonpb.KeyValue{
			textAttribute("stepmesh.team", team), textAttribute("stepmesh.status", view.StatusName(step.GetStatus())),
			textAttribute("stepmesh.execution_id", last.GetSent().GetExecution().GetId()), integer("stepmesh.tries", int64(len(step.GetTries()))),
			textAttribute("code.file.path", p.GetUri()), integer("code.line.number", int64(step.GetStep().GetLine())),
		},
	}
	if last == nil {
		own.SpanId = derivedID(attempt, "step", position)
		own.Kind = tracepb.Span_SPAN_KIND_INTERNAL
	}
	spans := []Span{{Span: own}}
	if step.GetDue() != nil && step.GetStep().GetWait().GetWithin() == nil {
		spans = append(spans, Span{Span: &tracepb.Span{
			TraceId: attempt.GetTraceId(), SpanId: derivedID(attempt, "wait", position), ParentSpanId: own.GetSpanId(),
			Name: "wait " + strings.Trim(step.GetStep().GetWait().GetText(), " ,"), Kind: tracepb.Span_SPAN_KIND_INTERNAL,
			StartTimeUnixNano: own.GetStartTimeUnixNano(), EndTimeUnixNano: min(nanos(step.GetDue()), own.GetEndTimeUnixNano()),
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
