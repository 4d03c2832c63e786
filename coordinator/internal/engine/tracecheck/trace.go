// Package tracecheck judges the "Stepmesh sees" steps on the spans of one attempt. It has no clock, and does no I/O.
//
// What a span proves is enough for "at least". All other checks also rest on what is not there,
// so they do not pass if a span may be missing, or if a typing mistake would give the same answer.
package tracecheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Evidence is all that a check is judged on.
type Evidence struct {
	// Attempt has the spans of its steps and handlers. Those are never counted.
	Attempt *recordv1.Attempt
	// Spans holds those that components have sent for the attempt, and Lost says why others may be missing.
	Spans []*recordv1.ComponentSpan
	Lost  []string
	// HasSent says that the check's component has sent a span to this run, for any scenario.
	HasSent bool
}

type origin int

const (
	ofStep origin = iota
	ofHandler
	ofComponent
)

// OTLP's numbers for the kinds of span.
const (
	server   = 2
	client   = 3
	producer = 4
	consumer = 5
)

type span struct {
	*stepv1.Span
	origin    origin
	component string
	linked    bool
	cut       string
	// links holds the ids of all spans that it links to.
	links [][]byte
	// parent is nil for a step, and while it has not come.
	parent *span
}

func (s *span) start() time.Duration { return time.Duration(s.GetStartUnixNano()) }
func (s *span) end() time.Duration   { return time.Duration(s.GetEndUnixNano()) }
func (s *span) took() time.Duration  { return s.end() - s.start() }

// entersProcess says that the span's parent may have been made on another machine.
func (s *span) entersProcess() bool {
	if s.linked || s.GetKind() == server || s.GetKind() == consumer {
		return true
	}
	return s.parent == nil || s.parent.origin != s.origin || s.parent.component != s.component
}

// caller returns the component that a span was called by, or "".
func (s *span) caller() string {
	if s.parent == nil || !s.entersProcess() {
		return ""
	}
	return s.parent.component
}

// trace is an attempt's spans, each with its parent.
type trace struct {
	// spans holds those of components, by their start.
	spans []*span
	// ofHandlers holds those of handlers, which may send messages too.
	ofHandlers []*span
	// echoed holds the names under which Stepmesh's own spans have come back, as through a collector.
	echoed map[string]bool
}

// spanKey tells spans apart. A span's id is unique only in its trace, which is empty for the attempt's own.
type spanKey struct{ trace, id string }

func newTrace(e Evidence) *trace {
	t := &trace{echoed: map[string]bool{}}
	own := ownSpans(e.Attempt)
	all := map[spanKey]*span{}
	// ofLinked holds the spans of the other traces by id. A link does not say in which of those its parent is.
	ofLinked := map[string]*span{}
	for id, s := range own {
		all[spanKey{id: id}] = s
		if s.origin == ofHandler {
			t.ofHandlers = append(t.ofHandlers, s)
		}
	}
	for _, sent := range e.Spans {
		key := spanKey{string(sent.GetTraceId()), string(sent.GetSpan().GetId())}
		if key.trace == "" && isOwn(sent.GetSpan(), own) {
			t.echoed[sent.GetService()] = true
			continue
		}
		if all[key] != nil {
			continue
		}
		s := &span{Span: sent.GetSpan(), origin: ofComponent, component: sent.GetService(), linked: sent.GetLinked(), cut: sent.GetCut(), links: sent.GetLinks()}
		all[key] = s
		t.spans = append(t.spans, s)
		if key.trace != "" {
			ofLinked[key.id] = s
		}
	}
	for key, s := range all {
		parent := string(s.GetParentId())
		if s.linked {
			s.parent = cmp.Or(all[spanKey{id: parent}], ofLinked[parent])
		} else if s.origin != ofStep {
			s.parent = all[spanKey{key.trace, parent}]
		}
	}
	slices.SortStableFunc(t.spans, func(a, b *span) int { return cmp.Compare(a.start(), b.start()) })
	return t
}

