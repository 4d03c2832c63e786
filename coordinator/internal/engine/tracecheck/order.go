package tracecheck

import (
	"fmt"
	"time"
)

// Two machines never agree on the time, so their spans cannot simply be compared. But a call ties their clocks together:
// the callee began after the caller did and, if the caller waited, answered before it ended.
// So a time is carried up the trace as a range, until both calls are on one clock. At the top that is the coordinator's.

// shift is what must be added to a time on one clock to get that on another. It is from least to most, or with open, any more.
type shift struct {
	least, most time.Duration
	open        bool
}

// timedCall is the caller's own span of a call, if it has one, and else the callee's.
type timedCall struct {
	callee, timed *span
	// clocks holds the first span of each process from the call upwards, with nil for the coordinator.
	clocks []*span
	shifts map[*span]shift
}

// maxDepth ends a chain of spans whose parents form a circle.
const maxDepth = 2000

func newTimedCall(callee *span) timedCall {
	c := timedCall{callee: callee, timed: callee, shifts: map[*span]shift{}}
	if kind := callee.parent.GetKind(); kind == client || kind == producer {
		c.timed = callee.parent
	}
	var total shift
	s := c.timed
	for depth := 0; s != nil && depth < maxDepth; depth++ {
		if s.origin == ofStep {
			c.add(nil, total)
			break
		}
		if s.entersProcess() {
			c.add(s, total)
			next := s.shiftToParent()
			total = shift{least: total.least + next.least, most: total.most + next.most, open: total.open || next.open}
		}
		s = s.parent
	}
	return c
}

func (c *timedCall) add(clock *span, by shift) {
	if _, known := c.shifts[clock]; !known {
		c.clocks = append(c.clocks, clock)
		c.shifts[clock] = by
	}
}

func (s *span) shiftToParent() shift {
	parent := s.parent
	if parent == nil {
		return shift{open: true}
	}
	least := parent.start() - s.start()
	if s.linked || s.GetKind() == consumer {
		// A consumer's span may have begun with its wait for the message.
		return shift{least: parent.start() - s.end(), open: true}
	}
	// A caller that failed may have given up before the answer.
	waited := !parent.GetFailed() && (parent.GetKind() == client || parent.origin == ofHandler && parent.GetKind() != producer)
	if !waited || s.GetKind() != server && s.origin != ofHandler {
		return shift{least: least, open: true}
	}
	most := parent.end() - s.end()
	if s.origin == ofComponent {
		// A server may go on after its answer, and a relay may deliver a request late. So its own clock may be right.
		most = max(most, 0)
	}
	if most < least {
		most = parent.end() - s.start()
	}
	return shift{least: least, most: most}
}

type order int

const (
	unknown order = iota
	inOrder
	outOfOrder
)

// endsBefore says whether a call had ended when another began.
func (c timedCall) endsBefore(other timedCall) order {
	for _, clock := range c.clocks {
		theirs, shared := other.shifts[clock]
		if !shared {
			continue
		}
		ours := c.shifts[clock]
		start := other.timed.start()
		// JavaScript rounds a span's start down to the millisecond.
		var rounding time.Duration
		if start%time.Millisecond == 0 && c.timed.start()+ours.most < start+theirs.least {
			rounding = time.Millisecond - 1
		}
		switch {
		case !ours.open && c.timed != other.timed && c.timed.end()+ours.most <= start+theirs.least+rounding:
			return inOrder
		case !theirs.open && c.timed.end()+ours.least > start+theirs.most:
			return outOfOrder
		}
		return unknown
	}
	return unknown
}

// disorder says why not every call of the first sort is known to have ended before all of the second began, or is empty.
func disorder(first, second *selection) string {
	var later []timedCall
	for _, s := range second.matching {
		later = append(later, newTimedCall(s))
	}
	message := ""
	for _, s := range first.matching {
		call := newTimedCall(s)
		for _, other := range later {
			found := call.endsBefore(other)
			if found == inOrder || found == unknown && message != "" {
				continue
			}
			calls := first.show("The first:", []*span{s}) + second.show("The second:", []*span{other.callee})
			if found == outOfOrder {
				return fmt.Sprintf("a call from %s to %s had not ended when one from %s to %s began", first.Caller, first.Component, second.Caller, second.Component) + calls
			}
			message = cannotTell + "the two calls were timed by different clocks, and no caller that waited for its answer ties those closely enough" + calls
		}
	}
	return message
}
