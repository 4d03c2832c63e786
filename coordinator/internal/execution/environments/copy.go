package environments

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/faults"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
	"github.com/stepmesh/stepmesh/registry/static"
)

// Memory remembers the manifest that an address or a service last served, so that a team which is down still owns its steps.
type Memory interface {
	LastSeen(ctx context.Context, address string) *registry.Manifest
	Saw(at map[string]*registry.Manifest) error
}

// NoMemory is the [Memory] of a command that has no record.
type NoMemory struct{}

// LastSeen knows no address.
func (NoMemory) LastSeen(context.Context, string) *registry.Manifest { return nil }

// Saw forgets at once.
func (NoMemory) Saw(map[string]*registry.Manifest) error { return nil }

// Copy is one copy of an environment: the connections to its teams, and the services that were started for it.
type Copy struct {
	memory Memory
	site   Site
	pool   link.Pool
	mesh   *dispatch.Mesh

	// own holds the teams of the services that have been started, and idle those of the others.
	overrides, own, fixed *static.Directory
	idle                  idleTeams
	// ownWatch is for a Consul that a service has brought up.
	watch, ownWatch *consul.Directory

	services *services.Set
	// logs is nil unless this process has started the services.
	logs *runner.Logs
	// provider is nil unless services may still be started. reaching guards what that changes in reach.
	provider *provider
	reaching sync.Mutex
	reach    services.Reach
	faults   *faults.Team
	// spans is nil if nobody sends any.
	spans *spanPort
}

// idleTeams is teams that own their steps and have no instance.
type idleTeams []registry.Team

func (d *idleTeams) Teams() *[]registry.Team       { return (*[]registry.Team)(d) }
func (*idleTeams) Refresh(context.Context, string) {}

// connect finds the teams that need no starting. Whether or not it fails, the caller must close the copy.
func (c *Copy) connect(ctx context.Context, site Site) (err error) {
	c.site = site
	c.overrides, err = c.openFixed(ctx, site.Overrides)
	if err != nil {
		return err
	}
	c.fixed, err = c.openFixed(ctx, site.Addresses)
	if err != nil {
		return err
	}
	if site.Consul != "" {
		c.watch, err = consul.Watch(ctx, site.Consul, site.Environment)
		if err != nil {
			return err
		}
	}
	c.updateMesh()
	return nil
}

func (c *Copy) openFixed(ctx context.Context, addresses []string) (*static.Directory, error) {
	lastSeen := func(address string) *registry.Manifest { return c.memory.LastSeen(ctx, address) }
	directory, err := static.Open(ctx, &c.pool, c.site.Environment, addresses, lastSeen)
	if err != nil {
		return nil, err
	}
	if err := c.remember(directory.Seen()); err != nil {
		return nil, err
	}
	return directory, nil
}

func (c *Copy) remember(seen map[string]*registry.Manifest) error {
	if len(seen) == 0 {
		return nil
	}
	return c.memory.Saw(seen)
}

// updateMesh gives the mesh the directories that the copy has now, the one that wins first.
func (c *Copy) updateMesh() {
	directories := []dispatch.Directory{c.overrides}
	if c.own != nil {
		directories = append(directories, c.own)
	}
	if c.idle != nil {
		directories = append(directories, new(c.idle))
	}
	directories = append(directories, c.fixed)
	if c.ownWatch != nil {
		directories = append(directories, c.ownWatch)
	}
	if c.watch != nil {
		directories = append(directories, c.watch)
	}
	if c.mesh == nil {
		c.mesh = dispatch.NewMesh(&c.pool, c.site.OnlyTeams)
	}
	c.mesh.Use(directories...)
}

// ReplacedTeams returns the names of the teams that other instances have taken the place of.
func (c *Copy) ReplacedTeams() []string {
	var names []string
	for _, team := range *c.overrides.Teams() {
		names = append(names, team.Name)
	}
	return names
}

