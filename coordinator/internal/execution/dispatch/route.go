package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// RetryEvery is the pause between two tries to reach a team.
const RetryEvery = 100 * time.Millisecond

// Obstacle is why a step cannot be sent yet.
type Obstacle struct {
	Reason string
	// verdict is the answer if the obstacle outlasts the wait for it.
	verdict engine.Event
	// outage names the obstacle for the other steps that meet it.
	outage string
}

// Route tries once to find an instance for a step that has been held up for some
// time already. It returns an event, or an obstacle that is still worth waiting out.
func (m *Mesh) Route(ctx context.Context, route engine.Route, heldUp, patience time.Duration) (engine.Event, *Obstacle) {
	r := router{Mesh: m, route: route, owner: plan.Owner(route.Ahead[0])}
	event, obstacle := r.find(ctx)
	if obstacle != nil {
		for _, d := range m.sources() {
			d.Refresh(ctx, r.owner.GetTeam())
		}
		if m.Catalog() != r.catalog {
			event, obstacle = r.find(ctx)
		}
	}
	if obstacle == nil || ctx.Err() != nil {
		return event, obstacle
	}
	down := m.outages.observe(obstacle.outage, patience)
	if max(heldUp, down) >= patience {
		return obstacle.verdict, nil
	}
	return nil, obstacle
}

type router struct {
	*Mesh
	route   engine.Route
	owner   *recordv1.Binding
	catalog *catalog.Catalog
	team    registry.Team
}

func (r *router) find(ctx context.Context) (engine.Event, *Obstacle) {
	r.catalog = r.Catalog()
	r.team = r.catalog.Team(r.owner.GetTeam())
	event, obstacle := r.findPinned(ctx)
	if event != nil || obstacle != nil {
		return event, obstacle
	}
	trouble := r.whyUnhealthy()
	for _, instance := range r.candidates() {
		identity, err := r.identity(ctx, instance.Address, r.takesStep)
		switch {
		case err != nil:
			trouble = fmt.Sprintf("%s does not answer (%v)", instance.Address, err)
		case identity.Draining:
			trouble = instance.Address + " is shutting down"
		case !r.takesStep(identity):
			trouble = "another service now answers at " + instance.Address
		default:
			return r.routed(instance.Address, identity), nil
		}
	}
	return r.rematch(trouble)
}

func (r *router) whyUnhealthy() string {
	const none = "none of its instances is healthy"
	for _, instance := range r.team.Instances {
		if instance.Trouble != "" {
			return fmt.Sprintf("%s (%s)", none, instance.Trouble)
		}
	}
	return none
}

func (r *router) takesStep(i link.Identity) bool {
	return i.Manifest.GetTeam() == r.team.Name && plan.Keeps(i.Manifest, r.owner)
}

// identity asks again if what is known of an address is not as expected: another process may answer there by now.
func (r *router) identity(ctx context.Context, address string, expected func(link.Identity) bool) (link.Identity, error) {
	peer, err := r.pool.Peer(address)
	if err != nil {
		return link.Identity{}, err
	}
	identity, current := peer.Known()
	if !current || identity.Draining || !identity.Serves(r.route.Environment) || !expected(identity) {
		identity, err = peer.Describe(ctx)
		if err != nil {
			return link.Identity{}, err
		}
	}
	if !identity.Serves(r.route.Environment) {
		return link.Identity{}, fmt.Errorf("it serves environment %s", identity.Environment)
	}
	return identity, nil
}

func (r *router) routed(address string, identity link.Identity) engine.Event {
	r.outages.end(r.team.Name)
	return engine.Routed{
		Address: address, StartupID: identity.StartupID, Ticket: identity.Ticket,
		ManifestHash: identity.Manifest.Hash, Version: identity.Manifest.GetVersion(), KeepsState: identity.Manifest.GetKeepsState(),
	}
}

