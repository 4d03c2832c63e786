package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/internal/link"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// PickUp is the chore by which a shared coordinator finishes the runs that a command was executing until it died.
func (e *Executor) PickUp(ctx context.Context, group *chores.Group) error {
	abandoned, err := e.Abandoned(ctx)
	if err != nil {
		return err
	}
	for _, id := range abandoned {
		group.Once(fmt.Sprint("run ", id), time.Minute, func(ctx context.Context) error { return e.pickUp(ctx, id) })
	}
	return nil
}

func (e *Executor) pickUp(ctx context.Context, id int64) error {
	run, err := e.Runs.Get(ctx, id)
	if err != nil {
		return err
	}
	if e.SharedRecord && boundToMachine(run.GetLaunch()) {
		return nil
	}
	if run.GetFinished() != nil && needsResume(run.GetLaunch()) {
		return nil
	}
	x, err := e.Resume(ctx, id, environments.Site{})
	if errors.Is(err, ErrLive) {
		return nil
	}
	if err != nil {
		return err
	}
	defer x.Leave()
	slog.Info("picked up a run whose process is gone", "run", id)
	if err := x.Drive(ctx, unwatched{}); err != nil {
		letGoErr := e.Coordinators.LetGo(id)
		return errors.Join(err, letGoErr)
	}
	x.Stop(ctx, false, environments.Logged)
	if needsResume(run.GetLaunch()) {
		return e.Coordinators.LetGo(id)
	}
	return x.Close(ctx)
}

// boundToMachine says that a run has services or loopback addresses, which mean something only where it was started.
func boundToMachine(launch *recordv1.Launch) bool {
	addresses := slices.Concat(launch.GetTeamAddresses(), launch.GetOverrideAddresses())
	return launch.GetServices() != nil || slices.ContainsFunc(addresses, link.Loopback)
}

// needsResume says that a run has reports to write or is to be published, which only `stepmesh resume` does.
func needsResume(launch *recordv1.Launch) bool {
	return launch.GetPublish() != "" || slices.ContainsFunc(launch.GetReports(), func(r *recordv1.Report) bool { return r.GetPath() != "" })
}

type unwatched struct{}

func (unwatched) Ended(*recordv1.Scenario)   {}
func (unwatched) Waiting(*recordv1.Scenario) {}
func (unwatched) HeldUp(*apiv1.Holdup)       {}
