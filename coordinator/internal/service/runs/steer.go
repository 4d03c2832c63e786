package runs

import (
	"context"
	"math"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// CancelRun returns at once. The run finishes after its clean-up.
func (s *Service) CancelRun(ctx context.Context, r *apiv1.CancelRunRequest) (*apiv1.CancelRunResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	defer s.Executor.Wake(r.GetRun())
	if err := s.Runs.Cancel(r.GetRun(), v.Caller.GetName()); err != nil {
		return nil, err
	}
	if v.Run.GetPublished() {
		if err := s.Published.GiveUp(ctx, r.GetRun()); err != nil {
			return nil, err
		}
	}
	return &apiv1.CancelRunResponse{}, nil
}

// CutWait is for trials only, so that no run that counts has waited less than its scenario says.
func (s *Service) CutWait(ctx context.Context, r *apiv1.CutWaitRequest) (*apiv1.CutWaitResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	if !v.Run.GetTrial() {
		return nil, refusal.New(connect.CodeFailedPrecondition, "run %d is not a trial, so its waits take their time", r.GetRun())
	}
	defer s.Executor.Wake(r.GetRun())
	if err := s.Waits.Cut(ctx, r.GetRun(), min(r.GetOrdinal(), math.MaxInt32), int(r.GetStep()), v.Caller.GetName()); err != nil {
		return nil, err
	}
	return &apiv1.CutWaitResponse{}, nil
}

// ReleaseRun frees what the handlers of a run have kept since they overran.
func (s *Service) ReleaseRun(ctx context.Context, r *apiv1.ReleaseRunRequest) (*apiv1.ReleaseRunResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	released, err := s.Overruns.Release(r.GetRun(), v.Caller.GetName())
	if err != nil {
		return nil, err
	}
	if err := environments.GiveBackLocks(ctx, v.Run, s.Tickets, s.Now); err != nil {
		return nil, err
	}
	return &apiv1.ReleaseRunResponse{Released: convert.Each(released, convert.Overrun)}, nil
}

// PinRun keeps a run from being deleted, or lets it be.
func (s *Service) PinRun(ctx context.Context, r *apiv1.PinRunRequest) (*apiv1.PinRunResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	if err := s.Runs.Pin(r.GetRun(), !r.GetUnpin(), v.Caller.GetName()); err != nil {
		return nil, err
	}
	return &apiv1.PinRunResponse{}, nil
}
