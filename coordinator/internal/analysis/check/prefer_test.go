package check_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// mounting returns a team that has a library of 169 patterns, and some more.
func mounting(name string, shared bool, more ...string) *stepv1.Manifest {
	var sources []string
	for i := range 169 {
		sources = append(sources, fmt.Sprintf("field f%d is {int}", i))
	}
	m := team(name, append(sources, more...)...)
	for _, p := range m.GetPatterns() {
		p.Shared = shared
		p.Provides = []string{"response"}
	}
	return m
}

func TestTeamsThatShareALibraryHaveNoConflict(t *testing.T) {
	unmarked := check.Check(catalogtest.New(mounting("bank", false), mounting("shop", false)), read(t), nil).GetFindings()
	require.Len(t, unmarked, 170, "a duplicate for each pattern, and the key")
	assert.Contains(t, unmarked[0].GetAdvice(), "mark it as shared")
	assert.Empty(t, check.Check(catalogtest.New(mounting("bank", true), mounting("shop", true)), read(t), nil).GetFindings())
}

func TestAFlawOfALibraryCountsOnce(t *testing.T) {
	flaws := []string{"^(open$", "3 {word}", "{int} items", "the box is sent", "a box was sent"}
	c := catalogtest.New(mounting("bank", true, flaws...), mounting("post", true, flaws...), mounting("shop", true, flaws...), team("till", "field f1 is 7"))
	assert.Equal(t, []string{"error broken-pattern bank.go:170", "warning overlap bank.go:2", "warning overlap bank.go:171"}, summary(check.Check(c, read(t), nil).GetFindings()))
}

func TestChoosingAmongTeamsThatShareAStep(t *testing.T) {
	c := catalogtest.New(mounting("bank", true), mounting("shop", true))
	found := check.Check(c, read(t, scenario("field f1 is 2"), scenario("[shop] field f1 is 2"), "@prefer:shop\n"+scenario("field f1 is 2")), nil).GetFindings()
	require.Equal(t, []string{"error ambiguous a.feature:3"}, summary(found))
	assert.Equal(t, "To choose a team, put [bank] in front of the step, or tag the scenario @prefer:bank.", found[0].GetAdvice())

	steps := step("x", "field f1 is 2")
	assert.Empty(t, check.Check(c, files(t, "a.steps", steps), nil).GetFindings(), "a scenario can choose")
	found = check.Check(c, files(t, "a.steps", steps, "a.feature", scenario("x"), "b.feature", "@prefer:shop\n"+scenario("x")), nil).GetFindings()
	require.Equal(t, []string{"error ambiguous a.steps:2"}, summary(found))
	assert.Equal(t, []string{"a.feature:2 s"}, found[0].GetScenarios())

	c = catalogtest.New(mounting("bank", true), publishing(mounting("shop", true), steps))
	assert.Equal(t, []string{"error ambiguous shop.steps:2"}, summary(check.Check(c, files(t), nil).GetFindings()), "no scenario can choose")
}

func TestAPreferenceSettlesAnOverlapInACompositeStep(t *testing.T) {
	c := catalogtest.New(team("bank", "3 {word}"), team("shop", "{int} items"))
	steps := step("x", "3 items")
	assert.Equal(t, []string{"error ambiguous a.steps:2"}, summary(check.Check(c, files(t, "a.steps", steps), nil).GetFindings()))
	assert.False(t, check.Failed(check.Check(c, files(t, "a.steps", steps, "a.feature", "@prefer:shop\n"+scenario("x")), nil), false))
}

func TestTagsThatPreferNoTeam(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays"))
	for want, tags := range map[string][]string{
		"error prefer-tag a.feature:1":   {"@prefer:bnak", "@prefer:bank,post"},
		"warning prefer-tag a.feature:1": {"@prefer=bank", "@prefers:bank", "@prefer:", "@prefer", "@prefer(bank)", "@prefer-bank", "@perfer:bank", "@preferred:bank"},
		"":                               {"@prefer:bank", "@Prefer:Bank", "@prefer-email", "@preferences", "@preferred", "@refer:bank", "@team:bank"},
	} {
		for _, tag := range tags {
			found := summary(check.Check(c, read(t, tag+"\n"+scenario("it pays")+"Scenario: t\n* it pays\n"), nil).GetFindings())
			if want == "" {
				assert.Empty(t, found, tag)
			} else {
				assert.Equal(t, []string{want}, found, tag)
			}
		}
	}
}

func TestACandidateMustKeepASharedStepThatItIsChosenFor(t *testing.T) {
	c := catalogtest.New(mounting("bank", true), mounting("shop", true))
	chosen := read(t, "@prefer:bank\n"+scenario("field f1 is 2"), "@prefer:shop\n"+scenario("field f1 is 2"), scenario("[bank] field f1 is 2"))
	assert.Empty(t, propose(t, c, chosen, nothingHidden, mounting("bank", true)).GetFindings())
	assert.Equal(t, []string{"error diverted a.feature:4", "error removed c.feature:3"}, summary(propose(t, c, chosen, nothingHidden, team("bank", "it pays")).GetFindings()))
}
