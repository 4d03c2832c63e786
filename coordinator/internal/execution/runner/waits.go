package runner

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/sleep"
)

// Clock fires timers. One may come early, twice or never.
type Clock interface {
	// Arm sets a timer that the record already has. It does not block.
	Arm(queue.Timer)
	Fired() <-chan queue.Timer
	// Suspect says that timers may have been lost, so that the stored ones are armed again.
	Suspect()
	// Close stops the clock. Finished says that its timers are of no more use to anybody.
	Close(finished bool)
}

// StoredTimers lists the timers that the record says should be armed.
type StoredTimers = func(context.Context) ([]queue.Timer, error)

// timerGrace is how late a timer may be before the sweep takes it for lost.
const timerGrace = time.Second

// waker makes waiting scenarios ready: when their timers fire, or failing that in a sweep.
type waker struct {
	record Record
	scope  queue.Scope
	clock  Clock
	// due yields the timers that have fired, once their time has come.
	due     chan queue.Timer
	woken   func(run int64)
	stop    context.CancelFunc
	running sync.WaitGroup
}

func (r Runner) startWaker(ctx context.Context, scope queue.Scope, name string, woken func(run int64)) *waker {
	w := &waker{record: r.Record, scope: scope, woken: woken, due: make(chan queue.Timer, 1024)}
	ctx, w.stop = context.WithCancel(ctx)
	w.clock = r.NewClock(ctx, name, scope == queue.Served, func(ctx context.Context) ([]queue.Timer, error) {
		return r.Record.Waits.Timers(ctx, scope, math.MaxInt32)
	})
	w.running.Go(func() { w.holdUntilDue(ctx) })
	w.running.Go(func() { repeat(ctx, w, w.due, w.wakeDue) })
	w.running.Go(func() { repeat(ctx, w, time.Tick(r.Sweep), w.wakeOverdue) })
	return w
}

func (w *waker) close(finished bool) {
	w.stop()
	w.running.Wait()
	w.clock.Close(finished)
}

// holdUntilDue keeps each timer that has fired for what is left of its wait.
func (w *waker) holdUntilDue(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case t := <-w.clock.Fired():
			time.AfterFunc(t.At.Sub(w.record.Now()), func() {
				select {
				case w.due <- t:
				case <-ctx.Done():
				}
			})
		}
	}
}

// repeat wakes scenarios at each trigger, until ctx ends. It logs only the first of a row of failures.
func repeat[T any](ctx context.Context, w *waker, triggers <-chan T, wake func(T) (runs []int64, err error)) {
	failing := false
	for ctx.Err() == nil {
		var trigger T
		select {
		case <-ctx.Done():
			return
		case trigger = <-triggers:
		}
		runs, err := wake(trigger)
		for _, run := range runs {
			w.woken(run)
		}
		if err != nil && !failing {
			slog.Warn("cannot end waits; trying again", "error", err)
		}
		failing = err != nil
		if failing && sleep.For(ctx, retryEvery) {
			w.clock.Suspect()
		}
	}
}

// wakeDue takes all the timers that are due in one write.
func (w *waker) wakeDue(first queue.Timer) ([]int64, error) {
	due := []queue.Timer{first}
	for range len(w.due) {
		due = append(due, <-w.due)
	}
	runs, early, err := w.record.Waits.Wake(due, w.record.Now())
	for _, t := range early {
		// The clock has been set back.
		w.clock.Arm(t)
	}
	return runs, err
}

func (w *waker) wakeOverdue(time.Time) ([]int64, error) {
	runs, err := w.record.Waits.WakeOverdue(w.scope, w.record.Now().Add(-timerGrace))
	if len(runs) > 0 {
		w.clock.Suspect()
	}
	if w.scope != queue.Served {
		// Another process may have cancelled the run.
		runs = append(runs, int64(w.scope))
	}
	return runs, err
}
