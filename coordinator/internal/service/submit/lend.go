package submit

import (
	"context"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/internal/sleep"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// copyPatience is how long a submission waits for a trial to clean up and give its copy back.
const copyPatience = 30 * time.Second

// lend gives a run its teams. If all copies of its environment are in use, a trial that is held gives up its own.
func (s *Served) lend(ctx context.Context, run *recordv1.Run) (*catalog.Catalog, error) {
	c, refused := s.Environments.Lend(ctx, run)
	if !errors.Is(refused, environments.ErrAllInUse) {
		return c, refused
	}
	trial, err := s.Holds.YieldCopy(run.GetEnvironment())
	if err != nil {
		return nil, err
	}
	if trial == 0 {
		return nil, refused
	}
	s.Wake(trial)
	deadline := time.Now().Add(copyPatience)
	for errors.Is(refused, environments.ErrAllInUse) && time.Now().Before(deadline) && sleep.For(ctx, 200*time.Millisecond) {
		c, refused = s.Environments.Lend(ctx, run)
	}
	return c, refused
}
