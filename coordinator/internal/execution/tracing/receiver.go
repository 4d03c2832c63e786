package tracing

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// maxHeld bounds the bytes of the spans that wait in memory.
	maxHeld    = 64 << 20
	flushEvery = 100 * time.Millisecond
)

// Receiver takes spans from the components under test, and stores those of our traces.
//
// A span may show a secret that only its step's result will make known. So it stays
// in memory until its scenario waits or has ended, and is masked then.
type Receiver struct {
	store   *store.Store
	backend *Backend
	// stored is told of each run that has got spans.
	stored func(run int64)

	stop     context.CancelFunc
	flushing sync.WaitGroup

	mu     sync.Mutex
	held   map[place][]*incoming
	bytes  int
	others []*tracepb.ResourceSpans
}

type place struct {
	run     int64
	ordinal uint32
}

// incoming is one span, with a resource and a scope of its own.
type incoming struct {
	*tracepb.ResourceSpans
	attempt int
	// relay says that the span goes on to the backend, as its component has been told to send it only here.
	relay bool
	size  int
}

func (in *incoming) span() *tracepb.Span { return in.GetScopeSpans()[0].GetSpans()[0] }

// NewReceiver returns a receiver that runs until it is closed. The backend may be nil.
func NewReceiver(record *store.Store, backend *Backend, stored func(run int64)) *Receiver {
	r := &Receiver{store: record, backend: backend, stored: stored, held: map[place][]*incoming{}}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	r.flushing.Go(func() {
		for pause := flushEvery; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			began := time.Now()
			r.flush(context.WithoutCancel(ctx))
			pause = min(max(flushEvery, 4*time.Since(began)), 2*time.Second)
		}
	})
	return r
}

// Close stores what it can of the spans that it holds.
func (r *Receiver) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
	defer cancel()
	r.stop()
	r.flushing.Wait()
	r.flush(ctx)
}

// take returns the number of spans that it had no room for.
func (r *Receiver) take(ctx context.Context, request *collectorpb.ExportTraceServiceRequest, relay bool) (rejected int64) {
	relay = relay && r.backend != nil
	uids := map[int64]*recordv1.Run{}
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				in := &incoming{relay: relay, ResourceSpans: &tracepb.ResourceSpans{Resource: resource.GetResource(), SchemaUrl: resource.GetSchemaUrl(),
					ScopeSpans: []*tracepb.ScopeSpans{{Scope: scope.GetScope(), SchemaUrl: scope.GetSchemaUrl(), Spans: []*tracepb.Span{span}}}}}
				if at, ours := r.recognise(ctx, in, uids); (ours || relay) && !r.hold(at, in, ours) {
					rejected++
				}
			}
		}
	}
	return rejected
}

// maxRunsAsked bounds the work that made-up trace ids in one request can cause.
const maxRunsAsked = 200

func (r *Receiver) recognise(ctx context.Context, in *incoming, runs map[int64]*recordv1.Run) (at place, ours bool) {
	at.run, at.ordinal, in.attempt, ours = view.Traced(in.span().GetTraceId())
	if !ours || len(in.span().GetSpanId()) != idLength {
		return at, false
	}
	run, asked := runs[at.run]
	if !asked && len(runs) < maxRunsAsked {
		run, _ = r.store.Runs.Get(ctx, at.run)
		runs[at.run] = run
	}
	id, _ := view.TraceIDs(run, at.ordinal, in.attempt)
	return at, run != nil && bytes.Equal(id, in.span().GetTraceId())
}

func (r *Receiver) hold(at place, in *incoming, ours bool) bool {
	in.size = proto.Size(in.ResourceSpans)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bytes+in.size > maxHeld || ours && len(r.held[at]) >= traces.MaxSpans {
		return false
	}
	r.bytes += in.size
	if ours {
		r.held[at] = append(r.held[at], in)
	} else {
		r.others = append(r.others, in.ResourceSpans)
	}
	return true
}

func (r *Receiver) flush(ctx context.Context) {
	r.mu.Lock()
	held := r.held
	relayed := r.others
	r.held = map[place][]*incoming{}
	r.others = nil
	r.bytes = 0
	r.mu.Unlock()
	runs := map[int64]bool{}
	for at, spans := range held {
		onward, err := r.settle(ctx, at, spans)
		relayed = append(relayed, onward...)
		switch {
		case err == nil:
			runs[at.run] = true
		case errors.Is(err, traces.ErrTooEarly) || database.Unavailable(err):
			for _, in := range spans {
				r.hold(at, in, true)
			}
		case !errors.Is(err, database.ErrNotFound):
			slog.Warn("some spans of components were not stored", "error", err)
		}
	}
	for run := range runs {
		r.stored(run)
	}
	r.backend.relay(relayed)
}

// settle masks and stores spans, and returns those that go on to the backend.
func (r *Receiver) settle(ctx context.Context, at place, spans []*incoming) (onward []*tracepb.ResourceSpans, err error) {
	prints, err := r.store.Spans.Fingerprints(ctx, at.run, at.ordinal)
	if err != nil {
		return nil, err
	}
	m := &mask.Masker{}
	m.AddPrints(prints)
	for _, in := range spans {
		learn(m, in.ResourceSpans)
	}
	var kept []*recordv1.ComponentSpan
	for _, in := range spans {
		hidden := masked(m, in.ResourceSpans)
		kept = append(kept, stored(hidden, in.attempt))
		if in.relay {
			onward = append(onward, hidden)
			in.relay = false
		}
	}
	return onward, r.store.Spans.Add(at.run, at.ordinal, kept)
}
