package plan

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Position is a point in an attempt.
type Position struct {
	Tags []string
	// Past holds the steps that have ended. Ahead starts with the current one.
	Past, Ahead []*recordv1.Step
	// Clock is that of the run.
	Clock wait.Clock
}

// Keeps says whether a manifest has a binding's pattern or hook, and still lets it be repeated if the binding does.
func Keeps(m *registry.Manifest, b *recordv1.Binding) bool {
	if b.GetDecimalComma() && !m.GetPlainNumbers() {
		return false
	}
	return m.Has(b.GetDefinitionId()) && (!b.GetRepeatable() || m.Repeatable(b.GetDefinitionId()))
}

// Replan matches the current step again, for when no instance has its pattern or
// hook any more. It returns nil if that changes nothing.
func (p *Planner) Replan(at Position) *recordv1.Replanned {
	current := at.Ahead[0]
	if IsHook(current) {
		return p.replanHook(at)
	}
	step := proto.CloneOf(current)
	steps, err := p.bindLate(at, step)
	if err != nil {
		step = proto.CloneOf(current)
		step.Bindings = nil
		step.Advice = &recordv1.Advice{Hints: []string{err.Error()}, Misworded: true}
		steps = []*recordv1.Step{step}
	}
	was := Owner(current)
	now := Owner(step)
	if now != nil && now.GetTeam() == was.GetTeam() && now.GetDefinitionId() == was.GetDefinitionId() && now.GetRepeatable() == was.GetRepeatable() {
		return nil
	}
	return p.replace(at, steps)
}

// Delegate binds the current step to the sentence that its owner has handed it on as.
func (p *Planner) Delegate(at Position, sentence string) (*recordv1.Replanned, error) {
	step := proto.CloneOf(at.Ahead[0])
	step.Delegate = sentence
	step.ChosenTeam = ""
	steps, err := p.bindLate(at, step)
	if err != nil {
		return nil, err
	}
	return p.replace(at, steps), nil
}

// bindLate binds a step of a scenario that has begun. If it has become a team's composite step, it returns the steps of that.
func (p *Planner) bindLate(at Position, step *recordv1.Step) ([]*recordv1.Step, error) {
	late := New(p.catalog.WithClock(at.Clock))
	if err := late.Bind(step); err != nil {
		return nil, err
	}
	if builtin.IsLend(Owner(step)) {
		return nil, errLate
	}
	if !Owner(step).GetComposite() {
		return []*recordv1.Step{step}, nil
	}
	if Round(step) != nil {
		return nil, fmt.Errorf(`%w here: "within" repeats the step together with others, and it has become %q`, ErrComposite, Owner(step).GetPattern())
	}
	x := &expansion{planner: late, tags: slices.Clip(at.Tags), uses: lastUse(at)}
	served := len(step.GetParents()) + 1
	x.addWritten(step, Length(at.Past)+Length(at.Ahead)-1)
	if x.faults != nil {
		return nil, x.faults[0].Err
	}
	if requestsIn(x.steps) != nil {
		return nil, errLate
	}
	if brought := x.tags[len(at.Tags):]; len(brought) > 0 {
		return nil, fmt.Errorf("%w here: the scenario has begun without its tags. Tag the scenario %s", ErrComposite, strings.Join(brought, " "))
	}
	// The waits in front of the step are over, and those inside it begin now.
	for _, parent := range x.steps[0].GetParents()[:served] {
		if !wait.Repeats(parent.GetStep().GetWait()) {
			parent.Step.Wait = nil
		}
	}
	return x.steps, nil
}

// lastUse returns the highest number that a use of a composite step has in an attempt.
func lastUse(at Position) uint32 {
	var last uint32
	for _, step := range slices.Concat(at.Past, at.Ahead) {
		for _, parent := range step.GetParents() {
			last = max(last, parent.GetNumber())
		}
	}
	return last
}

// Expands says whether a new plan makes a composite step of the current one.
func Expands(to *recordv1.Replanned, current *recordv1.Step) bool {
	i := slices.IndexFunc(to.GetSteps(), func(step *recordv1.Step) bool { return !IsHook(step) })
	return i >= 0 && !IsHook(current) && len(to.GetSteps()[i].GetParents()) > len(current.GetParents())
}

// RunHooks returns the plans of a team's run-level hooks, for a team that joins a run late.
func (p *Planner) RunHooks(team string) []*recordv1.Plan {
	all := p.catalog.Team(team).Manifests
	if len(all) == 0 {
		return nil
	}
	manifests := map[string]*registry.Manifest{team: all[0]}
	return slices.Concat(
		runHooks(manifests, stepv1.HookKind_HOOK_KIND_BEFORE_RUN, recordv1.Stage_STAGE_SET_UP),
		runHooks(manifests, stepv1.HookKind_HOOK_KIND_AFTER_RUN, recordv1.Stage_STAGE_TEAR_DOWN))
}

