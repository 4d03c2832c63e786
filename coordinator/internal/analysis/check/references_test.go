package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

func TestMistypedReferences(t *testing.T) {
	c := catalogtest.New(team("bank", "it says {string}"))
	for written, meant := range map[string]string{
		"${uuid}": "${new.uuid}", "${sesion.id}": "${session.id}", "${params.x}": "${param.x}",
		"${today+3}": "${date.today+3}", "${ new.word }": "${new.word}", "${randomInt}": "${new.number}",
	} {
		chosen := read(t, scenario(`it says "`+written+`"`))
		findings := check.Check(c, chosen, nil).GetFindings()
		require.Equal(t, []string{"warning near-miss a.feature:3"}, summary(findings), written)
		assert.Contains(t, findings[0].GetAdvice(), meant)
		assert.Equal(t, summary(findings), summary(check.Slips(c, chosen.Plans())))
	}
	for _, fine := range []string{"${HOME}", "${RANDOM}", "${data.id}", "${env.HOME}", "${new.uuid.b}", "${date.today-1}", `\${date.getTime()}`} {
		assert.Empty(t, check.Check(c, read(t, scenario(`it says "`+fine+`"`)), nil).GetFindings(), fine)
	}
	findings := check.Check(c, read(t, scenario(`it says "${new.wrod}"`)), nil).GetFindings()
	assert.Equal(t, []string{"error unknown-value a.feature:3"}, summary(findings))
}

func TestAMistypedTeamThatAParameterTakes(t *testing.T) {
	c := catalogtest.New(team("mail", "{} is blocked"))
	findings := check.Check(c, read(t, scenario("[mial] Noor is blocked")), nil).GetFindings()
	require.Equal(t, []string{"warning near-miss a.feature:3"}, summary(findings))
	assert.Contains(t, findings[0].GetAdvice(), "[mail]")
	assert.Empty(t, check.Check(c, read(t, scenario("[VIP] Noor is blocked")), nil).GetFindings())
}

func TestARunIsToldOfSlipsInTheCompositeStepsThatItUses(t *testing.T) {
	chosen, err := selection.Select([]selection.File{
		{URI: "a.feature", Text: scenario("used")},
		{URI: "a.steps", Text: "@exclusiv\nStep: used\n* it pays\n@exclusiv\nStep: unused\n* it pays"},
	}, selection.Filter{})
	require.NoError(t, err)
	c := catalogtest.New(team("bank", "it pays")).WithProject(chosen.Composites)
	plans, err := plan.New(c).Run(chosen.Plans())
	require.NoError(t, err)
	assert.Equal(t, []string{"warning lock-tag a.steps:2"}, summary(check.Slips(c, plans)))
}

func TestAStepsFileThatCannotBeReadIsTheOnlyError(t *testing.T) {
	chosen, err := selection.Select([]selection.File{{URI: "a.feature", Text: scenario("used")}, {URI: "a.steps", Text: "Step: used\n* it pays\nStep: empty"}}, selection.Filter{})
	require.NoError(t, err)
	assert.Equal(t, []string{"error gherkin a.steps:3"}, summary(check.Check(catalogtest.New(team("bank", "it pays")), chosen, nil).GetFindings()))
}
