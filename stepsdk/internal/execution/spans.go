package execution

import (
	"context"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// provider exports nothing. A handler's spans go back with its result, and the
// coordinator exports them, so a team needs no tracing set-up.
var provider = sync.OnceValue(func() trace.TracerProvider {
	return sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithResource(resource.Empty()), sdktrace.WithSpanProcessor(gatherer{}))
})

var tracer = sync.OnceValue(func() trace.Tracer { return provider().Tracer("stepmesh") })

func startSpan(ctx context.Context, traceparent, name string) (context.Context, trace.Span) {
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
	return tracer().Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
}

// gatherer hands each new span to the execution that it is part of.
type gatherer struct{}

func (gatherer) OnStart(ctx context.Context, span sdktrace.ReadWriteSpan) {
	e := From(ctx)
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.evidence.spans) == maxSpans {
		e.evidence.note("spans after the first %d were left out", maxSpans)
		return
	}
	e.evidence.spans = append(e.evidence.spans, span)
}

func (gatherer) OnEnd(sdktrace.ReadOnlySpan)      {}
func (gatherer) Shutdown(context.Context) error   { return nil }
func (gatherer) ForceFlush(context.Context) error { return nil }

// endOpenSpans keeps the trace connected when a handler leaves a response unclosed.
func (e *Execution) endOpenSpans() {
	e.mu.Lock()
	spans := e.evidence.spans
	e.mu.Unlock()
	for _, span := range spans {
		span.End()
	}
}

func spanRecord(span sdktrace.ReadOnlySpan) *stepv1.Span {
	id := span.SpanContext().SpanID()
	parent := span.Parent().SpanID()
	record := &stepv1.Span{
		Id: id[:], ParentId: parent[:], Name: span.Name(), Kind: uint32(span.SpanKind()),
		StartUnixNano: uint64(span.StartTime().UnixNano()), EndUnixNano: uint64(max(span.EndTime().UnixNano(), span.StartTime().UnixNano())),
		Failed: span.Status().Code == codes.Error, Error: span.Status().Description,
	}
	attributes := span.Attributes()
	if len(attributes) > 0 {
		record.TextAttributes = map[string]string{}
		record.IntegerAttributes = map[string]int64{}
	}
	for _, a := range attributes {
		key := strings.ToValidUTF8(string(a.Key), "")
		if a.Value.Type() == attribute.INT64 {
			record.IntegerAttributes[key] = a.Value.AsInt64()
		} else {
			record.TextAttributes[key] = a.Value.String()
		}
	}
	return record
}
