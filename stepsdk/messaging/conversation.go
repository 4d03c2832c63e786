package messaging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// state is what a scenario's session keeps of its exchange, besides the carried values. It holds none of the messages' content.
// Every step stores it, so a session without it has had no step of this team.
type state struct {
	// Handed is a message that another team's step has dealt with, and that is still to be read from the session.
	Handed []string `json:"handed,omitempty"`
	// Turn is the number of the latest step whose changes the session has kept.
	Turn int `json:"turn,omitempty"`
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
	journal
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
	c := &conversation{Service: s, line: s.lines.find(t.Scenario().ID), t: t}
	if c.line == nil {
		endAsStateLost(t)
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, credential := range s.credentials {
		t.Mask(credential)
	}
	var err error
	c.state, err = s.key.Get(t)
	if err != nil && !errors.Is(err, stepsdk.ErrMissing) {
		return err
	}
	c.recall()
	err = c.catchUp()
	if err == nil {
		err = step(c)
	}
	s.key.Set(t, c.state)
	return err
}

func endAsStateLost(t *stepsdk.T) {
	(*execution.Execution)(t).Conclude(stepv1.Outcome_OUTCOME_STATE_LOST,
		"the scenario began in another process of the messaging team, so this one cannot tell which calls the system has made")
}

// catchUp takes in what has happened since the last step.
func (c *conversation) catchUp() error {
	if err := c.beginTurn(); err != nil {
		return err
	}
	if err := c.readHanded(); err != nil {
		return err
	}
	return errors.Join(c.collect(), c.carry(nil))
}

func (c *conversation) readHanded() error {
	i := slices.IndexFunc(c.messages, func(m *message) bool { return slices.Equal(m.keys, c.Handed) })
	c.Handed = nil
	if i < 0 || c.t.Scenario().Failed {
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
	}
	if !m.sends {
		c.latest = a
	}
	return c.carry(a.values)
}
