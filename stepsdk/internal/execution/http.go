package execution

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// HTTP returns a client whose calls are traced and recorded as part of the execution.
func (e *Execution) HTTP() *http.Client { return &http.Client{Transport: adopter{e}} }

// adopter makes a request part of the execution, whichever context it was made with.
type adopter struct{ e *Execution }

func (a adopter) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if ctx == context.Background() {
		ctx = a.e.ctx
	} else if From(ctx) != a.e {
		ctx = trace.ContextWithSpan(context.WithValue(ctx, contextKey{}, a.e), trace.SpanFromContext(a.e.ctx))
	}
	return a.e.executor.transport.RoundTrip(request.WithContext(ctx))
}

func tracedTransport(base http.RoundTripper) http.RoundTripper {
	return otelhttp.NewTransport(recorder{base},
		otelhttp.WithTracerProvider(provider()), otelhttp.WithPropagators(propagation.TraceContext{}),
		otelhttp.WithSpanNameFormatter(func(_ string, r *http.Request) string { return r.Method + " " + r.URL.Path }))
}

type transportKey struct{}

// WithTransport has the requests that are made with the context go through another transport than the team's.
func WithTransport(ctx context.Context, transport http.RoundTripper) context.Context {
	return context.WithValue(ctx, transportKey{}, transport)
}

// recorder keeps each exchange as the handler sends and reads it.
type recorder struct{ base http.RoundTripper }

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	if chosen, ok := request.Context().Value(transportKey{}).(http.RoundTripper); ok {
		r.base = chosen
	}
	spanID := trace.SpanContextFromContext(request.Context()).SpanID()
	c := &call{method: request.Method, url: request.URL.String(), spanID: spanID[:], start: time.Now()}
	c.request.header = request.Header.Clone()
	if !From(request.Context()).addCall(c) {
		return r.base.RoundTrip(request)
	}
	if request.Body != nil && request.Body != http.NoBody {
		request = request.Clone(request.Context())
		request.Body = &tap{ReadCloser: request.Body, call: c, into: &c.request}
	}
	response, err := r.base.RoundTrip(request)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.end = time.Now()
	c.err = err
	if err != nil {
		return nil, err
	}
	c.status = response.StatusCode
	c.response.header = response.Header.Clone()
	if response.StatusCode != http.StatusSwitchingProtocols {
		short := 0 < response.ContentLength && response.ContentLength <= MaxBodyBytes
		response.Body = &tap{ReadCloser: response.Body, call: c, into: &c.response, drain: short}
	}
	return response, nil
}

func (e *Execution) addCall(c *call) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.evidence.calls) == maxCalls {
		e.evidence.note("calls after the first %d were not recorded", maxCalls)
		return false
	}
	e.evidence.calls = append(e.evidence.calls, c)
	return true
}

type call struct {
	method, url string
	spanID      []byte
	start       time.Time

	mu                sync.Mutex
	end               time.Time
	status            int
	rpcStatus         string
	err               error
	request, response payload
}

type payload struct {
	header http.Header
	body   []byte
	size   uint64
}

// tap copies the start of a body as it passes.
type tap struct {
	io.ReadCloser
	call *call
	into *payload
	// drain reads what the handler left, since the body of an error is often the explanation.
	drain bool
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	t.call.keep(t.into, p[:n])
	return n, err
}

func (c *call) keep(into *payload, part []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into.body = append(into.body, part[:min(len(part), MaxBodyBytes-len(into.body))]...)
	into.size += uint64(len(part))
}

func (t *tap) Close() error {
	if t.drain {
		_, _ = io.Copy(io.Discard, t)
	}
	return t.ReadCloser.Close()
}

func (c *call) snapshot() *stepv1.Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	record := &stepv1.Call{
		Method: c.method, Url: c.url, Request: c.request.snapshot(), Status: uint32(c.status), RpcStatus: c.rpcStatus,
		Start: timestamppb.New(c.start), Duration: durationpb.New(c.end.Sub(c.start)), SpanId: c.spanID,
	}
	switch {
	case c.end.IsZero() && c.response.size > 0:
		record.Response = c.response.snapshot()
		record.RpcStatus = "still open"
		record.Duration = durationpb.New(time.Since(c.start))
	case c.end.IsZero():
		record.Error = "no response before the step ended"
		record.Duration = durationpb.New(time.Since(c.start))
	case c.err != nil:
		record.Error = c.err.Error()
		if c.rpcStatus != "" {
			record.Response = c.response.snapshot()
		}
	default:
		record.Response = c.response.snapshot()
	}
	return record
}

func (p *payload) snapshot() *stepv1.Payload {
	record := &stepv1.Payload{Body: bytes.Clone(p.body), Size: p.size}
	for _, name := range slices.Sorted(maps.Keys(p.header)) {
		for _, value := range p.header[name] {
			record.Headers = append(record.Headers, &stepv1.Header{Name: name, Value: value})
		}
	}
	record.Headers = record.GetHeaders()[:min(len(record.GetHeaders()), maxHeaders)]
	return record
}
