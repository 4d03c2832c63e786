package tracing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

const (
	// busyKey is for an export that was turned away for now, and cannot be known when it comes again.
	busyKey = "busy"
	// maxRefusals bounds the exports that are known again while the record cannot be told of them.
	maxRefusals = 1000
)

// refusals holds the losses that cannot be put down to an attempt, until the record has them.
type refusals struct {
	mu      sync.Mutex
	unsaved map[string]traces.Refusal
}

// refuse notes why an export was not taken. key names the export, if it has been read.
func (r *Receiver) refuse(err error, key string) {
	refusal := traces.Refusal{Key: key, Reason: "an export was turned away for the moment, and is not known to have come again", Time: r.store.Now()}
	for _, final := range []error{errTooLarge, errMalformed, errMediaType} {
		if errors.Is(err, final) {
			refusal.Key = traces.Hash(final.Error())
			refusal.Reason = "an export was refused: " + final.Error()
		}
	}
	r.refusals.note(refusal)
	r.busy.Store(true)
}

// droppedLinks is for a span of any trace, as a link that its SDK has dropped may have been to any of ours.
func droppedLinks(one *tracepb.ResourceSpans, now time.Time) traces.Refusal {
	service, _ := senderOf(one.GetResource())
	return traces.Refusal{Key: "links", Reason: fmt.Sprintf("the SDK of %.100q has dropped links of a span; raise its OTEL_SPAN_LINK_COUNT_LIMIT", service), Time: now}
}

func (r *refusals) note(refusal traces.Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsaved == nil {
		r.unsaved = map[string]traces.Refusal{}
	}
	if len(r.unsaved) >= maxRefusals {
		refusal.Key = busyKey
	}
	r.unsaved[refusal.Key] = refusal
}

func (r *refusals) forget(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.unsaved, key)
}

func (r *refusals) save(inbox *traces.Inbox, port string) error {
	r.mu.Lock()
	saving := slices.Collect(maps.Values(r.unsaved))
	r.mu.Unlock()
	if len(saving) == 0 {
		return nil
	}
	if err := inbox.Refuse(port, saving); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, saved := range saving {
		if r.unsaved[saved.Key].Time.Equal(saved.Time) {
			delete(r.unsaved, saved.Key)
		}
	}
	return nil
}
