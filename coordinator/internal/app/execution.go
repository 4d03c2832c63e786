package app

import (
	"context"
	"errors"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/tracing"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Watcher hears of a run as it goes, from one goroutine at a time.
type Watcher interface {
	// Ended is called once for each of the run's scenarios, also those that an earlier process ended.
	Ended(*recordv1.Scenario)
	// Waiting is called when a scenario pauses.
	Waiting(*recordv1.Scenario)
	// HeldUp says why a scenario's step is taking longer than it should.
	HeldUp(p *recordv1.Plan, reason string)
}

// Execution is a run that this process holds. End it with Stop and Close, or with Leave.
type Execution struct {
	app   *App
	id    int64
	teams *teams
	job   *runner.Job
}

func (a *App) execution(id int64, t *teams) *Execution {
	return &Execution{a, id, t, &runner.Job{Store: a.store, Bus: a.bus, Mesh: t.mesh, Sweep: a.sweep}}
}

// Run returns the run as it is stored now.
func (x *Execution) Run(ctx context.Context) (*recordv1.Run, error) {
	return x.app.store.Run(ctx, x.id)
}

// Progress says how far the run is.
func (x *Execution) Progress(ctx context.Context) (record.Progress, error) {
	return x.app.store.Progress(ctx, x.id)
}

// Cancel cancels the run. Drive returns after the clean-up.
func (x *Execution) Cancel() error {
	defer x.job.Nudge()
	return x.app.store.Cancel(x.id)
}

// Drive executes the run until it has finished. If ctx ends first, the run can be resumed.
func (x *Execution) Drive(ctx context.Context, watcher Watcher) (err error) {
	if x.job.Run, err = x.app.store.Unseal(ctx, x.id); err != nil {
		return err
	}
	r := &relay{watcher: watcher, told: map[uint32]bool{}}
	if x.app.backend != nil {
		if r.exporter, err = x.app.backend.Export(ctx, x.app.store, x.job.Run); err != nil {
			return err
		}
		defer r.exporter.Close()
	}
	x.job.Observer = r
	if err := errors.Join(x.catchUp(ctx, r, recordv1.Phase_PHASE_DONE), x.catchUp(ctx, r, recordv1.Phase_PHASE_WAITING)); err != nil {
		return err
	}
	if err := x.job.Drive(ctx); err != nil {
		return err
	}
	return x.catchUp(ctx, r, recordv1.Phase_PHASE_DONE)
}

// maxWaitsRecalled bounds the waiting scenarios that a resume tells of one by one.
const maxWaitsRecalled = 20

// catchUp tells of the scenarios in a phase that this process did not put there.
func (x *Execution) catchUp(ctx context.Context, r *relay, phase recordv1.Phase) error {
	ordinals, err := x.app.store.Ordinals(ctx, x.id, phase)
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
	if r.exporter != nil {
		r.exporter.Note(s.GetPlan().GetOrdinal())
	}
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

func (r *relay) HeldUp(p *recordv1.Plan, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watcher.HeldUp(p, reason)
}

// Record returns the finished run, for its reports.
func (x *Execution) Record(ctx context.Context) (report.Record, error) {
	return x.app.Record(ctx, x.id)
}

// Record returns a run with its scenarios that have ended.
func (a *App) Record(ctx context.Context, id int64) (report.Record, error) {
	run, err := a.store.Run(ctx, id)
	if err != nil {
		return report.Record{}, err
	}
	sources, sourcesErr := a.store.Sources(ctx, id)
	manifests, manifestsErr := a.store.Manifests(ctx, run)
	ordinals, err := a.store.Ordinals(ctx, id, recordv1.Phase_PHASE_DONE)
	return report.Record{Run: run, Sources: sources, Manifests: manifests, Scenarios: func(yield func(*recordv1.Scenario, error) bool) {
		for _, ordinal := range ordinals {
			if !yield(a.store.Scenario(ctx, id, ordinal)) {
				return
			}
		}
	}}, errors.Join(err, sourcesErr, manifestsErr)
}

// Stop stops the run's services. It returns the folder of their logs, if they are kept.
func (x *Execution) Stop(keepLogs bool) (logs string) {
	if x.teams.stop(keepLogs); x.teams.services == nil || !keepLogs {
		return ""
	}
	return x.teams.services.Dir()
}

// Close notes that nothing is left to do for the finished run.
func (x *Execution) Close() error { return x.app.store.CloseRun(x.id) }

// Leave lets go of the run's teams. Its services linger for a resume.
func (x *Execution) Leave() { x.teams.close() }
