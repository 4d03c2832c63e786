package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/sleep"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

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
	Run *recordv1.Run
	// KeyLost says that the run is cancelled, and that the secrets which all of its scenarios need cannot be read. No team is then called.
	KeyLost  bool
	Copies   []Copy
	Observer Observer
	// Nudges makes the job look at the record again.
	Nudges Signal

	record Record
	clock  Clock
	// wake makes this process look at a run, if it may execute it. Any other is found by its coordinator's sweep.
	wake func(run int64)
	// keeper is nil unless other records share the environment's locks.
	keeper *locks.Keeper
	// asked says that the last turn has asked for something that the keeper has not yet taken to the board.
	asked bool
	// stalledSince holds since when an overrun of another record has kept each set of locks.
	stalledSince map[plan.Locks]time.Time
	stock        *queue.Stock
	// shortSince holds since when the test data has had no rows for each kind of scenario.
	shortSince map[uint32]time.Time
	// draining closes when the job must hand its scenarios over, each after its present step.
	draining <-chan struct{}
	// cancelled ends once the record says that the run is cancelled.
	cancelled context.Context
	cancel    context.CancelFunc
	claims    atomic.Int32
	lenders   atomic.Int32
	blockers  blockers
	setUp     *setUpSecrets
	features  featureTexts
}

// ScenarioLabel is the profiler's label that a worker's context has, with the value RUN/ORDINAL.
const ScenarioLabel = "scenario"

// errIdle ends a served job that has nothing to do here for now.
var errIdle = errors.New("nothing to do")

// drive takes an outage of the record as a crash of its own, and then resumes.
func (j *Job) drive(ctx context.Context) error {
	j.cancelled, j.cancel = context.WithCancel(context.Background())
	defer j.cancel()
	j.setUp = newSetUpSecrets()
	j.stock = queue.NewStock(j.Copies[0].TestData)
	for {
		err := j.runWorkers(ctx)
		if !database.Unavailable(err) || ctx.Err() != nil {
			return err
		}
		slog.Warn(database.Describe(err)+"; the run goes on when it is back", "run", j.Run.GetId(), "error", err)
		if err := j.voidWhenBack(ctx); err != nil {
			return err
		}
		// A commit whose answer was lost may have begun a wait.
		j.clock.Suspect()
	}
}

// voidWhenBack gives up the job's claims, as soon as the record is within reach.
func (j *Job) voidWhenBack(ctx context.Context) error {
	for sleep.For(ctx, retryEvery) {
		err := j.record.Coordinators.Void(queue.Scope(j.Run.GetId()))
		if !database.Unavailable(err) {
			return err
		}
	}
	return context.Cause(ctx)
}

// runWorkers starts a worker for each claim. The first error stops them all.
func (j *Job) runWorkers(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var workers sync.WaitGroup
	err := j.schedule(ctx, func(claim *queue.Claim) {
		j.claims.Add(1)
		workers.Go(func() { j.runWorker(ctx, claim, fail) })
	})
	if err != nil && !errors.Is(err, errIdle) {
		fail(err)
	}
	// The last workers may still be telling the observer.
	workers.Wait()
	return err
}

func (j *Job) runWorker(ctx context.Context, claim *queue.Claim, fail context.CancelCauseFunc) {
	ctx = pprof.WithLabels(ctx, pprof.Labels(ScenarioLabel, fmt.Sprintf("%d/%d", claim.Run, claim.Ordinal)))
	pprof.SetGoroutineLabels(ctx)
	w := &worker{Job: j, Copy: j.Copies[max(claim.Copy, 1)-1], claim: claim}
	err := w.work(ctx)
	if err != nil && !errors.Is(err, queue.ErrClaimLost) {
		fail(err)
	}
	if w.lending {
		j.lenders.Add(-1)
	}
	j.claims.Add(-1)
	j.Nudges.Send()
}

// idleAfter is how long a served job stays open with nothing to do.
const idleAfter = 15 * time.Second

