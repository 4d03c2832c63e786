package tracing

import (
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

// A span stays in the pool for poolTime, or until newer ones need its share of poolBytes.
const (
	poolTime  = 10 * time.Minute
	poolBytes = 64 << 20
)

// pool holds the recent spans of all traces, in memory only. A span ends after its children,
// so they usually come before the link that makes them ours.
type pool struct {
	// queue has the oldest first.
	queue []*recent
	byID  map[traces.SpanID]*recent
	// below holds, in the same order, those that have a span as their parent or link to it.
	below map[traces.SpanID][]*recent
	bytes int
	limit int
	// forgotten is when the latest span that is no longer here arrived.
	forgotten time.Time
}

func newPool() *pool {
	return &pool{byID: map[traces.SpanID]*recent{}, below: map[traces.SpanID][]*recent{}, limit: poolBytes}
}

// above returns the spans that one may become ours through.
func (s *recent) above() (ids []traces.SpanID) {
	if s.parent.Span != "" {
		ids = append(ids, s.parent)
	}
	for _, l := range s.links {
		ids = append(ids, l.to)
	}
	return ids
}

// add returns the span as the pool has it, which is an earlier one if it has come before.
func (p *pool) add(s *recent) *recent {
	if known := p.byID[s.id]; known != nil {
		return known
	}
	p.queue = append(p.queue, s)
	p.byID[s.id] = s
	p.bytes += s.weight
	for _, id := range s.above() {
		p.below[id] = append(p.below[id], s)
	}
	return s
}

func (p *pool) trim(now time.Time) {
	for len(p.queue) > 0 && (p.bytes > p.limit || now.Sub(p.queue[0].arrived) > poolTime) {
		s := p.queue[0]
		p.queue[0] = nil
		p.queue = p.queue[1:]
		delete(p.byID, s.id)
		p.bytes -= s.weight
		if s.arrived.After(p.forgotten) {
			p.forgotten = s.arrived
		}
		for _, id := range s.above() {
			p.below[id][0] = nil
			p.below[id] = p.below[id][1:]
			if len(p.below[id]) == 0 {
				delete(p.below, id)
			}
		}
	}
}
