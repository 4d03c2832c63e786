// Package gate says whether a build may be released, from the results that its scenarios have had. It does no I/O.
package gate

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// MaxEntries bounds the scenarios that an answer lists.
const MaxEntries = 1000

// Rules says what the gate goes by, besides results.
type Rules struct {
	// Quarantines holds those that are in force, by key. With AllowQuarantined they excuse failures.
	Quarantines      map[string]*recordv1.Quarantine
	AllowQuarantined bool
	// PlanOf returns a scenario as it was written in a run.
	PlanOf     func(run int64, ordinal uint32) (*recordv1.Plan, error)
	Composites Composites
	// Tested is nil unless the gate is for one version of a component.
	Tested *Tested
}

// Gate gathers the results of some scenarios.
type Gate struct {
	rules     Rules
	scenarios []*scenario
	byKey     map[string]*scenario
	// byText finds scenarios by their written steps. formerKeys holds what that has found for other keys, or nil.
	byText     map[[sha256.Size]byte][]*scenario
	formerKeys map[string]*scenario
	planners   map[plannerKey]*plan.Planner
	// covered counts, for each setup, the scenarios that have a result of today's text in it.
	covered map[verdict.Setup]int
}

type scenario struct {
	plan *recordv1.Plan
	// standing holds the results that no other has replaced.
	standing []finding
	// passedOver is the first result that did not count, for the version that it was against.
	passedOver *finding
}

// New returns a gate for scenarios as they are written now.
func New(plans []*recordv1.Plan, rules Rules) *Gate {
	g := &Gate{
		rules: rules, byKey: map[string]*scenario{}, byText: map[[sha256.Size]byte][]*scenario{}, formerKeys: map[string]*scenario{},
		planners: map[plannerKey]*plan.Planner{}, covered: map[verdict.Setup]int{},
	}
	for _, p := range plans {
		s := &scenario{plan: p}
		g.scenarios = append(g.scenarios, s)
		g.byKey[p.GetKey()] = s
		text := writtenHash(p)
		g.byText[text] = append(g.byText[text], s)
	}
	return g
}

// Add takes in a result, best from the newest run to the oldest. It ignores those of other scenarios.
func (g *Gate) Add(r verdict.Result) error {
	s, err := g.scenarioOf(r)
	if err != nil || s == nil {
		return err
	}
	if slices.ContainsFunc(s.standing, func(later finding) bool { return !later.changed && later.Replaces(r) }) {
		return nil
	}
	b, err := g.bearingOf(r)
	if err != nil {
		return err
	}
	if !b.counts {
		s.passedOver = cmp.Or(s.passedOver, &finding{Result: r, state: b.state, detail: b.detail})
		return nil
	}
	found, err := g.weigh(s.plan, r, b)
	if err != nil || slices.ContainsFunc(s.standing, func(later finding) bool { return later.replaces(found) }) {
		return err
	}
	if !found.changed && !slices.ContainsFunc(s.standing, func(other finding) bool { return other.Setup == r.Setup && !other.changed }) {
		g.covered[r.Setup]++
	}
	s.standing = append(slices.DeleteFunc(s.standing, found.replaces), found)
	return nil
}

func (g *Gate) bearingOf(r verdict.Result) (bearing, error) {
	if g.rules.Tested == nil {
		return bearing{counts: true}, nil
	}
	return g.rules.Tested.bearingOf(r)
}

// scenarioOf also finds a scenario that has been renamed or moved, so that this hides no failure.
func (g *Gate) scenarioOf(r verdict.Result) (*scenario, error) {
	if s := g.byKey[r.Key]; s != nil {
		return s, nil
	}
	if s, known := g.formerKeys[r.Key]; known || r.Deleted {
		return s, nil
	}
	then, err := g.rules.PlanOf(r.Run, r.Ordinal)
	if err != nil {
		return nil, err
	}
	g.formerKeys[r.Key] = nil
	for _, s := range g.byText[writtenHash(then)] {
		if writtenAs(s.plan, then) {
			g.formerKeys[r.Key] = s
		}
	}
	return g.formerKeys[r.Key], nil
}

// Covers says whether every scenario has a result of today's text in a setup. A run that had finished before those began changes nothing.
func (g *Gate) Covers(setup verdict.Setup) bool { return g.covered[setup] == len(g.scenarios) }