// schedule claims scenarios until the run has finished.
func (j *Job) schedule(ctx context.Context, start func(*queue.Claim)) error {
	lastClaim := time.Now()
	for ctx.Err() == nil {
		// The claim sees all that the nudges so far were about.
		j.Nudges.clear()
		turn, err := j.takeTurn(ctx)
		if err != nil {
			return err
		}
		if turn.Finished {
			return nil
		}
		if turn.Cancelled {
			j.cancel()
		}
		for _, claim := range turn.Claims {
			lastClaim = time.Now()
			start(claim)
		}
		for _, run := range turn.Woken {
			j.wake(run)
		}
		for _, holdup := range turn.Blocked {
			if holdup.Reason != queue.AskingForRows {
				j.Observer.HeldUp(&apiv1.Holdup{Ordinal: holdup.Ordinal, Place: holdup.Place, Reason: holdup.Reason})
			}
		}
		if err := j.dropStalled(ctx, turn.Stalls); err != nil {
			return err
		}
		if err := j.dropStalledElsewhere(turn); err != nil {
			return err
		}
		if err := j.dropShort(turn); err != nil {
			return err
		}
		if err := j.awaitWork(ctx, turn, time.Since(lastClaim)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// takeTurn claims once more if it had to ask for a ticket, so that nobody is told of a holdup that is none.
func (j *Job) takeTurn(ctx context.Context) (queue.Turn, error) {
	environment := queue.Environment{Shared: j.keeper != nil, Stock: j.stock}
	if j.keeper == nil {
		return j.record.Queue.ClaimIn(environment, j.Run.GetId(), j.share(), j.record.Now())
	}
	if j.asked {
		j.keeper.Tend(ctx)
	}
	j.asked = false
	j.keeper.Refresh(ctx)
	share := j.share()
	first, err := j.record.Queue.ClaimIn(environment, j.Run.GetId(), share, j.record.Now())
	if err != nil || !first.Asked {
		return first, err
	}
	j.keeper.Tend(ctx)
	second, err := j.record.Queue.ClaimIn(environment, j.Run.GetId(), share-len(first.Claims), j.record.Now())
	if err != nil {
		return queue.Turn{}, err
	}
	if second.Asked {
		// Scenarios with the same requests ask for their rows one after the other.
		j.asked = true
		j.Nudges.Send()
	}
	second.Claims = append(first.Claims, second.Claims...)
	second.Woken = append(first.Woken, second.Woken...)
	return second, nil
}

// share leaves the other coordinators their part of a served run's slots.
func (j *Job) share() int {
	if closed(j.draining) {
		return 0
	}
	if !j.Run.GetServed() {
		return math.MaxInt32
	}
	servers := j.record.Coordinators.Servers()
	return (int(j.Run.GetParallel())+servers-1)/servers - int(j.claims.Load()) + int(j.lenders.Load())
}

// awaitWork returns when there is a reason to claim again, or errIdle if the job should end.
func (j *Job) awaitWork(ctx context.Context, turn queue.Turn, sinceClaim time.Duration) error {
	working := j.claims.Load() > 0
	if !working && closed(j.draining) {
		return errIdle
	}
	var again, poll, held, idle <-chan time.Time
	var draining <-chan struct{}
	if !turn.Again.IsZero() {
		again = time.After(turn.Again.Sub(j.record.Now()))
	}
	if turn.Blocked != nil {
		// Nothing tells when a lock comes free.
		poll = time.After(min(max(sinceClaim/10, 20*time.Millisecond), 3*time.Second))
	}
	if turn.Holding && !j.Run.GetServed() {
		held = time.After(heldPoll)
	}
	if !working {
		draining = j.draining
	}
	if !working && j.Run.GetServed() && again == nil && poll == nil {
		idle = time.After(idleAfter)
	}
	select {
	case <-draining:
		return errIdle
	case <-idle:
		return errIdle
	case <-ctx.Done():
	case <-j.Nudges:
	case <-again:
	case <-poll:
	case <-held:
	}
	return nil
}
