package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/faults"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
	"github.com/stepmesh/stepmesh/registry/static"
)

// idleTeams is teams that own their steps and have no instance.
type idleTeams []registry.Team

func (d *idleTeams) Teams() *[]registry.Team       { return (*[]registry.Team)(d) }
func (*idleTeams) Refresh(context.Context, string) {}

// provider starts those of a site's services that some scenarios need.
type provider struct {
	*teams
	dir    string
	notify Notify
	// all says that every service is needed, and not only those of the scenarios.
	all       bool
	scenarios []*recordv1.Plan
	// dry starts only what it must in order to read a manifest.
	dry bool

	offered map[string]services.Spec
	known   map[string]*registry.Manifest
	// needed holds the names of what has been started, or would be.
	needed map[string]bool
	// starting lets one step at a time start services in the middle of a run.
	starting sync.Mutex
}

func (p *provider) provide(ctx context.Context) error {
	if err := p.readOffers(ctx); err != nil || len(p.offered) == 0 {
		return err
	}
	return p.startWanted(ctx)
}

// startWanted goes by manifests that may be out of date, so it looks again after each start. While a step has no owner it starts every team.
func (p *provider) startWanted(ctx context.Context) error {
	for {
		p.showIdle()
		wanted, doubt, err := p.wanted()
		if err != nil {
			return err
		}
		maps.DeleteFunc(wanted, func(name string, _ bool) bool { return p.needed[name] })
		if len(wanted) == 0 && doubt {
			wanted = p.withNeeds(func(spec services.Spec) bool { return spec.Team && !p.started(spec.Name) })
			p.dry = false
		}
		maps.Copy(p.needed, wanted)
		if p.dry {
			wanted = p.withNeeds(func(spec services.Spec) bool {
				return wanted[spec.Name] && (spec.Team && spec.Manifest == "" || spec.Name == services.Environment)
			})
		}
		maps.DeleteFunc(wanted, func(name string, _ bool) bool { return p.started(name) })
		if len(wanted) > 0 {
			err = p.start(ctx, wanted)
		}
		if err != nil || len(wanted) == 0 && (!doubt || !p.dry) {
			return err
		}
	}
}

