package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/services"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
	"github.com/stepmesh/stepmesh/registry/link"
	"github.com/stepmesh/stepmesh/registry/static"
)

// Site says where the teams of an environment are. Where two sources have the same
// team, Overrides wins over Addresses and Services, and those win over Consul.
type Site struct {
	Environment string
	Overrides   []string
	Addresses   []string
	Services    []services.Spec
	Consul      string
	// OnlyTeams, if it names any, leaves all other teams out.
	OnlyTeams []string
}

// teams is the connections to an environment's teams.
type teams struct {
	// store may be nil, and then remembers no address.
	store       *record.Store
	site        Site
	pool        link.Pool
	directories []dispatch.Directory
	fixed       []*static.Directory
	watch       *consul.Directory
	services    *services.Set
	mesh        *dispatch.Mesh
	// spans is nil if nobody sends any.
	spans *spanPort
}

// starter starts or adopts a site's services, but for those of the overridden teams. It may return nil.
type starter func(overridden []registry.Team) (*services.Set, error)

func startIn(ctx context.Context, dir string, site Site, notify Notify) starter {
	return func(overridden []registry.Team) (*services.Set, error) {
		var names []string
		specs := slices.DeleteFunc(slices.Clone(site.Services), func(spec services.Spec) bool {
			return len(site.OnlyTeams) > 0 && !slices.Contains(site.OnlyTeams, spec.Name) ||
				slices.ContainsFunc(overridden, func(t registry.Team) bool { return t.Name == spec.Name })
		})
		for _, spec := range specs {
			names = append(names, spec.Name)
		}
		if names == nil {
			return nil, nil
		}
		notify("Starting " + strings.Join(names, ", ") + "…")
		return services.Start(ctx, dir, specs)
	}
}

// Notify tells the user something that is not a result.
type Notify func(string)

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// connect finds the teams. Whether or not it fails, the caller must close them.
func (t *teams) connect(ctx context.Context, site Site, start starter) error {
	t.site = site
	overrides, err := t.addFixed(ctx, site.Overrides)
	if err != nil {
		return err
	}
	if t.services, err = start(*overrides.Teams()); err != nil {
		return err
	}
	addresses := site.Addresses
	if t.services != nil {
		addresses = slices.Concat(addresses, t.services.Addresses)
	}
	if _, err := t.addFixed(ctx, addresses); err != nil {
		return err
	}
	if site.Consul != "" {
		if t.watch, err = consul.Watch(ctx, site.Consul, site.Environment); err != nil {
			return err
		}
		t.directories = append(t.directories, t.watch)
	}
	t.mesh = dispatch.NewMesh(&t.pool, site.OnlyTeams, t.directories...)
	return nil
}

func (t *teams) addFixed(ctx context.Context, addresses []string) (*static.Directory, error) {
	d, err := static.Open(ctx, &t.pool, t.site.Environment, addresses, func(address string) *registry.Manifest {
		if t.store == nil {
			return nil
		}
		return t.store.LastSeen(ctx, address)
	})
	if err != nil {
		return nil, err
	}
	t.directories, t.fixed = append(t.directories, d), append(t.fixed, d)
	if seen := d.Seen(); t.store != nil && len(seen) > 0 {
		if t.services != nil {
			// A service has another port next time.
			for _, address := range t.services.Addresses {
				delete(seen, address)
			}
		}
		err = t.store.Saw(seen)
	}
	return d, err
}

// maxPoll keeps an address that is silent from holding up a request.
const maxPoll = 500 * time.Millisecond

// poll asks the teams at fixed addresses who they are now.
func (t *teams) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxPoll)
	defer cancel()
	for _, d := range t.fixed {
		d.Poll(ctx)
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
	case t.watch != nil:
		return c, fmt.Errorf("%w: Consul has none in environment %s. A team joins it with STEPMESH_REGISTER=%[2]s; "+
			"if ACLs are on, CONSUL_HTTP_TOKEN must be able to read them", errNoTeams, t.site.Environment)
	}
	return c, fmt.Errorf("%w: say where they are with --consul or --team, or list them in stepmesh.yaml", errNoTeams)
}

// close closes the connections, and lets go of the services.
func (t *teams) close() {
	t.pool.Close()
	if t.watch != nil {
		t.watch.Close()
	}
	if t.services != nil {
		t.services.Leave()
	}
	if t.spans != nil {
		t.spans.close()
	}
}

// stop stops the services, and closes.
func (t *teams) stop(keepLogs bool) {
	// Closing first releases the last results, which a service would otherwise wait to hand over.
	t.pool.Close()
	if t.services != nil {
		t.services.Stop(keepLogs)
	}
	t.close()
}
