package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/faults"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
	"github.com/stepmesh/stepmesh/registry/static"
)

// Site says where the teams of an environment are. Where two sources have the same
// team, Overrides wins over Services, those over Addresses, and those over Consul.
type Site struct {
	Environment string
	Overrides   []string
	Addresses   []string
	Services    []services.Spec
	Consul      string
	// OnlyTeams, if it names any, leaves all other teams out.
	OnlyTeams []string
	// Parameters holds those that are not secret, for the services.
	Parameters map[string]string
	// Secrets holds the values of the others, to hide them where a service is quoted.
	Secrets []string
}

// ownCopy says that a run has all of its teams to itself.
func (s Site) ownCopy() bool {
	return s.Services != nil && s.Consul == "" && len(s.Overrides)+len(s.Addresses) == 0
}

// teams is the connections to the teams of one copy of an environment.
type teams struct {
	// store may be nil, and then remembers no address.
	store *record.Store
	site  Site
	pool  link.Pool
	mesh  *dispatch.Mesh

	overrides, own, fixed *static.Directory
	// idle holds the teams whose services have not been started. ownWatch is for a Consul that has been.
	idle            idleTeams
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

// Notify tells the user something that is not a result.
type Notify func(string)

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// connect finds the teams that need no starting. Whether or not it fails, the caller must close them.
func (t *teams) connect(ctx context.Context, site Site) (err error) {
	t.site = site
	t.overrides, err = t.openFixed(ctx, site.Overrides)
	if err != nil {
		return err
	}
	t.fixed, err = t.openFixed(ctx, site.Addresses)
	if err != nil {
		return err
	}
	if site.Consul != "" {
		t.watch, err = consul.Watch(ctx, site.Consul, site.Environment)
	}
	t.join()
	return err
}

func (t *teams) join() {
	var directories []dispatch.Directory
	add := func(present bool, d dispatch.Directory) {
		if present {
			directories = append(directories, d)
		}
	}
	add(true, t.overrides)
	add(t.own != nil, t.own)
	add(t.idle != nil, new(t.idle))
	add(true, t.fixed)
	add(t.ownWatch != nil, t.ownWatch)
	add(t.watch != nil, t.watch)
	if t.mesh == nil {
		t.mesh = dispatch.NewMesh(&t.pool, t.site.OnlyTeams)
	}
	t.mesh.Use(directories...)
}

// replaced returns the names of the teams that other instances have taken the place of.
func (t *teams) replaced() []string {
	var names []string
	for _, team := range *t.overrides.Teams() {
		names = append(names, team.Name)
	}
	return names
}

// noteSetup writes into a run what the gate tells its results apart by.
func (t *teams) noteSetup(launch *recordv1.Launch) {
	launch.ReplacedTeams = t.replaced()
	launch.Ways = map[string]string{}
	for _, spec := range t.site.Services {
		if spec.Way != "" {
			launch.Ways[spec.Name] = spec.Way
		}
	}
}

func (t *teams) lastSeen(ctx context.Context, address string) *registry.Manifest {
	if t.store == nil {
		return nil
	}
	return t.store.LastSeen(ctx, address)
}

func (t *teams) remember(seen map[string]*registry.Manifest) error {
	if t.store == nil || len(seen) == 0 {
		return nil
	}
	return t.store.Saw(seen)
}

func (t *teams) openFixed(ctx context.Context, addresses []string) (*static.Directory, error) {
	d, err := static.Open(ctx, &t.pool, t.site.Environment, addresses, func(address string) *registry.Manifest { return t.lastSeen(ctx, address) })
	if err != nil {
		return nil, err
	}
	return d, t.remember(d.Seen())
}

// maxPoll keeps an address that is silent from holding up a request.
const maxPoll = 500 * time.Millisecond

// poll asks the teams at fixed addresses who they are now.
func (t *teams) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxPoll)
	defer cancel()
	for _, d := range []*static.Directory{t.overrides, t.fixed, t.own} {
		if d != nil {
			d.Poll(ctx)
		}
	}
}

var errNoTeams = errors.New("no teams")

// catalog fails if there is no team at all.
func (t *teams) catalog() (*catalog.Catalog, error) {
	return t.check(t.mesh.Catalog(), t.site.OnlyTeams)
}

func (t *teams) check(c *catalog.Catalog, only []string) (*catalog.Catalog, error) {
	for _, name := range only {
		if c.Team(name).Manifests == nil {
			return nil, invalid("only-teams names %.80q, and environment %s has no such team", name, t.site.Environment)
		}
	}
	switch {
	case len(c.Teams()) > 0:
		return c, nil
	case t.watch != nil || t.ownWatch != nil:
		return c, fmt.Errorf("%w: Consul has none in environment %s. A team joins it with STEPMESH_REGISTER=%[2]s; "+
			"if ACLs are on, CONSUL_HTTP_TOKEN must be able to read them", errNoTeams, t.site.Environment)
	case t.services != nil:
		return c, fmt.Errorf("%w: the up command must write a line team=HOST:PORT for each, or consul=ADDRESS, to the file $STEPMESH_OUTPUT", errNoTeams)
	}
	return c, fmt.Errorf("%w: say where they are with --consul or --team, or list them in stepmesh.yaml", errNoTeams)
}

// copy returns the teams as a job uses them. Services that several projects share show only the lines of a step's own trace.
func (t *teams) copy(mesh *dispatch.Mesh, shared bool) runner.Copy {
	c := runner.Copy{Mesh: mesh, Parameters: t.parameters}
	if t.provider != nil {
		c.Provider = t.provider
	}
	if t.logs != nil && !shared {
		c.Logs = t.logs
	} else if t.services != nil {
		c.Logs = runner.NewLogs(t.services.Lines, false)
	}
	return c
}

// close closes the connections, and lets go of the services.
func (t *teams) close() {
	t.pool.Close()
	for _, watch := range []*consul.Directory{t.watch, t.ownWatch} {
		if watch != nil {
			watch.Close()
		}
	}
	if t.faults != nil {
		t.faults.Close()
	}
	if t.services != nil {
		t.services.Leave()
	}
	if t.spans != nil {
		t.spans.close()
	}
}

// stop stops the services, and closes. A service that stays is no reason to change a result, so it only warns of that.
func (t *teams) stop() {
	// Closing first releases the last results, which a service would otherwise wait to hand over.
	t.pool.Close()
	if t.ownWatch != nil {
		t.ownWatch.Close()
	}
	if t.services != nil {
		if err := t.services.Stop(); err != nil {
			slog.Warn(err.Error())
		}
	}
	t.close()
}