func (p *provider) readOffers(ctx context.Context) (err error) {
	p.offered = map[string]services.Spec{}
	p.known = map[string]*registry.Manifest{}
	p.needed = map[string]bool{}
	for _, spec := range p.site.Services {
		hidden := spec.Team && len(p.site.OnlyTeams) > 0 && !slices.Contains(p.site.OnlyTeams, spec.Name)
		if hidden || slices.ContainsFunc(*p.overrides.Teams(), func(t registry.Team) bool { return t.Name == spec.Name }) {
			continue
		}
		spec, err = spec.WithSecrets(p.site.Secrets).WithParameters(p.site.Parameters)
		if err != nil {
			return err
		}
		p.offered[spec.Name] = spec
		if spec.Team && !p.all {
			p.known[spec.Name], err = readManifest(spec)
			if p.known[spec.Name] == nil {
				spec.Manifest = ""
				p.offered[spec.Name], p.known[spec.Name] = spec, p.lastSeen(ctx, spec.Key)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *provider) started(name string) bool {
	return p.services != nil && slices.ContainsFunc(p.services.Specs(), func(spec services.Spec) bool { return spec.Name == name })
}

func (p *provider) showIdle() {
	p.idle = nil
	for name, m := range p.known {
		if m != nil && !p.started(name) {
			p.idle = append(p.idle, registry.Team{Name: m.GetTeam(), Manifests: []*registry.Manifest{m}})
		}
	}
	if p.faults == nil && breakable(p.site.Services) {
		p.idle = append(p.idle, registry.Team{Name: plan.BuiltIn, Manifests: []*registry.Manifest{faults.Manifest()}})
	}
	p.join()
}

func breakable(specs []services.Spec) bool {
	return slices.ContainsFunc(specs, func(spec services.Spec) bool { return spec.Name != services.Environment })
}

// wanted also says whether a step has no owner.
func (p *provider) wanted() (names map[string]bool, doubt bool, err error) {
	if p.all {
		return p.withNeeds(func(services.Spec) bool { return true }), false, nil
	}
	needs := plan.New(p.mesh.Catalog()).Needs(p.scenarios)
	for name, place := range needs.Named {
		all := []string{}
		for _, spec := range p.site.Services {
			all = append(all, spec.Name)
		}
		if !slices.Contains(all, name) && breakable(p.site.Services) {
			return nil, false, invalid("%s: there is no service %q; the nearest is %q", place, name, spelling.Nearest(name, all))
		}
	}
	return p.withNeeds(func(spec services.Spec) bool {
		m := p.known[spec.Name]
		return spec.Name == services.Environment || needs.Named[spec.Name] != "" || spec.Team && (m == nil || needs.Teams[m.GetTeam()])
	}), needs.Undefined, nil
}

// withNeeds returns the names of some services, and of all that they need.
func (p *provider) withNeeds(pick func(services.Spec) bool) map[string]bool {
	names := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if spec, offered := p.offered[name]; offered && !names[name] {
			names[name] = true
			for _, need := range spec.Needs {
				add(need)
			}
		}
	}
	for name, spec := range p.offered {
		if pick(spec) {
			add(name)
		}
	}
	return names
}

func (p *provider) specs(names map[string]bool) (specs []services.Spec) {
	for _, name := range slices.Sorted(maps.Keys(names)) {
		specs = append(specs, p.offered[name])
	}
	return specs
}

func (p *provider) list(names map[string]bool) string {
	return strings.Join(titles(p.site.Environment, p.specs(names)), ", ")
}

func (p *provider) hold(ctx context.Context) (err error) {
	if p.services != nil {
		return nil
	}
	p.services, err = services.Hold(ctx, p.dir)
	if err != nil {
		return err
	}
	p.logs = runner.NewLogs(p.services.Lines, len(p.services.Specs()) == 0)
	return p.services.Note(services.About{Environment: p.site.Environment})
}

func (p *provider) start(ctx context.Context, names map[string]bool) error {
	p.notify("Starting " + p.list(names) + "…")
	if err := p.hold(ctx); err != nil {
		return err
	}
	if err := p.services.Add(ctx, p.specs(names)...); err != nil {
		return err
	}
	return p.reachServices(ctx)
}

// resume connects again, takes over the services in a folder if there is one, and starts those that are gone.
func (t *teams) resume(ctx context.Context, site Site, dir string, run *recordv1.Run) (err error) {
	if err := t.connect(ctx, site); err != nil || dir == "" {
		return err
	}
	t.services, err = services.Hold(ctx, dir)
	if err != nil || run.GetFinished() != nil {
		return err
	}
	offers, err := t.services.Offers()
	if err != nil {
		return err
	}
	if len(t.services.Specs())+len(offers) == 0 {
		return fmt.Errorf("the run's services are not in %s any more", dir)
	}
	if err := t.services.Start(ctx); err != nil {
		return err
	}
	if err := t.reachServices(ctx); err != nil || len(offers) == 0 {
		return err
	}
	return t.takeOverOffers(ctx, offers)
}

// reachServices connects to the teams of the services that have started. Their addresses
// are other ones next time, so their manifests are remembered by their keys.
func (t *teams) reachServices(ctx context.Context) (err error) {
	err = t.readReach()
	if err == nil && t.faults == nil && breakable(t.services.Specs()) {
		t.faults, err = faults.Serve(ctx, t.services)
	}
	if err == nil && t.ownWatch == nil && t.reach.Consul != "" {
		t.ownWatch, err = consul.Watch(ctx, t.reach.Consul, t.site.Environment)
	}
	if err != nil {
		return err
	}
	addresses := slices.Clone(t.reach.Addresses)
	keys := map[string]string{}
	seen := map[string]*registry.Manifest{}
	for _, spec := range t.services.Specs() {
		if address := t.reach.Teams[spec.Name]; address != "" {
			addresses = append(addresses, address)
			keys[address] = spec.Key
		}
	}
	if t.faults != nil {
		addresses = append(addresses, t.faults.Address)
	}
	t.own, err = static.Open(ctx, &t.pool, t.site.Environment, addresses, func(address string) *registry.Manifest { return t.lastSeen(ctx, keys[address]) })
	if err != nil {
		return err
	}
	for address, m := range t.own.Seen() {
		if keys[address] != "" {
			seen[keys[address]] = m
		}
	}
	t.join()
	t.compareManifests(seen)
	return t.remember(seen)
}

// readReach keeps the address of a team that a scenario has stopped, as it comes back there.
func (t *teams) readReach() error {
	reach, err := t.services.Reach()
	if err != nil {
		return err
	}
	for name, address := range t.reach.Teams {
		reach.Teams[name] = cmp.Or(reach.Teams[name], address)
	}
	t.reaching.Lock()
	defer t.reaching.Unlock()
	t.reach = reach
	return nil
}

func (t *teams) parameters() map[string]string {
	t.reaching.Lock()
	defer t.reaching.Unlock()
	return t.reach.Parameters
}
