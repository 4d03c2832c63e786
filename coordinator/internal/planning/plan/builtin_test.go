package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestACheckOnTheTraceTakesNoLockHookOrService(t *testing.T) {
	shop := publishing(catalogtest.Manifest("shop"), "Step: {who:word} is left alone\n* Stepmesh sees no span of <who>")
	c := catalogtest.New(bank(), shop, builtin.FaultManifest().Manifest)
	const body = "* it is paid\n* Stepmesh sees returns call inventory\n* finance is left alone"
	p, err := planned(t, c, body)
	require.NoError(t, err)
	assert.Equal(t, []string{"bank()", "stepmesh(returns,inventory)", "stepmesh(finance)"}, sent(t, p))
	assert.Empty(t, plan.LocksOf(p))
	needs := plan.New(c).Needs([]*recordv1.Plan{scenario(t, body)})
	assert.Equal(t, plan.Needs{Teams: map[string]bool{"bank": true, "shop": true}, Named: map[string]string{}}, needs)

	late, err := plan.New(c).Delegate(plan.Position{Ahead: p.GetSteps()}, "Stepmesh kills finance")
	require.NoError(t, err)
	assert.Equal(t, builtin.Undo, plan.Owner(late.GetSteps()[len(late.GetSteps())-1]).GetDefinitionId())
}

func TestATeamsPatternIsARivalOfABuiltInOne(t *testing.T) {
	c := catalogtest.New(catalogtest.Manifest("screen", "{word} sees {}"))
	p, err := planned(t, c, "* Stepmesh sees no failed span\n* [stepmesh] Stepmesh sees no failed span\n* Noor sees a button")
	require.NoError(t, err)
	assert.Len(t, p.GetSteps()[0].GetBindings(), 2)
	assert.Equal(t, builtin.Team, plan.Owner(p.GetSteps()[1]).GetTeam())
	assert.Equal(t, "screen", plan.Owner(p.GetSteps()[2]).GetTeam())

	p, err = planned(t, c, "* Stepmesh sees no failed span", "@prefer:stepmesh")
	require.NoError(t, err)
	assert.Equal(t, builtin.Team, plan.Owner(p.GetSteps()[0]).GetTeam())
}

func TestOnlyAStepThatNamesStepmeshIsAdvisedOfABuiltInOne(t *testing.T) {
	p, err := planned(t, catalogtest.New(bank()), "* Stepmesh sees no failing span\n* Noor sees no failed span")
	require.NoError(t, err)
	assert.Equal(t, "Stepmesh sees no failed span(s)", p.GetSteps()[0].GetAdvice().GetNearest()[0].GetPattern())
	assert.Empty(t, p.GetSteps()[1].GetAdvice().GetNearest())
}
