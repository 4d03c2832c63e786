package plan

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const needsTag = "@needs:"

// Needs is what must be running for some scenarios.
type Needs struct {
	// Teams holds the owners of their steps, and the rivals for one.
	Teams map[string]bool
	// Named holds the services that a tag or a fault step names, each with one place that does.
	Named map[string]string
	// Undefined says that a step has no owner.
	Undefined bool
}

// Needs leaves the scenarios as they are.
func (p *Planner) Needs(scenarios []*recordv1.Plan) Needs {
	needs := Needs{Teams: map[string]bool{}, Named: map[string]string{}}
	p.readAhead(scenarios)
	for _, written := range scenarios {
		s := Sketch(written)
		faulty := map[*recordv1.Step]bool{}
		for _, fault := range p.Expand(s) {
			faulty[fault.Step] = true
		}
		needs.addTags(s)
		for _, step := range s.GetSteps() {
			needs.Undefined = needs.Undefined || step.GetBindings() == nil && !faulty[step]
			needs.addStep(s, step)
		}
	}
	return needs
}

// Sketch returns a copy of a scenario that can be expanded while the scenario stays as it is.
func Sketch(s *recordv1.Plan) *recordv1.Plan {
	sketch := &recordv1.Plan{
		Stage: s.GetStage(), Key: s.GetKey(), Uri: s.GetUri(), Line: s.GetLine(), Pickle: s.GetPickle(), Feature: s.GetFeature(), Name: s.GetName(), Tags: s.GetTags(),
	}
	for _, step := range s.GetSteps() {
		sketch.Steps = append(sketch.Steps, &recordv1.Step{
			Keyword: step.GetKeyword(), KeywordType: step.GetKeywordType(), Text: step.GetText(), Line: step.GetLine(), Language: step.GetLanguage(),
			Table: step.GetTable(), DocString: step.GetDocString(), Element: step.GetElement(), Timers: step.GetTimers(), Delegate: step.GetDelegate(),
		})
	}
	return sketch
}

func (n Needs) addTags(s *recordv1.Plan) {
	for _, name := range NeededByTags(s) {
		n.Named[name] = Place(s)
	}
}

// NeededByTags returns the services that a scenario's @needs tags name.
func NeededByTags(s *recordv1.Plan) []string {
	var needed []string
	for _, tag := range s.GetTags() {
		if names, found := strings.CutPrefix(strings.ToLower(tag), needsTag); found {
			needed = append(needed, strings.Split(names, ",")...)
		}
	}
	return needed
}

func (n Needs) addStep(s *recordv1.Plan, step *recordv1.Step) {
	// Only a running team has the present text of its composite steps.
	if publisher := step.GetInner().GetPublisher(); publisher != "" {
		n.Teams[publisher] = true
	}
	for _, b := range step.GetBindings() {
		if b.GetTeam() != catalog.Project && !builtin.InCoordinator(b) {
			n.Teams[b.GetTeam()] = true
		}
	}
	if !builtin.IsFault(Owner(step)) {
		return
	}
	arguments := reference.Arguments(step)
	if len(arguments) == 0 {
		return
	}
	if name, references := reference.Punch(arguments[0], true); references == nil {
		n.Named[name] = StepPlace(s, step)
	}
}

// ForCopies gives each of n copies of an environment its own run-level hooks, and numbers the plans again.
func ForCopies(plans []*recordv1.Plan, n uint32) (all []*recordv1.Plan) {
	if n < 2 {
		return plans
	}
	for _, p := range plans {
		if p.GetStage() == recordv1.Stage_STAGE_SCENARIOS {
			all = append(all, p)
			continue
		}
		for i := range n {
			own := proto.CloneOf(p)
			own.Copy = i + 1
			all = append(all, own)
		}
	}
	for i, p := range all {
		p.Ordinal = uint32(i)
	}
	return all
}
