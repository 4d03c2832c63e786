package environments

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// CatalogOf returns the teams of a served run as they are now.
func (s *Shared) CatalogOf(ctx context.Context, run *recordv1.Run, _ uint32) (*catalog.Catalog, error) {
	only := run.GetOnlyTeams()
	if run.GetLaunch().GetServices() == nil {
		return s.Catalog(ctx, run.GetEnvironment(), only)
	}
	c, err := s.lentTo(ctx, run)
	if err != nil {
		return nil, err
	}
	c.poll(ctx)
	return c.catalogOf(c.mesh.Only(only), only)
}

// CatalogOf returns the teams of a local run as they are now, in one of its copies. It starts nothing and takes nothing over,
// so the run's process may be alive. It fails with [ErrStopped] if the run's services are gone.
func (l *Launcher) CatalogOf(ctx context.Context, run *recordv1.Run, copyNumber uint32) (*catalog.Catalog, error) {
	c := &Copy{memory: l.Memory}
	defer c.close()
	if err := c.connect(ctx, siteOfRun(run)); err != nil {
		return nil, err
	}
	folders := run.GetLaunch().GetServices()
	if i := int(max(copyNumber, 1)) - 1; i < len(folders) {
		if err := c.lookAtServices(ctx, l.folder(folders[i])); err != nil {
			return nil, err
		}
	}
	return c.Catalog()
}

func (c *Copy) lookAtServices(ctx context.Context, dir string) error {
	set, err := services.Look(dir)
	if errors.Is(err, os.ErrNotExist) {
		return ErrStopped
	}
	if err != nil {
		return err
	}
	c.services = set
	offers, err := set.Offers()
	if err != nil {
		return err
	}
	nothingStarted := len(set.Specs()) == 0 && len(offers) > 0
	if !nothingStarted && !set.Alive() {
		return ErrStopped
	}
	if err := c.reachServices(ctx); err != nil || len(offers) == 0 {
		return err
	}
	return c.takeOverOffers(ctx, offers)
}

// lingering keeps the services of a run that may be held until the hold is over, though its process dies.
func (s Site) lingering(hold time.Duration) Site {
	specs := s.Services
	s.Services = nil
	for _, spec := range specs {
		spec.Linger = max(spec.Linger, hold)
		s.Services = append(s.Services, spec)
	}
	return s
}
