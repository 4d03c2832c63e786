// Package served executes a shared coordinator's share of the served runs. It gives the runner's
// pool its jobs, closes the runs that have finished, and spreads the news of every change.
package served

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/conclude"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Executor executes nothing until it is started. Until then it has nobody to tell of a change either.
type Executor struct {
	Runner       runner.Runner
	Bus          *timers.Bus
	Environments *environments.Shared
	Runs         *runs.Runs
	Queue        *queue.Queue
	Overruns     *queue.Overruns
	Coordinators *queue.Coordinators
	Closer       *conclude.Closer
	// Export returns what sends the traces of a run to a backend. Exporting says that there is one.
	Export    func(context.Context, *recordv1.Run) *tracing.Exporter
	Exporting bool

	pool   *runner.Pool
	news   *timers.News
	meters *meters
}

// Start takes up the open runs, as the coordinator named self. The news goes on until ctx ends.
func (e *Executor) Start(ctx context.Context, self string, lease time.Duration) error {
	scope, err := e.Coordinators.Identity()
	if err != nil {
		return err
	}
	e.meters = newMeters(e.Queue)
	e.pool = runner.NewPool(e.Runner, host{executor: e})
	e.news, err = e.Bus.News(ctx, scope, self, e.pool.Nudge)
	if err != nil {
		return err
	}
	e.pool.Start(scope, lease/5)
	return nil
}

// Drain hands the runs over to the other coordinators. It waits for the steps in flight until ctx ends.
func (e *Executor) Drain(ctx context.Context) {
	// The others take its share of the slots. If this fails they do so when its lease runs out.
	_ = e.Coordinators.Serve(false)
	e.pool.Drain(ctx)
}

// Wake makes every coordinator and follower look at a run.
func (e *Executor) Wake(run int64) {
	if e.pool != nil {
		e.pool.Nudge(run)
	}
	e.Tell(run)
}

// Tell tells the followers of a run and the other coordinators that it has changed.
func (e *Executor) Tell(run int64) {
	if e.news != nil {
		e.news.Tell(run)
	}
}

// Listen signals the changes of a run until stop is called.
func (e *Executor) Listen(run int64) (changes <-chan struct{}, stop func()) {
	if e.news == nil {
		return nil, func() {}
	}
	return e.news.Listen(run)
}

// Finish closes a run that has finished. Several coordinators may try, and one does it.
func (e *Executor) Finish(ctx context.Context, id int64) error {
	err := e.Coordinators.Hold(id)
	if errors.Is(err, queue.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	err = e.close(ctx, id)
	if errors.Is(err, engine.ErrNewer) {
		// A newer coordinator closes it.
		return e.Coordinators.LetGo(id)
	}
	return err
}

func (e *Executor) close(ctx context.Context, id int64) error {
	run, err := e.Runs.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := e.exportRest(ctx, run); err != nil {
		return err
	}
	counted, err := e.Queue.Progress(ctx, id)
	if err != nil {
		return err
	}
	progress, err := convert.Progress(counted)
	if err != nil {
		return err
	}
	e.Environments.TakeBack(run, progress.GetFailed())
	if err := e.Closer.Close(ctx, id); err != nil {
		return err
	}
	slog.Info("run finished", "run", id, "project", run.GetProject())
	e.Tell(id)
	return nil
}

// exportRest sends the spans of a run that no coordinator has sent.
func (e *Executor) exportRest(ctx context.Context, run *recordv1.Run) error {
	if !e.Exporting || run.GetPublished() {
		return nil
	}
	// The other coordinators export their last spans meanwhile.
	time.Sleep(2 * tracing.ExportEvery)
	exporter := e.Export(ctx, run)
	defer exporter.Close()
	return exporter.CatchUp(ctx)
}

// TendOverruns is the chore that ends the overruns whose handlers have returned, also those that are in nobody's way.
func (e *Executor) TendOverruns(ctx context.Context) error {
	overruns, err := e.Overruns.All(ctx)
	if err != nil {
		return err
	}
	pool := &link.Pool{}
	defer pool.Close()
	runner.StillRunning(ctx, e.Overruns, dispatch.NewMesh(pool, nil), overruns)
	return nil
}
