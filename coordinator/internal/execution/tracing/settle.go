package tracing

import (
	"context"
	"errors"
	"log/slog"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var errTooEarly = errors.New("a step is in flight, whose result may bring secrets that the spans have in them")

// settleAll masks and stores the spans of the scenarios that wait or have ended, and returns those that go on to the backend.
func (r *Receiver) settleAll(ctx context.Context) (onward []*tracepb.ResourceSpans, err error) {
	backlogs, err := r.store.Inbox.Backlogs(ctx, r.port == traces.SharedPort)
	if err != nil {
		return nil, err
	}
	runs := map[int64]bool{}
	var failure error
	for _, b := range backlogs {
		r.busy.Store(true)
		if b.InStep {
			continue
		}
		settled, err := r.settle(ctx, b.Place)
		if errors.Is(err, errTooEarly) {
			continue
		}
		if err != nil {
			failure = err
			break
		}
		onward = append(onward, settled...)
		runs[b.Run] = true
	}
	for run := range runs {
		r.stored(run)
	}
	return onward, failure
}

func (r *Receiver) settle(ctx context.Context, at traces.Place) (onward []*tracepb.ResourceSpans, err error) {
	b, err := readBacklog(ctx, r.store, at)
	if err != nil {
		return nil, err
	}
	err = b.mask(ctx)
	if database.Unavailable(err) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	if err != nil {
		return nil, r.discard(b, err)
	}
	var ready []opened
	var waiting []traces.Waiting
	var kept []*recordv1.ComponentSpan
	for _, s := range b.spans {
		if !s.tooEarly {
			ready = append(ready, s)
			waiting = append(waiting, s.Waiting)
			kept = append(kept, s.stored())
		}
	}
	if ready == nil {
		return nil, errTooEarly
	}
	mine, err := r.store.Inbox.Settle(at, waiting, kept)
	if err != nil {
		return nil, err
	}
	for i, s := range ready {
		if mine[i] && s.one != nil && s.Relay && r.backend != nil {
			onward = append(onward, s.one)
		}
	}
	return onward, nil
}

// discard drops spans that can never be masked.
func (r *Receiver) discard(b *backlog, why error) error {
	if !errors.Is(why, database.ErrNotFound) {
		slog.Warn("some spans of components were not stored", "error", why)
	}
	var waiting []traces.Waiting
	for _, s := range b.spans {
		waiting = append(waiting, s.Waiting)
	}
	_, err := r.store.Inbox.Settle(b.at, waiting, make([]*recordv1.ComponentSpan, len(waiting)))
	return err
}
