// Package runner drives the engine: it claims scenarios from the record, carries out their
// effects, and commits their facts. It reaches teams only through package dispatch.
//
// A [Job] executes one run, with a worker for each claim. A [Pool] has a job for each served run that has work.
package runner

import (
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// Runner is what the jobs of one process share.
type Runner struct {
	Record Record
	// NewClock returns a clock that has armed the stored timers. The clocks of one name share their timers.
	NewClock func(ctx context.Context, name string, shared bool, stored StoredTimers) Clock
	// Sweep is how often to look for what no timer or news has told of. Zero is never.
	Sweep time.Duration
}

// New returns a runner on a store, with timers on a bus.
func New(s *store.Store, bus *timers.Bus, sweep time.Duration) Runner {
	newClock := func(ctx context.Context, name string, shared bool, stored StoredTimers) Clock {
		return bus.Clock(ctx, name, shared, stored)
	}
	return Runner{Record: RecordOf(s), NewClock: newClock, Sweep: sweep}
}

// Drive executes a run that this process holds, until it has finished. If ctx ends or
// the record fails for good first, it returns at once, and the run is as after a crash.
func (r Runner) Drive(ctx context.Context, j *Job) error {
	j.wake = func(int64) { j.Nudges.Send() }
	waker := r.startWaker(ctx, queue.Scope(j.Run.GetId()), j.Run.GetUid(), j.wake)
	j.record = r.Record
	j.clock = waker.clock
	keepers := newKeepers(ctx, r.Record, j.wake)
	j.keeper = keepers.of(j)
	err := j.drive(ctx)
	keepers.close()
	if err == nil && j.keeper != nil {
		j.keeper.Leave(ctx)
	}
	waker.close(err == nil)
	return err
}

// Signal says that something has happened, once for any number of times.
type Signal chan struct{}

// NewSignal returns a signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s Signal) clear() {
	select {
	case <-s:
	default:
	}
}

// retryEvery is the pause between two tries of a record that is out of reach.
const retryEvery = 500 * time.Millisecond

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
