// Package timers fires the ends of waits through NATS JetStream, and carries news of runs between coordinators.
//
// A timer says only which scenario to look at. The record says whether its wait is
// over, so a timer that is early, repeated or lost does no harm.
package timers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"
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
	clocks   sync.Map
	warnings rate.Sometimes
}

// NewBus returns a bus to the servers at url. With no url it runs NATS inside the
// process, in memory and with no port. That needs a scratch folder, which stays empty.
func NewBus(url, scratch string) *Bus {
	return &Bus{url: url, scratch: scratch, warnings: rate.Sometimes{Interval: time.Minute}}
}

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
		jetstream.WithPublishAsyncErrHandler(b.timerLost))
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

// timerLost is told of each timer that NATS has not taken, as when the account's storage is full.
func (b *Bus) timerLost(_ jetstream.JetStream, _ *nats.Msg, err error) {
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused {
		b.warnings.Do(func() {
			slog.Warn("NATS refuses timers; until it takes them the sweep ends waits, a little late", "error", refusal.Description)
		})
	}
	b.suspectAll()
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
