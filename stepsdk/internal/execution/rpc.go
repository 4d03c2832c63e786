package execution

import (
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// RPC is a gRPC call of a handler, as it goes.
type RPC struct {
	call *call
	span trace.Span
}

// BeginRPC starts a call's span and its record.
func (e *Execution) BeginRPC(ctx context.Context, target, method string, header http.Header) *RPC {
	_, span := tracer().Start(ctx, strings.TrimPrefix(method, "/"), trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("rpc.system", "grpc")))
	id := span.SpanContext().SpanID()
	c := &call{method: "gRPC", url: "grpc://" + target[strings.LastIndex(target, "/")+1:] + method, spanID: id[:], start: time.Now()}
	c.request.header = header
	e.addCall(c)
	return &RPC{c, span}
}

// Traceparent is the W3C trace context to send with the call.
func (r *RPC) Traceparent() string {
	return "00-" + r.span.SpanContext().TraceID().String() + "-" + r.span.SpanContext().SpanID().String() + "-01"
}

// Sent adds to the request's body.
func (r *RPC) Sent(message []byte) { r.call.keep(&r.call.request, message) }

// Received adds to the response's body.
func (r *RPC) Received(message []byte) { r.call.keep(&r.call.response, message) }

// End gives the call its outcome.
func (r *RPC) End(header http.Header, status string, err error) {
	if err != nil {
		r.span.SetStatus(codes.Error, err.Error())
	}
	r.span.End()
	r.call.mu.Lock()
	defer r.call.mu.Unlock()
	r.call.end = time.Now()
	r.call.response.header = header
	r.call.rpcStatus = status
	r.call.err = err
}
