// Package runner drives the engine: it claims scenarios from the record, carries
// out their effects, and commits their facts.
package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/timers"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Observer hears of a run as it goes. Its methods are called from many goroutines.
type Observer interface {
	// Rested says that a scenario now waits or has ended. That is committed, and
	// nothing changes the scenario afterwards. One that waits may lack its large evidence.
	Rested(*recordv1.Scenario)
	// HeldUp says why a scenario's step is taking longer than it should.
	HeldUp(p *recordv1.Plan, reason string)
}

// Job is the execution of one run by this process.
type Job struct {
	Store *record.Store
	Bus   *timers.Bus
	Mesh  *dispatch.Mesh
	// Run has the values of its secret parameters.
	Run      *recordv1.Run
	Observer Observer
	// Sweep is how often to look for waits whose timers were lost. Zero is never.
	Sweep time.Duration

	setUp sync.Once
	wake  chan struct{}
	clock *timers.Clock
	// cancelled ends once the record says that the run is cancelled.
	cancelled context.Context
	cancel    context.CancelFunc
}

// Nudge makes the job look at the record again.
func (j *Job) Nudge() {
	select {
	case j.nudges() <- struct{}{}:
	default:
	}
}

func (j *Job) nudges() chan struct{} {
	j.setUp.Do(func() { j.wake = make(chan struct{}, 1) })
	return j.wake
}

// Drive executes the run until it has finished. If ctx ends or the record fails
// first, it returns at once, and the run is as after a crash.
func (j *Job) Drive(ctx context.Context) (err error) {
	ctx, fail := context.WithCancelCause(ctx)
	j.clock = j.Bus.Clock(ctx, j.Run.GetUid(), func(ctx context.Context) ([]record.Timer, error) { return j.Store.Timers(ctx, j.Run.GetId()) })
	j.cancelled, j.cancel = context.WithCancel(context.Background())
	defer j.cancel()
	var workers sync.WaitGroup
	spawn := func(work func(context.Context) error) {
		workers.Go(func() {
			if err := work(ctx); err != nil && !errors.Is(err, record.ErrClaimLost) {
				fail(err)
			}
			j.Nudge()
		})
	}
	spawn(j.endWaits)
	err = j.schedule(ctx, spawn)
	fail(err)
	workers.Wait()
	j.clock.Close(err == nil)
	return err
}

func (j *Job) schedule(ctx context.Context, spawn func(func(context.Context) error)) error {
	for ctx.Err() == nil {
		turn, err := j.Store.Claim(j.Run.GetId(), time.Now())
		if err != nil || turn.Finished {
			return err
		}
		if turn.Cancelled {
			j.cancel()
		}
		for _, claim := range turn.Claims {
			spawn((&worker{Job: j, claim: claim}).work)
		}
		var again <-chan time.Time
		if !turn.Again.IsZero() {
			again = time.After(time.Until(turn.Again))
		}
		select {
		case <-ctx.Done():
		case <-j.nudges():
		case <-again:
		}
	}
	return context.Cause(ctx)
}