// withHeld returns an attempt's steps, after those that failed before it was continued. What they did is still in its trace.
func withHeld(attempt *recordv1.Attempt) []*recordv1.StepRecord {
	var steps []*recordv1.StepRecord
	for _, hold := range attempt.GetHolds() {
		steps = append(steps, hold.GetFailed())
	}
	return append(steps, attempt.GetSteps()...)
}

// ownSpans returns those of steps and handlers, by id. All tries of a step share its span.
func ownSpans(attempt *recordv1.Attempt) map[string]*span {
	byID := map[string]*span{}
	for _, step := range withHeld(attempt) {
		for _, try := range step.GetTries() {
			id := string(try.GetSent().GetSpanId())
			started := uint64(try.GetStarted().AsTime().UnixNano())
			if byID[id] == nil {
				byID[id] = &span{origin: ofStep, Span: &stepv1.Span{Kind: client, StartUnixNano: started}}
			}
			byID[id].EndUnixNano = max(started, uint64(try.GetEnded().AsTime().UnixNano()))
			// The handler of a try that was lost may have gone on for any time.
			byID[id].Failed = byID[id].GetFailed() || try.GetResult() == nil
			for _, handler := range try.GetResult().GetEvidence().GetSpans() {
				byID[string(handler.GetId())] = &span{origin: ofHandler, Span: handler}
			}
		}
	}
	return byID
}

// isOwn says that Stepmesh has exported a span. The journal has no ids for those of attempts, composite steps and waits.
func isOwn(s *stepv1.Span, byID map[string]*span) bool {
	if byID[string(s.GetId())] != nil || s.GetTextAttributes()["stepmesh.status"] != "" {
		return true
	}
	parent := byID[string(s.GetParentId())]
	return parent != nil && parent.origin == ofStep && strings.HasPrefix(s.GetName(), "wait ") && len(s.GetTextAttributes()) == 0
}

func (t *trace) components() []string {
	names := map[string]bool{}
	for _, s := range t.spans {
		names[s.component] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// orphan returns a span whose parent has not come, or nil. One that names no parent lacks none.
func (t *trace) orphan() *span {
	for _, s := range t.spans {
		if s.parent == nil && len(s.GetParentId()) > 0 {
			return s
		}
	}
	return nil
}

// LastAct returns when an attempt last gave components a reason for a span: the end of a team's step, or of a wait.
// Checks that follow each other so share one time of quiet.
func LastAct(attempt *recordv1.Attempt) time.Time {
	times := []time.Time{attempt.GetStarted().AsTime()}
	for _, step := range withHeld(attempt) {
		times = append(times, view.WaitEnd(step).AsTime())
		for _, try := range step.GetTries() {
			if try.GetSent().GetAddress() != "" {
				times = append(times, try.GetEnded().AsTime())
			}
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// lostByFaults says which fault step may have taken spans with it that a service had yet to send, or is empty.
func lostByFaults(attempt *recordv1.Attempt) string {
	paused := map[string]string{}
	for _, step := range attempt.GetSteps() {
		owner := plan.Owner(step.GetStep())
		if !builtin.IsFault(owner) || step.GetTries() == nil || len(owner.GetArguments()) == 0 {
			continue
		}
		service := owner.GetArguments()[0].GetGroup().GetValue()
		switch owner.GetDefinitionId() {
		case builtin.Pause:
			paused[service] = step.GetStep().GetText()
		case builtin.Revive:
			delete(paused, service)
		default:
			return fmt.Sprintf("%q has ended a service, which may have had spans yet to send", step.GetStep().GetText())
		}
	}
	if len(paused) == 0 {
		return ""
	}
	return fmt.Sprintf("%q has frozen a service, which may have spans yet to send", slices.Min(slices.Collect(maps.Values(paused))))
}
