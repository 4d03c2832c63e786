package tracing

import (
	"context"
	"errors"
	"maps"
	"slices"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// backlog is the spans that a scenario has in the inbox.
type backlog struct {
	store  *store.Store
	at     traces.Place
	spans  []opened
	masker *mask.Masker
}

type opened struct {
	traces.Waiting
	// one is nil if it cannot be read.
	one *tracepb.ResourceSpans
	// tooEarly says that a step is in flight whose secrets it may show.
	tooEarly bool
}

func (s opened) trace() string {
	if s.one == nil {
		return ""
	}
	return string(spanOf(s.one).GetTraceId())
}

func (s opened) stored() *recordv1.ComponentSpan {
	if s.one == nil {
		return nil
	}
	return stored(s.one, s.Envelope)
}

func readBacklog(ctx context.Context, record *store.Store, at traces.Place) (*backlog, error) {
	waiting, err := record.Inbox.Read(ctx, at)
	b := &backlog{store: record, at: at, masker: &mask.Masker{}}
	for _, w := range waiting {
		one := &tracepb.ResourceSpans{}
		if w.Encoded == nil || proto.Unmarshal(w.Encoded, one) != nil {
			one = nil
		}
		b.spans = append(b.spans, opened{Waiting: w, one: one})
	}
	return b, err
}

// mask hides the secrets that are known. It reads them after the spans, so that none is of a step that it does not know to be in flight.
func (b *backlog) mask(ctx context.Context) error {
	prints, inStep, err := b.store.Spans.Fingerprints(ctx, b.at.Run, b.at.Ordinal)
	if err != nil {
		return err
	}
	b.masker.AddPrints(prints)
	unready, err := b.addSharers(ctx)
	if err != nil {
		return err
	}
	for i, s := range b.spans {
		b.spans[i].tooEarly = inStep || unready[s.trace()]
		if s.one != nil {
			learn(b.masker, s.one)
		}
	}
	for _, s := range b.spans {
		if s.one != nil {
			hide(b.masker, s.one)
		}
	}
	return nil
}

// addSharers adds the secrets of the other scenarios that have a part in these traces, as the span of a batch may show those of all.
// It returns the traces of those that are inside a step.
func (b *backlog) addSharers(ctx context.Context) (unready map[string]bool, err error) {
	sharers, err := b.sharers(ctx)
	if err != nil {
		return nil, err
	}
	unready = map[string]bool{}
	for at, shared := range sharers {
		prints, inStep, err := b.store.Spans.Fingerprints(ctx, at.Run, at.Ordinal)
		if errors.Is(err, database.ErrNotFound) || errors.Is(err, vault.ErrOtherKey) {
			continue
		}
		if err != nil {
			return nil, err
		}
		b.masker.AddPrints(prints)
		if inStep {
			maps.Copy(unready, shared)
		}
	}
	return unready, nil
}

// sharers returns those scenarios, each with the traces that it shares.
func (b *backlog) sharers(ctx context.Context) (map[traces.Place]map[string]bool, error) {
	sharers := map[traces.Place]map[string]bool{}
	share := func(at traces.Place, trace string) {
		if sharers[at] == nil {
			sharers[at] = map[string]bool{}
		}
		sharers[at][trace] = true
	}
	ids := map[string]bool{}
	for _, s := range b.spans {
		ids[s.trace()] = true
	}
	for id := range ids {
		if run, ordinal, _, ours := view.Traced([]byte(id)); ours {
			share(traces.Place{Run: run, Ordinal: ordinal}, id)
		}
	}
	adoptions, err := b.store.Inbox.AdoptionsIn(ctx, slices.Collect(maps.Keys(ids)))
	for _, a := range adoptions {
		share(a.Place, a.ID.Trace)
	}
	delete(sharers, b.at)
	return sharers, err
}