// findPinned keeps a scenario with the instance that it has used, while that one lives.
// It returns nothing if the scenario may move on.
func (r *router) findPinned(ctx context.Context) (engine.Event, *Obstacle) {
	pin := r.route.Pin
	if pin == nil {
		return nil, nil
	}
	listed := slices.ContainsFunc(r.team.Instances, func(i registry.Instance) bool { return i.Address == pin.GetAddress() && i.Healthy })
	if !listed && !pin.GetKeepsState() {
		return nil, nil
	}
	pinned := func(i link.Identity) bool { return i.StartupID == pin.GetExecution().GetStartupId() }
	identity, err := r.identity(ctx, pin.GetAddress(), pinned)
	alive := err == nil && pinned(identity)
	if alive && (!identity.Draining || pin.GetKeepsState()) {
		if plan.Keeps(identity.Manifest, r.owner) {
			return r.routed(pin.GetAddress(), identity), nil
		}
		// The instance may have the step under another pattern.
		replanned := plan.New(r.catalog.Only(identity.Manifest)).Replan(r.route.Position)
		if owned(replanned) && !plan.Expands(replanned, r.route.Ahead[0]) {
			return engine.Rerouted{Replanned: replanned}, nil
		}
	}
	if !pin.GetKeepsState() {
		return nil, nil
	}
	return r.stateLost(alive, err)
}

func (r *router) stateLost(alive bool, unreachable error) (engine.Event, *Obstacle) {
	address := r.route.Pin.GetAddress()
	what := "is gone"
	if alive {
		what = "does not have this step"
	}
	verdict := engine.Unroutable{Status: recordv1.Status_STATUS_STATE_LOST, Reason: fmt.Sprintf(
		"team %s keeps a scenario's state in its process, and the one that held this scenario, at %s, %s", r.team.Name, address, what)}
	if r.owner.GetInstance() != nil {
		verdict.Reason = fmt.Sprintf("the process of team %s at %s had something of this run to clean up or to report, and %s", r.team.Name, address, what)
	}
	if unreachable == nil {
		return verdict, nil
	}
	return nil, &Obstacle{Reason: fmt.Sprintf("team %s does not answer at %s", r.team.Name, address), verdict: verdict, outage: address}
}

// owned says whether a new plan drops the current hook, or has an owner for what takes its place.
func owned(replanned *recordv1.Replanned) bool {
	return replanned != nil && (replanned.GetNote() != "" || plan.Owner(replanned.GetSteps()[0]) != nil)
}

// candidates returns the healthy instances that have the step, taking turns. Those with all of the scenario's steps come first.
func (r *router) candidates() []registry.Instance {
	var withThisStep, withAllSteps []registry.Instance
	for _, instance := range r.team.Instances {
		i := slices.IndexFunc(r.team.Manifests, func(m *registry.Manifest) bool { return m.Hash == instance.ManifestHash })
		if !instance.Healthy || i < 0 || !plan.Keeps(r.team.Manifests[i], r.owner) {
			continue
		}
		if len(r.team.Manifests) == 1 || r.hasAllAhead(r.team.Manifests[i]) {
			withAllSteps = append(withAllSteps, instance)
		} else {
			withThisStep = append(withThisStep, instance)
		}
	}
	if n := len(withAllSteps); n > 1 {
		first := int(r.turn.Add(1) % uint32(n))
		withAllSteps = slices.Concat(withAllSteps[first:], withAllSteps[:first])
	}
	return append(withAllSteps, withThisStep...)
}

func (r *router) hasAllAhead(m *registry.Manifest) bool {
	return !slices.ContainsFunc(r.route.Ahead, func(step *recordv1.Step) bool {
		return plan.Owner(step).GetTeam() == r.team.Name && !plan.Keeps(m, plan.Owner(step))
	})
}

// rematch looks for a new owner. Between the halves of a hand-over a step can have
// none or two, so that is waited out like an outage.
func (r *router) rematch(trouble string) (engine.Event, *Obstacle) {
	replanned := plan.New(r.catalog).Replan(r.route.Position)
	stillPublished := slices.ContainsFunc(r.team.Manifests, func(m *registry.Manifest) bool { return plan.Keeps(m, r.owner) })
	switch {
	// A team that Consul has lost sight of may be back in a moment, with its hooks.
	case owned(replanned) && (len(r.team.Manifests) > 0 || !plan.IsHook(r.route.Ahead[0])):
		return engine.Rerouted{Replanned: replanned}, nil
	case replanned != nil && !stillPublished && len(r.team.Manifests) > 0:
		reason := fmt.Sprintf("team %s no longer has the pattern %q", r.team.Name, r.owner.GetPattern())
		return nil, &Obstacle{Reason: reason, verdict: engine.Rerouted{Replanned: replanned}, outage: r.team.Name + "/" + r.owner.GetDefinitionId()}
	}
	reason := fmt.Sprintf("team %s is offline: %s", r.team.Name, trouble)
	return nil, &Obstacle{Reason: reason, verdict: engine.Unroutable{Status: recordv1.Status_STATUS_OFFLINE, Reason: reason}, outage: r.team.Name}
}
