package tracing

import (
	"context"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Observer shows a step the spans that components have sent so far, to any coordinator.
type Observer struct{ store *store.Store }

// NewObserver returns the observer of a record.
func NewObserver(record *store.Store) *Observer { return &Observer{record} }

// Attempt names an attempt that is under way.
type Attempt struct {
	Run     *recordv1.Run
	Ordinal uint32
	// Number counts from 0.
	Number  int
	Started time.Time
}

// Seen is what components have sent for an attempt.
type Seen struct {
	// Spans holds those of its own trace and of linked ones. A span that links to one of ours has that as its parent.
	// The secrets that are committed are hidden, so a text with mask.Hidden in it cannot be compared.
	// A span's Cut says if it is not whole. The spans of steps and their handlers are in the journal, and not here.
	Spans []*recordv1.ComponentSpan
	// LastArrival is when the latest of them came. It is zero if none has.
	LastArrival time.Time
	// AsOf is the time up to which every coordinator has handed over what it got. Measure quiet up to this, and not up to now.
	// It lags by a second on PostgreSQL, and stands still while a coordinator does not answer.
	AsOf time.Time
	// Lost says in words why whole spans may be missing. It is empty if we know of no reason.
	Lost []string
}

// Look returns what has come for an attempt. It does not wait. All times are the record's.
func (o *Observer) Look(ctx context.Context, a Attempt) (Seen, error) {
	at := traces.Attempt{Place: traces.Place{Run: a.Run.GetId(), Ordinal: a.Ordinal}, Number: a.Number}
	port, takesSpans := portOf(a.Run)
	// The order of the reads makes the spans and the losses at least as new as AsOf, and LastArrival as new as the spans.
	cover, err := o.store.Receivers.Cover(ctx, port, at)
	if err != nil {
		return Seen{}, err
	}
	seen := Seen{AsOf: cover.AsOf}
	if err := o.addSpans(ctx, &seen, at); err != nil {
		return Seen{}, err
	}
	var lost string
	seen.LastArrival, lost, err = o.store.Inbox.Arrivals(ctx, at)
	if err != nil {
		return Seen{}, err
	}
	if lost != "" && !slices.Contains(seen.Lost, lost) {
		seen.Lost = append(seen.Lost, lost)
	}
	if !takesSpans {
		seen.AsOf = o.store.Now()
		seen.Lost = append(seen.Lost, "this run takes no spans; give it --otlp-listen, and have the components send there")
		return seen, nil
	}
	if cover.Since.IsZero() || cover.Since.After(a.Started) {
		seen.Lost = append(seen.Lost, "for a while during this attempt no coordinator was there to take spans")
	}
	linked := slices.ContainsFunc(seen.Spans, func(span *recordv1.ComponentSpan) bool { return len(span.GetTraceId()) > 0 })
	refusals, err := o.store.Inbox.RefusalsSince(ctx, port, a.Started, linked)
	for _, reason := range refusals {
		if !slices.Contains(seen.Lost, reason) {
			seen.Lost = append(seen.Lost, reason)
		}
	}
	return seen, err
}

func portOf(run *recordv1.Run) (port string, takesSpans bool) {
	if run.GetServed() {
		return traces.SharedPort, true
	}
	port = run.GetLaunch().GetOtlpAddress()
	return port, port != ""
}

func (o *Observer) addSpans(ctx context.Context, seen *Seen, at traces.Attempt) error {
	// The inbox is read first, so that a span which is settled meanwhile is found twice and not missed.
	b, err := readBacklog(ctx, o.store, at.Place)
	if err != nil {
		return err
	}
	spans, err := o.store.Spans.List(ctx, at.Run, at.Ordinal)
	if err != nil {
		return err
	}
	if err := b.mask(ctx); err != nil {
		return err
	}
	// A secret may have become known since a span was stored.
	for _, span := range spans {
		hideStored(b.masker, span.GetSpan())
	}
	for _, s := range b.spans {
		if s.one != nil {
			spans = append(spans, s.stored())
		} else if s.Number == at.Number {
			seen.Lost = []string{traces.Unreadable}
		}
	}
	found := map[string]bool{}
	for _, span := range spans {
		id := string(span.GetSpan().GetId()) + string(span.GetTraceId())
		if int(span.GetAttempt()) == at.Number && !found[id] {
			found[id] = true
			seen.Spans = append(seen.Spans, span)
		}
	}
	return nil
}

// HasSent says whether a component, by its service.name, has sent a span for any scenario of a run.
func (o *Observer) HasSent(ctx context.Context, run int64, component string) (bool, error) {
	return o.store.Inbox.HasSent(ctx, run, component)
}

// NoteBreaks marks the traces of a run that has finished as incomplete, if at some time nobody took its spans, or an export was refused.
// It must come while the run's port is still open.
func (o *Observer) NoteBreaks(ctx context.Context, run *recordv1.Run) error {
	port, takesSpans := portOf(run)
	if !takesSpans {
		return nil
	}
	began := run.GetSubmitted().AsTime()
	cover, err := o.store.Receivers.Cover(ctx, port, traces.Attempt{})
	if err != nil {
		return err
	}
	refusals, err := o.store.Inbox.RefusalsSince(ctx, port, began, true)
	if err != nil {
		return err
	}
	if !cover.Since.IsZero() && !cover.Since.After(began) && len(refusals) == 0 {
		return nil
	}
	return o.store.Spans.NoteGapsInAll(run.GetId())
}

// NoteLastLosses marks what a command's run has lost while its services stopped. It comes after the run's port has closed.
func (o *Observer) NoteLastLosses(ctx context.Context, run *recordv1.Run) error {
	port, takesSpans := portOf(run)
	if !takesSpans {
		return nil
	}
	refusals, err := o.store.Inbox.RefusalsSince(ctx, port, run.GetSubmitted().AsTime(), true)
	if err != nil {
		return err
	}
	if len(refusals) > 0 {
		return o.store.Spans.NoteGapsInAll(run.GetId())
	}
	return o.store.Spans.NoteUnsettled(run.GetId())
}
