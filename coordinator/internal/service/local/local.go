// Package local executes a run that belongs to one process: that of `stepmesh run`, or one that has taken it over.
// It drives the runner, and tells a watcher what happens.
package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/conclude"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ErrLive says that a run's own process is still executing it.
var ErrLive = queue.ErrHeld

// Executor starts and resumes local runs.
type Executor struct {
	Submitter    *submit.Local
	Launcher     *environments.Launcher
	Runner       runner.Runner
	Bus          *timers.Bus
	Runs         *runs.Runs
	Journal      *journal.Journal
	Overruns     *queue.Overruns
	Coordinators *queue.Coordinators
	Results      *results.Reader
	Closer       *conclude.Closer
	// Export returns what sends the traces of a run to a backend.
	Export func(context.Context, *recordv1.Run) *tracing.Exporter
	// NoteBreaks marks the traces of a run as incomplete, if they may be.
	NoteBreaks func(context.Context, *recordv1.Run) error
	// NoteLastLosses does the same for the time in which its services stopped.
	NoteLastLosses func(context.Context, *recordv1.Run) error
	// SharedRecord says that other machines may use the record too.
	SharedRecord bool
	// Now is the record's clock.
	Now func() time.Time
}

// Start submits a run. Nothing is sent until it is driven.
func (e *Executor) Start(ctx context.Context, request submit.Request, site environments.Site, notify environments.Notify) (*Execution, error) {
	run := request.Run
	copies, err := e.Submitter.Submit(ctx, request, site, notify)
	if err != nil {
		return nil, err
	}
	return e.execution(run.GetId(), copies), nil
}

// Resume takes over a run whose process is gone, and finds its teams again. Where
// moved has overrides or a Consul, they take the place of the run's own.
func (e *Executor) Resume(ctx context.Context, id int64, moved environments.Site) (*Execution, error) {
	return e.resume(ctx, id, moved, false)
}

// ResumeToCancel is [Executor.Resume], and cancels the run. It also takes a run whose services cannot start because the key is lost.
func (e *Executor) ResumeToCancel(ctx context.Context, id int64, moved environments.Site) (*Execution, error) {
	x, err := e.resume(ctx, id, moved, true)
	if err != nil {
		return nil, err
	}
	if err := x.Cancel(); err != nil {
		x.Leave()
		return nil, err
	}
	return x, nil
}

func (e *Executor) resume(ctx context.Context, id int64, moved environments.Site, cancelling bool) (*Execution, error) {
	run, err := e.Runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := e.Bus.Check(ctx); err != nil {
		return nil, err
	}
	lost, err := e.Runs.WithLostKey(ctx)
	if err != nil {
		return nil, err
	}
	if slices.Contains(lost, id) && !cancelling && !run.GetCancelled() {
		// The run would otherwise fail only when its wait is over.
		return nil, fmt.Errorf("run %d: %w", id, vault.ErrOtherKey)
	}
	if err := e.Coordinators.Adopt(ctx, id); err != nil {
		return nil, err
	}
	copies, err := e.findTeams(ctx, run, moved)
	if errors.Is(err, vault.ErrOtherKey) && (cancelling || run.GetCancelled()) {
		job := &runner.Job{Nudges: runner.NewSignal(), KeyLost: true, Copies: make([]runner.Copy, max(run.GetCopies(), 1))}
		return &Execution{executor: e, id: id, job: job}, nil
	}
	if err != nil {
		letGoErr := e.Coordinators.LetGo(id)
		return nil, fmt.Errorf("run %d: %w", id, errors.Join(err, letGoErr))
	}
	return e.execution(id, copies), nil
}

func (e *Executor) findTeams(ctx context.Context, run *recordv1.Run, moved environments.Site) (environments.Copies, error) {
	copies, err := e.Launcher.TakeOver(ctx, run, moved)
	if err != nil {
		return nil, err
	}
	if moved.Overrides == nil {
		return copies, nil
	}
	if err := e.Runs.AddReplacedTeams(run.GetId(), copies[0].ReplacedTeams()); err != nil {
		copies.Close()
		return nil, err
	}
	return copies, nil
}

func (e *Executor) execution(id int64, copies environments.Copies) *Execution {
	job := &runner.Job{Nudges: runner.NewSignal(), Copies: copies.ForRunner()}
	return &Execution{executor: e, id: id, copies: copies, job: job}
}

// Unfinished returns the ids of the runs that have not finished, oldest first: those of a shared coordinator, or the others.
func (e *Executor) Unfinished(ctx context.Context, served bool) ([]int64, error) {
	return e.Coordinators.OpenRuns(ctx, served)
}

// Abandoned returns the unfinished runs whose process is gone.
func (e *Executor) Abandoned(ctx context.Context) ([]int64, error) {
	return e.Coordinators.Abandoned(ctx)
}

// stillRunning needs no environment, as an overrun names its instance.
func (e *Executor) stillRunning(ctx context.Context, overruns []queue.Overrun) []queue.Overrun {
	pool := &link.Pool{}
	defer pool.Close()
	return runner.StillRunning(ctx, e.Overruns, dispatch.NewMesh(pool, nil), overruns)
}
