package runner

import (
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Dry returns what a dry run makes of a plan. It calls no team and stores nothing.
func Dry(run *recordv1.Run, p *recordv1.Plan) (*recordv1.Scenario, error) {
	state, err := engine.Restore(run, p, nil, engine.Secrets{})
	if err != nil {
		return nil, err
	}
	state.Handle(engine.Proceed{}, time.Now())
	return state.Scenario(), nil
}
