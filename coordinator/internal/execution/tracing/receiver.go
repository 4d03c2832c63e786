package tracing

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

const (
	// A receiver does its chores every flushEvery while it has something to do, and otherwise every idleEvery.
	flushEvery = 100 * time.Millisecond
	idleEvery  = time.Second
	// decodersAtOnce bounds the exports that are being decoded.
	decodersAtOnce = 2
	// maxPatience is how long an export waits for its turn or for room. Exporters give up after 5 or 10 seconds.
	maxPatience = 3 * time.Second
)

var errFull = errors.New("there is no room for more spans now; try again")

// Receiver takes spans from the components under test, and stores those of our traces and of linked ones.
//
// A span may show a secret that only its step's result will make known. So it is stored encrypted, before its
// export is answered, and is masked when its scenario waits or has ended. Any coordinator can read it meanwhile.
type Receiver struct {
	store   *store.Store
	backend *Backend
	port    string
	// stored is told of each run that has got spans.
	stored func(run int64)

	stop    context.CancelFunc
	tending sync.WaitGroup
	// busy says that the next chores have something to do.
	busy atomic.Bool
	// entry is this receiver in the record. Only its chores use it.
	entry traces.Receiver

	// reading counts the bytes of the requests that are under way.
	reading  atomic.Int64
	decoders chan struct{}
	// patience is how long an export waits for room.
	patience time.Duration

	links    *links
	refusals refusals
	passing  passing
}

// newIdleReceiver returns a receiver that does no chores by itself.
func newIdleReceiver(ctx context.Context, record *store.Store, backend *Backend, port string, stored func(run int64)) (*Receiver, error) {
	entry, err := record.Receivers.Enter(ctx, port)
	if err != nil {
		return nil, err
	}
	return &Receiver{
		store: record, backend: backend, port: port, stored: stored, entry: entry, stop: func() {},
		decoders: make(chan struct{}, decodersAtOnce), patience: maxPatience, links: newLinks(record, port),
	}, nil
}

// NewReceiver returns a receiver that runs until it is closed. The backend may be nil.
// The port is the address at which a command's run takes spans, or [traces.SharedPort].
func NewReceiver(ctx context.Context, record *store.Store, backend *Backend, port string, stored func(run int64)) (*Receiver, error) {
	r, err := newIdleReceiver(ctx, record, backend, port, stored)
	if err != nil {
		return nil, err
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.tending.Go(func() { r.keepTending(ctx) })
	return r, nil
}

func (r *Receiver) keepTending(ctx context.Context) {
	var began time.Time
	for pause := flushEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = flushEvery
		if !r.busy.Swap(false) && time.Since(began) < idleEvery {
			continue
		}
		began = time.Now()
		r.tend(context.WithoutCancel(ctx))
		pause = min(max(flushEvery, 4*time.Since(began)), 2*time.Second)
	}
}

// Close stores what it can of the spans that wait. A database that does not answer does not hold it up.
func (r *Receiver) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
	r.stop()
	go func() {
		defer cancel()
		r.tending.Wait()
		r.tend(ctx)
		r.relay(ctx, true)
		warn(r.store.Receivers.Leave(r.entry))
	}()
	<-ctx.Done()
}

func (r *Receiver) tend(ctx context.Context) {
	warn(r.report(ctx))
	settled, err := r.settleAll(ctx)
	warn(err)
	r.passing.settled = append(r.passing.settled, settled...)
	r.relay(ctx, false)
}

// relay passes on to the backend the spans that have waited long enough, or with last all.
func (r *Receiver) relay(ctx context.Context, last bool) {
	spans, err := r.passing.release(ctx, r.store, last)
	warn(err)
	r.backend.relay(spans)
}

// warn is silent about an outage, which others report. What failed is tried again.
func warn(err error) {
	if err != nil && !database.Unavailable(err) {
		slog.Warn("some spans of components are not stored yet", "error", err)
	}
}

// report tells the record all that only this receiver knows, and then that it has.
func (r *Receiver) report(ctx context.Context) error {
	next := r.entry
	next.Seen = r.store.Now()
	if err := r.refusals.save(r.store.Inbox, r.port); err != nil {
		return err
	}
	var err error
	next.Followed, err = r.links.catchUp(ctx, r.entry.Followed)
	if err != nil {
		return err
	}
	signOfLife := r.store.Shared() && next.Seen.Sub(r.entry.Seen) >= idleEvery/2
	if next.Followed == r.entry.Followed && !signOfLife {
		return nil
	}
	err = r.store.Receivers.Report(next)
	if errors.Is(err, traces.ErrReaped) {
		next, err = r.store.Receivers.Enter(ctx, r.port)
	}
	if err != nil {
		return err
	}
	r.entry = next
	return r.store.Receivers.Reap(ctx)
}
