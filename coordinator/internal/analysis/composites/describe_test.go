package composites_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

const steps = `Step: {who:word} signs up
  * <who> opens an account
  * <who> is welcome
  * the memo is "${session.account.<who>.id} ${session.branch}"
Step: {who:word} is known
  * <who> is welcome
  * the bank is open
Step: the bank is open
  * the door is open
Step: the bank opens soon
  * within 2 seconds the bank is open
Step: the bank is lost
  * nobody knows
Step: it loops
  * it loops
`

func scope(t *testing.T, files ...selection.File) (*catalog.Catalog, *selection.Selection) {
	t.Helper()
	bank := catalogtest.Manifest("bank", "{word} opens an account", "{word} is welcome", "the door is open", "the memo is {string}")
	bank.Patterns[0].Provides = []string{"account.<1>"}
	bank.Patterns[1].Needs = []string{"account.<1>"}
	bank.Patterns[1].Repeatable = true
	bank.Patterns[2].Repeatable = true
	chosen, err := selection.Select(append(files, selection.File{URI: "a.steps", Text: steps}), selection.Filter{})
	require.NoError(t, err)
	require.Empty(t, chosen.Faults)
	return catalogtest.New(bank, catalogtest.Manifest("shop", "the door is open")).WithProject(chosen.Composites), chosen
}

func TestWhatACompositeStepNeedsAndProvidesFollowsFromItsSteps(t *testing.T) {
	c, _ := scope(t)
	teams := composites.List(c.Without("shop"), "").GetTeams()
	var listed []string
	for _, step := range teams[len(teams)-1].GetSteps() {
		assert.True(t, step.GetComposite())
		listed = append(listed, fmt.Sprintf("%s %v %v %v", step.GetPattern(), step.GetNeeds(), step.GetProvides(), step.GetRepeatable()))
	}
	assert.Equal(t, []string{
		"{who:word} signs up [branch] [account.<who>] false",
		"{who:word} is known [account.<who>] [] true",
		"the bank is open [] [] true",
		"the bank opens soon [] [] false",
		"the bank is lost [] [] false",
		"it loops [] [] false",
	}, listed)
}

func TestASentenceFindsItsCompositeStep(t *testing.T) {
	c, _ := scope(t)
	teams := composites.List(c, "Noor signs up").GetTeams()
	require.Len(t, teams, 1)
	assert.Equal(t, "a.steps:1", teams[0].GetSteps()[0].GetPlace())
}

func TestDiagramsAndModelsUseCompositeStepsAndChooseTeams(t *testing.T) {
	const diagram = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p">
<startEvent id="s"/><task id="a" name="Noor signs up"/><task id="b" name="[shop] the door is open"/><endEvent id="e"/>
<sequenceFlow id="1" sourceRef="s" targetRef="a"/><sequenceFlow id="2" sourceRef="a" targetRef="b"/><sequenceFlow id="3" sourceRef="b" targetRef="e"/>
</process></definitions>`
	const model = "Model: m\nCategories:\n  who: Noor\nScenario Outline: o\n  Given <who> signs up\n  Then [shop] the door is open\n"
	for _, file := range []selection.File{{URI: "d.bpmn", Text: diagram}, {URI: "m.cdt", Text: model}} {
		t.Run(file.URI, func(t *testing.T) {
			c, chosen := scope(t, file)
			require.Len(t, chosen.Scenarios, 1)
			x := composites.New(c).Expand(chosen.Scenarios[0].Plan)
			require.Empty(t, x.Faults)
			var teams []string
			for _, step := range x.Plan.GetSteps() {
				teams = append(teams, plan.Owner(step).GetTeam())
			}
			require.Equal(t, []string{"bank", "bank", "bank", "shop"}, teams)
			assert.Equal(t, "Noor opens an account", x.Plan.GetSteps()[0].GetText())
			assert.Equal(t, file.Text == diagram, x.Plan.GetSteps()[0].GetElement() != nil)
		})
	}
}
