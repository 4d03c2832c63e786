// Package events has the actions publish and receive, for Kafka and NATS.
//
// When a scenario begins, the end of each topic that the file receives from is noted in its session.
// A receive reads from there, and leaves no trace on the broker.
package events

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/access"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// brokerTimeout bounds how long a broker that is down holds up a scenario, which may not even need it.
const brokerTimeout = 10 * time.Second

// Driver makes the connections that have the key kafka or nats.
var Driver = action.Driver{Keys: []string{"kafka", "nats"}, Kinds: []string{"publish", "receive"}, Connect: connect}

type broker interface {
	// publish sends once. Its error is a [refusal] if the broker has declined, and wraps [action.ErrNoAnswer] if it may have the event.
	publish(ctx context.Context, e event) error
	// mark returns the present end of a topic.
	mark(ctx context.Context, scenario, topic string) (position, error)
	open(topic string, from position) reader
	// release forgets a scenario that has ended.
	release(scenario string)
	close()
}

// reader goes through a topic's events, each once.
type reader interface {
	// read visits those that can be read now. If whole is set, it waits for all that the broker has taken so far.
	// Its error wraps [errLost] if one may be missing. After any other error it can be called again.
	read(ctx context.Context, whole bool, visit func(event)) error
}

var errLost = errors.New("events of this scenario may have been lost")

func lost(format string, args ...any) error {
	return fmt.Errorf("%w: %w", errLost, fmt.Errorf(format, args...))
}

type refusal struct{ error }

func noAnswer(err error) error { return fmt.Errorf("%w: %w", action.ErrNoAnswer, err) }

// position is a place in a topic. It is kept in the session.
type position struct {
	// Log tells the topic, stream or subscription from a later one of the same name.
	Log string `json:"log,omitempty"`
	// Stream is the name of JetStream's.
	Stream string `json:"stream,omitempty"`
	// Next holds the number of the next event, for each partition.
	Next []int64 `json:"next,omitempty"`
	// Error says why the place is not known.
	Error string `json:"error,omitempty"`
	// Topic is no key of the session's value, where a name such as "token.issued" would pass for a credential's.
	Topic string `json:"topic"`
}

type connection struct {
	node      *template.Node
	keys      *access.Keys
	isKafka   bool
	jetStream bool
	receives  []*receive
	positions stepsdk.Key[[]position]
	// taken holds the ids of the events that the scenario has received.
	taken stepsdk.Key[[]string]

	settings access.Settings
	broker   broker
	topics   []string
}

func connect(spec action.ConnectionSpec) (action.Connection, error) {
	c := &connection{
		node: spec.Node, isKafka: spec.Node.Get("kafka") != nil,
		positions: stepsdk.NewKey[[]position](spec.Key("positions")), taken: stepsdk.NewKey[[]string](spec.Key("received")),
	}
	var err, jetStreamErr error
	if c.isKafka {
		c.keys, err = access.Compile(spec, "kafka", "mechanism")
	} else {
		c.keys, err = access.Compile(spec, "nats", "token", "credentials", "jetstream")
		c.jetStream, jetStreamErr = spec.Node.Get("jetstream").Bool(true)
	}
	if err != nil || jetStreamErr != nil {
		return nil, errors.Join(err, jetStreamErr)
	}
	return c, nil
}

func (c *connection) Compile(spec action.Spec) (action.Action, error) {
	if spec.Head.Text == "" {
		return nil, spec.Head.Errorf("write a topic or a subject after the name of the connection")
	}
	if spec.Kind == "publish" {
		return c.compilePublish(spec)
	}
	return c.compileReceive(spec)
}

func (c *connection) Open(context.Context) error {
	var err error
	c.settings, err = c.keys.Read()
	if err != nil {
		return err
	}
	var errs []error
	for _, r := range c.receives {
		topic, err := r.topicName()
		errs = append(errs, err)
		if !slices.Contains(c.topics, topic) {
			c.topics = append(c.topics, topic)
		}
	}
	if c.isKafka {
		c.broker, err = newKafka(c.settings)
	} else {
		c.broker, err = newNATS(c.settings, c.jetStream)
	}
	if err != nil {
		errs = append(errs, c.node.Errorf("%w", err))
	}
	return errors.Join(errs...)
}

func (c *connection) Close() error {
	if c.broker != nil {
		c.broker.close()
	}
	return nil
}

// Begin leaves it to receive to report a broker's fault, as the scenario may have none.
func (c *connection) Begin(t *stepsdk.T) error {
	if len(c.topics) == 0 {
		return nil
	}
	c.settings.Mask(t)
	ctx, cancel := context.WithTimeout(t.Context(), min(brokerTimeout, timeLeft(t.Context())))
	defer cancel()
	scenario := t.Scenario().ID
	positions := make([]position, len(c.topics))
	var marking sync.WaitGroup
	for i, topic := range c.topics {
		marking.Go(func() {
			p, err := c.broker.mark(ctx, scenario, topic)
			if err != nil {
				p = position{Error: err.Error()}
			}
			p.Topic = topic
			positions[i] = p
		})
	}
	marking.Wait()
	c.positions.Set(t, positions)
	return nil
}

func (c *connection) End(t *stepsdk.T) error {
	c.broker.release(t.Scenario().ID)
	return nil
}

// timeLeft is nearly all of a step's time. The rest is for saying what went wrong.
func timeLeft(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return math.MaxInt64 / 2
	}
	return nearlyAll(time.Until(deadline))
}

func nearlyAll(d time.Duration) time.Duration { return d - min(d/10, time.Second) }