// replace puts some steps in the place of the current one. A team that joins late still gets its hooks around them.
func (p *Planner) replace(at Position, with []*recordv1.Step) *recordv1.Replanned {
	steps := slices.Concat(with, at.Ahead[1:])
	joining := p.joining(slices.Concat(at.Past, at.Ahead), with)
	cleanUp := len(steps)
	if i := slices.IndexFunc(steps, IsCleanUp); i >= 0 {
		cleanUp = i
	}
	return &recordv1.Replanned{Steps: slices.Concat(
		hooks(joining, stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, at.Tags), steps[:cleanUp],
		hooks(joining, stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, at.Tags), steps[cleanUp:])}
}

// joining returns the manifests of the teams that new steps bring into an attempt which has some steps already.
func (p *Planner) joining(settled, steps []*recordv1.Step) map[string]*registry.Manifest {
	// A step that the coordinator does itself brings no hooks, and a later fault step of the same team does.
	hookless := func(step *recordv1.Step) bool { return Owner(step) == nil || builtin.InCoordinator(Owner(step)) }
	taking := Teams(slices.DeleteFunc(slices.Clone(settled), hookless))
	strangers := slices.DeleteFunc(slices.Clone(steps), func(step *recordv1.Step) bool {
		return hookless(step) || slices.Contains(taking, Owner(step).GetTeam())
	})
	if len(strangers) == 0 {
		return nil
	}
	return p.participants(strangers)
}

// CleanUpGone starts an attempt's note on an after hook that its team no longer has. Stored journals have these words.
const CleanUpGone = "clean-up was not delivered"

// replanHook puts the team's present hooks of a kind in place of the planned ones.
// Once one of those has run, nobody can tell which of the new ones would repeat it,
// so the one that is gone is dropped if the team has no new one, and otherwise given up.
func (p *Planner) replanHook(at Position) *recordv1.Replanned {
	hook := at.Ahead[0]
	owner := Owner(hook)
	team := p.catalog.Team(owner.GetTeam())
	if slices.ContainsFunc(team.Manifests, func(m *registry.Manifest) bool { return Keeps(m, owner) }) {
		return nil
	}
	if slices.ContainsFunc(team.Manifests, func(m *registry.Manifest) bool { return m.Has(owner.GetDefinitionId()) }) {
		once := proto.CloneOf(hook)
		Owner(once).Repeatable = false
		return &recordv1.Replanned{Steps: slices.Concat([]*recordv1.Step{once}, at.Ahead[1:])}
	}
	sibling := func(s *recordv1.Step) bool { return s.GetHook() == hook.GetHook() && Owner(s).GetTeam() == team.Name }
	var present []*recordv1.Step
	if len(team.Manifests) > 0 {
		present = hooks(map[string]*registry.Manifest{team.Name: team.Manifests[0]}, hook.GetHook(), at.Tags)
	}
	if len(present) > 0 && !slices.ContainsFunc(at.Past, sibling) {
		return &recordv1.Replanned{Steps: append(present, slices.DeleteFunc(slices.Clone(at.Ahead), sibling)...)}
	}
	what := "set-up was not delivered"
	if IsCleanUp(hook) {
		what = CleanUpGone
	}
	note := fmt.Sprintf("%s: team %s no longer has the hook that was at %s", what, team.Name, registry.Place(owner.GetLocation()))
	if allPlanned(present, at) {
		return &recordv1.Replanned{Steps: at.Ahead[1:], Note: note}
	}
	givenUp := proto.CloneOf(hook)
	givenUp.Advice = &recordv1.Advice{Hints: []string{note + ". It has a new one, which was not run, as it may repeat one that was"}}
	return &recordv1.Replanned{Steps: slices.Concat([]*recordv1.Step{givenUp}, at.Ahead[1:])}
}

// allPlanned says whether an attempt has each of some hooks.
func allPlanned(hooks []*recordv1.Step, at Position) bool {
	for _, hook := range hooks {
		same := func(s *recordv1.Step) bool {
			return Owner(s).GetTeam() == Owner(hook).GetTeam() && Owner(s).GetDefinitionId() == Owner(hook).GetDefinitionId()
		}
		if !slices.ContainsFunc(at.Past, same) && !slices.ContainsFunc(at.Ahead, same) {
			return false
		}
	}
	return true
}

// GivenUp says why a hook cannot be sent any more, or is empty.
func GivenUp(step *recordv1.Step) string {
	if !IsHook(step) {
		return ""
	}
	return strings.Join(step.GetAdvice().GetHints(), " ")
}
