package tracing

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

const (
	// maxPassing bounds the bytes of the spans that are on their way to the backend. Past half of it, the oldest wait no longer.
	maxPassing = 64 << 20
	// maxPassingTime is well inside the time for which the secrets of a scenario that has ended are known.
	maxPassingTime = traces.LateSpans / 2
	// passEvery is the least time between two rounds, as each reads all secrets.
	passEvery = time.Second
)

// passing holds the spans that the services which we started have sent, until they go on to the backend.
//
// A link may make any span part of any scenario, and may come long after that span. So none waits for
// its link. It waits for the scenarios that were inside a step when it came, and loses the secrets of all.
type passing struct {
	mu sync.Mutex
	// spans holds those of other traces that have come since the last round.
	spans    []*tracepb.ResourceSpans
	newBytes int
	// known keeps an export that is sent again from taking room twice.
	known map[traces.SpanID]bool
	// bytes counts the groups too.
	bytes int

	// Only the chores use the rest. groups has the oldest first.
	groups    []*group
	settled   []*tracepb.ResourceSpans
	nextRound time.Time
}

// group is the spans that came between two rounds.
type group struct {
	spans []*tracepb.ResourceSpans
	bytes int
	since time.Time
	// awaited holds the scenarios that have been inside a step at every look since.
	awaited []traces.Place
	looked  bool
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
	p.newBytes += size
	// Masking changes it, and it shares its resource with spans that are still being read.
	p.spans = append(p.spans, proto.CloneOf(one))
	return true
}

// excess returns the bytes that must leave, however short their wait has been.
func (p *passing) excess() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytes - maxPassing/2
}

func (p *passing) groupNew(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spans == nil {
		return
	}
	p.groups = append(p.groups, &group{spans: p.spans, bytes: p.newBytes, since: now})
	p.spans = nil
	p.newBytes = 0
	p.known = nil
}

// release returns, masked, the spans that have waited long enough, or with last all of them. After an error they stay.
func (p *passing) release(ctx context.Context, record *store.Store, last bool) ([]*tracepb.ResourceSpans, error) {
	began := time.Now()
	if !last && began.Before(p.nextRound) && p.excess() <= 0 {
		return nil, nil
	}
	p.groupNew(began)
	due, err := p.countDue(ctx, record, last)
	if err != nil || due == 0 && len(p.settled) == 0 {
		return nil, err
	}
	masker, err := record.Spans.MaskerOfAll(ctx)
	if err != nil {
		return nil, err
	}
	p.nextRound = time.Now().Add(max(passEvery, 20*time.Since(began)))
	spans := p.take(due)
	for _, one := range spans {
		learn(masker, one)
	}
	for _, one := range spans {
		hide(masker, one)
	}
	return spans, nil
}

// countDue returns how many of the oldest groups need wait no longer.
func (p *passing) countDue(ctx context.Context, record *store.Store, last bool) (int, error) {
	if last || len(p.groups) == 0 {
		return len(p.groups), nil
	}
	inStep, err := record.Spans.InStep(ctx)
	if err != nil {
		return 0, err
	}
	p.nextRound = time.Now().Add(passEvery)
	excess := p.excess()
	due := 0
	for i, g := range p.groups {
		g.look(inStep)
		if len(g.awaited) == 0 || excess > 0 || time.Since(g.since) >= maxPassingTime {
			due = i + 1
		}
		excess -= g.bytes
	}
	return due, nil
}

func (g *group) look(inStep map[traces.Place]bool) {
	if !g.looked {
		g.looked = true
		g.awaited = slices.Collect(maps.Keys(inStep))
	}
	g.awaited = slices.DeleteFunc(g.awaited, func(at traces.Place) bool { return !inStep[at] })
}

// take removes the settled spans, and some of the oldest groups.
func (p *passing) take(groups int) []*tracepb.ResourceSpans {
	p.mu.Lock()
	defer p.mu.Unlock()
	spans := p.settled
	p.settled = nil
	for _, g := range p.groups[:groups] {
		spans = append(spans, g.spans...)
		p.bytes -= g.bytes
	}
	p.groups = slices.Delete(p.groups, 0, groups)
	return spans
}
