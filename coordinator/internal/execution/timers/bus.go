// Package timers fires the ends of waits through NATS JetStream, and carries news of runs between coordinators.
//
// A timer says only which scenario to look at. The record says whether its wait is
// over, so a timer that is early, repeated or lost does no harm.
package timers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName  = "STEPMESH_TIMERS"
	armedPrefix = "stepmesh.timers.armed."
	firedPrefix = "stepmesh.timers.fired."
	callTimeout = 5 * time.Second
)

// Bus is the connection to NATS. It is made on first use, so a run with no wait pays nothing for it.
type Bus struct {
	url, scratch string
	// patient says that servers which are down at first are waited for.
	patient bool

	mu       sync.Mutex
	embedded *server.Server
	conn     *nats.Conn
	js       jetstream.JetStream

	// clocks holds the open ones, to tell them of a reconnection.
	clocks sync.Map
}

// NewBus returns a bus to the servers at url. With no url it runs NATS inside the
// process, in memory and with no port. That needs a scratch folder, which stays empty.
func NewBus(url, scratch string) *Bus { return &Bus{url: url, scratch: scratch} }

// Check connects now, and reports servers that cannot keep timers.
func (b *Bus) Check(ctx context.Context) error {
	if b.url == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, _, err := b.stream(ctx)
	return err
}

func (b *Bus) connect() (jetstream.JetStream, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.js != nil {
		return b.js, nil
	}
	options := []nats.Option{
		nats.Name("stepmesh"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.RetryOnFailedConnect(b.patient), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectHandler(func(*nats.Conn) { b.suspectAll() }),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) { b.suspectAll() }),
	}
	if b.url == "" {
		if err := b.embed(); err != nil {
			return nil, err
		}
		options = append(options, nats.InProcessServer(b.embedded))
	}
	if file := os.Getenv("NATS_CREDS"); file != "" && b.url != "" {
		options = append(options, nats.UserCredentials(file))
	}
	var err error
	b.conn, err = nats.Connect(b.url, options...)
	if err != nil {
		// An error in the URL would show its password.
		if _, ok := errors.AsType[*url.Error](err); ok {
			err = errors.New("its URL is malformed")
		}
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	b.js, err = jetstream.New(b.conn, jetstream.WithPublishAsyncTimeout(callTimeout),
		jetstream.WithPublishAsyncErrHandler(func(jetstream.JetStream, *nats.Msg, error) { b.suspectAll() }))
	return b.js, err
}

func (b *Bus) embed() (err error) {
	if b.embedded != nil {
		return nil
	}
	b.embedded, err = server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: b.scratch})
	if err != nil {
		return err
	}
	b.embedded.Start()
	if !b.embedded.ReadyForConnections(time.Minute) {
		return errors.New("the embedded NATS server did not start")
	}
	return nil
}

// stream returns the stream of timers, and makes it if it is gone. It has no
// limits, since a limit would silently delete timers.
func (b *Bus) stream(ctx context.Context) (jetstream.JetStream, jetstream.Stream, error) {
	js, err := b.connect()
	if err != nil {
		return nil, nil, err
	}
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = createStream(ctx, js)
	}
	if err == nil && !stream.CachedInfo().Config.AllowMsgSchedules {
		err = errors.New("the server is too old")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil, errors.New("JetStream does not answer")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("timers need NATS 2.12 or later, with JetStream on: %w", err)
	}
	return js, stream, nil
}

// createStream keeps three copies in a cluster that has the servers for it.
func createStream(ctx context.Context, js jetstream.JetStream) (stream jetstream.Stream, err error) {
	for _, replicas := range []int{3, 1} {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{armedPrefix + ">", firedPrefix + ">"}, Storage: jetstream.MemoryStorage,
			Retention: jetstream.WorkQueuePolicy, AllowMsgSchedules: true, AllowMsgTTL: true, Replicas: replicas,
		})
		if _, refused := errors.AsType[*jetstream.APIError](err); !refused {
			break
		}
	}
	return stream, err
}

func (b *Bus) suspectAll() {
	b.clocks.Range(func(clock, _ any) bool {
		clock.(*Clock).Suspect()
		return true
	})
}

// Close closes the connection, and stops the embedded server.
func (b *Bus) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn != nil {
		b.conn.Close()
	}
	if b.embedded != nil {
		b.embedded.Shutdown()
	}
}
