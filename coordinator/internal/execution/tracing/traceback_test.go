package tracing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

func TestAStoredTracebackKeepsItsException(t *testing.T) {
	traceback := "Traceback (most recent call last):\n" + strings.Repeat("  File \"app.py\", line 7, in pay\n    pay()\n", 500) + "KeyError: 'size'\n"
	stack := &commonpb.KeyValue{Key: "exception.stacktrace", Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: traceback}}}
	span := &tracepb.Span{
		Status: &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: traceback},
		Events: []*tracepb.Span_Event{{Name: "exception", Attributes: []*commonpb.KeyValue{stack}}},
	}
	kept := stored(&tracepb.ResourceSpans{ScopeSpans: []*tracepb.ScopeSpans{{Spans: []*tracepb.Span{span}}}}, traces.Envelope{}).GetSpan()
	for _, text := range []string{kept.GetError(), kept.GetTextAttributes()["exception.stacktrace"]} {
		assert.Regexp(t, `(?s)^Traceback.*\n…\n.*KeyError: 'size'\n$`, text)
		assert.Less(t, len(text), maxLongValue+10)
	}
}
