package tracing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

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
	// decodersAtOnce bounds the exports that are being decoded.
	decodersAtOnce = 2
	// maxPatience is how long an export waits for its turn or for room. Exporters give up after 5 or 10 seconds.
	maxPatience = 3 * time.Second
)

var (
	errFull         = errors.New("there is no room for more spans now; try again")
	errScenarioFull = fmt.Errorf("a scenario takes %d spans", traces.MaxSpans)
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

	// reading counts the bytes of the requests that are under way.
	reading  atomic.Int64
	decoders chan struct{}
	// patience is how long an export waits for room.
	patience time.Duration

	mu     sync.Mutex
	held   map[place][]*incoming
	others []*incoming
	// bytes and known also count the spans that a flush is storing. known keeps an export that is sent again from taking room twice.
	bytes int
	known map[spanKey]bool
}

type place struct {
	run     int64
	ordinal uint32
}

type spanKey struct{ trace, span string }

// incoming is one span, with a resource and a scope of its own.
type incoming struct {
	*tracepb.ResourceSpans
	attempt int
	// relay says that the span goes on to the backend, as its component has been told to send it only here.
	relay bool
	size  int
}

func (in *incoming) span() *tracepb.Span { return in.GetScopeSpans()[0].GetSpans()[0] }

func (in *incoming) key() spanKey {
	return spanKey{string(in.span().GetTraceId()), string(in.span().GetSpanId())}
}

// newIdleReceiver returns a receiver that does not flush by itself.
func newIdleReceiver(record *store.Store, backend *Backend, stored func(run int64)) *Receiver {
	return &Receiver{
		store: record, backend: backend, stored: stored, held: map[place][]*incoming{}, known: map[spanKey]bool{},
		decoders: make(chan struct{}, decodersAtOnce), patience: maxPatience,
	}
}

// NewReceiver returns a receiver that runs until it is closed. The backend may be nil.
func NewReceiver(record *store.Store, backend *Backend, stored func(run int64)) *Receiver {
	r := newIdleReceiver(record, backend, stored)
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

// take returns the number of spans that are past their scenario's limit. After an
// error some spans may have been taken, and taking them again does no harm.
func (r *Receiver) take(ctx context.Context, f format, export []byte, relay bool) (rejected int64, err error) {
	if !r.awaitTurn() {
		return 0, errFull
	}
	defer func() { <-r.decoders }()
	relay = relay && r.backend != nil
	runs := map[int64]*recordv1.Run{}
	deadline := time.Now().Add(r.patience)
	w := walk{format: f, visit: func(span *tracepb.ResourceSpans) error {
		in := &incoming{ResourceSpans: span, relay: relay}
		at, ours, err := r.recognise(ctx, in, runs)
		if err != nil || !ours && !relay {
			return err
		}
		err = r.holdBy(deadline, at, in, ours)
		if errors.Is(err, errScenarioFull) {
			rejected++
			return nil
		}
		return err
	}}
	err = w.export(export)
	return rejected, err
}

func (r *Receiver) awaitTurn() bool {
	select {
	case r.decoders <- struct{}{}:
		return true
	case <-time.After(maxPatience):
		return false
	}
}

// maxRunsAsked bounds the work that made-up trace ids in one request can cause.
// One in 256 of other traces looks like ours, and the largest export leaves room beside those.
const maxRunsAsked = maxParts/256 + 500

// recognise fails if the record cannot say whether a span is ours.
func (r *Receiver) recognise(ctx context.Context, in *incoming, runs map[int64]*recordv1.Run) (at place, ours bool, err error) {
	at.run, at.ordinal, in.attempt, ours = view.Traced(in.span().GetTraceId())
	if !ours || len(in.span().GetSpanId()) != idLength {
		return at, false, nil
	}
	run, asked := runs[at.run]
	if !asked && len(runs) < maxRunsAsked {
		run, err = r.store.Runs.Get(ctx, at.run)
		if database.Unavailable(err) {
			return at, false, err
		}
		runs[at.run] = run
	}
	id, _ := view.TraceIDs(run, at.ordinal, in.attempt)
	return at, run != nil && bytes.Equal(id, in.span().GetTraceId()), nil
}

// holdBy waits for a flush to make room, as one export may need more than there is.
func (r *Receiver) holdBy(deadline time.Time, at place, in *incoming, ours bool) error {
	in.size = proto.Size(in.ResourceSpans)
	for {
		err := r.hold(at, in, ours)
		if !errors.Is(err, errFull) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(flushEvery)
	}
}

func (r *Receiver) hold(at place, in *incoming, ours bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.known[in.key()]:
		return nil
	case ours && len(r.held[at]) >= traces.MaxSpans:
		return errScenarioFull
	case r.bytes+in.size > maxHeld:
		return errFull
	}
	r.bytes += in.size
	r.known[in.key()] = true
	if ours {
		r.held[at] = append(r.held[at], in)
	} else {
		r.others = append(r.others, in)
	}
	return nil
}

// putBack keeps spans for the next flush. They have kept their room, so newer ones cannot push them out.
func (r *Receiver) putBack(at place, spans []*incoming) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held[at] = append(spans, r.held[at]...)
}

func (r *Receiver) release(spans []*incoming) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, in := range spans {
		r.bytes -= in.size
		delete(r.known, in.key())
	}
}

func (r *Receiver) flush(ctx context.Context) {
	r.mu.Lock()
	held := r.held
	others := r.others
	r.held = map[place][]*incoming{}
	r.others = nil
	r.mu.Unlock()
	var relayed []*tracepb.ResourceSpans
	for _, in := range others {
		relayed = append(relayed, in.ResourceSpans)
	}
	r.release(others)
	runs := map[int64]bool{}
	for at, spans := range held {
		onward, err := r.settle(ctx, at, spans)
		relayed = append(relayed, onward...)
		switch {
		case err == nil:
			runs[at.run] = true
		case errors.Is(err, traces.ErrTooEarly) || database.Unavailable(err):
			r.putBack(at, spans)
			continue
		case !errors.Is(err, database.ErrNotFound):
			slog.Warn("some spans of components were not stored", "error", err)
		}
		r.release(spans)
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
