package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Watcher hears of a run as it goes, from one goroutine at a time.
type Watcher interface {
	// Ended is called once for each of the run's scenarios, also those that an earlier process ended.
	Ended(*recordv1.Scenario)
	// Waiting is called when a scenario pauses.
	Waiting(*recordv1.Scenario)
	// HeldUp says why a scenario is taking longer than it should. It may say so many times.
	HeldUp(*apiv1.Holdup)
}

// Execution is a run that this process holds. End it with Stop and Close, or with Leave.
type Execution struct {
	app    *App
	id     int64
	copies copies
	job    *runner.Job
}

func (a *App) execution(id int64, all copies) *Execution {
	job := &runner.Job{Nudges: runner.NewSignal()}
	for _, t := range all {
		job.Copies = append(job.Copies, t.copy(t.mesh, false))
	}
	return &Execution{a, id, all, job}
}

// Run returns the run as it is stored now.
func (x *Execution) Run(ctx context.Context) (*recordv1.Run, error) {
	return x.app.store.Run(ctx, x.id)
}

// Summary says how far the run is.
func (x *Execution) Summary(ctx context.Context) (*apiv1.RunSummary, error) {
	run, err := x.Run(ctx)
	if err != nil {
		return nil, err
	}
	return x.app.summary(ctx, runView{run: run, role: member})
}

// Cancel cancels the run. Drive returns after the clean-up.
func (x *Execution) Cancel() error {
	defer x.job.Nudges.Send()
	return x.app.store.Cancel(x.id, localUser())
}

// Drive executes the run until it has finished. If ctx ends first, the run can be resumed.
func (x *Execution) Drive(ctx context.Context, watcher Watcher) (err error) {
	x.job.Run, err = x.app.store.Unseal(ctx, x.id)
	if err != nil {
		return err
	}
	r := &relay{watcher: watcher, told: map[uint32]bool{}, exporter: x.app.backend.Export(ctx, x.app.store, x.job.Run)}
	defer r.exporter.Close()
	x.job.Observer = r
	if err := errors.Join(r.exporter.CatchUp(ctx), x.catchUp(ctx, r, recordv1.Phase_PHASE_DONE), x.catchUp(ctx, r, recordv1.Phase_PHASE_WAITING)); err != nil {
		return err
	}
	if err := x.app.runner.Drive(ctx, x.job); err != nil {
		return err
	}
	return x.catchUp(ctx, r, recordv1.Phase_PHASE_DONE)
}

// maxWaitsRecalled bounds the waiting scenarios that a resume tells of one by one.
const maxWaitsRecalled = 20

// catchUp tells of the scenarios in a phase that this process did not put there.
func (x *Execution) catchUp(ctx context.Context, r *relay, phase recordv1.Phase) error {
	ordinals, err := x.app.store.Ordinals(ctx, x.id, phase, 0)
	if phase == recordv1.Phase_PHASE_WAITING {
		ordinals = ordinals[:min(len(ordinals), maxWaitsRecalled)]
	}
	for _, ordinal := range ordinals {
		if r.told[ordinal] {
			continue
		}
		scenario, err := x.app.store.Scenario(ctx, x.id, ordinal)
		if err != nil {
			return err
		}
		r.tell(scenario)
	}
	return err
}

// relay passes what the runner observes on to a watcher and the exporter of traces.
type relay struct {
	exporter *tracing.Exporter

	mu      sync.Mutex
	watcher Watcher
	told    map[uint32]bool
}

func (r *relay) Rested(s *recordv1.Scenario) {
	r.exporter.Note(s.GetPlan().GetOrdinal())
	r.tell(s)
}

func (r *relay) tell(s *recordv1.Scenario) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.GetPhase() == recordv1.Phase_PHASE_DONE {
		r.told[s.GetPlan().GetOrdinal()] = true
		r.watcher.Ended(s)
	} else {
		r.watcher.Waiting(s)
	}
}

func (r *relay) HeldUp(h *apiv1.Holdup) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watcher.HeldUp(h)
}

// Report writes the finished run in a format.
func (x *Execution) Report(ctx context.Context, w io.Writer, format string) error {
	return x.app.report(ctx, w, x.id, format, 0)
}

// Groups groups the run's failures by their causes.
func (x *Execution) Groups(ctx context.Context) ([]*apiv1.ErrorGroup, error) {
	return x.app.groups(ctx, x.job.Run)
}

// exportDelay is a little more than OpenTelemetry's exporters hold a span by default.
const exportDelay = 6 * time.Second

// Stop ends the run's services, and takes the last spans.
func (x *Execution) Stop(ctx context.Context, failed bool, notify Notify) {
	if failed && x.job.Run.GetLaunch().GetOtlpShared() {
		notify("Waiting a few seconds for the last spans of the components…")
		select {
		case <-ctx.Done():
		case <-time.After(exportDelay):
		}
	}
	run, _ := x.Run(ctx)
	x.copies.end(cmp.Or(run, x.job.Run), failed, notify)
}

// Close notes that nothing is left to do for the finished run.
func (x *Execution) Close(ctx context.Context) error { return x.app.conclude(ctx, x.id) }

// Leave lets go of the run's teams. Its services linger for a resume.
func (x *Execution) Leave() { x.copies.close() }
