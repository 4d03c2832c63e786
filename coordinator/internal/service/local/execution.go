package local

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Execution is a run that this process holds. End it with Stop and Close, or with Leave.
type Execution struct {
	executor *Executor
	id       int64
	copies   environments.Copies
	job      *runner.Job
}

// Run returns the run as it is stored now.
func (x *Execution) Run(ctx context.Context) (*recordv1.Run, error) {
	return x.executor.Runs.Get(ctx, x.id)
}

// Summary says how far the run is.
func (x *Execution) Summary(ctx context.Context) (*apiv1.RunSummary, error) {
	return x.executor.Results.SummaryOf(ctx, x.id)
}

// Cancel cancels the run. Drive returns after the clean-up.
func (x *Execution) Cancel() error {
	defer x.job.Nudges.Send()
	return x.executor.Runs.Cancel(x.id, access.LocalUser())
}

// maxWaitsRecalled bounds the waiting scenarios that a resume tells of one by one.
const maxWaitsRecalled = 20

// Drive executes the run until it has finished. If ctx ends first, the run can be resumed.
func (x *Execution) Drive(ctx context.Context, watcher Watcher) error {
	run, keyLost, err := x.executor.Runs.ForExecution(ctx, x.id)
	if err != nil {
		return err
	}
	exporter := x.executor.Export(ctx, run)
	defer exporter.Close()
	r := &relay{watcher: watcher, told: map[uint32]bool{}, exporter: exporter}
	x.job.Run = run
	x.job.KeyLost = x.job.KeyLost || keyLost
	x.job.Observer = r
	if err := exporter.CatchUp(ctx); err != nil {
		return err
	}
	if err := x.catchUp(ctx, r, recordv1.Phase_PHASE_DONE); err != nil {
		return err
	}
	if err := x.catchUp(ctx, r, recordv1.Phase_PHASE_WAITING); err != nil {
		return err
	}
	if err := x.executor.Runner.Drive(ctx, x.job); err != nil {
		return err
	}
	return x.catchUp(ctx, r, recordv1.Phase_PHASE_DONE)
}

// catchUp tells of the scenarios in a phase that this process did not put there.
func (x *Execution) catchUp(ctx context.Context, r *relay, phase recordv1.Phase) error {
	ordinals, err := x.executor.Journal.Ordinals(ctx, x.id, phase, 0)
	if err != nil {
		return err
	}
	if phase == recordv1.Phase_PHASE_WAITING {
		ordinals, err = x.withHeld(ctx, ordinals[:min(len(ordinals), maxWaitsRecalled)])
		if err != nil {
			return err
		}
	}
	for _, ordinal := range ordinals {
		if r.told[ordinal] {
			continue
		}
		scenario, err := x.executor.Journal.Scenario(ctx, x.id, ordinal)
		if err != nil {
			return err
		}
		if !x.goesOnAtOnce(scenario) {
			r.tell(scenario)
		}
	}
	return nil
}

// goesOnAtOnce says that a scenario's hold or wait has come to its end while no process had the run.
func (x *Execution) goesOnAtOnce(s *recordv1.Scenario) bool {
	if s.GetPhase() != recordv1.Phase_PHASE_WAITING {
		return false
	}
	until := view.Current(s).GetDue()
	if hold := s.GetHold(); hold != nil {
		until = hold.GetUntil()
	}
	return x.job.Run.GetCancelled() || !until.AsTime().After(x.executor.Now())
}

// withHeld adds the first few held scenarios, which waits must not crowd out.
func (x *Execution) withHeld(ctx context.Context, ordinals []uint32) ([]uint32, error) {
	held, err := x.executor.Journal.Held(ctx, x.id, maxWaitsRecalled)
	if err != nil {
		return nil, err
	}
	for _, scenario := range held {
		if !slices.Contains(ordinals, scenario.Ordinal) {
			ordinals = append(ordinals, scenario.Ordinal)
		}
	}
	return ordinals, nil
}

// Report writes the finished run in a format.
func (x *Execution) Report(ctx context.Context, w io.Writer, format string) error {
	return x.executor.Results.Report(ctx, w, x.id, format, 0)
}

// Groups groups the run's failures by their causes.
func (x *Execution) Groups(ctx context.Context) ([]*apiv1.ErrorGroup, error) {
	return x.executor.Results.Groups(ctx, x.job.Run)
}

// Overruns returns the run's handlers that may still be running.
func (x *Execution) Overruns(ctx context.Context) ([]*apiv1.Overrun, error) {
	overruns, err := x.executor.Overruns.OfRun(ctx, x.id)
	if err != nil {
		return nil, err
	}
	return convert.Each(x.executor.stillRunning(ctx, overruns), convert.Overrun), nil
}

// Stop ends the run's services, and takes the last spans.
func (x *Execution) Stop(ctx context.Context, failed bool, notify environments.Notify) {
	// A run that has passed needs them too, as they say which components and versions it has tested.
	if x.job.Run.GetLaunch().GetOtlpShared() {
		notify("Waiting a few seconds for the last spans of the components…")
		select {
		case <-ctx.Done():
		case <-time.After(traces.ExportDelay):
		}
	}
	// Only the stored run says whether it has been cancelled, but the services must end without that too.
	run, err := x.Run(ctx)
	if err != nil {
		run = x.job.Run
	}
	if err := x.executor.NoteBreaks(ctx, run); err != nil {
		slog.Warn("cannot note whether the run has lost spans", "error", err)
	}
	x.executor.Launcher.End(x.copies, run, failed, notify)
	if err := x.executor.NoteLastLosses(ctx, run); err != nil {
		slog.Warn("cannot note whether the run has lost its last spans", "error", err)
	}
}

// Close notes that nothing is left to do for the finished run.
func (x *Execution) Close(ctx context.Context) error { return x.executor.Closer.Close(ctx, x.id) }

// Leave lets go of the run's teams. Its services linger for a resume.
func (x *Execution) Leave() { x.copies.Close() }
