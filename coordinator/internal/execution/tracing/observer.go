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
	spans, err := o.store.Spans.List(ctx, a.Run.GetId(), a.Ordinal)
	spans = slices.DeleteFunc(spans, func(span *recordv1.ComponentSpan) bool { return int(span.GetAttempt()) != a.Number })
	return Seen{Spans: spans, AsOf: o.store.Now(), Lost: []string{"the spans since the scenario's last wait are not stored yet"}}, err
}

// HasSent says whether a component, by its service.name, has sent a span for any scenario of a run.
func (o *Observer) HasSent(ctx context.Context, run int64, component string) (bool, error) {
	components, err := o.store.Spans.Components(ctx, run)
	return slices.ContainsFunc(components, func(c traces.Component) bool { return c.Name == component }), err
}
