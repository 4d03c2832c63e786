package tracing

import (
	"sync"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

// maxPassing bounds the bytes of the spans that are on their way to the backend.
const maxPassing = 64 << 20

// passing holds the spans of other traces that the services which we started have sent, until they go on to the backend.
type passing struct {
	mu    sync.Mutex
	spans []*tracepb.ResourceSpans
	bytes int
	// known keeps an export that is sent again from taking room twice.
	known map[traces.SpanID]bool
}

// add says whether there was room.
func (p *passing) add(id traces.SpanID, one *tracepb.ResourceSpans) bool {
	size := proto.Size(one)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known[id] {
		return true
	}
	if p.bytes+size > maxPassing {
		return false
	}
	if p.known == nil {
		p.known = map[traces.SpanID]bool{}
	}
	p.known[id] = true
	p.bytes += size
	p.spans = append(p.spans, one)
	return true
}

func (p *passing) drain() []*tracepb.ResourceSpans {
	p.mu.Lock()
	defer p.mu.Unlock()
	spans := p.spans
	p.spans = nil
	p.bytes = 0
	p.known = nil
	return spans
}
