package messaging

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// state is what a scenario's session keeps of its exchange, so that it lasts through waits.
type state struct {
	// Data is for the next message that is sent.
	Data fields `json:"data,omitempty"`
	// Carried is for every message that has a place for it.
	Carried fields `json:"carried,omitempty"`
	// Replies holds those that no step has received yet.
	Replies []*arrival `json:"replies,omitempty"`
	// Latest is what checks look at.
	Latest *arrival `json:"latest,omitempty"`
	// Handed is a message that another team's step has dealt with, and that is still to be read from the session.
	Handed []string `json:"handed,omitempty"`
	// Open counts the requests that were waiting for their replies when the last step ended.
	Open    int    `json:"open,omitempty"`
	Process string `json:"process"`
}

// line is what cannot leave the process: a scenario's open connections.
type line struct {
	mu       sync.Mutex
	ctx      context.Context
	hangUp   context.CancelFunc
	requests []*request
	// calls holds those that a step has received and none has answered.
	calls []*call
}

// conversation is one step's turn in a scenario's exchange.
type conversation struct {
	*Service
	*line
	state
	t *stepsdk.T
}

// converse runs a step on the scenario's state, and stores what it leaves.
func (s *Service) converse(t *stepsdk.T, step func(*conversation) error) error {
	known, _ := s.lines.LoadOrStore(t.Scenario().ID, &line{})
	c := &conversation{Service: s, line: known.(*line), t: t}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx == nil {
		c.ctx, c.hangUp = context.WithCancel(context.Background())
	}
	var err error
	if c.state, err = s.key.Get(t); err != nil && !errors.Is(err, stepsdk.ErrMissing) {
		return err
	}
	if c.Process = cmp.Or(c.Process, s.process); c.Carried == nil {
		c.Carried = fields{}
	}
	if err = c.catchUp(); err == nil {
		err = step(c)
	}
	c.Open = len(c.requests)
	s.key.Set(t, c.state)
	return err
}

// catchUp takes in what has happened since the last step.
func (c *conversation) catchUp() error {
	if c.Open > len(c.requests) {
		return errors.New("the messaging service has restarted, and lost the reply to a request of this scenario")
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
	if !m.sends {
		c.Latest = a
	}
	return errors.Join(err, c.carry(a.Fields))
}

// carry keeps the values that later messages need. The correlation value stays what it first was.
func (c *conversation) carry(values fields) error {
	for name, rows := range values {
		v := cmp.Or(rows...)
		if v != nil && v.Kind != several && (name == c.file.Correlation && c.correlation() == "" || name != c.file.Correlation && slices.Contains(c.file.Carry, name)) {
			c.Carried[name] = []*value{{v.Text, cmp.Or(c.file.Types[name], v.Kind)}}
		}
	}
	if c.correlation() == "" {
		return nil
	}
	return c.inbox.claim(c.correlation(), c.t.Scenario().ID)
}

func (c *conversation) correlation() string {
	if v := c.Carried.first(c.file.Correlation); v != nil {
		return v.Text
	}
	return ""
}

// finish fails a scenario that would pass with something unsent, unanswered or unlooked at.
func (s *Service) finish(t *stepsdk.T) error {
	err := s.converse(t, func(c *conversation) (err error) {
		if !t.Scenario().Failed {
			err = c.awaitAll()
		}
		if len(c.Data) > 0 {
			err = errors.Join(err, fmt.Errorf("no message was sent with the data for %q", sortedKeys(c.Data)))
		}
		for _, reply := range c.Replies {
			if reply.Refusal {
				err = errors.Join(err, fmt.Errorf("%s got %q, which the scenario does not expect:\n%s", reply.Participant, reply.Message, reply.Text))
			}
		}
		for _, unanswered := range c.calls {
			err = errors.Join(err, fmt.Errorf("%s has not answered %q", unanswered.Participant, unanswered.Message))
		}
		return err
	})
	left := s.inbox.release(t.Scenario().ID)
	for _, c := range left {
		err = errors.Join(err, fmt.Errorf("%s got %q, which the scenario does not expect:\n%s", c.Participant, c.Message, c.Text))
	}
	if known, ok := s.lines.LoadAndDelete(t.Scenario().ID); ok {
		known.(*line).hangUp()
		left = append(left, known.(*line).calls...)
	}
	for _, c := range left {
		if c.answer != nil {
			_ = c.respond(packet{status: http.StatusGone, body: []byte("the scenario has ended\n")})
		}
	}
	if t.Scenario().Failed {
		return nil
	}
	return err
}
