package runner

import (
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Dry returns what a dry run makes of a plan. It calls no team and stores nothing.
func Dry(run *recordv1.Run, p *recordv1.Plan) *recordv1.Scenario {
	state := engine.Restore(run, p, nil, engine.Secrets{})
	state.Handle(engine.Proceed{}, time.Now())
	return state.Scenario()
}
