package catalog_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var team = catalogtest.Manifest

func yielding(name, to, pattern string) *stepv1.Manifest {
	m := team(name, pattern)
	m.Patterns[0].YieldsTo = to
	return m
}

func titles(entries []*catalog.Entry) (all []string) {
	for _, e := range entries {
		all = append(all, e.Team()+": "+e.GetSource())
	}
	return all
}

func owners(t *testing.T, c *catalog.Catalog, text string, keyword stepv1.KeywordType) []string {
	t.Helper()
	matches, err := c.Matcher().Match("", text, keyword)
	require.NoError(t, err)
	var entries []*catalog.Entry
	for _, m := range matches {
		entries = append(entries, m.Entry)
	}
	return titles(entries)
}

func TestWhoOwnsAText(t *testing.T) {
	type teams = []*stepv1.Manifest
	const pay = "pay {int}"
	for name, c := range map[string]struct {
		teams teams
		want  []string
	}{
		"nobody":                        {teams{team("a", "pay", "^(pay$")}, nil},
		"rivals, in the order of names": {teams{team("b", pay), team("a", "pay {word}")}, []string{"a: pay {word}", "b: " + pay}},
		"rivals in one manifest":        {teams{team("a", pay, "pay {word}")}, []string{"a: " + pay, "a: pay {word}"}},
		"the newest version":            {teams{team("a", "pay {word}"), team("a", pay)}, []string{"a: pay {word}"}},
		"an old version that runs":      {teams{team("a", "ship"), team("a", pay)}, []string{"a: " + pay}},
		"the team that is yielded to":   {teams{yielding("a", "b", pay), team("b", pay)}, []string{"b: " + pay}},
		"one that yields too early":     {teams{yielding("a", "b", pay), team("b", "ship")}, []string{"a: " + pay}},
		"the end of a chain":            {teams{yielding("a", "b", pay), yielding("b", "c", pay), team("c", pay)}, []string{"c: " + pay}},
		"all in a circle": {
			teams{yielding("a", "b", pay), yielding("b", "c", pay), yielding("c", "a", pay)}, []string{"a: " + pay, "b: " + pay, "c: " + pay},
		},
	} {
		assert.Equal(t, c.want, owners(t, catalogtest.New(c.teams...), "pay 3", 0), name)
	}
}

func TestAPatternMayAskForAKeyword(t *testing.T) {
	m := team("a", "pay")
	m.Patterns[0].KeywordType = stepv1.KeywordType_KEYWORD_TYPE_WHEN
	c := catalogtest.New(m)
	assert.Len(t, owners(t, c, "pay", stepv1.KeywordType_KEYWORD_TYPE_WHEN), 1)
	assert.Len(t, owners(t, c, "pay", stepv1.KeywordType_KEYWORD_TYPE_UNSPECIFIED), 1)
	assert.Empty(t, owners(t, c, "pay", stepv1.KeywordType_KEYWORD_TYPE_THEN))
}

func TestHealthPicksNoOwnerAndCompilesNothingAgain(t *testing.T) {
	before := catalogtest.New(team("a", "pay"), team("b", "pay"))
	teams := slices.Clone(before.Teams())
	teams[0].Instances = nil
	after := catalog.New(teams, before)
	assert.False(t, after.Team("a").Online())
	assert.Equal(t, []string{"a: pay", "b: pay"}, owners(t, after, "pay", 0))
	assert.Same(t, before.Entries()[0], after.Entries()[0])
}

func TestTeamsWithOneHashKeepTheirOwnPatterns(t *testing.T) {
	before := catalogtest.New(team("a", "pay"))
	other := catalogtest.New(team("b", "ship")).Teams()
	other[0].Manifests[0].Hash = before.Manifests()[0].Hash
	assert.Equal(t, []string{"b: ship"}, titles(catalog.New(other, before).Entries()))
}

func TestDerivedCatalogsLeaveTheOriginalAlone(t *testing.T) {
	c := catalogtest.New(team("a", "pay", "lend"), team("a", "pay", "owe"), team("b", "ship"))
	candidate := catalogtest.New(team("a", "give")).Manifests()[0]
	limited := catalog.Limited(c.Teams(), []string{"b"}, c)

	assert.Equal(t, []string{"a: give", "b: ship"}, titles(c.With(candidate).Entries()))
	assert.Equal(t, []string{"a: give"}, titles(c.Only(candidate).Entries()))
	assert.Equal(t, []string{"b: ship"}, titles(c.Without("a").Entries()))
	assert.Equal(t, []string{"b: ship"}, titles(limited.Entries()))
	assert.Equal(t, []string{"a"}, limited.LeftOut())
	assert.Equal(t, []string{"a: pay", "a: lend", "a: owe", "b: ship"}, titles(c.Entries()))

	pay := c.Entries()[0]
	assert.Same(t, pay, c.Entry(pay.Binding()))
	assert.Nil(t, limited.Entry(pay.Binding()))
}

func TestProblemsOfPatterns(t *testing.T) {
	c := catalogtest.New(team("a", "pay", "a {colour}"), team("b", "^pay$"), yielding("c", "d", "ship"), team("d", "ship"))
	require.Equal(t, []string{"a: a {colour}"}, titles(c.Broken()))
	assert.Equal(t, "unknown parameter type {colour}", c.Broken()[0].Describe().GetFault())
	require.Len(t, c.Duplicates(), 1)
	assert.Equal(t, []string{"a: pay", "b: ^pay$"}, titles(c.Duplicates()[0]))
}

func TestSearching(t *testing.T) {
	const credited = "the account is credited with {int} euros"
	bank := team("bank", credited, "the account is closed")
	bank.Patterns[0].Description = "Books a refund."
	c := catalogtest.New(bank, team("shop", "the order is shipped"))

	assert.Equal(t, []string{"bank: " + credited}, titles(c.Search("REFUND bank")))
	assert.Equal(t, []string{"bank: " + credited}, titles(c.Search("the account is credited with 80 euros")))
	assert.Equal(t, []string{"bank: " + credited}, titles(c.Nearest("the accounts are credited by 80 euros", 1)))
	assert.Empty(t, c.Nearest("the sun is up", 5), "short words count for little")

	all := c.List("", (*catalog.Entry).Describe).GetTeams()
	require.Len(t, all, 3)
	assert.Equal(t, "stepmesh", all[2].GetName())
	assert.False(t, c.List("order", (*catalog.Entry).Describe).GetNearest())
	near := c.List("the order was shipped", (*catalog.Entry).Describe)
	assert.True(t, near.GetNearest())
	require.Len(t, near.GetTeams(), 1)
	assert.Equal(t, "shop", near.GetTeams()[0].GetName())
}
