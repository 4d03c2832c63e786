package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/link"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// host gives a server's pool its runs.
type host struct{ *Server }

func (h host) Open(ctx context.Context, id int64) (*runner.Job, func(), error) {
	run, err := h.store.Run(ctx, id)
	if errors.Is(err, record.ErrNotFound) || err == nil && !run.GetServed() {
		return nil, nil, nil
	}
	if err == nil {
		run, err = h.store.Unseal(ctx, id)
	}
	if err != nil {
		return nil, nil, err
	}
	own, err := h.copyFor(ctx, run)
	if err != nil && (run.GetCancelled() || run.GetFinished() != nil) {
		// A run must be able to end though its environment is gone. Its clean-up is then reported as not delivered.
		own = runner.Copy{Mesh: dispatch.NewMesh(&link.Pool{}, nil)}
		err = nil
	}
	if err != nil {
		return nil, nil, err
	}
	o := &servedObserver{Server: h.Server, run: run, exporter: h.backend.Export(ctx, h.store, run)}
	return &runner.Job{Run: run, Copies: []runner.Copy{own}, Observer: o}, o.exporter.Close, nil
}

func (h host) copyFor(ctx context.Context, run *recordv1.Run) (runner.Copy, error) {
	if run.GetLaunch().GetServices() != nil {
		t, err := h.lentTo(ctx, run)
		if err != nil {
			return runner.Copy{}, err
		}
		return t.copy(t.mesh.Only(run.GetOnlyTeams()), false), nil
	}
	t, mesh, err := h.mesh(run.GetEnvironment(), run.GetOnlyTeams())
	if err != nil {
		return runner.Copy{}, err
	}
	return t.copy(mesh, true), nil
}

func (h host) Changed(run int64) { h.news.Tell(run) }

func (h host) Finish(ctx context.Context, id int64) error {
	if err := h.store.Hold(id); errors.Is(err, record.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	run, err := h.store.Run(ctx, id)
	if err == nil && h.backend != nil && !run.GetPublished() {
		// The other coordinators export their last spans meanwhile.
		time.Sleep(2 * tracing.ExportEvery)
		exporter := h.backend.Export(ctx, h.store, run)
		err = exporter.CatchUp(ctx)
		exporter.Close()
	}
	if progress, progressErr := h.store.Progress(ctx, id); err == nil && progressErr == nil {
		h.takeBack(run, progress.GetFailed())
	}
	if err == nil {
		err = h.conclude(ctx, id)
	}
	if errors.Is(err, engine.ErrNewer) {
		// A newer coordinator closes it.
		return h.store.LetGo(id)
	}
	if err == nil {
		slog.Info("run finished", "run", id, "project", run.GetProject())
		h.Changed(id)
	}
	return err
}

type servedObserver struct {
	*Server
	run      *recordv1.Run
	exporter *tracing.Exporter
	told     sync.Map
}

func (o *servedObserver) Rested(s *recordv1.Scenario) {
	o.exporter.Note(s.GetPlan().GetOrdinal())
	o.meters.count(o.run, s)
	o.news.Tell(o.run.GetId())
}

// HeldUp tells once, or coordinators that are all blocked would keep waking each other.
func (o *servedObserver) HeldUp(h *apiv1.Holdup) {
	if before, _ := o.told.Swap(h.GetOrdinal(), h.GetReason()); before != h.GetReason() {
		o.news.Tell(o.run.GetId())
	}
}

// pickUp finishes the runs that a command of its own was executing until it died.
func (s *Server) pickUp(ctx context.Context) error {
	abandoned, err := s.store.Abandoned(ctx)
	for _, id := range abandoned {
		s.once(ctx, fmt.Sprint("run ", id), time.Minute, func(ctx context.Context) error { return s.resume(ctx, id) })
	}
	return err
}

func (s *Server) resume(ctx context.Context, id int64) error {
	run, err := s.store.Run(ctx, id)
	launch := run.GetLaunch()
	// Loopback addresses, services and files mean something only on the machine that the run was started on.
	local := launch.GetServices() != nil || slices.ContainsFunc(slices.Concat(launch.GetTeamAddresses(), launch.GetOverrideAddresses()), link.Loopback)
	files := slices.ContainsFunc(launch.GetReports(), func(r *recordv1.Report) bool { return r.GetPath() != "" }) || launch.GetPublish() != ""
	if err != nil || s.store.Shared() && local || run.GetFinished() != nil && files {
		return err
	}
	x, err := s.Resume(ctx, id, Site{})
	if errors.Is(err, ErrLive) {
		return nil
	}
	if err != nil {
		return err
	}
	defer x.Leave()
	slog.Info("picked up a run whose process is gone", "run", id)
	err = x.Drive(ctx, unwatched{})
	if err == nil {
		x.Stop(ctx, false, logged)
		if !files {
			return x.Close(ctx)
		}
	}
	// Only resume writes the reports, and publishes.
	return errors.Join(err, s.store.LetGo(id))
}

type unwatched struct{}

func (unwatched) Ended(*recordv1.Scenario)   {}
func (unwatched) Waiting(*recordv1.Scenario) {}
func (unwatched) HeldUp(*apiv1.Holdup)       {}
