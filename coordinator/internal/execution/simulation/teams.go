package simulation

import (
	"context"
	"fmt"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// The teams. Each has the same patterns.
const (
	// bank has a hook of each kind.
	bank = "bank"
	// ledger caps its concurrent steps.
	ledger = "ledger"
	// browser keeps a scenario's state in its process.
	browser = "browser"
	// audit has run-level hooks, and gets only steps that are handed on. So it joins a run late.
	audit = "audit"
)

const (
	beforeRun = stepv1.HookKind_HOOK_KIND_BEFORE_RUN
	before    = stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO
	after     = stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO
	afterRun  = stepv1.HookKind_HOOK_KIND_AFTER_RUN
)

var hooksOf = map[string][]stepv1.HookKind{
	bank:    {beforeRun, before, after, afterRun},
	browser: {before, after},
	audit:   {beforeRun, afterRun},
}

func hookID(team string, kind stepv1.HookKind) string { return team + " " + word(kind)[len("kind "):] }

// teams is the machines that the instances run on, and what a registry says of them.
type teams struct {
	manifests []*registry.Manifest
	machines  []*machine
	// cutOff holds, by address, until when a machine is silent.
	cutOff map[string]time.Time
	listed atomic.Pointer[[]registry.Team]
	cap    int
}

// machine has an address, and one process of a team after another.
type machine struct {
	address  string
	manifest *registry.Manifest
	host     *host
	starts   int
}

func (w *world) startTeams() {
	w.teams = &teams{cutOff: map[string]time.Time{}, cap: pick(w.scheduler, 1, 1, 2)}
	w.log("teams", "%s takes %d at once", ledger, w.teams.cap)
	for _, team := range []string{bank, ledger, browser, audit} {
		manifest, err := registry.NewManifest(w.manifestOf(team))
		if !w.ok(err) {
			return
		}
		w.teams.manifests = append(w.teams.manifests, manifest)
		for i := range 1 + w.random.IntN(2) {
			m := &machine{address: fmt.Sprintf("%s-%c", team, 'a'+i), manifest: manifest}
			w.teams.machines = append(w.teams.machines, m)
			w.startHost(m)
		}
	}
	w.teams.list()
}

func (w *world) manifestOf(team string) *stepv1.Manifest {
	m := catalogtest.Manifest(team, team+" checks {word}", team+" pays {word}", team+" forwards {word}")
	m.Patterns[0].Repeatable = true
	m.KeepsState = team == browser
	if team == ledger {
		m.MaxConcurrent = uint32(w.teams.cap)
	}
	for _, kind := range hooksOf[team] {
		m.Hooks = append(m.Hooks, &stepv1.Hook{Id: hookID(team, kind), Kind: kind, Repeatable: w.chance(0.3)})
	}
	return m
}

func (t *teams) isCutOff(address string) bool { return time.Now().Before(t.cutOff[address]) }

// connect returns the process that listens at an address.
func (t *teams) connect(address string) (*host, error) {
	if t.isCutOff(address) {
		return nil, errSilent
	}
	for _, m := range t.machines {
		if m.address == address && !m.host.dead() {
			return m.host, nil
		}
	}
	return nil, errRefused
}

// list brings the registry up to date.
func (t *teams) list() {
	var listed []registry.Team
	for _, manifest := range t.manifests {
		team := registry.Team{Name: manifest.GetTeam(), Manifests: []*registry.Manifest{manifest}}
		for _, m := range t.machines {
			if m.manifest == manifest {
				healthy := !m.host.dead() && !m.host.draining
				team.Instances = append(team.Instances, registry.Instance{Address: m.address, ManifestHash: manifest.Hash, Healthy: healthy})
			}
		}
		listed = append(listed, team)
	}
	t.listed.Store(&listed)
}

// listLater is a registry that takes a moment to notice.
func (w *world) listLater() { w.after(w.between(0, 2*time.Second), w.teams.list) }

// directory is a coordinator's view of the registry.
type directory struct{ from *coordinator }

func (d directory) Teams() *[]registry.Team { return d.from.world.teams.listed.Load() }

// Refresh only takes its turn. That parts the workers which one failed call has woken together.
func (d directory) Refresh(ctx context.Context, _ string) {
	scenario, _ := pprof.Label(ctx, runner.ScenarioLabel)
	_ = d.from.await(context.Background(), "refresh for "+scenario, func(finish func(error)) { finish(nil) })
}
