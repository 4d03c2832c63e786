package messaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func (s *Service) begin(t *stepsdk.T) error {
	opened := &line{started: time.Now(), journal: journal{overdue: map[*message]bool{}}}
	opened.ctx, opened.hangUp = context.WithCancel(context.Background())
	s.lines.add(t.Scenario().ID, opened)
	return s.checkInbox(t.Context())
}

// finish fails a scenario that would pass with something unsent, unanswered, unlooked at or lost.
func (s *Service) finish(t *stepsdk.T) error {
	scenario := t.Scenario()
	open := s.lines.find(scenario.ID)
	if open == nil {
		s.finishWithoutLine(t)
		return nil
	}
	defer s.lines.drop(scenario.ID)
	err := s.converse(t, (*conversation).conclude)
	left, lost := s.inbox.release(scenario.ID, open.started)
	open.hangUp()
	dismiss(left)
	dismiss(open.calls)
	if scenario.Failed {
		return nil
	}
	for _, c := range left {
		err = errors.Join(err, c.unexpected())
	}
	return errors.Join(err, lost)
}

// finishWithoutLine passes only a scenario that has had no step of this team, as when an earlier team's before-hook skipped it.
func (s *Service) finishWithoutLine(t *stepsdk.T) {
	_, err := s.key.Get(t)
	if !errors.Is(err, stepsdk.ErrMissing) {
		endAsStateLost(t)
	}
}

// conclude waits for the last replies, and reports what the scenario's steps have left open.
func (c *conversation) conclude() error {
	if c.t.Scenario().Failed {
		for _, r := range c.requests {
			if r.overdue {
				c.doubt(r)
			}
		}
		return nil
	}
	earlier := c.faults
	err := errors.Join(earlier, c.awaitAll())
	if len(c.data) > 0 {
		err = errors.Join(err, fmt.Errorf("no message was sent with the data for %q", sortedKeys(c.data)))
	}
	for _, reply := range c.replies {
		if reply.refuses() {
			err = errors.Join(err, reply.unexpected())
		}
	}
	for _, unanswered := range c.calls {
		err = errors.Join(err, fmt.Errorf("%s has not answered %q", unanswered.participant, unanswered.name))
	}
	return errors.Join(err, c.checkInbox(c.t.Context()))
}
