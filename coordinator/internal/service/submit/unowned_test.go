package submit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

func warningsOf(t *testing.T, feature string) []string {
	chosen, err := selection.Select([]selection.File{{URI: "a.feature", Text: "Feature: F\n" + feature}}, selection.Filter{})
	require.NoError(t, err)
	teams := catalogtest.New(catalogtest.Manifest("bank", "it pays the bill", "it checks"), catalogtest.Manifest("shop", "it checks"))
	plans, err := plan.New(teams).Run(chosen.Plans())
	require.NoError(t, err)
	return unownedWarnings(plans)
}

func TestAStepWithNoSingleOwnerIsNamedOnce(t *testing.T) {
	assert.Empty(t, warningsOf(t, "Scenario: S\n* it pays the bill"))
	warnings := warningsOf(t, "Background:\n* after 1 day it pais the bill\nScenario: S\n* it pays the bill\nScenario: T\n* it checks")
	require.Len(t, warnings, 3)
	assert.Regexp(t, `(?s)^a.feature:3: warning: undefined step .*bank +it pays the bill`, warnings[0])
	assert.Regexp(t, `(?s)^a.feature:7: warning: ambiguous step "it checks".*bank.*shop`, warnings[1])
	assert.Contains(t, warnings[2], "2 scenarios cannot pass")
}

func TestManyStepsWithNoOwnerAreCounted(t *testing.T) {
	warnings := warningsOf(t, "Scenario: S\n"+strings.Repeat("* nobody has this\n", 500))
	require.Len(t, warnings, maxUnowned+2)
	assert.Contains(t, warnings[maxUnowned], "490 more steps")
}
