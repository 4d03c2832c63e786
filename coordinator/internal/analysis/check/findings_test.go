package check_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func keyword(k stepv1.KeywordType) func(*stepv1.Pattern) {
	return func(p *stepv1.Pattern) { p.KeywordType = k }
}

func yieldsTo(name string) func(*stepv1.Pattern) {
	return func(p *stepv1.Pattern) { p.YieldsTo = name }
}

func needs(key string) func(*stepv1.Pattern) {
	return func(p *stepv1.Pattern) { p.Needs = []string{key} }
}

func provides(key string) func(*stepv1.Pattern) {
	return func(p *stepv1.Pattern) { p.Provides = []string{key} }
}

func repeatable(p *stepv1.Pattern) { p.Repeatable = true }

func deprecated(p *stepv1.Pattern) { p.Deprecation = &stepv1.Deprecation{Replacement: "it settles"} }

func TestFindingsAboutPatterns(t *testing.T) {
	runExamples(t, map[string]example{
		"broken":       {teams: manifests{team("bank", "it pays", "^(open$")}, want: "error broken-pattern bank.go:2", says: "matches nothing"},
		"unknown type": {teams: manifests{team("bank", "it has {colour}")}, want: "error unknown-parameter-type bank.go:1", says: "{colour}"},
		"duplicate":    {teams: manifests{team("bank", "it pays"), team("shop", "it pays")}, want: "error duplicate bank.go:1", says: "sent to no team"},
		"duplicate as a regular expression": {
			teams: manifests{team("bank", "it pays"), team("shop", "^it pays$")}, want: "error duplicate bank.go:1",
		},
		"overlap": {
			teams: manifests{team("bank", "{int} items"), team("shop", "3 {word}")}, want: "warning overlap bank.go:1", says: `both match "3 items"`,
		},
		"strained overlaps within a team": {
			teams: manifests{team("bank", "it sets {} as the rate", "it sets {} as the fee", "it sets {} on account {}")},
			want:  "suggestion strained-overlap bank.go:1", says: "The team has 2 such pairs",
		},
		"strained overlap between teams": {
			teams: manifests{team("bank", "it sets {} as the rate"), team("shop", "it sets {} on account {}")}, want: "warning overlap bank.go:1",
		},
		"likely overlap within a team": {teams: manifests{team("bank", "the {} is open", "the door is {}")}, want: "warning overlap bank.go:1"},
		"one pattern within another of its team": {
			teams: manifests{team("bank", "it pays {}", "it pays the whole debt")}, want: "warning overlap bank.go:1",
		},
		"overlap that cannot be decided": {
			teams: manifests{team("bank", `^it (\w+) \1$`), team("shop", "it {word} twice")}, want: "warning undecided bank.go:1", says: "cannot decide",
		},
		"near duplicate": {
			teams: manifests{team("bank", "the order is paid"), team("shop", "The order is paid.")}, want: "suggestion near-duplicate bank.go:1",
		},
		"teams that yield to each other": {
			teams: manifests{with(team("bank", "it pays"), yieldsTo("shop")), with(team("shop", "it pays"), yieldsTo("bank"))},
			want:  "error duplicate bank.go:1",
		},
		"a step that is being handed over": {
			teams: manifests{with(team("bank", "it pays"), yieldsTo("shop")), team("shop", "it pays")}, feature: scenario("it pays"),
		},
		"two versions of one team":               {teams: manifests{team("bank", "it pays", "money returns"), team("bank", "it pays")}, feature: scenario("it pays")},
		"patterns that no text matches together": {teams: manifests{team("bank", "{int} items leave"), team("shop", "many items arrive")}},
		"one text under two keywords, which is no duplicate": {want: "suggestion near-duplicate bank.go:1", teams: manifests{
			with(team("bank", "it pays"), keyword(stepv1.KeywordType_KEYWORD_TYPE_GIVEN)),
			with(team("shop", "it pays"), keyword(stepv1.KeywordType_KEYWORD_TYPE_THEN)),
		}},
	})
}

func TestFindingsAboutSteps(t *testing.T) {
	bank := manifests{team("bank", "the account is credited")}
	takesTable := manifests{with(team("bank", "it pays"), func(p *stepv1.Pattern) { p.Table = stepv1.Need_NEED_REQUIRED })}
	runExamples(t, map[string]example{
		"owned":     {teams: bank, feature: scenario("the account is credited")},
		"undefined": {bank, scenario("the account is debited"), "error undefined a.feature:3", "the nearest patterns"},
		"owed":      {bank, "Feature: f\nScenario: s\n# owed by: post\n* parcels leave", "error undefined a.feature:4", "owed by team post"},
		"unfilled":  {bank, scenario(model.UnfilledStep), "error unfilled a.feature:3", "no expected result"},
		"ambiguous, and so no overlap as well": {
			manifests{team("bank", "{int} items"), team("shop", "3 {word}")}, scenario("3 items"), "error ambiguous a.feature:3", `"3 items"`,
		},
		"a wait that is too long": {bank, scenario("after 900 days the account is credited"), "error wait a.feature:3", ""},
		"after":                   {teams: bank, feature: scenario("after 2 days the account is credited")},
		"within, not repeatable":  {bank, scenario("within 2 seconds the account is credited"), "error not-repeatable a.feature:3", "repeatable"},
		"within, repeatable":      {teams: manifests{with(team("bank", "it pays"), repeatable)}, feature: scenario("within 2 seconds it pays")},
		"table missing":           {takesTable, scenario("it pays"), "error table-or-doc-string a.feature:3", "table"},
		"table given":             {teams: takesTable, feature: scenario("it pays\n| a |")},
		"deprecated": {
			manifests{with(team("bank", "it pays"), deprecated)}, scenario("it pays"), "warning deprecated a.feature:3", `Write "it settles" instead.`,
		},
		"deprecated and unused": {teams: manifests{with(team("bank", "it pays"), deprecated)}},
	})
}

