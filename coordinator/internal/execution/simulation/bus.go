package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// bus stands in for NATS.
type bus struct {
	clocks []*clock
	// news counts the times that a run was told of.
	news int
}

// publish delivers a message: most often once, and at once.
func (w *world) publish(what string, deliver func()) {
	if w.strikes(messageLost, atChange, "bus", what) {
		return
	}
	if w.strikes(messageRepeated, atChange, "bus", what) {
		w.after(w.outage(), deliver)
	}
	if w.strikes(messageDelayed, atChange, "bus", what) {
		w.after(w.outage(), deliver)
		return
	}
	w.after(0, deliver)
}

// spreadNews nudges every server but the one that tells.
func (w *world) spreadNews(from *coordinator, run int64) {
	w.bus.news++
	for _, c := range w.coordinators {
		if c == from || c.pool == nil || c.dead() {
			continue
		}
		w.publish(fmt.Sprintf("news of run %d for %s", run, c.name), func() {
			c.whenAwake(func() { c.pool.Nudge(run) })
		})
	}
}

// clock is a [runner.Clock]. Each timer fires in one of the clocks of its name.
type clock struct {
	owner   *coordinator
	name    string
	open    context.Context
	fired   chan queue.Timer
	suspect runner.Signal
}

func (c *coordinator) newClock(ctx context.Context, name string, _ bool, stored runner.StoredTimers) runner.Clock {
	k := &clock{owner: c, name: name, open: ctx, fired: make(chan queue.Timer, 1024), suspect: runner.NewSignal()}
	c.world.submit(c.name+" listens", func() { c.world.bus.clocks = append(c.world.bus.clocks, k) })
	k.Suspect()
	go k.armWhenSuspect(stored)
	return k
}

func (k *clock) armWhenSuspect(stored runner.StoredTimers) {
	for k.open.Err() == nil {
		select {
		case <-k.open.Done():
			return
		case <-k.suspect:
		}
		// If this fails, the sweep ends the waits.
		timers, _ := stored(k.open)
		for _, t := range timers {
			k.Arm(t)
		}
	}
}

func (k *clock) Fired() <-chan queue.Timer { return k.fired }
func (k *clock) Suspect()                  { k.suspect.Send() }
func (*clock) Close(bool)                  {}

func (k *clock) Arm(t queue.Timer) {
	if k.owner.dead() {
		return
	}
	w := k.owner.world
	what := fmt.Sprintf("timer %d of %s", t.Version, place{t.Run, t.Ordinal})
	w.submit(k.owner.name+" "+what, func() {
		if w.strikes(timerEarly, atChange, "bus", what) {
			// The message itself has the wrong time, so only the record can tell.
			t.At = t.At.Add(-w.outage())
		}
		w.after(time.Until(t.At)-300*time.Millisecond, func() {
			w.publish(what, func() { w.fire(k.name, t) })
		})
	})
}

func (w *world) fire(name string, t queue.Timer) {
	w.bus.clocks = slices.DeleteFunc(w.bus.clocks, func(k *clock) bool { return k.open.Err() != nil })
	listening := slices.DeleteFunc(slices.Clone(w.bus.clocks), func(k *clock) bool { return k.name != name })
	if len(listening) == 0 {
		return
	}
	k := pick(w.scheduler, listening...)
	// Two copies of a timer must not come due at one instant.
	t.At = t.At.Add(w.between(0, time.Millisecond))
	k.owner.whenAwake(func() { k.fired <- t })
}
