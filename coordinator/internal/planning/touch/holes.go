package touch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// OTLP's numbers for the kinds of span.
const (
	server   = 2
	client   = 3
	producer = 4
	consumer = 5
)

const maxDepth = 100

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
	// untraced holds the messages for which a step has said that no consumer's span will come.
	untraced map[string]bool
}

func newTrace(attempt *recordv1.Attempt) *trace {
	t := &trace{byID: map[string]*recordv1.ComponentSpan{string(attempt.GetSpanId()): nil}, untraced: map[string]bool{}}
	for _, step := range attempt.GetSteps() {
		if name := builtin.UntracedMessage(step.GetStep()); name != "" {
			t.untraced[name] = true
		}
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
// Producer spans inside each other are one message, and its consumer may follow any of them.
func (t *trace) unanswered() *recordv1.ComponentSpan {
	answered := t.answered()
	wraps := map[*recordv1.ComponentSpan]bool{}
	for _, s := range t.spans {
		if sends(s) {
			for _, around := range t.producers(s)[1:] {
				wraps[around] = true
			}
		}
	}
	settled := func(s *recordv1.ComponentSpan) bool { return answered[s] || t.isUntraced(s) }
	for _, s := range t.spans {
		if sends(s) && !wraps[s] && !slices.ContainsFunc(t.producers(s), settled) {
			return s
		}
	}
	return nil
}

// answered returns the producer spans that a consumer follows, as a child or by a link.
func (t *trace) answered() map[*recordv1.ComponentSpan]bool {
	found := map[*recordv1.ComponentSpan]bool{}
	for _, s := range t.spans {
		for _, id := range append([][]byte{s.GetSpan().GetParentId()}, s.GetLinks()...) {
			followed := t.byID[string(id)]
			if around := t.producers(followed); around != nil && answers(s, followed) {
				found[around[0]] = true
			}
		}
	}
	return found
}

// producers returns the producer spans that a span is or lies in, from the inside out, as far as its process goes.
func (t *trace) producers(s *recordv1.ComponentSpan) (found []*recordv1.ComponentSpan) {
	service := s.GetService()
	// Made-up ids may form a circle.
	for depth := 0; s != nil && s.GetService() == service && depth < maxDepth; depth++ {
		kind := s.GetSpan().GetKind()
		if kind == producer {
			found = append(found, s)
		}
		if kind == server || kind == consumer || s.GetLinked() && kind != producer {
			break
		}
		s = t.byID[string(s.GetSpan().GetParentId())]
	}
	return found
}

func (t *trace) isUntraced(s *recordv1.ComponentSpan) bool {
	attributes := s.GetSpan().GetTextAttributes()
	return t.untraced[s.GetSpan().GetName()] || t.untraced[cmp.Or(attributes["messaging.destination.name"], attributes["messaging.destination"])]
}

func sends(s *recordv1.ComponentSpan) bool {
	return s.GetSpan().GetKind() == producer && !s.GetSpan().GetFailed()
}

// answers also takes a worker that gives its spans no kind.
func answers(s, followed *recordv1.ComponentSpan) bool {
	kind := s.GetSpan().GetKind()
	if kind == consumer {
		return true
	}
	if kind == producer || followed.GetSpan().GetKind() != producer {
		return false
	}
	return s.GetService() != followed.GetService() || s.GetLinked() && kind != client
}
