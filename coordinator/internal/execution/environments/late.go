package environments

import (
	"context"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Nobody can tell beforehand which teams a step will be handed on to. So a run starts
// those that its steps name, and keeps the others on offer, also for a resume.

// keepOffers lets the provider start later what it has not started now.
func (p *provider) keepOffers(ctx context.Context) error {
	// The selection need not stay in memory.
	p.needs = nil
	specs := slices.Collect(maps.Values(p.offered))
	if !slices.ContainsFunc(specs, func(spec services.Spec) bool { return !p.started(spec.Name) }) {
		return nil
	}
	if err := p.hold(ctx); err != nil {
		return err
	}
	p.copy.provider = p
	return p.copy.services.Offer(specs)
}

// takeOverOffers goes on with those that the process which began a run has kept.
func (c *Copy) takeOverOffers(ctx context.Context, offers []services.Spec) error {
	c.site.Services = offers
	p := &provider{copy: c, notify: Logged}
	if err := p.readOffers(ctx); err != nil {
		return err
	}
	p.showIdle()
	c.provider = p
	return nil
}

// Provide starts what a step needs, and says whether that was anything.
func (p *provider) Provide(ctx context.Context, step *recordv1.Step) (bool, error) {
	needs := func(c *catalog.Catalog) plan.Needs {
		return plan.New(c).Needs([]*recordv1.Plan{{Steps: []*recordv1.Step{step}}})
	}
	if p.hasReached(needs(p.copy.mesh.Catalog())) {
		return false, nil
	}
	p.starting.Lock()
	defer p.starting.Unlock()
	before := len(p.copy.services.Specs())
	p.needs = needs
	if err := p.startWanted(ctx); err != nil {
		return false, err
	}
	return len(p.copy.services.Specs()) > before, nil
}

// hasReached spares a step whose team is running from waiting for the start of another.
func (p *provider) hasReached(needs plan.Needs) bool {
	for team := range needs.Teams {
		if len(p.copy.mesh.Catalog().Team(team).Instances) == 0 {
			return false
		}
	}
	return !needs.Undefined && len(needs.Named) == 0
}
