package tracing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// The limits on a stored span.
const (
	maxAttributes = 64
	maxValue      = 1 << 10
	maxLongValue  = 8 << 10
	maxSender     = 200
	maxLinks      = 1000
)

// learn adds the credentials that a span shows by name.
func learn(m *mask.Masker, one *tracepb.ResourceSpans) {
	eachText(one, func(name string, text *string) { m.LearnField(name, *text) })
}

// hide takes the secrets out of one span.
func hide(m *mask.Masker, one *tracepb.ResourceSpans) {
	eachText(one, func(name string, text *string) { *text = m.Field(name, *text) })
}

// hideStored is hide for a span as the record keeps it.
func hideStored(m *mask.Masker, span *stepv1.Span) {
	span.Name = m.Text(span.GetName())
	span.Error = m.Text(span.GetError())
	for key, value := range span.GetTextAttributes() {
		span.TextAttributes[key] = m.Text(value)
	}
}

// spanOf returns the span of a message that has one.
func spanOf(one *tracepb.ResourceSpans) *tracepb.Span { return one.GetScopeSpans()[0].GetSpans()[0] }

// senderOf returns the name and the version of a component.
func senderOf(resource *resourcepb.Resource) (name, version string) {
	about := resource.GetAttributes()
	return text.Clip(cmp.Or(find(about, "service.name"), "unknown service"), maxSender), text.Clip(find(about, "service.version"), maxSender)
}

func eachText(one *tracepb.ResourceSpans, visit func(name string, text *string)) {
	scope := one.GetScopeSpans()[0]
	span := scope.GetSpans()[0]
	visit("", &span.Name)
	visit("", &span.TraceState)
	if span.GetStatus() != nil {
		visit("", &span.Status.Message)
	}
	attributes := slices.Concat(one.GetResource().GetAttributes(), scope.GetScope().GetAttributes(), span.GetAttributes())
	for _, event := range span.GetEvents() {
		visit("", &event.Name)
		attributes = append(attributes, event.GetAttributes()...)
	}
	for _, link := range span.GetLinks() {
		attributes = append(attributes, link.GetAttributes()...)
	}
	for _, a := range attributes {
		visit("", &a.Key)
		eachValue(a.GetKey(), a.GetValue(), visit)
	}
}

func eachValue(name string, value *commonpb.AnyValue, visit func(name string, text *string)) {
	switch v := value.GetValue().(type) {
	case *commonpb.AnyValue_StringValue:
		visit(name, &v.StringValue)
	case *commonpb.AnyValue_ArrayValue:
		for _, item := range v.ArrayValue.GetValues() {
			eachValue(name, item, visit)
		}
	case *commonpb.AnyValue_KvlistValue:
		for _, pair := range v.KvlistValue.GetValues() {
			eachValue(pair.GetKey(), pair.GetValue(), visit)
		}
	case *commonpb.AnyValue_IntValue, *commonpb.AnyValue_BytesValue:
		before := plain(value)
		after := before
		visit(name, &after)
		if after != before {
			value.Value = &commonpb.AnyValue_StringValue{StringValue: after}
		}
	}
}

func plain(value *commonpb.AnyValue) string {
	var parts []string
	switch v := value.GetValue().(type) {
	case *commonpb.AnyValue_BoolValue:
		return fmt.Sprint(v.BoolValue)
	case *commonpb.AnyValue_IntValue:
		return fmt.Sprint(v.IntValue)
	case *commonpb.AnyValue_DoubleValue:
		return fmt.Sprint(v.DoubleValue)
	case *commonpb.AnyValue_BytesValue:
		return strings.ToValidUTF8(string(v.BytesValue), "\uFFFD")
	case *commonpb.AnyValue_ArrayValue:
		for _, item := range v.ArrayValue.GetValues() {
			parts = append(parts, plain(item))
		}
	case *commonpb.AnyValue_KvlistValue:
		for _, pair := range v.KvlistValue.GetValues() {
			parts = append(parts, pair.GetKey()+"="+plain(pair.GetValue()))
		}
	}
	return value.GetStringValue() + strings.Join(parts, ", ")
}

func find(attributes []*commonpb.KeyValue, key string) string {
	if i := slices.IndexFunc(attributes, func(a *commonpb.KeyValue) bool { return a.GetKey() == key }); i >= 0 {
		return plain(attributes[i].GetValue())
	}
	return ""
}

// stored returns what the record keeps of a masked span. Of its events that is the last exception.
func stored(one *tracepb.ResourceSpans, to traces.Envelope) *recordv1.ComponentSpan {
	span := spanOf(one)
	kept := &stepv1.Span{
		Id: span.GetSpanId(), ParentId: span.GetParentSpanId()[:min(len(span.GetParentSpanId()), idLength)], Name: text.Clip(span.GetName(), maxValue), Kind: uint32(span.GetKind()),
		StartUnixNano: span.GetStartTimeUnixNano(), EndUnixNano: max(span.GetStartTimeUnixNano(), span.GetEndTimeUnixNano()),
		Failed: span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR, TextAttributes: map[string]string{},
	}
	for _, a := range span.GetAttributes()[:min(len(span.GetAttributes()), maxAttributes)] {
		kept.TextAttributes[text.Clip(a.GetKey(), maxValue)] = text.Clip(plain(a.GetValue()), maxValue)
	}
	for _, event := range span.GetEvents() {
		if event.GetName() == "exception" {
			kept.Error = cmp.Or(find(event.GetAttributes(), "exception.message"), find(event.GetAttributes(), "exception.type"))
			if stack := find(event.GetAttributes(), "exception.stacktrace"); stack != "" {
				kept.TextAttributes["exception.stacktrace"] = text.ClipMiddle(stack, maxLongValue)
			}
		}
	}
	kept.Error = text.ClipMiddle(cmp.Or(kept.GetError(), span.GetStatus().GetMessage()), maxLongValue)
	whole := &recordv1.ComponentSpan{Span: kept, Attempt: uint32(to.Number), Cut: cut(span)}
	whole.Service, whole.Version = senderOf(one.GetResource())
	if to.Adopted {
		whole.TraceId = span.GetTraceId()
	}
	for _, link := range span.GetLinks()[:min(len(span.GetLinks()), maxLinks)] {
		whole.Links = append(whole.Links, link.GetSpanId()[:min(len(link.GetSpanId()), idLength)])
	}
	if len(to.Link) > 0 {
		whole.Linked = true
		kept.ParentId = to.Link
	}
	return whole
}

// cut says what the record will lack of a span's name and attributes.
func cut(span *tracepb.Span) string {
	if n := span.GetDroppedAttributesCount(); n > 0 {
		return fmt.Sprintf("its SDK has dropped %d of its attributes", n)
	}
	if n := len(span.GetAttributes()); n > maxAttributes {
		return fmt.Sprintf("it has %d attributes, of which %d are kept", n, maxAttributes)
	}
	if len(span.GetName()) > maxValue {
		return "its name is longer than the 1 KiB that is kept"
	}
	for _, a := range span.GetAttributes() {
		if max(len(a.GetKey()), len(plain(a.GetValue()))) > maxValue {
			return fmt.Sprintf("its attribute %.100s is longer than the 1 KiB that is kept", a.GetKey())
		}
	}
	return ""
}
