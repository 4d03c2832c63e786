package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// Host gives a pool what it needs to execute served runs.
type Host interface {
	// Open returns a run's job, and what to call when that has ended. The job is nil for a run that is not served.
	Open(ctx context.Context, run int64) (j *Job, closeJob func(), err error)
	// Finish closes a run that has finished. Several coordinators may try.
	Finish(ctx context.Context, run int64) error
	// Changed says that another coordinator may find work in a run.
	Changed(run int64)
}

// Pool executes its share of the served runs. A run that only waits costs it nothing.
type Pool struct {
	Runner
	host Host

	// ctx ends the jobs at once.
	ctx      context.Context
	abort    context.CancelFunc
	waker    *waker
	keepers  *keepers
	draining chan struct{}
	working  sync.WaitGroup
	// swept is when the patrol last asked which runs have work.
	swept time.Time

	mu sync.Mutex
	// jobs is nil before the start, and once the pool drains.
	jobs map[int64]Signal
}

// NewPool returns a pool that does nothing until it is started.
func NewPool(r Runner, host Host) *Pool {
	return &Pool{Runner: r, host: host, draining: make(chan struct{})}
}

// Start takes up the open runs. The name is one that all coordinators of the record share.
func (p *Pool) Start(name string, reapEvery time.Duration) {
	p.ctx, p.abort = context.WithCancel(context.Background())
	p.waker = p.startWaker(p.ctx, queue.Served, name, p.Nudge)
	p.keepers = newKeepers(p.ctx, p.Record, p.Nudge)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = map[int64]Signal{}
	p.working.Go(func() { p.patrol(reapEvery) })
}

// Nudge makes the pool look at a run.
func (p *Pool) Nudge(run int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.jobs == nil {
		return
	}
	if nudges := p.jobs[run]; nudges != nil {
		nudges.Send()
		return
	}
	nudges := NewSignal()
	p.jobs[run] = nudges
	p.working.Go(func() { p.keepExecuting(run, nudges) })
}

// backOff keeps a run that cannot be executed from filling the log.
const backOff = 5 * time.Second

// pauseAfter is short after an outage of the record, which must not hold the run up for longer than it lasts.
func pauseAfter(err error) time.Duration {
	if database.Unavailable(err) {
		return 2 * retryEvery
	}
	return backOff
}

// keepExecuting has one job after another for a run, for as long as it is nudged.
func (p *Pool) keepExecuting(run int64, nudges Signal) {
	for {
		nudges.clear()
		err := p.execute(run, nudges)
		if err != nil && p.ctx.Err() == nil {
			slog.Error("cannot execute a run; trying again", "run", run, "error", err)
			nudges.Send()
			p.sleep(pauseAfter(err))
		}
		if p.forgetUnlessNudged(run, nudges) {
			return
		}
	}
}

// sleep returns false, at once, if the pool drains.
func (p *Pool) sleep(d time.Duration) bool {
	select {
	case <-p.draining:
		return false
	case <-time.After(d):
		return true
	}
}

func (p *Pool) forgetUnlessNudged(run int64, nudges Signal) (forgotten bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(nudges) > 0 && p.jobs != nil {
		return false
	}
	delete(p.jobs, run)
	return true
}

func (p *Pool) execute(run int64, nudges Signal) error {
	j, closeJob, err := p.host.Open(p.ctx, run)
	if j == nil {
		return err
	}
	err = p.drive(j, nudges)
	closeJob()
	if err == nil {
		// Telling of a run that had finished before would make the coordinators wake each other for ever.
		if j.Run.GetFinished() == nil {
			p.host.Changed(run)
		}
		return p.host.Finish(p.ctx, run)
	}
	idle := errors.Is(err, errIdle)
	if idle && !closed(p.draining) {
		return nil
	}
	// The other coordinators go on with the run.
	voidErr := p.Record.Coordinators.Void(queue.Scope(run))
	p.host.Changed(run)
	if idle {
		return voidErr
	}
	return errors.Join(err, voidErr)
}

func (p *Pool) drive(j *Job, nudges Signal) error {
	j.Nudges = nudges
	j.record = p.Record
	j.clock = p.waker.clock
	j.wake = p.Nudge
	j.draining = p.draining
	j.keeper = p.keepers.of(j)
	// A job that failed here before may have left claims behind.
	if err := p.Record.Coordinators.Void(queue.Scope(j.Run.GetId())); err != nil {
		return err
	}
	return j.drive(p.ctx)
}

// patrol looks for work until the pool drains. It logs only the first of a row of failures.
func (p *Pool) patrol(reapEvery time.Duration) {
	failing := false
	for {
		err := p.lookForWork(failing)
		if err != nil && !failing {
			slog.Warn("cannot look for work; trying again", "error", err)
		}
		failing = err != nil
		if !p.sleep(reapEvery) {
			return
		}
	}
}

// lookForWork takes over from coordinators that have died, and finds the work that no news has told of.
func (p *Pool) lookForWork(failedBefore bool) error {
	reaped, err := p.Record.Coordinators.Reap(p.ctx)
	if reaped > 0 {
		slog.Info("took over from a coordinator that is gone", "scenarios", reaped)
		p.waker.clock.Suspect()
	}
	if err != nil {
		return err
	}
	if err := p.adoptTickets(); err != nil {
		return err
	}
	if reaped == 0 && !failedBefore && !p.sweepIsDue() {
		return nil
	}
	p.swept = time.Now()
	runs, err := p.Record.Queue.RunsWithWork(p.ctx)
	if err != nil {
		return err
	}
	for _, run := range runs {
		p.Nudge(run)
		if reaped > 0 {
			p.host.Changed(run)
		}
	}
	return nil
}

func (p *Pool) sweepIsDue() bool {
	if p.swept.IsZero() {
		return true
	}
	return p.Sweep > 0 && time.Since(p.swept) >= p.Sweep
}

// Drain hands each scenario over after its present step, and after a time at once.
// A step that is left running is joined by the next coordinator.
func (p *Pool) Drain(ctx context.Context) {
	p.mu.Lock()
	p.jobs = nil
	p.mu.Unlock()
	close(p.draining)
	// The timers that fire from now on are for the others.
	p.waker.stop()
	stop := context.AfterFunc(ctx, p.abort)
	defer stop()
	p.working.Wait()
	p.abort()
	p.keepers.close()
	p.waker.close(false)
}
