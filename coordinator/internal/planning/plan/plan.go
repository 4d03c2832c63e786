// Package plan binds the steps of scenarios to their owners, waits and hooks. It does no I/O.
package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/internal/tags"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Planner plans against one catalog, from one goroutine at a time.
type Planner struct {
	catalog *catalog.Catalog
	// teamsMatcher lacks the composite steps of the catalog's project.
	matcher, teamsMatcher *catalog.Matcher
	readings              map[sentence]reading
	// expandedBytes is the size of all the steps that composite steps have become.
	expandedBytes int
	// parameters is nil unless the scenarios are planned for a run.
	parameters map[string]*stepv1.Parameter
}

// New returns a planner.
func New(c *catalog.Catalog) *Planner {
	p := &Planner{catalog: c, matcher: c.Matcher(), readings: map[sentence]reading{}}
	p.teamsMatcher = p.matcher
	if teams := c.WithProject(nil); teams != c {
		p.teamsMatcher = teams.Matcher()
	}
	return p
}

// Run expands the scenarios, and returns them between the plans of their teams' run-level hooks, numbered.
func (p *Planner) Run(scenarios []*recordv1.Plan) ([]*recordv1.Plan, error) {
	var errs []error
	reported := map[string]bool{}
	taking := map[string]*registry.Manifest{}
	p.readAhead(scenarios)
	for _, s := range scenarios {
		for _, fault := range p.Expand(s) {
			err := fmt.Errorf("%s: %w", StepPlace(s, fault.Step), fault.Err)
			if !reported[err.Error()] {
				reported[err.Error()] = true
				errs = append(errs, err)
			}
			if errors.Is(err, pattern.ErrTooSlow) || errors.Is(err, errTooLarge) {
				// Further steps would only repeat it.
				return nil, errors.Join(errs...)
			}
		}
		if err := p.checkPreferred(s); err != nil && !reported[err.Error()] {
			reported[err.Error()] = true
			errs = append(errs, fmt.Errorf("%s: %w", Place(s), err))
		}
		manifests := p.participants(s.GetSteps())
		after := servicesFirst(hooks(manifests, stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, s.GetTags()))
		s.Steps = slices.Concat(hooks(manifests, stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, s.GetTags()), s.GetSteps(), after)
		maps.Copy(taking, manifests)
	}
	countSiblings(scenarios)
	plans := slices.Concat(
		runHooks(taking, stepv1.HookKind_HOOK_KIND_BEFORE_RUN, recordv1.Stage_STAGE_SET_UP), scenarios,
		runHooks(taking, stepv1.HookKind_HOOK_KIND_AFTER_RUN, recordv1.Stage_STAGE_TEAR_DOWN))
	for i, plan := range plans {
		plan.Ordinal = uint32(i)
	}
	return plans, errors.Join(errs...)
}

// servicesFirst orders after-hooks so that the services are back before their teams clean up.
func servicesFirst(after []*recordv1.Step) []*recordv1.Step {
	i := slices.IndexFunc(after, func(hook *recordv1.Step) bool { return builtin.IsFault(Owner(hook)) })
	if i <= 0 {
		return after
	}
	return slices.Concat(after[i:i+1], after[:i], after[i+1:])
}

// Owner returns the binding of a step that has exactly one, and otherwise nil.
func Owner(step *recordv1.Step) *recordv1.Binding {
	if len(step.GetBindings()) != 1 {
		return nil
	}
	return step.GetBindings()[0]
}

// Teams returns the names of the teams that own one of these steps or hooks, in order.
func Teams(steps []*recordv1.Step) []string {
	var teams []string
	for _, step := range steps {
		if owner := Owner(step); owner != nil && !slices.Contains(teams, owner.GetTeam()) {
			teams = append(teams, owner.GetTeam())
		}
	}
	slices.Sort(teams)
	return teams
}

// participants returns, for each team that takes part, the manifest that its hooks come from.
func (p *Planner) participants(steps []*recordv1.Step) map[string]*registry.Manifest {
	manifests := map[string]*registry.Manifest{}
	for _, step := range steps {
		if owner := Owner(step); owner != nil && !builtin.InCoordinator(owner) && manifests[owner.GetTeam()] == nil {
			all := p.catalog.Team(owner.GetTeam()).Manifests
			manifests[owner.GetTeam()] = all[slices.IndexFunc(all, func(m *registry.Manifest) bool { return m.Has(owner.GetDefinitionId()) })]
		}
	}
	if len(manifests) > 0 {
		return manifests
	}
	if teams := slices.DeleteFunc(slices.Clone(p.catalog.Teams()), func(t registry.Team) bool { return t.Name == builtin.Team }); len(teams) == 1 {
		manifests[teams[0].Name] = teams[0].Manifests[0]
	}
	return manifests
}

// IsCleanUp says whether a step is a hook that runs whatever came before it.
func IsCleanUp(step *recordv1.Step) bool { return cleansUp(step.GetHook()) }