func TestFindingsAboutFiles(t *testing.T) {
	bank := manifests{team("bank", "it pays {int}")}
	outline := func(step string) string {
		return "Feature: f\nScenario Outline: s\n* " + step + "\nExamples:\n| amount |\n| 1 |\n| 2 |\n"
	}
	runExamples(t, map[string]example{
		"not Gherkin":        {bank, scenario("it pays 1") + "nonsense\n", "error gherkin a.feature:4", ""},
		"a mistyped keyword": {bank, "Feature: f\nScenario: s\nGivne it pays 1\n* it pays 2", "error gherkin a.feature:3", "Given"},
		"a description":      {teams: bank, feature: "Feature: f\nScenario: s\nGives a customer credit.\n* it pays 2"},
		"no step":            {bank, "Feature: f\nScenario: s", "warning empty-scenario a.feature:2", "tests nothing"},
		"no row":             {bank, outline("it pays <amount>") + "Examples:\n| amount |\n", "warning empty-examples a.feature:8", "run nothing"},
		"a sound outline":    {teams: bank, feature: outline("it pays <amount>")},
		"a placeholder in the text, and so not undefined as well": {
			bank, outline("it pays <price>"), "error placeholder a.feature:3", "no column for <price>; the nearest is <amount>",
		},
		"a slip in a table":         {bank, outline("it pays 1\n| <amuont> |"), "error placeholder a.feature:3", "<amuont>"},
		"perhaps markup in a table": {bank, outline("it pays 1\n| <price> |"), "warning placeholder a.feature:3", "<price>"},
		"certainly meant as a lock": {bank, "@lock=db\n" + scenario("it pays 1"), "error gherkin a.feature:1", "@lock:db"},
		"probably meant as a lock":  {bank, "@lokc:db\n" + scenario("it pays 1"), "warning lock-tag a.feature:1", "@lock:db"},
		"possibly meant as a lock":  {bank, "@lock-screen\n" + scenario("it pays 1"), "suggestion lock-tag a.feature:1", "locks nothing"},
		"a lock":                    {teams: bank, feature: "@lock:db\n" + scenario("it pays 1")},
	})
}

func TestFindingsAboutSessionKeys(t *testing.T) {
	bank := with(team("bank", "an account opens"), provides("account"))
	shop := with(team("shop", "goods leave"), needs("account"))
	post := team("post", "parcels go to {}")
	hooked := team("bank")
	hooked.Hooks = []*stepv1.Hook{{Id: "h", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO, Provides: []string{"account"}}}
	hooked.Patterns = team("bank", "it pays").GetPatterns()
	runExamples(t, map[string]example{
		"set, then read":   {teams: manifests{bank, shop}, feature: scenario("an account opens", "goods leave")},
		"set by a hook":    {teams: manifests{hooked, shop}, feature: scenario("goods leave", "it pays")},
		"read, then set":   {manifests{bank, shop}, scenario("goods leave", "an account opens"), "error missing-key a.feature:3", "these would"},
		"read twice":       {manifests{shop}, scenario("goods leave", "goods leave"), "error missing-key a.feature:3", "No step provides it."},
		"read in the text": {manifests{bank, post}, scenario("parcels go to ${session.account}"), "error missing-key a.feature:3", `"account"`},
		"misspelt": {
			manifests{bank, post}, scenario("an account opens", "parcels go to ${session.acount}"),
			"error missing-key a.feature:4", `the nearest key is "account"`,
		},
		"perhaps set by a step that declares nothing": {
			manifests{post, shop}, scenario("parcels go to Ada", "goods leave"), "warning missing-key a.feature:4", "no step says that it sets",
		},
		"perhaps set by an undefined step": {manifests{shop}, scenario("nobody knows", "goods leave"), "error undefined a.feature:3", ""},
		"provided by two teams": {
			teams: manifests{bank, with(team("shop", "goods leave"), provides("account"))}, want: "warning key-provided-twice bank.go:1", says: `"account"`,
		},
		"provided by a step that is being handed over": {teams: manifests{
			bank, with(with(team("shop", "an account opens"), provides("account")), yieldsTo("bank")),
		}},
	})
}

func TestStateAcrossAWait(t *testing.T) {
	stateful := team("bank", "it pays")
	stateful.KeepsState = true
	teams := manifests{stateful, team("shop", "goods leave")}
	runExamples(t, map[string]example{
		"on both sides":          {teams, scenario("it pays", "after 1 day goods leave", "it pays"), "warning state-across-wait a.feature:4", "team bank"},
		"in the step that waits": {teams, scenario("it pays", "after 1 day it pays"), "warning state-across-wait a.feature:4", "team bank"},
		"only before":            {teams: teams, feature: scenario("it pays", "it pays", "after 1 day goods leave")},
		"only after":             {teams: teams, feature: scenario("goods leave", "after 1 day it pays", "it pays")},
		"a team that keeps none": {teams: teams, feature: scenario("goods leave", "after 1 day goods leave")},
	})
}

func TestAPatternThatTakesTooLongIsReportedOnce(t *testing.T) {
	text := strings.Repeat("a", 60) + "!"
	found := check.Check(catalogtest.New(team("bank", `^(?=a)(a+)+$`)), read(t, scenario(text, text+"!")), nil).GetFindings()
	require.Equal(t, []string{"error slow-pattern a.feature:3"}, summary(found))
	assert.Contains(t, found[0].GetMessage(), "bank.go:1")
}
