package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

var nothingHidden = check.Stored{}

func propose(t *testing.T, c *catalog.Catalog, chosen *selection.Selection, hidden check.Stored, m *stepv1.Manifest) *catalogv1.Findings {
	t.Helper()
	candidate, err := registry.NewManifest(m)
	require.NoError(t, err)
	return check.Candidate(c, chosen, hidden, candidate)
}

func TestACandidateAnswersOnlyForWhatItChanges(t *testing.T) {
	c := catalogtest.New(with(team("bank", "it pays", "money returns"), repeatable), team("shop", "3 items", "4 boxes"))
	chosen := read(t, scenario("within 2 seconds it pays", "3 items", "nobody knows"))
	bank := func(more ...string) *stepv1.Manifest {
		return with(team("bank", append([]string{"it pays"}, more...)...), repeatable)
	}
	for name, e := range map[string]struct {
		candidate *stepv1.Manifest
		want      []string
	}{
		"the same":                 {bank("money returns"), nil},
		"drops an unused step":     {bank(), nil},
		"widens a pattern":         {with(team("bank", "it pay(s)"), repeatable), nil},
		"drops a step in use":      {team("bank", "money returns"), []string{"error removed a.feature:3"}},
		"is no longer repeatable":  {team("bank", "it pays"), []string{"error not-repeatable a.feature:3"}},
		"deprecates a step in use": {with(bank(), deprecated), []string{"warning deprecated a.feature:3"}},
		"takes a step in use":      {bank("{int} items"), []string{"error ambiguous a.feature:4"}},
		"takes an unused step":     {bank("{int} boxes"), []string{"warning overlap bank.go:2"}},
		"has a broken pattern":     {bank("^(open$"), []string{"error broken-pattern bank.go:2"}},
	} {
		t.Run(name, func(t *testing.T) {
			findings := propose(t, c, chosen, nothingHidden, e.candidate)
			assert.Equal(t, e.want, summary(findings.GetFindings()))
			assert.Equal(t, "bank", findings.GetCandidate())
			assert.EqualValues(t, 1, findings.GetEarlierFindings(), "the undefined step was there before")
		})
	}
}

func TestAnOldFaultStaysOldWhenItsCodeMoves(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays"), team("shop", "it pays"))
	findings := propose(t, c, read(t), nothingHidden, team("bank", "money returns", "it pays"))
	assert.Empty(t, findings.GetFindings())
	assert.EqualValues(t, 1, findings.GetEarlierFindings())
}

func TestAnOldWarningThatBecomesAnErrorIsTheCandidates(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays"), with(team("shop", "goods leave"), needs("account")))
	findings := propose(t, c, read(t, scenario("it pays", "goods leave")), nothingHidden, with(team("bank", "it pays"), provides("receipt")))
	assert.Equal(t, []string{"error missing-key a.feature:4"}, summary(findings.GetFindings()))
}

func TestACandidateIsNotBlamedForAnOfflineTeam(t *testing.T) {
	c := offline(team("bank", "it pays"), team("shop", "goods leave"))
	assert.Empty(t, propose(t, c, read(t, scenario("it pays", "goods leave")), nothingHidden, team("bank", "it pays")).GetFindings())
}

func TestHiddenScenariosAreCountedAndNeverShown(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays {word}"), team("shop", "3 {word}"))
	secret := scenario("it pays confidential", "it pays classified", "3 items")
	hidden := check.Stored{Hidden: []check.Part{{Selection: read(t, secret, secret)}}, Probed: true}
	findings := propose(t, c, read(t), hidden, team("bank", "{int} items"))
	require.Equal(t, []string{"error removed", "error ambiguous"}, summary(findings.GetFindings()), "the overlap is now an ambiguity")
	for _, f := range findings.GetFindings() {
		assert.EqualValues(t, 2, f.GetOtherScenarios())
	}
	assert.EqualValues(t, 2, findings.GetScenarios())
	assert.NotRegexp(t, `confidential|classified|\.feature`, prototext.Format(findings))
}

func TestScenariosThatAreNotCheckedFailOnlyARiskyCandidate(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays"), team("shop", "3 {word}"))
	for name, left := range map[string]struct{ chosen, hidden *selection.Selection }{
		"hidden":                {read(t), read(t, scenario("it pays"))},
		"unreadable":            {read(t, "nonsense"), read(t)},
		"hidden and unreadable": {read(t), read(t, "nonsense")},
	} {
		t.Run(name, func(t *testing.T) {
			found := func(m *stepv1.Manifest) []string {
				return summary(propose(t, c, left.chosen, check.Stored{Hidden: []check.Part{{Selection: left.hidden}}}, m).GetFindings())
			}
			assert.Equal(t, []string{"warning unchecked"}, found(team("bank", "it pays", "money returns")))
			assert.Equal(t, []string{"error unchecked"}, found(team("bank", "money returns")))
			assert.Equal(t, []string{"error unchecked"}, found(with(team("bank", "it pays"), needs("account"))))
			assert.Equal(t, []string{"error unchecked", "warning overlap bank.go:2"}, found(team("bank", "it pays", "{int} items")))
		})
	}
}

func TestRetirement(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays"), with(team("old", "goods leave"), yieldsTo("shop")), team("shop", "goods leave"))
	chosen := read(t, scenario("goods leave", "it pays"))
	assert.Empty(t, check.Retirement(c, chosen, "old").GetFindings(), "it has handed its step over")

	found := check.Retirement(c, chosen, "bank").GetFindings()
	require.Equal(t, []string{"error removed a.feature:4"}, summary(found))
	assert.Equal(t, `the step "it pays" would have no owner, as its pattern is removed`, found[0].GetMessage())
	assert.Equal(t, "bank.go:1", found[0].GetPatterns()[0].GetPlace())
}

func TestInUse(t *testing.T) {
	using := func(name string, use *catalogv1.Use) *catalogv1.Team {
		return &catalogv1.Team{Name: name, Steps: []*catalogv1.Step{{Team: name, Use: use}}}
	}
	o := &catalogv1.Ownership{Teams: []*catalogv1.Team{
		using("seen", &catalogv1.Use{Scenarios: []string{"a.feature:2"}}),
		using("hidden", &catalogv1.Use{OtherScenarios: 1}),
		using("idle", &catalogv1.Use{}),
	}}
	assert.Equal(t, []string{"error removed"}, summary(check.InUse(o, "seen").GetFindings()))
	assert.Equal(t, []string{"error removed"}, summary(check.InUse(o, "hidden").GetFindings()))
	assert.Equal(t, []string{"error unchecked"}, summary(check.InUse(o, "misspelt").GetFindings()))
	assert.Nil(t, check.InUse(o, "idle"))

	o.OtherUnreadableFiles = 1
	assert.Equal(t, []string{"error unchecked"}, summary(check.InUse(o, "idle").GetFindings()))
}

func TestACaveatNamesThreeFilesAndCountsTheRest(t *testing.T) {
	assert.Empty(t, check.Caveat(&catalogv1.Ownership{}))
	assert.Equal(t, "some files cannot be read, so their steps are not counted (a; b; c; 2 more; 4 in projects that you are not in)",
		check.Caveat(&catalogv1.Ownership{UnreadableFiles: []string{"a", "b", "c", "d", "e"}, OtherUnreadableFiles: 4}))
}
