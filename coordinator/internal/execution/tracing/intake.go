package tracing

import (
	"bytes"
	"context"
	"errors"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// chunkSpans and chunkBytes bound one write, so that a large export does not hold up the commits of steps.
	chunkSpans = 500
	chunkBytes = 4 << 20
	// maxRunsAsked bounds the work that made-up trace ids in one request can cause.
	// One in 256 of other traces looks like ours, and the largest export leaves room beside those.
	maxRunsAsked = maxParts/256 + 500
)

// take returns the number of spans that are past their scenario's limit. After an
// error some spans may have been taken, and taking them again does no harm.
func (r *Receiver) take(ctx context.Context, f format, export []byte, relay bool) (rejected int64, err error) {
	defer r.busy.Store(true)
	// A component that exits may not wait for the answer, and will not send again.
	ctx = context.WithoutCancel(ctx)
	key := traces.ExportKey(export)
	rejected, err = r.takeInTurn(ctx, f, export, relay)
	if err != nil && !errors.As(err, &spanError{}) {
		r.refuse(err, key)
		return 0, err
	}
	r.refusals.forget(key)
	// If this fails the refusal stands, which is the safe side.
	warn(r.store.Inbox.Retried(ctx, r.port, key))
	return rejected, err
}

func (r *Receiver) takeInTurn(ctx context.Context, f format, export []byte, relay bool) (rejected int64, err error) {
	select {
	case r.decoders <- struct{}{}:
	case <-time.After(maxPatience):
		return 0, errFull
	}
	defer func() { <-r.decoders }()
	in := &intake{
		Receiver: r, relay: relay && r.backend != nil, deadline: time.Now().Add(r.patience),
		runs: map[int64]*recordv1.Run{}, lacking: map[string][]traces.Attempt{},
	}
	w := walk{
		format: f,
		visit:  func(one *tracepb.ResourceSpans) error { return in.visit(ctx, one) },
		skip:   func(ids *tracepb.Span, why error) error { return in.blame(ctx, ids, why) },
	}
	// The spans before a fault are kept.
	walkErr := w.export(export)
	if err := in.flush(ctx); err != nil {
		return 0, err
	}
	for reason, attempts := range in.lacking {
		if err := r.store.Inbox.Lose(attempts, reason); err != nil {
			return 0, err
		}
	}
	if walkErr == nil && w.fault != nil {
		return 0, spanError{w.fault}
	}
	return in.rejected, walkErr
}

// intake takes one export.
type intake struct {
	*Receiver
	relay    bool
	deadline time.Time
	runs     map[int64]*recordv1.Run
	packer   packer
	// lacking holds, by the reason, the attempts that a span which is refused names.
	lacking map[string][]traces.Attempt

	// chunk holds the spans since the last write, and own those of them that are of our traces.
	chunk    []*recent
	own      []traces.Arrival
	bytes    int
	rejected int64
}

func (in *intake) visit(ctx context.Context, one *tracepb.ResourceSpans) error {
	span := spanOf(one)
	s, err := in.packer.pack(one, in.store.Now())
	if err != nil {
		return err
	}
	s.owner, err = in.recognise(ctx, span.GetTraceId(), span.GetSpanId())
	if err != nil {
		return err
	}
	for i, link := range span.GetLinks() {
		s.links[i].owner, err = in.recognise(ctx, link.GetTraceId(), link.GetSpanId())
		if err != nil {
			return err
		}
	}
	if span.GetDroppedLinksCount() > 0 {
		in.refusals.note(droppedLinks(one, in.store.Now()))
	}
	if s.owner != nobody {
		in.own = append(in.own, s.arrival(traces.Envelope{Attempt: s.owner, Relay: in.relay}))
	} else if in.relay {
		if err := in.passOn(s.id, one); err != nil {
			return err
		}
	}
	if len(span.GetTraceId()) != traceIDLength || len(span.GetSpanId()) != idLength {
		return nil
	}
	in.chunk = append(in.chunk, s)
	in.bytes += s.size()
	if len(in.chunk) < chunkSpans && in.bytes < chunkBytes {
		return nil
	}
	return in.flush(ctx)
}

func (in *intake) flush(ctx context.Context) error {
	chunk := in.chunk
	own := in.own
	in.chunk = nil
	in.own = nil
	in.bytes = 0
	rejected, err := in.store.Inbox.Deliver(in.port, own)
	if err != nil {
		return err
	}
	in.rejected += rejected
	return in.links.take(ctx, chunk)
}

// passOn waits for the chores to make room, as one export may need more than there is.
func (in *intake) passOn(id traces.SpanID, one *tracepb.ResourceSpans) error {
	for !in.passing.add(id, one) {
		if time.Now().After(in.deadline) {
			return errFull
		}
		in.busy.Store(true)
		time.Sleep(flushEvery)
	}
	return nil
}

// nobody is the owner of a trace that is not ours.
var nobody traces.Attempt

// recognise returns the attempt whose trace a span is in. It fails if the record cannot say.
func (in *intake) recognise(ctx context.Context, trace, span []byte) (traces.Attempt, error) {
	id, ordinal, number, ours := view.Traced(trace)
	if !ours || len(span) != idLength {
		return nobody, nil
	}
	run, asked := in.runs[id]
	if !asked && len(in.runs) == maxRunsAsked {
		in.refusals.note(traces.Refusal{Key: "runs", Reason: "an export had more traces that look like ours than are looked up", Time: in.store.Now()})
		return nobody, nil
	}
	if !asked {
		var err error
		run, err = in.store.Runs.Get(ctx, id)
		if err != nil && !errors.Is(err, database.ErrNotFound) {
			return nobody, err
		}
		in.runs[id] = run
	}
	if want, _ := view.TraceIDs(run, ordinal, number); run == nil || !bytes.Equal(want, trace) {
		return nobody, nil
	}
	return traces.Attempt{Place: traces.Place{Run: id, Ordinal: ordinal}, Number: number}, nil
}
