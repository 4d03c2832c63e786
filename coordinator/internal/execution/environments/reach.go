package environments

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/faults"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
	"github.com/stepmesh/stepmesh/registry/static"
)

// resume connects again, takes over the services in a folder if there is one, and starts those that are gone.
func (c *Copy) resume(ctx context.Context, site Site, dir string, run *recordv1.Run) error {
	if err := c.connect(ctx, site); err != nil {
		return err
	}
	if dir == "" {
		return nil
	}
	if err := c.holdServices(ctx, dir); err != nil {
		return err
	}
	if run.GetFinished() != nil {
		return nil
	}
	offers, err := c.services.Offers()
	if err != nil {
		return err
	}
	if len(c.services.Specs())+len(offers) == 0 {
		return fmt.Errorf("the run's services are not in %s any more", dir)
	}
	if err := c.services.Start(ctx); err != nil {
		return err
	}
	if err := c.reachServices(ctx); err != nil {
		return err
	}
	if len(offers) == 0 {
		return nil
	}
	return c.takeOverOffers(ctx, offers)
}

// reachServices connects to what the services that have started provide.
func (c *Copy) reachServices(ctx context.Context) (err error) {
	if err := c.readReach(); err != nil {
		return err
	}
	if c.faults == nil && breakable(c.services.Specs()) {
		c.faults, err = faults.Serve(ctx, c.services)
		if err != nil {
			return err
		}
	}
	if c.ownWatch == nil && c.reach.Consul != "" {
		c.ownWatch, err = consul.Watch(ctx, c.reach.Consul, c.site.Environment)
		if err != nil {
			return err
		}
	}
	return c.openOwnTeams(ctx)
}

// openOwnTeams remembers manifests by the keys of their services, whose addresses are other ones next time.
func (c *Copy) openOwnTeams(ctx context.Context) (err error) {
	addresses := slices.Clone(c.reach.Addresses)
	keys := map[string]string{}
	for _, spec := range c.services.Specs() {
		if address := c.reach.Teams[spec.Name]; address != "" {
			addresses = append(addresses, address)
			keys[address] = spec.Key
		}
	}
	if c.faults != nil {
		addresses = append(addresses, c.faults.Address)
	}
	lastSeen := func(address string) *registry.Manifest { return c.memory.LastSeen(ctx, keys[address]) }
	c.own, err = static.Open(ctx, &c.pool, c.site.Environment, addresses, lastSeen)
	if err != nil {
		return err
	}
	seen := map[string]*registry.Manifest{}
	for address, m := range c.own.Seen() {
		if keys[address] != "" {
			seen[keys[address]] = m
		}
	}
	c.updateMesh()
	warnOfStaleManifests(c.services.Specs(), seen)
	return c.remember(seen)
}

// readReach keeps the address of a team that a scenario has stopped, as it comes back there.
func (c *Copy) readReach() error {
	reach, err := c.services.Reach()
	if err != nil {
		return err
	}
	for name, address := range c.reach.Teams {
		reach.Teams[name] = cmp.Or(reach.Teams[name], address)
	}
	c.reaching.Lock()
	defer c.reaching.Unlock()
	c.reach = reach
	return nil
}

func (c *Copy) parameters() map[string]string {
	c.reaching.Lock()
	defer c.reaching.Unlock()
	return c.reach.Parameters
}

// breakable says that there is a service for a fault step to stop.
func breakable(specs []services.Spec) bool {
	return slices.ContainsFunc(specs, func(spec services.Spec) bool { return spec.Name != services.Environment })
}

// titles names services for a person.
func titles(environment string, specs []services.Spec) []string {
	var all []string
	for _, spec := range specs {
		switch {
		case spec.Name == services.Environment:
			all = append(all, "environment "+environment)
		case spec.Way == "":
			all = append(all, spec.Name)
		default:
			all = append(all, spec.Name+" ("+spec.Way+")")
		}
	}
	return all
}
