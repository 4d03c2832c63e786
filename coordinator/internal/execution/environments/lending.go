package environments

import (
	"context"
	"errors"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Lend gives a new run its teams, notes them in the run, and returns their catalog.
// Whether or not it fails, the caller must call [Shared.Confirm] or [Shared.TakeBack].
func (s *Shared) Lend(ctx context.Context, run *recordv1.Run) (*catalog.Catalog, error) {
	only := run.GetOnlyTeams()
	pool := s.warm[run.GetEnvironment()]
	if pool == nil {
		c, _, err := s.mesh(run.GetEnvironment(), only)
		if err != nil {
			return nil, err
		}
		if err := c.CheckLocks(ctx); err != nil {
			return nil, err
		}
		c.noteSetup(run.GetLaunch())
		return s.Catalog(ctx, run.GetEnvironment(), only)
	}
	c, err := pool.take(ctx, run)
	if err != nil {
		return nil, err
	}
	s.lent.Store(run.GetUid(), c)
	if err := c.CheckLocks(ctx); err != nil {
		return nil, err
	}
	c.noteSetup(run.GetLaunch())
	c.noteServices(run.GetLaunch())
	run.Isolated = pool.site.isolated()
	return c.catalogOf(c.mesh.Only(only), only)
}

// Confirm notes beside a lent copy that its run has been stored.
func (s *Shared) Confirm(run *recordv1.Run) {
	if c, lent := s.lent.Load(run.GetUid()); lent {
		// Without this note the copy is only taken for a warm one after a crash.
		_ = Copies{c.(*Copy)}.Assign(run)
	}
}

// ForRunner returns the teams that a stored run is executed against.
func (s *Shared) ForRunner(ctx context.Context, run *recordv1.Run) (runner.Copy, error) {
	if run.GetLaunch().GetServices() != nil {
		c, err := s.lentTo(ctx, run)
		if err != nil {
			return runner.Copy{}, err
		}
		return c.forRunner(c.mesh.Only(run.GetOnlyTeams()), false), nil
	}
	c, mesh, err := s.mesh(run.GetEnvironment(), run.GetOnlyTeams())
	if err != nil {
		return runner.Copy{}, err
	}
	return c.forRunner(mesh, true), nil
}

// TakeBack ends the copy of a run that has finished, or that could not be started.
func (s *Shared) TakeBack(run *recordv1.Run, failed bool) {
	c, lent := s.lent.LoadAndDelete(run.GetUid())
	if !lent {
		return
	}
	s.launcher.End(Copies{c.(*Copy)}, run, failed, Logged)
	if pool := s.warm[run.GetEnvironment()]; pool != nil {
		pool.count(-1)
	}
}

// lentTo returns a run's own copy. After a restart it takes that over.
func (s *Shared) lentTo(ctx context.Context, run *recordv1.Run) (*Copy, error) {
	c, err, _ := s.adopting.Do(run.GetUid(), func() (any, error) {
		if c, lent := s.lent.Load(run.GetUid()); lent {
			return c, nil
		}
		return s.adopt(ctx, run)
	})
	if err != nil {
		return nil, err
	}
	return c.(*Copy), nil
}

func (s *Shared) adopt(ctx context.Context, run *recordv1.Run) (*Copy, error) {
	c := &Copy{memory: s.launcher.Memory}
	dir := s.launcher.folder(run.GetLaunch().GetServices()[0])
	if err := c.resume(ctx, s.SiteOf(run.GetEnvironment()), dir, run); err != nil {
		c.close()
		return nil, err
	}
	s.lent.Store(run.GetUid(), c)
	if pool := s.warm[run.GetEnvironment()]; pool != nil {
		pool.count(1)
	}
	return c, nil
}

// SiteOf has an answer too for an environment that the configuration has changed or lost since a run began.
func (s *Shared) SiteOf(environment string) Site {
	if pool := s.warm[environment]; pool != nil {
		return pool.site
	}
	if standing := s.standing[environment]; standing != nil {
		return standing.site
	}
	return Site{Environment: environment}
}

// holdLent keeps the copies of the runs that only wait from running out of their linger.
func (s *Shared) holdLent(ctx context.Context) error {
	s.launcher.tidy(ctx, Logged)
	open, err := s.launcher.Coordinators.OpenRuns(ctx, true)
	if err != nil {
		return err
	}
	var errs []error
	for _, id := range open {
		errs = append(errs, s.holdCopyOf(ctx, id))
	}
	return errors.Join(errs...)
}

func (s *Shared) holdCopyOf(ctx context.Context, id int64) error {
	run, err := s.launcher.Runs.Get(ctx, id)
	if err != nil {
		return err
	}
	if run.GetLaunch().GetServices() == nil || run.GetFinished() != nil {
		return nil
	}
	_, err = s.lentTo(ctx, run)
	return err
}
