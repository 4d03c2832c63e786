package snippet_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/snippet"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func team(name, runner, file string) *stepv1.Manifest {
	m := catalogtest.Manifest(name, name+" works", name+" pays {float} euros")
	m.Runner = runner
	for _, p := range m.GetPatterns() {
		p.Location = &stepv1.Location{File: file, Line: 1}
	}
	return m
}

func mesh() []*stepv1.Manifest {
	return []*stepv1.Manifest{
		team("bank", "", "steps.go"), team("cards", "behave", "steps.py"), team("web", "cucumber-js", "steps.js"), team("hub", "messaging", "hub.yaml"),
	}
}

// offered returns the snippets of each step of a scenario.
func offered(t *testing.T, feature string, teams ...*stepv1.Manifest) []*catalogv1.Snippet {
	t.Helper()
	chosen, err := selection.Select([]selection.File{{URI: "a.feature", Text: feature}}, selection.Filter{})
	require.NoError(t, err)
	planner := plan.New(catalogtest.New(teams...))
	plans, err := planner.Run(chosen.Plans())
	require.NoError(t, err)
	var snippets []*catalogv1.Snippet
	for _, p := range plans {
		planner.NoteDebts(p, func(step *recordv1.Step) string { return chosen.Assignments()[step.GetText()] })
		for _, step := range p.GetSteps() {
			snippets = append(snippets, snippet.Likeliest(step, step.GetAdvice().GetDebt())...)
		}
	}
	return snippets
}

func whose(snippets []*catalogv1.Snippet) []string {
	var all []string
	for _, s := range snippets {
		all = append(all, fmt.Sprint(s.GetTeam(), ":", s.GetLanguage()))
	}
	return all
}

func TestTheCodeIsForTheTeamThatOwesTheStep(t *testing.T) {
	for scenarios, want := range map[string][]string{
		"Scenario:\n* bank works\n# owed by: cards\n* it is new":                     {"cards:python"},
		"Scenario:\n* bank works\n* [web] it is new":                                 {"web:javascript"},
		"Scenario:\n* bank works\n* after 1s [web] it is new":                        {"web:javascript"},
		"Scenario:\n# owed by: cards\n* [web] it is new":                             {"web:javascript"},
		"@prefer:cards\nScenario:\n* bank works\n* it is new":                        {"cards:python"},
		"Scenario:\n* cards works\n* it is new":                                      {"cards:python"},
		"Scenario:\n* cards works\n* it is new\nScenario:\n* it is new\n* web works": {"cards:python", "web:javascript"},
		"Scenario:\n* cards works\n* web works\n* it is new":                         {":python", ":javascript"},
		"Scenario:\n* it is new":                                                     {":python", ":javascript", ":go"},
		"Scenario:\n* bank works\n# owed by: hub\n* it is new":                       nil,
	} {
		assert.Equal(t, want, whose(offered(t, "Feature:\n"+scenarios, mesh()...)), scenarios)
	}
	only := team("cards", "behave", "steps.py")
	assert.Equal(t, []string{"cards:python"}, whose(offered(t, "Feature:\nScenario:\n* it is new", only)))
	assert.Equal(t, []string{"mail:python"}, whose(offered(t, "Feature:\nScenario:\n# owed by: mail\n* it is new", only)))
}

func TestAHostThatNamesNoRunnerIsKnownByItsFiles(t *testing.T) {
	godog := team("a", "", "steps.go")
	godog.KeepsState = true
	for want, m := range map[string]*stepv1.Manifest{
		"team.Step(": team("a", "", "steps.go"), "ctx.Step(": godog, "@step(": team("a", "", "steps/a.py"),
		"public void": team("a", "", "com/example/Steps.java"), "arg1: number": team("a", "cucumber-js", "steps.ts"),
	} {
		assert.Contains(t, offered(t, "Feature:\nScenario:\n* it is 1", m)[0].GetCode(), want)
	}
	assert.Empty(t, offered(t, "Feature:\nScenario:\n* it is 1", team("a", "", "hub.yaml")))
}

func TestNoCodeIsOfferedWhereTheTextIsAtFault(t *testing.T) {
	for _, text := range []string{
		"bank pays 12,50 euros", "bank works.", "bank  works", "bank works within 5 seconds", "after ${param.n} days bank works",
		"after 2 more days bank works", "[bank] after 1s bank works", "[bnak] it is new", "[cards] bank works",
	} {
		assert.Empty(t, offered(t, "Feature:\nScenario:\n* "+text, mesh()...), text)
	}
}

func TestWhatBecomesAParameter(t *testing.T) {
	for text, want := range map[string]string{
		"after 1s [bank] it has 2":         `"it has {int}"`,
		"after\u00a01s it has 2":           `"it has {int}"`,
		"it parsed 12,50 euros":            `"it parsed {word} euros"`,
		"version 1.2.3 and v1.5":           `"version {word} and v1.5"`,
		"id 1234567890123456789":           `"id {word}"`,
		"Noor's 2 and Sam's 3":             `"Noor's {int} and Sam's {int}"`,
		`it says "a \"b\"" to x${param.y}`: `"it says {string} to x{}"`,
	} {
		assert.Contains(t, offered(t, "Feature:\nScenario:\n* "+text, mesh()[0])[0].GetCode(), want)
	}
	assert.Contains(t, offered(t, "# language: nl\nFunctionaliteit:\nScenario:\n* het kost 1.012,50", mesh()[0])[0].GetCode(), `"het kost {float}"`)
}

func TestMergedCodeHasEachImportAndStepOnce(t *testing.T) {
	merged := snippet.Merge(offered(t, "Feature:\nScenario:\nGiven it has 1\nAnd it has 2\nThen within 1s it is \"done\"", mesh()[1]))
	require.Len(t, merged, 1)
	assert.Equal(t, `from behave.api.pending_step import StepNotImplementedError

import stepmesh

@given('it has {arg1:d}')
def given_it_has_arg1(context, arg1):
    raise StepNotImplementedError('not written yet')

@then('it is "{arg1}"')
@stepmesh.options(repeatable=True)
def then_it_is_arg1(context, arg1):
    raise StepNotImplementedError('not written yet')`, merged[0].GetCode())
}
