package events

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/access"
)

// natsBroker lets no connection reconnect: that would send buffered events late, and hide a gap in a subscription.
type natsBroker struct {
	address   string
	options   []nats.Option
	jetStream bool

	mu        sync.Mutex
	shared    *nats.Conn
	listeners map[string]*listener
	// publishing lets a plain publish tell the server's complaint for its own.
	publishing sync.Mutex
}

func newNATS(s access.Settings, jetStream bool) (broker, error) {
	for address := range strings.SplitSeq(s.Address, ",") {
		if _, err := url.Parse(strings.TrimSpace(address)); err != nil && strings.Contains(address, "@") {
			// The parser's own error quotes the password.
			return nil, errors.New("nats is not a URL; a password with signs such as / or # goes under password")
		}
	}
	options := []nats.Option{
		nats.Name("stepmesh"), nats.NoReconnect(), nats.UserInfo(s.User, s.Password), nats.Token(s.Get("token")),
		// Each action asks its connection for errors.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	if s.TLS != nil {
		options = append(options, nats.Secure(s.TLS))
	}
	if file := s.Path("credentials"); file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	return &natsBroker{address: s.Address, options: options, jetStream: jetStream, listeners: map[string]*listener{}}, nil
}

func (n *natsBroker) dial() (*nats.Conn, error) { return nats.Connect(n.address, n.options...) }

// connection returns the one for all but subscriptions. It dials with no lock held, as a server may be slow to fail.
func (n *natsBroker) connection() (*nats.Conn, error) {
	n.mu.Lock()
	shared := n.shared
	n.mu.Unlock()
	if shared != nil && shared.IsConnected() {
		return shared, nil
	}
	conn, err := n.dial()
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.shared != nil && n.shared.IsConnected() {
		conn.Close()
		return n.shared, nil
	}
	n.shared = conn
	return conn, nil
}

func (n *natsBroker) streams() (jetstream.JetStream, error) {
	conn, err := n.connection()
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

func (n *natsBroker) publish(ctx context.Context, e event) error {
	stream, err := n.streamOf(ctx, e.topic)
	if err != nil {
		return err
	}
	streams, err := n.streams()
	if err != nil {
		return err
	}
	message := &nats.Msg{Subject: e.topic, Header: nats.Header(e.headers), Data: e.body}
	if stream == nil || stream.Config.NoAck {
		return n.publishPlain(ctx, streams.Conn(), message)
	}
	ack, err := streams.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0))
	switch {
	case errors.Is(err, nats.ErrMaxPayload), errors.As(err, new(*jetstream.APIError)):
		return refusal{err}
	case err != nil:
		return noAnswer(err)
	case ack.Duplicate:
		return refusal{fmt.Errorf("the stream %s has dropped the event, as it has one with the same %s", ack.Stream, jetstream.MsgIDHeader)}
	}
	return nil
}

func (n *natsBroker) publishPlain(ctx context.Context, conn *nats.Conn, message *nats.Msg) error {
	n.publishing.Lock()
	defer n.publishing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	earlier := conn.LastError()
	err := conn.PublishMsg(message)
	if errors.Is(err, nats.ErrMaxPayload) {
		return refusal{err}
	}
	if err == nil {
		err = flush(ctx, conn)
	}
	if err != nil {
		return noAnswer(err)
	}
	complaint := conn.LastError()
	if complaint != nil && !errors.Is(complaint, earlier) && strings.Contains(complaint.Error(), strconv.Quote(message.Subject)) {
		return refusal{complaint}
	}
	return nil
}

// flush returns when the server has all that was sent, and all that it sent before then has come.
func flush(ctx context.Context, conn *nats.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	return conn.FlushWithContext(ctx)
}

func (n *natsBroker) mark(ctx context.Context, scenario, subject string) (position, error) {
	stream, err := n.streamOf(ctx, subject)
	if err != nil {
		return position{}, err
	}
	if stream != nil {
		return endOf(stream)
	}
	return n.listen(ctx, scenario, subject)
}

func (n *natsBroker) open(subject string, from position) reader {
	if from.Stream != "" {
		return &streamReader{broker: n, subject: subject, from: from, next: uint64(from.Next[0])}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return &listenerReader{listener: n.listeners[from.Log], next: from.Next[0]}
}

func (n *natsBroker) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.shared != nil {
		n.shared.Close()
	}
	for _, l := range n.listeners {
		l.conn.Close()
	}
}