// weight orders what results mean for one scenario. The heaviest decides.
type weight int

const (
	// absent is for no result that counts.
	absent weight = iota
	// outdated is for a result that keeps nothing shut, and says nothing of today's text.
	outdated
	proven
	excused
	unfinished
	shut
)

type finding struct {
	verdict.Result
	weight        weight
	state, detail string
	// changed says that the scenario has been edited, renamed or moved since.
	changed bool
}

// replaces lets no result of another text clear a failure of today's, and none of another name clear anything.
func (f finding) replaces(other finding) bool {
	if !f.Replaces(other.Result) {
		return false
	}
	if !f.changed {
		return true
	}
	return f.Key == other.Key && (other.changed || other.weight != shut)
}

// Decide opens the gate if each scenario has passed as it is written now, and has nothing worse as its latest result in any setup.
func (g *Gate) Decide() *apiv1.CheckGateResponse {
	response := &apiv1.CheckGateResponse{Open: true, Pending: true, Scenarios: uint32(len(g.scenarios))}
	runs := map[int64]bool{}
	for _, s := range g.scenarios {
		heaviest := *cmp.Or(s.passedOver, &finding{state: "missing"})
		for _, found := range s.standing {
			if found.weight != absent {
				runs[found.Run] = true
			}
			if found.weight > heaviest.weight {
				heaviest = found
			}
		}
		switch heaviest.weight {
		case proven:
			response.Passed++
		case absent, unfinished:
			response.Open = false
		case outdated, shut:
			response.Open = false
			response.Pending = false
		}
		quarantine := g.rules.Quarantines[s.plan.GetKey()]
		if len(response.GetEntries()) < MaxEntries && (heaviest.weight != proven || quarantine != nil) {
			response.Entries = append(response.Entries, &apiv1.GateEntry{
				State: heaviest.state, Place: plan.Place(s.plan), Name: s.plan.GetName(), Run: heaviest.Run,
				Quarantine: quarantine, Setup: heaviest.Setup.String(), Deleted: heaviest.Deleted, Detail: heaviest.detail,
			})
		}
	}
	response.Runs = slices.Sorted(maps.Keys(runs))
	response.Pending = response.GetPending() && !response.GetOpen()
	return response
}

func (g *Gate) weigh(now *recordv1.Plan, r verdict.Result, b bearing) (finding, error) {
	found := g.weighAsWritten(r)
	if b.state != "" {
		found = finding{Result: r, weight: shut, state: b.state, detail: b.detail}
	}
	if r.Deleted {
		// Its text is gone, so an excuse must not stand in for a pass.
		if found.weight == excused {
			found.weight = outdated
		}
		return found, nil
	}
	then, err := g.rules.PlanOf(r.Run, r.Ordinal)
	if err != nil {
		return finding{}, err
	}
	same, err := g.sameSteps(now, then, r.Run)
	if err != nil {
		return finding{}, err
	}
	found.changed = !same || r.Key != now.GetKey()
	if !found.changed || found.weight == unfinished {
		return found, nil
	}
	if r.Continued && found.weight == shut {
		// The run has the text that it began with, so the edit may be the very one that it went on with.
		return found, nil
	}
	found.state = "changed"
	if found.weight != shut {
		found.weight = outdated
	}
	if found.weight == outdated && r.Key != now.GetKey() {
		// It may be the pass of a twin.
		found.weight = absent
	}
	return found, nil
}

func (g *Gate) weighAsWritten(r verdict.Result) finding {
	status := view.StatusName(r.Status)
	// The quarantines of today count, and not those that the run began with.
	r.Quarantined = g.rules.AllowQuarantined && g.rules.Quarantines[r.Key] != nil
	own := r.Verdict()
	switch {
	case r.Proven():
		return finding{Result: r, weight: proven, state: status}
	case !r.RunFinished:
		return finding{Result: r, weight: unfinished, state: "unfinished"}
	case r.CutShort:
		return finding{Result: r, weight: shut, state: "cut short"}
	case r.Continued && own == verdict.Passed:
		return finding{Result: r, weight: shut, state: "continued"}
	case own == verdict.Failed, own == verdict.Skipped:
		return finding{Result: r, weight: shut, state: status}
	case r.HookFailed:
		return finding{Result: r, weight: shut, state: "hook failed"}
	}
	return finding{Result: r, weight: excused, state: status}
}
