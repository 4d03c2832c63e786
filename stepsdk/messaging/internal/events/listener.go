package events

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

const (
	maxKeptBytes = 64 << 20
	// eventOverhead counts what an event takes beside its bytes, so that empty ones are bounded too.
	eventOverhead = 256
)

// listener is a subscription to a plain subject, with the events that running scenarios may ask for.
// It has a connection of its own, so that any error of that is the subscription's.
type listener struct {
	id, subject string
	conn        *nats.Conn
	messages    *nats.Subscription

	mu sync.Mutex
	// starts holds the number of each scenario's first event.
	starts map[string]int64
	// first is the number of kept[0].
	first int64
	kept  []*nats.Msg
	bytes int
}

func (n *natsBroker) listen(ctx context.Context, scenario, subject string) (position, error) {
	l := n.join(scenario, subject, nil)
	if l == nil {
		fresh, err := n.newListener(subject)
		if err != nil {
			return position{}, err
		}
		l = n.join(scenario, subject, fresh)
	}
	if err := l.collect(ctx); err != nil {
		return position{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.starts[scenario] = l.first + int64(len(l.kept))
	return position{Log: l.id, Next: []int64{l.starts[scenario]}}, nil
}

// join adds a scenario to the subject's sound listener, or else to a fresh one, if that is given.
func (n *natsBroker) join(scenario, subject string, fresh *listener) *listener {
	n.mu.Lock()
	defer n.mu.Unlock()
	chosen := fresh
	for _, l := range n.listeners {
		if l.subject == subject && l.fault() == nil {
			chosen = l
		}
	}
	if chosen == nil {
		return nil
	}
	if fresh != nil && fresh != chosen {
		fresh.conn.Close()
	}
	n.listeners[chosen.id] = chosen
	chosen.mu.Lock()
	defer chosen.mu.Unlock()
	chosen.starts[scenario] = chosen.first
	return chosen
}

func (n *natsBroker) newListener(subject string) (*listener, error) {
	conn, err := n.dial()
	if err != nil {
		return nil, err
	}
	messages, err := conn.SubscribeSync(subject)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &listener{id: rand.Text(), subject: subject, conn: conn, messages: messages, starts: map[string]int64{}}, nil
}

func (n *natsBroker) release(scenario string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, l := range n.listeners {
		if l.leave(scenario) == 0 {
			l.conn.Close()
			delete(n.listeners, id)
		}
	}
}

// leave returns the number of scenarios that remain.
func (l *listener) leave(scenario string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.starts, scenario)
	if len(l.starts) == 0 {
		return 0
	}
	needed := slices.Min(slices.Collect(maps.Values(l.starts)))
	for l.first < needed {
		l.dropOldest()
	}
	return len(l.starts)
}

func (l *listener) dropOldest() {
	l.bytes -= l.kept[0].Size() + eventOverhead
	l.kept[0] = nil
	l.kept = l.kept[1:]
	l.first++
}

// fault says why the subscription may have a gap.
func (l *listener) fault() error {
	if !l.conn.IsConnected() {
		return lost("the connection to NATS was broken")
	}
	if err := l.conn.LastError(); err != nil {
		return lost("%w", err)
	}
	return nil
}

// collect keeps all that the server has sent so far. Until then messages wait in the client, which reports those that it drops.
func (l *listener) collect(ctx context.Context) error {
	flushErr := flush(ctx, l.conn)
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting, _, err := l.messages.Pending()
	for ; err == nil && waiting > 0; waiting-- {
		err = l.keepNext()
	}
	if fault := l.fault(); fault != nil {
		return fault
	}
	if err != nil {
		return lost("%w", err)
	}
	return flushErr
}

func (l *listener) keepNext() error {
	message, err := l.messages.NextMsg(brokerTimeout)
	if err != nil {
		return err
	}
	l.kept = append(l.kept, message)
	l.bytes += message.Size() + eventOverhead
	for l.bytes > maxKeptBytes {
		l.dropOldest()
	}
	return nil
}

func (l *listener) since(next int64) ([]*nats.Msg, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if next < l.first {
		return nil, lost("more than %d MiB of events have come since it began", maxKeptBytes>>20)
	}
	return slices.Clone(l.kept[next-l.first:]), nil
}

type listenerReader struct {
	// listener is nil if another process was listening.
	listener *listener
	next     int64
}

func (r *listenerReader) read(ctx context.Context, _ bool, visit func(event)) error {
	if r.listener == nil {
		return lost("no stream stores the subject, and the team has restarted, or the scenario began on another instance")
	}
	if err := r.listener.collect(ctx); err != nil {
		return err
	}
	messages, err := r.listener.since(r.next)
	for _, m := range messages {
		visit(event{topic: m.Subject, headers: match.Headers(m.Header), body: m.Data, id: fmt.Sprint(r.listener.id, "/", r.next)})
		r.next++
	}
	return err
}
