package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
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
	time     *timekeeper
	draining chan struct{}
	working  sync.WaitGroup

	mu   sync.Mutex
	jobs map[int64]Signal
}

// NewPool returns a pool that does nothing until it is started.
func NewPool(r Runner, host Host) *Pool {
	return &Pool{Runner: r, host: host, draining: make(chan struct{})}
}

// Start takes up the open runs. The name is one that all coordinators of the record share.
func (p *Pool) Start(name string, reapEvery time.Duration) {
	p.ctx, p.abort = context.WithCancel(context.Background())
	p.time = p.keepTime(p.ctx, record.Served, name, p.Nudge)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = map[int64]Signal{}
	p.working.Go(func() { p.patrol(reapEvery) })
}

// Nudge makes the pool look at a run.
func (p *Pool) Nudge(run int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if nudges := p.jobs[run]; nudges != nil {
		nudges.Send()
	} else if p.jobs != nil {
		nudges = NewSignal()
		p.jobs[run] = nudges
		p.working.Go(func() { p.attend(run, nudges) })
	}
}

// backOff keeps a run that cannot be executed from filling the log.
const backOff = 5 * time.Second

func (p *Pool) attend(run int64, nudges Signal) {
	for again := true; again; {
		select {
		case <-nudges:
		default:
		}
		if err := p.execute(run, nudges); err != nil && p.ctx.Err() == nil {
			slog.Error("cannot execute a run; trying again", "run", run, "error", err)
			nudges.Send()
			select {
			case <-p.draining:
			case <-time.After(backOff):
			}
		}
		p.mu.Lock()
		again = len(nudges) > 0 && p.jobs != nil
		if !again {
			delete(p.jobs, run)
		}
		p.mu.Unlock()
	}
}

func (p *Pool) execute(run int64, nudges Signal) error {
	j, closeJob, err := p.host.Open(p.ctx, run)
	if j == nil {
		return err
	}
	j.Nudges = nudges
	j.store = p.Store
	j.clock = p.time.clock
	j.draining = p.draining
	// A job that failed here before may have left claims behind.
	err = p.Store.Void(record.Scope(run))
	if err == nil {
		err = j.drive(p.ctx)
	}
	closeJob()
	switch {
	case err == nil:
		p.host.Changed(run)
		return p.host.Finish(p.ctx, run)
	case errors.Is(err, errResting) && !j.isDraining():
		return nil
	case errors.Is(err, errResting):
		err = nil
	}
	defer p.host.Changed(run)
	return errors.Join(err, p.Store.Void(record.Scope(run)))
}

// patrol takes over from coordinators that have died, and finds the work that no news has told of.
func (p *Pool) patrol(reapEvery time.Duration) {
	for swept, failing := (time.Time{}), false; ; {
		reaped, err := p.Store.Reap(p.ctx)
		if reaped > 0 {
			slog.Info("took over from a coordinator that is gone", "scenarios", reaped)
			p.time.clock.Suspect()
		}
		if err == nil && (reaped > 0 || failing || swept.IsZero() || p.Sweep > 0 && time.Since(swept) >= p.Sweep) {
			swept = time.Now()
			err = p.nudgeRestless(reaped > 0)
		}
		if err != nil && !failing {
			slog.Warn("cannot look for work; trying again", "error", err)
		}
		failing = err != nil
		select {
		case <-p.draining:
			return
		case <-time.After(reapEvery):
		}
	}
}

func (p *Pool) nudgeRestless(tell bool) error {
	runs, err := p.Store.Restless(p.ctx)
	for _, run := range runs {
		p.Nudge(run)
		if tell {
			p.host.Changed(run)
		}
	}
	return err
}

// Drain hands each scenario over after its present step, and after a time at once.
// A step that is left running is joined by the next coordinator.
func (p *Pool) Drain(ctx context.Context) {
	p.mu.Lock()
	p.jobs = nil
	p.mu.Unlock()
	close(p.draining)
	// The timers that fire from now on are for the others.
	p.time.stop()
	defer context.AfterFunc(ctx, p.abort)()
	p.working.Wait()
	p.abort()
	p.time.close(false)
}
