package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
)

func TestLinesSayWhoOwnsEachStepAndWhatIsWrongWithIt(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays", "{int} items"), team("shop", "3 {word}"))
	lines := check.Lines(c, read(t, scenario("after 2 days it pays", "3 items\n# owed by: post", "parcels leave")), nil)
	require.Len(t, lines, 3)

	owned := lines[0]
	assert.EqualValues(t, 3, owned.GetNumber())
	assert.Equal(t, "after 2 days", owned.GetWait())
	require.Len(t, owned.GetOwners(), 1)
	assert.Equal(t, "bank.go:1", owned.GetOwners()[0].GetPlace())
	assert.False(t, owned.GetOffline())
	assert.Empty(t, owned.GetFindings())

	ambiguous := lines[1]
	assert.Empty(t, ambiguous.GetOwners())
	assert.Equal(t, []string{"error ambiguous a.feature:4"}, summary(ambiguous.GetFindings()))

	undefined := lines[2]
	assert.Equal(t, "post", undefined.GetOwedBy())
	assert.Equal(t, []string{"error undefined a.feature:6"}, summary(undefined.GetFindings()))
}

func TestLinesLeaveOutTheCatalogsFaultsAndMarkOfflineTeams(t *testing.T) {
	c := offline(with(team("bank", "it pays", "^(open$"), provides("account")), with(team("shop", "goods leave"), provides("account")))
	lines := check.Lines(c, read(t, scenario("it pays")), nil)
	require.Len(t, lines, 1)
	assert.True(t, lines[0].GetOffline())
	assert.Empty(t, lines[0].GetFindings())
}

func TestALineOfAnOutlineHasEachOwnerOnceAndFewFindings(t *testing.T) {
	feature := "Feature: f\nScenario Outline: s\n* <x>\nExamples:\n|x|\n|pay 1|\n|pay 2|\n|ship|\n|a|\n|b|\n|c|\n|d|\n|e|\n|f|\n"
	lines := check.Lines(catalogtest.New(team("bank", "pay {int}"), team("shop", "ship")), read(t, feature), nil)
	require.Len(t, lines, 1)
	assert.Len(t, lines[0].GetOwners(), 2)
	assert.Len(t, lines[0].GetFindings(), 5)
}

func TestLinesShowWhereAFileCannotBeRead(t *testing.T) {
	lines := check.Lines(catalogtest.New(), read(t, scenario("it pays")+"nonsense"), nil)
	require.Len(t, lines, 1)
	assert.Equal(t, []string{"error gherkin a.feature:4"}, summary(lines[0].GetFindings()))
}
