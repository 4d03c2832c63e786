package touch

import (
	"fmt"
	"maps"
	"slices"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// OTLP's numbers for the kinds of span.
const (
	producer = 4
	consumer = 5
)

// Hole says what a scenario's spans themselves show to be missing, in words that follow "its trace". It is empty if they show nothing.
// Any component may be in what is missing.
func Hole(scenario *recordv1.Scenario, sent []*recordv1.ComponentSpan) string {
	traces := map[uint32]*trace{}
	for number, attempt := range scenario.GetAttempts() {
		traces[uint32(number)] = newTrace(attempt)
	}
	for _, s := range sent {
		if traces[s.GetAttempt()] == nil {
			traces[s.GetAttempt()] = newTrace(nil)
		}
		traces[s.GetAttempt()].add(s)
	}
	for _, number := range slices.Sorted(maps.Keys(traces)) {
		t := traces[number]
		if s := t.orphan(); s != nil {
			return fmt.Sprintf("lacks the parent of the span %.80q of %s", s.GetSpan().GetName(), s.GetService())
		}
		if s := t.unanswered(); s != nil {
			return fmt.Sprintf("has no consumer for the message %.80q of %s", s.GetSpan().GetName(), s.GetService())
		}
	}
	return ""
}

// trace holds the spans of one attempt's handlers and components.
type trace struct {
	spans []*recordv1.ComponentSpan
	// byID also has the ids of the attempt and its steps, with no span.
	byID map[string]*recordv1.ComponentSpan
}

func newTrace(attempt *recordv1.Attempt) *trace {
	t := &trace{byID: map[string]*recordv1.ComponentSpan{string(attempt.GetSpanId()): nil}}
	for _, step := range attempt.GetSteps() {
		for _, try := range step.GetTries() {
			t.byID[string(try.GetSent().GetSpanId())] = nil
			for _, span := range try.GetResult().GetEvidence().GetSpans() {
				t.add(&recordv1.ComponentSpan{Span: span, Service: "a step's handler"})
			}
		}
	}
	return t
}

// add takes each span once. Stepmesh's own may come back through a collector.
func (t *trace) add(s *recordv1.ComponentSpan) {
	id := string(s.GetSpan().GetId())
	if _, known := t.byID[id]; known {
		return
	}
	t.byID[id] = s
	t.spans = append(t.spans, s)
}

// orphan returns a span whose parent has not come, or nil.
func (t *trace) orphan() *recordv1.ComponentSpan {
	for _, s := range t.spans {
		parent := s.GetSpan().GetParentId()
		if _, known := t.byID[string(parent)]; !known && len(parent) > 0 {
			return s
		}
	}
	return nil
}

// unanswered returns a producer's span whose message nobody has taken, or nil.
func (t *trace) unanswered() *recordv1.ComponentSpan {
	answered := map[*stepv1.Span]bool{}
	for _, s := range t.spans {
		above := t.parent(s)
		if !answers(s, above) {
			continue
		}
		// A client library may wrap the span whose id the message carries in others of its own.
		sender := above.GetService()
		for above != nil && above.GetService() == sender && !answered[above.GetSpan()] {
			answered[above.GetSpan()] = true
			if receives(above) {
				break
			}
			above = t.parent(above)
		}
	}
	for _, s := range t.spans {
		if s.GetSpan().GetKind() == producer && !answered[s.GetSpan()] {
			return s
		}
	}
	return nil
}

func (t *trace) parent(s *recordv1.ComponentSpan) *recordv1.ComponentSpan {
	return t.byID[string(s.GetSpan().GetParentId())]
}

// answers also takes a worker that gives its spans no kind.
func answers(s, parent *recordv1.ComponentSpan) bool {
	return receives(s) || parent.GetSpan().GetKind() == producer && parent.GetService() != s.GetService()
}

func receives(s *recordv1.ComponentSpan) bool {
	return s.GetLinked() || s.GetSpan().GetKind() == consumer
}
