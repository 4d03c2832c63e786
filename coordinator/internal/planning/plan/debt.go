package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Debt says who is to write an undefined step of a scenario. assigned is the team that a comment names, if any.
func (p *Planner) Debt(scenario *recordv1.Plan, step *recordv1.Step, assigned string) *recordv1.Debt {
	// No other team than the chosen one would ever get the step.
	if team := cmp.Or(step.GetChosenTeam(), assigned); team != "" {
		return p.debtOf([]string{team})
	}
	if preferred := Preferred(scenario.GetTags()); preferred != nil && step.GetInner().GetPublisher() == "" {
		return p.debtOf(preferred)
	}
	return p.debtOf(Teams(scenario.GetSteps()))
}

// NoteDebts writes that into the advice of each undefined step.
func (p *Planner) NoteDebts(scenario *recordv1.Plan, assigned func(*recordv1.Step) string) {
	for _, step := range scenario.GetSteps() {
		if step.GetAdvice() != nil && step.GetBindings() == nil {
			// Steps with one text share their advice.
			step.Advice = proto.CloneOf(step.GetAdvice())
			step.Advice.Debt = p.Debt(scenario, step, assigned(step))
		}
	}
}

// debtOf names a team if it is the only one of those given, or with none given the only one at all.
func (p *Planner) debtOf(teams []string) *recordv1.Debt {
	var all []string
	for _, team := range p.catalog.Teams() {
		if team.Name != builtin.Team {
			all = append(all, team.Name)
		}
	}
	teams = slices.DeleteFunc(slices.Clone(teams), func(name string) bool { return name == builtin.Team || name == "" })
	if len(teams) == 0 {
		teams = all
	}
	debt := &recordv1.Debt{Runners: p.runners(teams)}
	if len(teams) == 1 {
		debt.Team = teams[0]
	}
	if debt.GetRunners() == nil {
		// A team that is not there yet will probably be like the others.
		debt.Runners = p.runners(all)
	}
	return debt
}

func (p *Planner) runners(teams []string) []string {
	var runners []string
	for _, name := range teams {
		if manifests := p.catalog.Team(name).Manifests; len(manifests) > 0 {
			runners = append(runners, runnerOf(manifests[0]))
		}
	}
	slices.Sort(runners)
	return slices.Compact(runners)
}

// runnersByExtension is for hosts of 0.1.0, which name no runner.
var runnersByExtension = map[string]string{
	".py": "behave", ".java": "cucumber-jvm", ".kt": "cucumber-jvm", ".yaml": "messaging", ".yml": "messaging",
}

func runnerOf(m *registry.Manifest) string {
	writtenIn := func(extensions ...string) bool {
		return slices.ContainsFunc(m.GetPatterns(), func(p *stepv1.Pattern) bool {
			return slices.Contains(extensions, path.Ext(p.GetLocation().GetFile()))
		})
	}
	if m.GetRunner() == "cucumber-js" && writtenIn(".ts", ".mts", ".cts") {
		return "cucumber-js/typescript"
	}
	if m.GetRunner() != "" {
		return m.GetRunner()
	}
	for _, p := range m.GetPatterns() {
		if runner := runnersByExtension[path.Ext(p.GetLocation().GetFile())]; runner != "" {
			return runner
		}
	}
	if m.GetKeepsState() && writtenIn(".go") {
		return "godog"
	}
	return "go"
}

// Sentence returns what a pattern must match to own an undefined step. It has no wait and no bracket, and a hole for each value.
func Sentence(step *recordv1.Step) string {
	text, _ := reference.Holes(step)
	if step.GetDelegate() == "" {
		text = strings.TrimPrefix(plainSpaces(text), step.GetWait().GetText())
	}
	if name, rest := splitBracket(text); name != "" && name == step.GetChosenTeam() {
		return rest
	}
	return text
}
