// Package runner drives the engine: it claims scenarios from the record, carries
// out their effects, and commits their facts.
package runner

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Runner is what the jobs of one process share.
type Runner struct {
	Store *record.Store
	Bus   *timers.Bus
	// Sweep is how often to look for what no timer or news has told of. Zero is never.
	Sweep time.Duration
}

// Observer hears of a run as it goes. Its methods are called from many goroutines.
type Observer interface {
	// Rested says that a scenario now waits or has ended. That is committed, and
	// nothing changes the scenario afterwards. One that waits may lack its large evidence.
	Rested(*recordv1.Scenario)
	// HeldUp says why a scenario is taking longer than it should.
	HeldUp(*apiv1.Holdup)
}

// Job is the execution of one run by this process.
type Job struct {
	// Run has the values of its secret parameters.
	Run      *recordv1.Run
	Copies   []Copy
	Observer Observer
	// Nudges makes the job look at the record again.
	Nudges Signal

	store *record.Store
	clock *timers.Clock
	// draining closes when the job must hand its scenarios over, each after its present step.
	draining <-chan struct{}
	// cancelled ends once the record says that the run is cancelled.
	cancelled context.Context
	cancel    context.CancelFunc
	claims    atomic.Int32
	obstacles obstacles
	setUp     setUpSecrets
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

// Drive executes a run that this process holds, until it has finished. If ctx ends or
// the record fails for good first, it returns at once, and the run is as after a crash.
func (r Runner) Drive(ctx context.Context, j *Job) error {
	k := r.keepTime(ctx, record.Scope(j.Run.GetId()), j.Run.GetUid(), func(int64) { j.Nudges.Send() })
	j.store = r.Store
	j.clock = k.clock
	err := j.drive(ctx)
	k.close(err == nil)
	return err
}

// errResting ends a served job that has nothing to do here for now.
var errResting = errors.New("nothing to do")

// retryEvery is the pause between two tries of a record that is out of reach.
const retryEvery = 500 * time.Millisecond

// drive takes an outage of the record as a crash of its own, and then resumes.
func (j *Job) drive(ctx context.Context) error {
	j.cancelled, j.cancel = context.WithCancel(context.Background())
	defer j.cancel()
	j.obstacles.known = map[string]*obstacle{}
	for {
		err := j.attempt(ctx)
		if !record.Unavailable(err) || ctx.Err() != nil {
			return err
		}
		slog.Warn("the database is out of reach; the run goes on when it is back", "run", j.Run.GetId(), "error", err)
		for record.Unavailable(err) && sleep(ctx, retryEvery) {
			err = j.store.Void(record.Scope(j.Run.GetId()))
		}
		if err != nil {
			return err
		}
		// A commit whose answer was lost may have begun a wait.
		j.clock.Suspect()
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (j *Job) attempt(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	err := j.schedule(ctx, func(claim *record.Claim) {
		j.claims.Add(1)
		workers.Go(func() {
			if err := (&worker{Job: j, Copy: j.Copies[max(claim.Copy, 1)-1], claim: claim}).work(ctx); err != nil && !errors.Is(err, record.ErrClaimLost) {
				fail(err)
			}
			j.claims.Add(-1)
			j.Nudges.Send()
		})
	})
	if err != nil && !errors.Is(err, errResting) {
		fail(err)
	}
	// The last workers may still be telling the observer.
	workers.Wait()
	fail(nil)
	return err
}

// restAfter is how long a served job stays open with nothing to do.
const restAfter = 15 * time.Second

func (j *Job) schedule(ctx context.Context, start func(*record.Claim)) error {
	for lastClaim := time.Now(); ctx.Err() == nil; {
		turn, err := j.store.Claim(j.Run.GetId(), j.share(), j.store.Now())
		if err != nil || turn.Finished {
			return err
		}
		if turn.Cancelled {
			j.cancel()
		}
		for _, claim := range turn.Claims {
			lastClaim = time.Now()
			start(claim)
		}
		for _, holdup := range turn.Blocked {
			j.Observer.HeldUp(holdup)
		}
		if err := j.tendStalls(ctx, turn.Stalls); err != nil {
			return err
		}
		if !j.await(ctx, turn, time.Since(lastClaim)) {
			return errResting
		}
	}
	return context.Cause(ctx)
}

// share leaves the other coordinators their part of a served run's slots.
func (j *Job) share() int {
	if j.isDraining() {
		return 0
	}
	if !j.Run.GetServed() {
		return math.MaxInt32
	}
	servers := j.store.Servers()
	return (int(j.Run.GetParallel())+servers-1)/servers - int(j.claims.Load())
}

func (j *Job) isDraining() bool {
	select {
	case <-j.draining:
		return true
	default:
		return false
	}
}

// await returns when there is a reason to ask for work again, or false if the job should rest.
func (j *Job) await(ctx context.Context, turn record.Turn, quiet time.Duration) bool {
	var again, poll, rest <-chan time.Time
	if !turn.Again.IsZero() {
		again = time.After(turn.Again.Sub(j.store.Now()))
	}
	if turn.Blocked != nil {
		poll = time.After(min(max(quiet/10, 20*time.Millisecond), 3*time.Second))
	}
	draining := j.draining
	if j.claims.Load() > 0 {
		draining = nil
	} else if j.Run.GetServed() && again == nil && poll == nil {
		rest = time.After(restAfter)
	}
	select {
	case <-draining:
		return false
	case <-rest:
		return false
	case <-ctx.Done():
	case <-j.Nudges:
	case <-again:
	case <-poll:
	}
	return true
}
