package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
)

func TestBuiltInStepsChangeNothingForThoseWhoDoNotUseThem(t *testing.T) {
	found := check.Check(catalogtest.New(team("screen", "{word} sees {}")), read(t, scenario("Noor sees a button")), nil)
	assert.Empty(t, found.GetFindings())
	assert.EqualValues(t, 1, found.GetTeams())
	assert.EqualValues(t, 1, found.GetPatterns())
}

func TestChecksOnTheTraceAreOwnedAndVetted(t *testing.T) {
	c := catalogtest.New(team("bank", "it is paid"))
	chosen := read(t, scenario(
		"within 1 minute Stepmesh sees returns call inventory",
		"within 1 minute Stepmesh sees no failed span",
		"Stepmesh sees no span of finance with:\n| name | value |",
	))
	assert.Equal(t, []string{"error trace-check a.feature:4", "error trace-check a.feature:5"}, summary(check.Check(c, chosen, nil).GetFindings()))
	line := check.Lines(c, chosen, nil)[0]
	assert.Equal(t, "stepmesh", line.GetOwners()[0].GetTeam())
	assert.False(t, line.GetOffline())
}
