package tracing

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

const forgottenSpans = "spans of a linked trace may have been dropped before their link came; they wait for 10 minutes, in 64 MiB with those of all other traces"

// links makes the spans of other traces part of our attempts. One that links to a span of an
// attempt is adopted by it, and so is all that lies below that one or links to it.
//
// Each receiver looks in its own pool. The record tells it what the others have adopted.
type links struct {
	store *store.Store
	port  string

	// mu is held from a look at the record's adoptions to the write that follows from it.
	mu   sync.Mutex
	pool *pool
}

func newLinks(record *store.Store, port string) *links {
	return &links{store: record, port: port, pool: newPool()}
}

// take adopts those of some new spans that are ours by now, and keeps all for later.
func (l *links) take(ctx context.Context, spans []*recent) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.pool.trim(l.store.Now())
	found := newSearch(l.pool)
	above := map[traces.SpanID]bool{}
	inTraces := map[string]bool{}
	for i := range spans {
		spans[i] = l.pool.add(spans[i])
		for _, id := range spans[i].above() {
			above[id] = true
			inTraces[id.Trace] = true
		}
	}
	adoptions, err := l.store.Inbox.AdoptionsIn(ctx, slices.Collect(maps.Keys(inTraces)))
	if err != nil {
		return err
	}
	for _, s := range spans {
		for _, link := range s.links {
			if link.owner != nobody {
				found.adopt(s, link.owner, link.to)
			}
		}
	}
	for _, a := range adoptions {
		if above[a.ID] {
			found.descend(a.ID, a.Attempt)
		}
	}
	return l.deliver(found)
}

// catchUp hands over what lies below the spans that any receiver has adopted since a serial. It returns the last serial.
func (l *links) catchUp(ctx context.Context, serial int64) (int64, error) {
	for {
		adoptions, err := l.store.Inbox.AdoptionsAfter(ctx, l.port, serial)
		if err != nil {
			return serial, err
		}
		if err := l.follow(adoptions); err != nil || len(adoptions) == 0 {
			return serial, err
		}
		serial = adoptions[len(adoptions)-1].Serial
	}
}

func (l *links) follow(adoptions []traces.Adoption) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.pool.trim(l.store.Now())
	found := newSearch(l.pool)
	incomplete := map[traces.Attempt]bool{}
	for _, a := range adoptions {
		found.descend(a.ID, a.Attempt)
		if !a.Began.After(l.pool.forgotten) {
			incomplete[a.Attempt] = true
		}
	}
	if err := l.store.Inbox.Lose(slices.Collect(maps.Keys(incomplete)), forgottenSpans); err != nil {
		return err
	}
	return l.deliver(found)
}

func (l *links) deliver(found *search) error {
	found.finish()
	for some := range slices.Chunk(found.arrivals, chunkSpans) {
		if _, err := l.store.Inbox.Deliver(l.port, some); err != nil {
			return err
		}
	}
	for a := range found.adopted {
		a.span.adopters = append(a.span.adopters, a.by)
	}
	return nil
}

// search finds the spans in a pool that attempts must adopt. It changes nothing, as their delivery may fail.
type search struct {
	pool     *pool
	adopted  map[adoption]bool
	arrivals []traces.Arrival
}

type adoption struct {
	span *recent
	by   traces.Attempt
}

func newSearch(p *pool) *search { return &search{pool: p, adopted: map[adoption]bool{}} }

// adopt takes a span that has another as its parent, or links to it.
func (f *search) adopt(s *recent, by traces.Attempt, through traces.SpanID) {
	if s.owner == by || f.adopted[adoption{s, by}] || slices.Contains(s.adopters, by) {
		return
	}
	to := traces.Envelope{Attempt: by, Adopted: true}
	if through != s.parent {
		to.Link = []byte(through.Span)
	}
	f.adopted[adoption{s, by}] = true
	f.arrivals = append(f.arrivals, s.arrival(to))
}

// descend adopts what lies right below a span of an attempt.
func (f *search) descend(id traces.SpanID, by traces.Attempt) {
	for _, s := range f.pool.below[id] {
		linksToIt := slices.ContainsFunc(s.links, func(l link) bool { return l.to == id })
		if linksToIt || !s.isForOneMessage() {
			f.adopt(s, by, id)
		}
	}
}

// finish descends from all that has been adopted, and from what that brings.
func (f *search) finish() {
	for next := 0; next < len(f.arrivals); next++ { //nolint:intrange // The list grows.
		f.descend(f.arrivals[next].ID, f.arrivals[next].Attempt)
	}
}

// isForOneMessage says that a span's own links tell whose it is, and not its parent, which may be that of a whole batch.
func (s *recent) isForOneMessage() bool {
	return s.consumes && len(s.links) > 0 || slices.ContainsFunc(s.links, func(l link) bool { return l.owner != nobody })
}
