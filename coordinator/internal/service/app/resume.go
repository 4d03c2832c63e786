package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
)

// ErrLive says that a run's own process is still executing it.
var ErrLive = record.ErrHeld

// Unfinished returns the ids of the runs that have not finished, oldest first: those of a shared coordinator, or the others.
func (a *App) Unfinished(ctx context.Context, served bool) ([]int64, error) {
	return a.store.OpenRuns(ctx, served)
}

// Resume takes over a run whose process is gone, and finds its teams again. Where
// moved has addresses or a Consul, they take the place of the run's own.
func (a *App) Resume(ctx context.Context, id int64, moved Site) (*Execution, error) {
	run, err := a.store.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := a.runner.Bus.Check(ctx); err != nil {
		return nil, err
	}
	if err := a.store.Adopt(ctx, id); err != nil {
		return nil, err
	}
	all := a.newCopies(int(run.GetCopies()))
	launch := run.GetLaunch()
	site := Site{
		Environment: run.GetEnvironment(), OnlyTeams: run.GetOnlyTeams(), Consul: cmp.Or(moved.Consul, launch.GetConsul()),
		Addresses: launch.GetTeamAddresses(), Overrides: launch.GetOverrideAddresses(),
	}
	if moved.Overrides != nil {
		site.Addresses = slices.Concat(site.Overrides, site.Addresses)
		site.Overrides = moved.Overrides
	}
	if launch.GetOtlpAddress() != "" {
		all[0].spans, err = a.openSpanPort(ctx, launch.GetOtlpAddress())
		if err != nil {
			slog.Warn("the spans of components are lost from here on", "error", err)
		}
	}
	err = all.each(func(i int, t *teams) error {
		if i >= len(launch.GetServices()) {
			return t.resume(ctx, site, "", run)
		}
		return t.resume(ctx, site, filepath.Join(servicesIn(a.dir), launch.GetServices()[i]), run)
	})
	if err == nil && moved.Overrides != nil {
		err = a.store.AddReplacedTeams(id, all[0].replaced())
	}
	if err != nil {
		all.close()
		return nil, fmt.Errorf("run %d: %w", id, errors.Join(err, a.store.LetGo(id)))
	}
	return a.execution(id, all), nil
}

// Abandoned returns the unfinished runs whose process is gone.
func (a *App) Abandoned(ctx context.Context) ([]int64, error) { return a.store.Abandoned(ctx) }
