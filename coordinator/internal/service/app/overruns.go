package app

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/link"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// ReleaseRun frees what the handlers of a run have kept since they overran.
func (a *App) ReleaseRun(ctx context.Context, r *apiv1.ReleaseRunRequest) (*apiv1.ReleaseRunResponse, error) {
	v, err := a.see(ctx, r.GetRun(), member)
	if err != nil {
		return nil, err
	}
	released, err := a.store.ReleaseOverruns(r.GetRun(), v.caller.GetName())
	if err != nil {
		return nil, err
	}
	return &apiv1.ReleaseRunResponse{Released: summaries(released)}, nil
}

func summaries(overruns []record.Overrun) []*apiv1.Overrun {
	var all []*apiv1.Overrun
	for _, overrun := range overruns {
		all = append(all, overrun.Summary())
	}
	return all
}

// stillRunning needs no environment, as an overrun names its instance.
func (a *App) stillRunning(ctx context.Context, overruns []record.Overrun) []record.Overrun {
	pool := &link.Pool{}
	defer pool.Close()
	return runner.StillRunning(ctx, a.store, dispatch.NewMesh(pool, nil), overruns)
}

// tendOverruns ends those that are in nobody's way too.
func (s *Server) tendOverruns(ctx context.Context) error {
	overruns, err := s.store.AllOverruns(ctx)
	if err != nil {
		return err
	}
	s.stillRunning(ctx, overruns)
	return nil
}

// Overruns returns the run's handlers that may still be running.
func (x *Execution) Overruns(ctx context.Context) ([]*apiv1.Overrun, error) {
	overruns, err := x.app.store.Overruns(ctx, x.id)
	if err != nil {
		return nil, err
	}
	return summaries(x.app.stillRunning(ctx, overruns)), nil
}
