package app

import (
	"context"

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
	response := &apiv1.ReleaseRunResponse{}
	for _, overrun := range released {
		response.Released = append(response.Released, overrun.Summary())
	}
	return response, nil
}
