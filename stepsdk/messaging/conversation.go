package messaging

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// state is what a scenario's session keeps of its exchange, besides the carried values. It holds none of the messages' content.
type state struct {
	// Handed is a message that another team's step has dealt with, and that is still to be read from the session.
	Handed []string `json:"handed,omitempty"`
	// Process is the one that the scenario began in.
	Process string `json:"process"`
	// Holder is the process that has something without which the scenario cannot be judged, if one has.
	Holder string `json:"holder,omitempty"`
}

// line is what stays in the process: a scenario's open connections and its messages, which may hold secrets.
type line struct {
	mu      sync.Mutex
	started time.Time
	ctx     context.Context
	hangUp  context.CancelFunc
	// data is for the next message that is sent.
	data     fields
	requests []*request
	// replies holds those that no step has received yet.
	replies []*arrival
	// calls holds those that a step has received and none has answered.
	calls []*call
	// latest is what checks look at.
	latest *arrival
}

// conversation is one step's turn in a scenario's exchange.
type conversation struct {
	*Service
	*line
	state
	// carried is for every message that has a place for it.
	carried fields
	t       *stepsdk.T
}

// converse runs a step on the scenario's state, and stores what it leaves.
func (s *Service) converse(t *stepsdk.T, step func(*conversation) error) error {
	known, _ := s.lines.LoadOrStore(t.Scenario().ID, &line{started: time.Now()})
	c := &conversation{Service: s, line: known.(*line), t: t}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx == nil {
		c.ctx, c.hangUp = context.WithCancel(context.Background())
	}
	for _, credential := range s.credentials {
		t.Mask(credential)
	}
	var err error
	if c.state, err = s.key.Get(t); err != nil && !errors.Is(err, stepsdk.ErrMissing) {
		return err
	}
	c.Process = cmp.Or(c.Process, s.process)
	c.recall()
	if err = c.catchUp(); err == nil {
		err = step(c)
	}
	if c.Holder = ""; c.holdsAny() {
		c.Holder = s.process
	}
	s.key.Set(t, c.state)
	return err
}

// holdsAny says whether the process has something that would fail the scenario if it ended now, or might.
func (c *conversation) holdsAny() bool {
	return len(c.data)+len(c.requests)+len(c.calls) > 0 || slices.ContainsFunc(c.replies, (*arrival).refuses) || c.inbox.holdsFor(c.t.Scenario().ID)
}

// catchUp takes in what has happened since the last step.
func (c *conversation) catchUp() error {
	if c.Holder != "" && c.Holder != c.process {
		return errors.New("the messaging service has restarted during this scenario, and has lost a call, a reply or the data for the next message")
	}
	if err := c.readHanded(); err != nil {
		return err
	}
	return errors.Join(c.collect(), c.carry(nil))
}

func (c *conversation) readHanded() error {
	i := slices.IndexFunc(c.messages, func(m *message) bool { return slices.Equal(m.keys, c.Handed) })
	if c.Handed = nil; i < 0 || c.t.Scenario().Failed {
		return nil
	}
	m := c.messages[i]
	written, err := stepsdk.NewKey[json.RawMessage](m.Session).Get(c.t)
	if err != nil {
		return fmt.Errorf("reading what the step of %v has left: %w", m, err)
	}
	a, err := m.arrival(packet{body: written})
	if err != nil {
		return fmt.Errorf("reading what the step of %v has left: %w", m, err)
	} else if !m.sends {
		c.latest = a
	}
	return c.carry(a.values)
}

func (s *Service) begin(t *stepsdk.T) error {
	s.lines.Store(t.Scenario().ID, &line{started: time.Now()})
	return nil
}

// finish fails a scenario that would pass with something unsent, unanswered or unlooked at.
func (s *Service) finish(t *stepsdk.T) error {
	err := s.converse(t, func(c *conversation) (err error) {
		if !t.Scenario().Failed {
			err = c.awaitAll()
		}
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
		return err
	})
	left := s.inbox.release(t.Scenario().ID)
	for _, c := range left {
		err = errors.Join(err, c.unexpected())
	}
	if known, ok := s.lines.LoadAndDelete(t.Scenario().ID); ok {
		known.(*line).hangUp()
		left = append(left, known.(*line).calls...)
	}
	if dismiss(left); t.Scenario().Failed {
		return nil
	}
	return err
}
