package environments

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/spelling"
	"github.com/stepmesh/stepmesh/registry"
)

// provider starts those of a site's services that some scenarios need.
type provider struct {
	copy   *Copy
	dir    string
	notify Notify
	// all says that every service is needed, and not only those of the scenarios.
	all bool
	// needs says what must be running, as far as a catalog tells.
	needs func(*catalog.Catalog) plan.Needs
	// dry starts only what it must in order to read a manifest.
	dry bool
	// oneRun says that the services end with the one run that they serve.
	oneRun bool

	offered map[string]services.Spec
	known   map[string]*registry.Manifest
	// needed holds the names of what has been started, or would be.
	needed map[string]bool
	// starting lets one step at a time start services in the middle of a run.
	starting sync.Mutex
}

// bringUp connects the copy to a site, and starts what is needed of it.
func (p *provider) bringUp(ctx context.Context, site Site) error {
	if err := p.copy.connect(ctx, site); err != nil {
		return err
	}
	return p.provide(ctx)
}

func (p *provider) provide(ctx context.Context) error {
	if err := p.readOffers(ctx); err != nil {
		return err
	}
	if len(p.offered) == 0 {
		return nil
	}
	return p.startWanted(ctx)
}

// startWanted goes by manifests that may be out of date, so it looks again after each start. While a step has no owner it starts every team.
func (p *provider) startWanted(ctx context.Context) error {
	for {
		p.showIdle()
		wanted, undefined, err := p.wanted()
		if err != nil {
			return err
		}
		maps.DeleteFunc(wanted, func(name string, _ bool) bool { return p.needed[name] })
		if len(wanted) == 0 && undefined {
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
		if len(wanted) == 0 {
			if undefined && p.dry {
				continue
			}
			return nil
		}
		if err := p.start(ctx, wanted); err != nil {
			return err
		}
	}
}

// readOffers finds the services that may be started, and what is known of their steps.
func (p *provider) readOffers(ctx context.Context) error {
	p.offered = map[string]services.Spec{}
	p.known = map[string]*registry.Manifest{}
	p.needed = map[string]bool{}
	site := p.copy.site
	for _, spec := range site.Services {
		leftOut := spec.Team && len(site.OnlyTeams) > 0 && !slices.Contains(site.OnlyTeams, spec.Name)
		if leftOut || slices.Contains(p.copy.ReplacedTeams(), spec.Name) {
			continue
		}
		spec, err := spec.WithSecrets(site.Secrets).WithParameters(site.Parameters)
		if err != nil {
			return err
		}
		if p.oneRun {
			spec.Env[services.OneRun] = "1"
		}
		if spec.Team && !p.all {
			manifest, err := readManifest(spec)
			if err != nil {
				return err
			}
			if manifest == nil {
				spec.Manifest = ""
				manifest = p.copy.memory.LastSeen(ctx, spec.Key)
			}
			p.known[spec.Name] = manifest
		}
		p.offered[spec.Name] = spec
	}
	return nil
}

func (p *provider) started(name string) bool {
	if p.copy.services == nil {
		return false
	}
	return slices.ContainsFunc(p.copy.services.Specs(), func(spec services.Spec) bool { return spec.Name == name })
}

// showIdle lets the teams that have not been started own their steps.
func (p *provider) showIdle() {
	var idle idleTeams
	for name, m := range p.known {
		if m != nil && !p.started(name) {
			idle = append(idle, registry.Team{Name: m.GetTeam(), Manifests: []*registry.Manifest{m}})
		}
	}
	if p.copy.faults == nil && breakable(p.copy.site.Services) {
		idle = append(idle, registry.Team{Name: builtin.Team, Manifests: []*registry.Manifest{builtin.FaultManifest()}})
	}
	p.copy.idle = idle
	p.copy.updateMesh()
}

// wanted also says whether a step has no owner.
func (p *provider) wanted() (names map[string]bool, undefined bool, err error) {
	if p.all {
		return p.withNeeds(func(services.Spec) bool { return true }), false, nil
	}
	needs := p.needs(p.copy.mesh.Catalog())
	if err := checkNamed(needs, p.copy.site.Services); err != nil {
		return nil, false, err
	}
	names = p.withNeeds(func(spec services.Spec) bool {
		m := p.known[spec.Name]
		return spec.Name == services.Environment || needs.Named[spec.Name] != "" || spec.Team && (m == nil || needs.Teams[m.GetTeam()])
	})
	return names, needs.Undefined, nil
}

// checkNamed refuses a fault step that names no service.
func checkNamed(needs plan.Needs, specs []services.Spec) error {
	if !breakable(specs) {
		return nil
	}
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	for name, place := range needs.Named {
		if !slices.Contains(names, name) {
			return errorOf(ErrUnknown, "%s: there is no service %q; the nearest is %q", place, name, spelling.Nearest(name, names))
		}
	}
	return nil
}

// withNeeds returns the names of some services, and of all that they need.
func (p *provider) withNeeds(pick func(services.Spec) bool) map[string]bool {
	names := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		spec, offered := p.offered[name]
		if !offered || names[name] {
			return
		}
		names[name] = true
		for _, need := range spec.Needs {
			add(need)
		}
	}
	for name, spec := range p.offered {
		if pick(spec) {
			add(name)
		}
	}
	return names
}

func (p *provider) specs(names map[string]bool) []services.Spec {
	var specs []services.Spec
	for _, name := range slices.Sorted(maps.Keys(names)) {
		specs = append(specs, p.offered[name])
	}
	return specs
}

func (p *provider) list(names map[string]bool) string {
	return strings.Join(titles(p.copy.site.Environment, p.specs(names)), ", ")
}

// hold gives the copy its folder of services, if it has none yet.
func (p *provider) hold(ctx context.Context) error {
	if p.copy.services != nil {
		return nil
	}
	if err := p.copy.holdServices(ctx, p.dir); err != nil {
		return err
	}
	set := p.copy.services
	p.copy.logs = runner.NewLogs(set.Lines, len(set.Specs()) == 0)
	return set.Note(services.About{Environment: p.copy.site.Environment})
}

func (p *provider) start(ctx context.Context, names map[string]bool) error {
	p.notify("Starting " + p.list(names) + "…")
	if err := p.hold(ctx); err != nil {
		return err
	}
	if err := p.copy.services.Add(ctx, p.specs(names)...); err != nil {
		return err
	}
	return p.copy.reachServices(ctx)
}
