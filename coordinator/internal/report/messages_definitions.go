package report

import (
	"cmp"
	"slices"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

var hookTypes = map[stepv1.HookKind]messages.HookType{
	stepv1.HookKind_HOOK_KIND_BEFORE_RUN:      messages.HookType_BEFORE_TEST_RUN,
	stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO: messages.HookType_BEFORE_TEST_CASE,
	stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO:  messages.HookType_AFTER_TEST_CASE,
	stepv1.HookKind_HOOK_KIND_AFTER_RUN:       messages.HookType_AFTER_TEST_RUN,
}

func definitionID(team, id string) string  { return team + "/" + id }
func bindingID(b *recordv1.Binding) string { return definitionID(b.GetTeam(), b.GetDefinitionId()) }

// sourceReference names the team in the URI, as Cucumber's schema allows no further field.
func sourceReference(team string, at *stepv1.Location) *messages.SourceReference {
	uri := at.GetFile()
	if team != catalog.Project {
		uri = "team:" + team + "/" + uri
	}
	return &messages.SourceReference{Uri: uri, Location: &messages.Location{Line: int64(max(1, at.GetLine()))}}
}

type definition struct {
	order    uint32
	id, kind string
	message  any
}

// definitions writes those of a manifest in the order of their registration.
func (s *stream) definitions(m *registry.Manifest) {
	team := m.GetTeam()
	types := m.Types()
	var all []definition
	for _, t := range m.GetParameterTypes() {
		id := definitionID(team, "{"+t.GetName()+"}")
		all = append(all, definition{t.GetOrder(), id, "parameterType", messages.ParameterType{
			Id: id, Name: t.GetName(), RegularExpressions: t.GetRegularExpressions(), UseForSnippets: true,
			SourceReference: sourceReference(team, t.GetLocation()),
		}})
	}
	for _, h := range m.GetHooks() {
		id := definitionID(team, h.GetId())
		all = append(all, definition{h.GetOrder(), id, "hook", messages.Hook{
			Id: id, Type: hookTypes[h.GetKind()], Name: h.GetName(), TagExpression: h.GetTags(), SourceReference: sourceReference(team, h.GetLocation()),
		}})
	}
	for _, p := range m.GetPatterns() {
		all = append(all, stepDefinition(m, p, types))
	}
	slices.SortStableFunc(all, func(a, b definition) int { return cmp.Compare(a.order, b.order) })
	for _, d := range all {
		if !s.defined[d.id] {
			s.defined[d.id] = true
			s.emit(d.kind, d.message)
		}
	}
}

func stepDefinition(m *registry.Manifest, p *stepv1.Pattern, types pattern.Types) definition {
	id := definitionID(m.GetTeam(), p.GetId())
	kind := messages.StepDefinitionPatternType_REGULAR_EXPRESSION
	if p.GetKind() == stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION {
		kind = messages.StepDefinitionPatternType_CUCUMBER_EXPRESSION
		_, err := pattern.Compile(p, types)
		if name := (&catalog.Entry{Err: err}).UndefinedType(); name != "" && m.Hash != "" {
			return definition{p.GetOrder(), id, "undefinedParameterType", messages.UndefinedParameterType{Name: name, Expression: p.GetSource()}}
		}
	}
	return definition{p.GetOrder(), id, "stepDefinition", messages.StepDefinition{
		Id: id, Pattern: &messages.StepDefinitionPattern{Source: p.GetSource(), Type: kind}, SourceReference: sourceReference(m.GetTeam(), p.GetLocation()),
	}}
}

// lateDefinitions gathers those of composite steps, and those that were deployed after the run was planned, each as a manifest with no hash.
type lateDefinitions struct {
	known     map[string]bool
	manifests []*registry.Manifest
}

func newLateDefinitions(planned []*registry.Manifest) *lateDefinitions {
	l := &lateDefinitions{known: map[string]bool{}}
	for _, m := range planned {
		for _, p := range m.GetPatterns() {
			l.known[definitionID(m.GetTeam(), p.GetId())] = true
		}
		for _, h := range m.GetHooks() {
			l.known[definitionID(m.GetTeam(), h.GetId())] = true
		}
	}
	return l
}

func (l *lateDefinitions) gather(scenario *recordv1.Scenario) {
	for _, attempt := range scenario.GetAttempts() {
		for _, step := range view.Fold(attempt.GetSteps()) {
			for _, b := range step.GetStep().GetBindings() {
				l.add(step.GetStep(), b)
			}
		}
	}
}

func (l *lateDefinitions) add(step *recordv1.Step, b *recordv1.Binding) {
	if l.known[bindingID(b)] {
		return
	}
	m := &stepv1.Manifest{Team: b.GetTeam()}
	if plan.IsHook(step) {
		m.Hooks = []*stepv1.Hook{{Id: b.GetDefinitionId(), Kind: step.GetHook(), Name: step.GetText(), Tags: b.GetPattern(), Location: b.GetLocation()}}
	} else {
		m.Patterns = []*stepv1.Pattern{{Id: b.GetDefinitionId(), Kind: b.GetKind(), Source: b.GetPattern(), Location: b.GetLocation()}}
	}
	l.known[bindingID(b)] = true
	l.manifests = append(l.manifests, &registry.Manifest{Manifest: m})
}
