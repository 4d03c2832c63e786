package tracecheck

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A producer span stands for a message. Until its consumer's span has come, the work that it causes is not in the trace.
// Producer spans may lie inside each other, as those of a task queue and of its broker's client do, and a consumer follows only one of them.

// untracedMessages returns the names of those for which the attempt's steps have said that no consumer's span will come.
func untracedMessages(attempt *recordv1.Attempt) []string {
	var names []string
	for _, step := range attempt.GetSteps() {
		if name := builtin.UntracedMessage(step.GetStep()); name != "" && step.GetTries() != nil {
			names = append(names, name)
		}
	}
	return names
}

// consumes says that a span which follows another works on its message, and is no part of sending it.
func (s *span) consumes(sender *span) bool {
	switch {
	case s.GetKind() == consumer:
		return true
	case s.GetKind() == producer:
		return false
	}
	return s.component != sender.component || s.linked && s.GetKind() != client
}

// senders returns the producer spans that a span is or lies in, from the inside out, and as far as its own process goes.
func (s *span) senders() []*span {
	var found []*span
	for depth := 0; s != nil && depth < maxDepth; depth++ {
		if s.GetKind() == producer {
			found = append(found, s)
		}
		// A batch may be sent in a trace of its own.
		sendsBatch := s.linked && s.parent != nil && !s.consumes(s.parent)
		if s.entersProcess() && !sendsBatch {
			break
		}
		s = s.parent
	}
	return found
}

// consumed returns the producer spans that a consumer follows, as a child or by a link.
func consumed(spans []*span) map[*span]bool {
	byID := map[string]*span{}
	for _, s := range spans {
		byID[string(s.GetId())] = s
	}
	found := map[*span]bool{}
	for _, s := range spans {
		followed := []*span{s.parent}
		for _, id := range s.links {
			followed = append(followed, byID[string(id)])
		}
		for _, sender := range followed {
			// What a client span calls is the broker.
			if sender == nil || !s.consumes(sender) || sender.GetKind() != producer && s.GetKind() != consumer {
				continue
			}
			if senders := sender.senders(); senders != nil {
				found[senders[0]] = true
			}
		}
	}
	return found
}

// unconsumed returns the outermost producer span of each message that still lacks its consumer's span, by their start.
func (t *trace) unconsumed(untraced []string) []*span {
	spans := slices.Concat(t.spans, t.ofHandlers)
	followed := consumed(spans)
	sent := slices.DeleteFunc(spans, func(s *span) bool { return s.GetKind() != producer || s.GetFailed() })
	outer := map[*span]bool{}
	for _, s := range sent {
		for _, around := range s.senders()[1:] {
			outer[around] = true
		}
	}
	var waiting []*span
	for _, s := range sent {
		senders := s.senders()
		settled := slices.ContainsFunc(senders, func(sender *span) bool { return followed[sender] || sender.sendsOneOf(untraced) })
		if !outer[s] && !settled {
			waiting = append(waiting, senders[len(senders)-1])
		}
	}
	slices.SortFunc(waiting, func(a, b *span) int {
		return cmp.Or(cmp.Compare(a.start(), b.start()), bytes.Compare(a.GetId(), b.GetId()))
	})
	return waiting
}

// sendsOneOf goes by a span's name, and by its queue or topic.
func (s *span) sendsOneOf(messages []string) bool {
	attributes := s.GetTextAttributes()
	destination := cmp.Or(attributes["messaging.destination.name"], attributes["messaging.destination"])
	return slices.Contains(messages, s.GetName()) || slices.Contains(messages, destination)
}

func unconsumedReason(waiting []*span) string {
	if len(waiting) == 0 {
		return ""
	}
	name := oneLine(waiting[0].GetName())
	reason := fmt.Sprintf(`no consumer's span has come for the message "%s" of %s`, name, oneLine(cmp.Or(waiting[0].component, "a step")))
	if len(waiting) > 1 {
		reason += fmt.Sprintf(", nor for %d more", len(waiting)-1)
	}
	return fmt.Sprintf(`%s. Its consumer may be slow or down. If it has none that sends spans, say so in an earlier step: %s "%s"`, reason, builtin.ExpectsNoConsumer, name)
}
