package tracing

import (
	"slices"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

const (
	traceIDLength = 16
	// exportLag is the longest that a span is taken to have been on its way, and clockSlack how far two clocks may be apart beside that.
	exportLag  = time.Minute
	clockSlack = time.Second
	// The memory that a span and each of its links take in the pool, beside their encoded form.
	spanOverhead = 500
	linkOverhead = 200
)

// recent is a span that has come a short time ago. It is kept encoded, as that takes far less memory.
type recent struct {
	id, parent traces.SpanID
	links      []link
	// owner is the attempt whose trace it is in, and adopters are those that it has been delivered to besides.
	owner    traces.Attempt
	adopters []traces.Attempt
	// consumes says that it is a consumer's span below another span of the same process.
	consumes bool
	// None of its children can have come before began.
	arrived, began time.Time

	resource *packedResource
	// The spans of one scope share resource and scope. The first of them counts their bytes in its weight.
	scope, span []byte
	weight      int
}

type link struct {
	to    traces.SpanID
	owner traces.Attempt
}

type packedResource struct {
	encoded []byte
	// The hashes of its component's name and version.
	sender, version string
}

func (s *recent) size() int { return len(s.resource.encoded) + len(s.scope) + len(s.span) }

// encode returns a ResourceSpans with this one span.
func (s *recent) encode() []byte {
	withItem := func(head []byte, at level, item []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(slices.Clone(head), listFields[at], protowire.BytesType), item)
	}
	return withItem(s.resource.encoded, resourceLevel, withItem(s.scope, scopeLevel, s.span))
}

func (s *recent) arrival(to traces.Envelope) traces.Arrival {
	return traces.Arrival{Envelope: to, ID: s.id, Sender: s.resource.sender, Version: s.resource.version, Began: s.began, Size: s.size(), Encode: s.encode}
}

// packer encodes the spans of an export, and each resource and scope only once.
type packer struct {
	lastResource resourceKey
	lastScope    scopeKey
	resource     *packedResource
	scope        []byte
}

type resourceKey struct {
	resource *resourcepb.Resource
	schema   string
}

type scopeKey struct {
	scope  *commonpb.InstrumentationScope
	schema string
}

func (p *packer) pack(one *tracepb.ResourceSpans, now time.Time) (*recent, error) {
	shared, err := p.packHeads(one)
	if err != nil {
		return nil, errMalformed
	}
	span := spanOf(one)
	encoded, err := proto.Marshal(span)
	if err != nil {
		return nil, errMalformed
	}
	trace := string(span.GetTraceId())
	remoteParent := span.GetFlags()&uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK) != 0
	s := &recent{
		id: traces.SpanID{Trace: trace, Span: string(span.GetSpanId())}, parent: traces.SpanID{Trace: trace, Span: string(span.GetParentSpanId())},
		consumes: span.GetKind() == tracepb.Span_SPAN_KIND_CONSUMER && !remoteParent, arrived: now, began: began(span, now),
		resource: p.resource, scope: p.scope, span: encoded, weight: shared + len(encoded) + spanOverhead + linkOverhead*len(span.GetLinks()),
	}
	for _, l := range span.GetLinks() {
		s.links = append(s.links, link{to: traces.SpanID{Trace: string(l.GetTraceId()), Span: string(l.GetSpanId())}})
	}
	return s, nil
}

// packHeads returns the number of bytes that are new.
func (p *packer) packHeads(one *tracepb.ResourceSpans) (added int, err error) {
	if key := (resourceKey{one.GetResource(), one.GetSchemaUrl()}); p.resource == nil || key != p.lastResource {
		encoded, err := proto.Marshal(&tracepb.ResourceSpans{Resource: key.resource, SchemaUrl: key.schema})
		if err != nil {
			return 0, err
		}
		name, version := senderOf(key.resource)
		p.lastResource = key
		p.resource = &packedResource{encoded, traces.Hash(name), traces.Hash(version)}
		added += len(encoded)
	}
	scope := one.GetScopeSpans()[0]
	if key := (scopeKey{scope.GetScope(), scope.GetSchemaUrl()}); key != p.lastScope {
		p.lastScope = key
		p.scope, err = proto.Marshal(&tracepb.ScopeSpans{Scope: key.scope, SchemaUrl: key.schema})
		added += len(p.scope)
	}
	return added, err
}

// began returns when a span started, by our clock and on the early side. Its component's clock is believed only as far as it can be right.
func began(span *tracepb.Span, arrived time.Time) time.Time {
	start := time.Unix(0, int64(span.GetStartTimeUnixNano()))
	took := min(max(0, time.Unix(0, int64(span.GetEndTimeUnixNano())).Sub(start)), 365*24*time.Hour)
	latest := arrived.Add(-took)
	lag := min(max(0, latest.Sub(start)), exportLag)
	return latest.Add(-lag - clockSlack)
}
