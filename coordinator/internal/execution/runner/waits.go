package runner

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
)

// timerGrace is how late a timer may be before the sweep takes it for lost.
const timerGrace = time.Second

// timekeeper makes waiting scenarios ready: when their timers fire, or failing that in a sweep.
type timekeeper struct {
	Runner
	scope record.Scope
	clock *timers.Clock
	// due yields the timers that have fired, once their time has come.
	due     chan record.Timer
	woken   func(run int64)
	stop    context.CancelFunc
	keeping sync.WaitGroup
}

func (r Runner) keepTime(ctx context.Context, scope record.Scope, name string, woken func(run int64)) *timekeeper {
	k := &timekeeper{Runner: r, scope: scope, woken: woken, due: make(chan record.Timer, 1024)}
	ctx, k.stop = context.WithCancel(ctx)
	k.clock = r.Bus.Clock(ctx, name, scope == record.Served, func(ctx context.Context) ([]record.Timer, error) {
		return r.Store.Timers(ctx, scope, math.MaxInt32)
	})
	k.keeping.Go(func() { k.hold(ctx) })
	k.keeping.Go(func() { k.endWaits(ctx) })
	return k
}

func (k *timekeeper) close(finished bool) {
	k.stop()
	k.keeping.Wait()
	k.clock.Close(finished)
}

// hold keeps each timer that has fired for what is left of its wait.
func (k *timekeeper) hold(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case t := <-k.clock.Fired():
			time.AfterFunc(t.At.Sub(k.Store.Now()), func() {
				select {
				case k.due <- t:
				case <-ctx.Done():
				}
			})
		}
	}
}

func (k *timekeeper) endWaits(ctx context.Context) {
	sweeps := time.Tick(k.Sweep)
	for failing := false; ; {
		var runs []int64
		var err error
		select {
		case <-ctx.Done():
			return
		case first := <-k.due:
			runs, err = k.wakeUp(first)
		case <-sweeps:
			runs, err = k.Store.WakeOverdue(k.scope, k.Store.Now().Add(-timerGrace))
			if runs != nil {
				k.clock.Suspect()
			}
			if k.scope != record.Served {
				// Another process may have cancelled the run.
				runs = append(runs, int64(k.scope))
			}
		}
		for _, run := range runs {
			k.woken(run)
		}
		if err != nil && !failing {
			slog.Warn("cannot end waits; trying again", "error", err)
		}
		failing = err != nil
		if failing && sleep(ctx, retryEvery) {
			k.clock.Suspect()
		}
	}
}

func (k *timekeeper) wakeUp(first record.Timer) ([]int64, error) {
	fired := []record.Timer{first}
	for range len(k.due) {
		fired = append(fired, <-k.due)
	}
	runs, early, err := k.Store.Wake(fired, k.Store.Now())
	for _, t := range early {
		// The clock has been set back.
		k.clock.Arm(t)
	}
	return runs, err
}
