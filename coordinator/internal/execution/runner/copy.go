package runner

import (
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Copy is one copy of a run's environment. Most runs have one.
type Copy struct {
	Mesh *dispatch.Mesh
	// Provider is nil if all that the copy can have is running.
	Provider Provider
	// Parameters, unless it is nil, returns those that go over the run's.
	Parameters func() map[string]string
	// Logs is nil for a copy with no services.
	Logs *Logs
	// Locks is nil unless other records share the environment's locks.
	Locks *locks.Settings
	// TestData is nil if the environment has none. All copies of a run have the same.
	TestData dataset.Source
}

// run returns a run as the copy's steps see it.
func (c Copy) run(r *recordv1.Run) *recordv1.Run {
	if c.Parameters == nil || len(c.Parameters()) == 0 {
		return r
	}
	own := proto.CloneOf(r)
	own.Parameters = map[string]*stepv1.Parameter{}
	for name, value := range c.Parameters() {
		own.Parameters[name] = &stepv1.Parameter{Value: value}
	}
	for name, p := range r.GetParameters() {
		if own.Parameters[name] == nil || p.GetSecret() {
			own.Parameters[name] = p
		}
	}
	return own
}