func cleansUp(kind stepv1.HookKind) bool {
	return kind == stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO || kind == stepv1.HookKind_HOOK_KIND_AFTER_RUN
}

// IsHook says whether a step is a hook.
func IsHook(step *recordv1.Step) bool {
	return step.GetHook() != stepv1.HookKind_HOOK_KIND_UNSPECIFIED
}

func hooks(manifests map[string]*registry.Manifest, kind stepv1.HookKind, scenarioTags []string) []*recordv1.Step {
	var steps []*recordv1.Step
	for _, team := range slices.Sorted(maps.Keys(manifests)) {
		for _, h := range manifests[team].GetHooks() {
			if applies(h, kind, scenarioTags) {
				steps = append(steps, &recordv1.Step{Hook: kind, Text: h.GetName(), Bindings: []*recordv1.Binding{{
					Team: team, DefinitionId: h.GetId(), Pattern: h.GetTags(), Location: h.GetLocation(),
					Repeatable: h.GetRepeatable(), Timeout: h.GetTimeout(),
					Lock: h.GetLock(), ReadsFeature: h.GetReadsFeature(),
					PerInstance: h.GetPerInstance() && kind == stepv1.HookKind_HOOK_KIND_AFTER_RUN,
				}}})
			}
		}
	}
	if cleansUp(kind) {
		slices.Reverse(steps)
	}
	return steps
}

// runHooks gives each team a plan of its own, so that one team's failure stops only its own scenarios.
func runHooks(manifests map[string]*registry.Manifest, kind stepv1.HookKind, stage recordv1.Stage) []*recordv1.Plan {
	var plans []*recordv1.Plan
	for _, hook := range hooks(manifests, kind, nil) {
		if team := Owner(hook).GetTeam(); len(plans) == 0 || plans[len(plans)-1].GetName() != team {
			plans = append(plans, &recordv1.Plan{Stage: stage, Name: team})
		}
		last := plans[len(plans)-1]
		last.Steps = append(last.Steps, hook)
	}
	return plans
}

// HookKeys returns the session keys that the before-hooks of a scenario, whose steps are bound, say they set.
func (p *Planner) HookKeys(scenario *recordv1.Plan) []string {
	var keys []string
	for _, m := range p.participants(scenario.GetSteps()) {
		for _, h := range m.GetHooks() {
			if applies(h, stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, scenario.GetTags()) {
				keys = append(keys, h.GetProvides()...)
			}
		}
	}
	return keys
}

func applies(h *stepv1.Hook, kind stepv1.HookKind, scenarioTags []string) bool {
	if h.GetKind() != kind {
		return false
	}
	// The manifest's tag expressions were checked when it was read.
	selects, _ := tags.Parse(h.GetTags())
	return selects.Matches(scenarioTags)
}

// Place writes where a scenario is.
func Place(p *recordv1.Plan) string {
	if p.GetUri() == "" {
		return "the run-level hooks of team " + p.GetName()
	}
	return fmt.Sprintf("%s:%d", p.GetUri(), p.GetLine())
}

// SameSteps says whether two scenarios are written alike, wherever they stand and whoever owns their steps.
func SameSteps(a, b *recordv1.Plan) bool { return StepsHash(a) == StepsHash(b) }

// StepsHash is the same for scenarios that are written alike. Of a composite step, only its wait and the steps that it has become count.
func StepsHash(p *recordv1.Plan) [sha256.Size]byte {
	written := &recordv1.Plan{}
	for _, step := range p.GetSteps() {
		if IsHook(step) {
			continue
		}
		own := &recordv1.Step{Text: step.GetText(), Table: step.GetTable(), DocString: step.GetDocString(), Language: step.GetLanguage()}
		for _, parent := range step.GetParents() {
			if w := parent.GetStep().GetWait(); w != nil {
				own.Parents = append(own.Parents, &recordv1.Parent{First: parent.GetFirst(), Step: &recordv1.Step{Wait: w}})
			}
		}
		written.Steps = append(written.Steps, own)
	}
	// A plan has been decoded or will be stored, so it can be encoded.
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(written)
	return sha256.Sum256(encoded)
}

// StepPlace writes where a step is: at a line, or at an element of a diagram. A hook is at its scenario.
// A step of a composite step has its place in the .steps file too.
func StepPlace(p *recordv1.Plan, step *recordv1.Step) string {
	if step.GetInner() == nil {
		return WrittenPlace(p, step)
	}
	return WrittenPlace(p, step) + ", in " + registry.Place(step.GetInner().GetLocation())
}

// WrittenPlace writes where a step, or the composite step that it is part of, stands in its scenario.
func WrittenPlace(p *recordv1.Plan, step *recordv1.Step) string {
	if IsHook(step) {
		return Place(p)
	}
	if step.GetElement() != nil {
		return p.GetUri() + ", at " + bpmn.Title(step.GetElement())
	}
	return fmt.Sprintf("%s:%d", p.GetUri(), step.GetLine())
}