// noteSetup writes into a run what the gate tells its results apart by.
func (c *Copy) noteSetup(launch *recordv1.Launch) {
	launch.ReplacedTeams = c.ReplacedTeams()
	launch.Ways = map[string]string{}
	for _, spec := range c.site.Services {
		if spec.Way != "" {
			launch.Ways[spec.Name] = spec.Way
		}
	}
}

// noteServices writes into a run where its services are kept, and which they are.
func (c *Copy) noteServices(launch *recordv1.Launch) {
	if c.services == nil {
		return
	}
	launch.Services = append(launch.Services, filepath.Base(c.services.Dir()))
	launch.Started = titles(c.site.Environment, c.services.Specs())
}

// maxPoll keeps an address that is silent from holding up a request.
const maxPoll = 500 * time.Millisecond

// poll asks the teams at fixed addresses who they are now.
func (c *Copy) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxPoll)
	defer cancel()
	for _, directory := range []*static.Directory{c.overrides, c.fixed, c.own} {
		if directory != nil {
			directory.Poll(ctx)
		}
	}
}

// Catalog returns the teams as they are now. It fails with [ErrNoTeams] if there is none.
func (c *Copy) Catalog() (*catalog.Catalog, error) {
	return c.catalogOf(c.mesh, c.site.OnlyTeams)
}

// catalogOf is [Copy.Catalog] for a mesh that has only some of the copy's teams.
func (c *Copy) catalogOf(mesh *dispatch.Mesh, only []string) (*catalog.Catalog, error) {
	found := mesh.Catalog()
	for _, name := range only {
		if found.Team(name).Manifests == nil {
			return nil, errorOf(ErrUnknown, "only-teams names %.80q, and environment %s has no such team", name, c.site.Environment)
		}
	}
	switch {
	case len(found.Teams()) > 0:
		return found, nil
	case c.watch != nil || c.ownWatch != nil:
		return nil, fmt.Errorf("%w: Consul has none in environment %s. A team joins it with STEPMESH_REGISTER=%[2]s; "+
			"if ACLs are on, CONSUL_HTTP_TOKEN must be able to read them", ErrNoTeams, c.site.Environment)
	case c.services != nil:
		return nil, fmt.Errorf("%w: the up command must write a line team=HOST:PORT for each, or consul=ADDRESS, to the file $STEPMESH_OUTPUT", ErrNoTeams)
	}
	return nil, fmt.Errorf("%w: say where they are with --consul or --team, or list them in stepmesh.yaml", ErrNoTeams)
}

// forRunner returns the copy as a job uses it. Services that several projects share show only the lines of a step's own trace.
func (c *Copy) forRunner(mesh *dispatch.Mesh, shared bool) runner.Copy {
	used := runner.Copy{Mesh: mesh, Parameters: c.parameters, Locks: c.sharedLocks(), TestData: c.site.TestData}
	if c.provider != nil {
		used.Provider = c.provider
	}
	if c.logs != nil && !shared {
		used.Logs = c.logs
	} else if c.services != nil {
		used.Logs = runner.NewLogs(c.services.Lines, false)
	}
	return used
}

// close closes the connections, and lets go of the services.
func (c *Copy) close() {
	c.pool.Close()
	for _, watch := range []*consul.Directory{c.watch, c.ownWatch} {
		if watch != nil {
			watch.Close()
		}
	}
	if c.faults != nil {
		c.faults.Close()
	}
	if c.services != nil {
		c.services.Leave()
	}
	if c.spans != nil {
		c.spans.close()
	}
}

// stop stops the services, and closes. A service that stays is no reason to change a result, so it only warns of that.
func (c *Copy) stop() {
	// Closing first releases the last results, which a service would otherwise wait to hand over.
	c.pool.Close()
	if c.ownWatch != nil {
		c.ownWatch.Close()
	}
	if c.services != nil {
		if err := c.services.Stop(); err != nil {
			slog.Warn(err.Error())
		}
	}
	c.close()
}
