package timers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

const (
	// orphanLife is how long NATS keeps what belongs to a coordinator that is gone.
	orphanLife = 10 * time.Minute
	retryEvery = time.Second
	// ackWait is how long a timer stays with a coordinator that has died or is paused.
	ackWait = 3 * time.Second
	// lead is how long before its time NATS fires a timer, as it looks at them only four times a second.
	lead = 300 * time.Millisecond
)

// Clock keeps the timers of a scope. Each fires in one of the processes that have a clock of that scope.
type Clock struct {
	bus   *Bus
	scope string
	// shared says that other processes arm timers too.
	shared bool
	// stored lists the timers that the record says should be armed.
	stored  func(context.Context) ([]queue.Timer, error)
	fired   chan queue.Timer
	suspect chan struct{}
	// unarmed says that a timer came while the clock did not listen.
	unarmed chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}

	mu sync.Mutex
	// js is nil until the clock listens.
	js jetstream.JetStream
}

// Clock arms the stored timers, and does so again whenever they may have been lost.
func (b *Bus) Clock(ctx context.Context, scope string, shared bool, stored func(context.Context) ([]queue.Timer, error)) *Clock {
	c := &Clock{
		bus: b, scope: scope, shared: shared, stored: stored,
		fired: make(chan queue.Timer, 1024), suspect: make(chan struct{}, 1), unarmed: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	ctx, c.stop = context.WithCancel(ctx)
	b.clocks.Store(c, nil)
	c.Suspect()
	go c.keep(ctx)
	return c
}

// Fired yields the timers as they fire, which is a moment before their time.
func (c *Clock) Fired() <-chan queue.Timer { return c.fired }

// Suspect says that timers may have been lost.
func (c *Clock) Suspect() { signal(c.suspect) }

// Arm sets a timer that the record already has. It does not wait for NATS.
func (c *Clock) Arm(t queue.Timer) {
	c.mu.Lock()
	js := c.js
	if js == nil {
		signal(c.unarmed)
	}
	c.mu.Unlock()
	if js != nil && c.publish(js, t) != nil {
		c.Suspect()
	}
}

func (c *Clock) publish(js jetstream.JetStream, t queue.Timer) error {
	// Each wait has a subject of its own, so arming an old one again cannot replace a newer one.
	message := nats.NewMsg(fmt.Sprintf("%s%s.%d.%d.%d", armedPrefix, c.scope, t.Run, t.Ordinal, t.Version))
	message.Data = fmt.Appendf(nil, "%d %d %d %d", t.Run, t.Ordinal, t.Version, t.At.UnixNano())
	// jetstream.WithScheduleAt drops fractions of a second.
	message.Header.Set("Nats-Schedule", "@at "+t.At.Add(-lead).UTC().Format(time.RFC3339Nano))
	message.Header.Set("Nats-Schedule-Target", firedPrefix+c.scope)
	message.Header.Set("Nats-Schedule-TTL", orphanLife.String())
	_, err := js.PublishMsgAsync(message, jetstream.WithStallWait(callTimeout))
	return err
}

func (c *Clock) keep(ctx context.Context) {
	defer close(c.stopped)
	stopListening := func() {}
	defer func() { stopListening() }()
	pace := rate.NewLimiter(2, 4)
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-c.suspect:
		case <-c.unarmed:
		}
		stopListening()
		// Suspicions come in bursts, and arming every timer again is much work.
		if pace.Wait(ctx) != nil {
			return
		}
		var err error
		stopListening, err = c.restore(ctx)
		if err != nil && ctx.Err() == nil {
			if !failing {
				slog.Warn("cannot set timers; until then the sweep ends waits, a little late", "error", err)
			}
			time.AfterFunc(retryEvery, c.Suspect)
		}
		failing = err != nil
	}
}

// restore listens for fired timers and arms the stored ones, if there are any.
func (c *Clock) restore(ctx context.Context) (stop func(), err error) {
	stop = func() {}
	c.setStream(nil)
	if !c.shared || c.bus.url == "" {
		if timers, err := c.stored(ctx); err != nil || len(timers) == 0 {
			return stop, err
		}
	}
	js, listening, err := c.listen(ctx)
	if err != nil {
		return stop, err
	}
	// From here on Arm publishes by itself, so a second look at the record misses nothing.
	c.setStream(js)
	timers, err := c.stored(ctx)
	for i := 0; err == nil && i < len(timers); i++ {
		err = errors.Join(c.publish(js, timers[i]), ctx.Err())
	}
	return listening.Stop, err
}

// setStream comes before a look at the record, which finds the timers that have come so far.
func (c *Clock) setStream(js jetstream.JetStream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.js = js
	select {
	case <-c.unarmed:
	default:
	}
}

func (c *Clock) listen(ctx context.Context) (jetstream.JetStream, jetstream.ConsumeContext, error) {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	js, stream, err := c.bus.stream(call)
	if err != nil {
		return nil, nil, err
	}
	consumer, err := stream.CreateOrUpdateConsumer(call, jetstream.ConsumerConfig{
		Durable: c.scope, FilterSubject: firedPrefix + c.scope, AckPolicy: jetstream.AckExplicitPolicy, InactiveThreshold: orphanLife,
		AckWait: ackWait,
	})
	if err != nil {
		return nil, nil, err
	}
	listening, err := consumer.Consume(func(message jetstream.Msg) {
		var t queue.Timer
		var at int64
		if _, err := fmt.Sscan(string(message.Data()), &t.Run, &t.Ordinal, &t.Version, &at); err == nil {
			t.At = time.Unix(0, at)
			select {
			case c.fired <- t:
			case <-ctx.Done():
				return
			}
		}
		_ = message.Ack()
	}, jetstream.ConsumeErrHandler(func(jetstream.ConsumeContext, error) { c.Suspect() }))
	return js, listening, err
}

// Close stops the clock. If its scope has finished, what NATS still holds for it is removed.
func (c *Clock) Close(finished bool) {
	c.bus.clocks.Delete(c)
	c.stop()
	<-c.stopped
	if c.js == nil || !finished || c.bus.url == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// What cannot be removed now expires by itself.
	if stream, err := c.js.Stream(ctx, streamName); err == nil {
		_ = stream.Purge(ctx, jetstream.WithPurgeSubject(armedPrefix+c.scope+".>"))
		_ = stream.DeleteConsumer(ctx, c.scope)
	}
}
