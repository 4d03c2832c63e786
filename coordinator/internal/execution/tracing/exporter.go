package tracing

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// ExportEvery is how long spans wait for others to go with.
	ExportEvery = 500 * time.Millisecond
	batchSpans  = 512
	// stallLimit is how long the end of a run waits for a backend that takes nothing.
	stallLimit = 5 * time.Second
)

// Exporter exports the traces of one run. Its queue holds only the numbers of
// scenarios, so it never overflows, however far the backend falls behind.
type Exporter struct {
	backend *Backend
	store   *store.Store
	run     *recordv1.Run

	finish   chan struct{}
	progress chan struct{}
	finished chan struct{}
	abort    context.CancelFunc

	mu    sync.Mutex
	queue []uint32
}

// Export returns an exporter, which is nil and does nothing if the backend is.
func (b *Backend) Export(ctx context.Context, record *store.Store, run *recordv1.Run) *Exporter {
	if b == nil {
		return nil
	}
	e := &Exporter{
		backend: b, store: record, run: run,
		finish: make(chan struct{}), progress: make(chan struct{}, 1), finished: make(chan struct{}),
	}
	ctx, e.abort = context.WithCancel(ctx)
	go e.serve(ctx)
	return e
}

// CatchUp adds what other processes have left unexported.
func (e *Exporter) CatchUp(ctx context.Context) error {
	if e == nil {
		return nil
	}
	ordinals, err := e.store.Exports.Pending(ctx, e.run.GetId())
	for _, ordinal := range ordinals {
		e.Note(ordinal)
	}
	return err
}

// Note says that a scenario has new spans in the record.
func (e *Exporter) Note(ordinal uint32) {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queue = append(e.queue, ordinal)
}

// Close exports what is left, for as long as the backend keeps taking it.
func (e *Exporter) Close() {
	if e == nil {
		return
	}
	defer e.abort()
	close(e.finish)
	for {
		select {
		case <-e.finished:
			return
		case <-e.progress:
		case <-time.After(stallLimit):
			e.abort()
		}
	}
}

func (e *Exporter) serve(ctx context.Context) {
	defer close(e.finished)
	warned := false
	for last := false; !last; {
		select {
		case <-e.finish:
			last = true
		case <-time.After(ExportEvery):
		}
		if err := e.drain(ctx); err != nil && !warned {
			warned = true
			slog.Warn("some traces were not exported; the results do not depend on them", "error", err)
		}
	}
}

// drain gives up on a batch that fails, since the client has already tried it for a
// minute, and keeps the rest in the queue.
func (e *Exporter) drain(ctx context.Context) error {
	e.mu.Lock()
	slices.Sort(e.queue)
	pending := slices.Compact(e.queue)
	e.queue = nil
	e.mu.Unlock()
	for len(pending) > 0 {
		n, err := e.exportSome(ctx, pending)
		if err != nil {
			for _, ordinal := range pending[n:] {
				e.Note(ordinal)
			}
			return err
		}
		pending = pending[n:]
	}
	return nil
}

// exportSome exports the first few scenarios, and returns how many it tried.
func (e *Exporter) exportSome(ctx context.Context, ordinals []uint32) (int, error) {
	var spans []Span
	var exports []traces.Export
	for len(exports) < len(ordinals) && len(spans) < batchSpans {
		export, err := e.store.Exports.Get(ctx, e.run.GetId(), ordinals[len(exports)])
		if err != nil {
			return len(exports) + 1, err
		}
		scenario, err := e.store.Journal.Scenario(ctx, e.run.GetId(), export.Ordinal)
		if err != nil {
			return len(exports) + 1, err
		}
		groups := Spans(e.run, scenario)
		spans = append(spans, slices.Concat(groups[export.Spans:]...)...)
		export.Spans = len(groups)
		exports = append(exports, export)
	}
	for _, batch := range batches(spans) {
		if err := e.backend.upload(ctx, batch); err != nil {
			return len(exports), err
		}
		select {
		case e.progress <- struct{}{}:
		default:
		}
	}
	return len(exports), e.store.Exports.Save(e.run.GetId(), exports)
}
