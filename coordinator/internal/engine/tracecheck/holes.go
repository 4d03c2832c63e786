package tracecheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Hole says what a scenario's spans themselves show to be missing, in words that follow "its trace". It is empty if they show nothing.
// Any component may be in what is missing.
func Hole(scenario *recordv1.Scenario, sent []*recordv1.ComponentSpan) string {
	attempts := map[uint32]Evidence{}
	for number, attempt := range scenario.GetAttempts() {
		attempts[uint32(number)] = Evidence{Attempt: attempt}
	}
	for _, s := range sent {
		evidence := attempts[s.GetAttempt()]
		evidence.Spans = append(evidence.Spans, s)
		attempts[s.GetAttempt()] = evidence
	}
	for _, number := range slices.Sorted(maps.Keys(attempts)) {
		t := newTrace(attempts[number])
		if s := t.orphan(); s != nil {
			return fmt.Sprintf("lacks the parent of the span %.80q of %s", s.GetName(), s.component)
		}
		if waiting := t.unconsumed(untracedMessages(attempts[number].Attempt)); len(waiting) > 0 {
			return fmt.Sprintf("has no consumer for the message %.80q of %s", waiting[0].GetName(), cmp.Or(waiting[0].component, "a step's handler"))
		}
	}
	return ""
}
