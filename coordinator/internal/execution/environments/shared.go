package environments

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/registry"
)

// Shared is the environments of a shared coordinator. Each has either one standing copy for all runs, or a warm pool.
type Shared struct {
	launcher *Launcher
	rules    *Rules
	chores   *chores.Group

	// These hold the environments by name, and do not change once the coordinator has started.
	standing map[string]*standing
	warm     map[string]*warmPool
	ports    []*spanPort

	// lent holds the *Copy of each run that has one of its own, by the run's uid.
	lent     sync.Map
	adopting singleflight.Group
}

// NewShared returns a set with no environment in it.
func NewShared(launcher *Launcher, rules *Rules, group *chores.Group) *Shared {
	return &Shared{launcher: launcher, rules: rules, chores: group, standing: map[string]*standing{}, warm: map[string]*warmPool{}}
}

// Add adds an environment. It comes before any other use of the set.
func (s *Shared) Add(site Site) error {
	site.restartsServices = true
	if site.Services != nil {
		port, err := s.launcher.reopenSpanPort(s.chores.Context(), site.Environment)
		if err != nil {
			return err
		}
		s.ports = append(s.ports, port)
		site = port.direct(site)
	}
	if !site.hasUpCommand() {
		s.standing[site.Environment] = &standing{launcher: s.launcher, site: site}
		return nil
	}
	limits := s.rules.settings.SiteOf(config.Text(site.Environment))
	s.warm[site.Environment] = &warmPool{
		launcher: s.launcher, chores: s.chores, site: site,
		size: int(limits.Pool), most: int(cmp.Or(limits.MaxCopies, limits.Pool+spareCopies)),
	}
	return nil
}

// Start begins the chores that look after the environments, and connects to the default one.
func (s *Shared) Start() {
	s.chores.Every(5*time.Second, "looking at the teams", s.tend)
	s.chores.Every(time.Second, "looking for crashed services", s.logCrashes)
	s.chores.Once("taking over copies of environments", 0, s.holdLent)
	for _, pool := range s.warm {
		s.chores.Every(time.Second, "warming copies", pool.refill)
	}
	if s.standing[s.rules.Name("")] != nil {
		s.chores.Once("connecting", 0, func(context.Context) error {
			_, _, err := s.mesh("", nil)
			return err
		})
	}
}

// mesh returns an environment's standing copy, and a mesh of all its teams or only some.
func (s *Shared) mesh(environment string, only []string) (*Copy, *dispatch.Mesh, error) {
	name := s.rules.Name(environment)
	if s.warm[name] != nil {
		return nil, nil, errorOf(ErrNotReady, "environment %s now has a copy for each run", name)
	}
	if s.standing[name] == nil {
		return nil, nil, s.rules.unknown(environment)
	}
	return s.standing[name].mesh(s.chores.Context(), only)
}

// Catalog fails if there is no team at all. It asks the teams at fixed addresses first, which tell of no change by themselves.
func (s *Shared) Catalog(ctx context.Context, environment string, only []string) (*catalog.Catalog, error) {
	c, err := s.teams(ctx, environment, only)
	if err != nil {
		return nil, err
	}
	return c.WithClock(s.rules.Clock(environment)), nil
}

func (s *Shared) teams(ctx context.Context, environment string, only []string) (*catalog.Catalog, error) {
	if len(only) > MaxOnlyTeams {
		return nil, errorOf(ErrUnknown, "only-teams may name %d teams", MaxOnlyTeams)
	}
	if pool := s.warm[s.rules.Name(environment)]; pool != nil {
		return pool.catalog(only)
	}
	c, mesh, err := s.mesh(environment, only)
	if err != nil {
		return nil, err
	}
	c.poll(ctx)
	return c.catalogOf(mesh, only)
}

// connected returns the standing copies that are in use.
func (s *Shared) connected() Copies {
	var all Copies
	for _, environment := range s.standing {
		if c := environment.connected(); c != nil {
			all = append(all, c)
		}
	}
	return all
}

// tend notices instances that have come back or gone for good.
func (s *Shared) tend(ctx context.Context) error {
	for _, c := range s.connected() {
		c.poll(ctx)
		c.pool.Trim(func(address string) bool { return hasInstance(c.mesh.Catalog(), address) })
	}
	return nil
}

func hasInstance(c *catalog.Catalog, address string) bool {
	for _, team := range c.Teams() {
		if slices.ContainsFunc(team.Instances, func(i registry.Instance) bool { return i.Address == address }) {
			return true
		}
	}
	return false
}

// Close comes after the chores have ended. It leaves the services running if a run may still need their state.
func (s *Shared) Close() {
	for _, c := range s.connected() {
		open, err := s.launcher.Coordinators.OpenRuns(context.Background(), true)
		if err != nil || len(open) > 0 {
			c.close()
		} else {
			c.stop()
		}
	}
	for _, pool := range s.warm {
		pool.stop()
	}
	for _, c := range s.lent.Range {
		c.(*Copy).close()
	}
	for _, port := range s.ports {
		port.close()
	}
}
