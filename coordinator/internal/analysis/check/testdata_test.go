package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset/datasettest"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var accounts = datasettest.Source{"accounts": "account,country,iban,pin\na,DE,DE01,4242\nb,NL,NL02,4242\n", "shops": "shop,country\na,DE\nb,de\n", "tills": "no,pin\n1,4242\n2,4243\n"}

const lendsDebtor = "Stepmesh lends debtor from accounts"

func payer() *catalog.Catalog {
	return catalogtest.New(with(team("bank", "it pays from {word}", "it is quiet"), func(p *stepv1.Pattern) { p.Needs = []string{"debtor"} }))
}

func TestRequestsAndCellsAreCheckedAgainstTheData(t *testing.T) {
	const german = " with:\n| country | DE |"
	for name, example := range map[string]struct {
		steps      []string
		want, says string
	}{
		"met":             {steps: []string{"Stepmesh lends creditor from accounts", lendsDebtor + german, "it pays from ${session.debtor.IBAN}${session.creditor.pin}"}},
		"parameter":       {steps: []string{lendsDebtor + " with:\n| country | ${param.country} |", "Stepmesh lends x from ${param.set}"}},
		"no row":          {[]string{lendsDebtor + " with:\n| country | de |"}, "error test-data a.feature:3", `a (line 2) has country "DE"`},
		"one row for two": {[]string{lendsDebtor + german, "Stepmesh lends creditor from accounts" + german}, "error test-data a.feature:5", "debtor and creditor need 2 rows"},
		"look-alike":      {[]string{"Stepmesh lends shop from shops" + german}, "warning test-data a.feature:3", `row b is never lent here, as it has country "de" and not "DE", at shops.csv:3`},
		"running numbers": {[]string{"Stepmesh lends a from tills", "Stepmesh lends b from tills"}, "warning test-data a.feature:3", "only the running numbers"},
		"no set":          {[]string{"Stepmesh lends debtor from cards", "Stepmesh lends creditor from cards"}, "error test-data a.feature:3", "cards"},
		"open value":      {[]string{lendsDebtor + " with:\n| contry | ${param.country} |"}, "error test-data a.feature:3", `the nearest is "country"`},
		"session value":   {[]string{lendsDebtor + " with:\n| country | ${session.country} |"}, "error test-data a.feature:3", "before it begins"},
		"no column":       {[]string{lendsDebtor, "it pays from ${session.debtor.number}"}, "error test-data a.feature:4", `no column "number"`},
		"may be added":    {[]string{lendsDebtor, "it is quiet", "it pays from ${session.debtor.number}"}, "warning test-data a.feature:5", `no column "number"`},
		"mistyped column": {[]string{lendsDebtor, "it is quiet", "it pays from ${session.debtor.ibna}"}, "error test-data a.feature:5", `the nearest is "iban"`},
		"mistyped role":   {[]string{lendsDebtor, "it pays from ${session.debter.iban}"}, "error missing-key a.feature:4", `the nearest role is "debtor"`},
		"lent too late":   {[]string{"it pays from x", lendsDebtor}, "error missing-key a.feature:3", "A later step lends it"},
		"other key":       {[]string{lendsDebtor, "it pays from ${session.order}"}, "error missing-key a.feature:4", "No step provides it"},
	} {
		found := check.Check(payer(), read(t, scenario(example.steps...)), accounts).GetFindings()
		if example.want == "" {
			assert.Empty(t, found, name)
			continue
		}
		require.Equal(t, []string{example.want}, summary(found), name)
		assert.Contains(t, found[0].GetMessage()+found[0].GetAdvice(), example.says, name)
		assert.NotContains(t, found[0].String(), "4242", name)
	}
}

func TestACompositeStepsRequestIsJudgedWhereItGetsItsValues(t *testing.T) {
	chosen, err := selection.Select([]selection.File{
		{URI: "a.feature", Text: scenario("debtor has an account in NL", "creditor has an account in FR")},
		{URI: "a.steps", Text: "Step: {who:word} has an account in {land:word}\n* Stepmesh lends <who> from accounts with:\n| country | <land> |\n"},
	}, selection.Filter{})
	require.NoError(t, err)
	assert.Equal(t, []string{"error test-data a.feature:4"}, summary(check.Check(payer(), chosen, accounts).GetFindings()))

	lines := check.Lines(payer(), chosen, accounts)
	assert.Equal(t, []string{"debtor.account", "debtor.country", "debtor.iban", "debtor.pin"}, lines[0].GetLent())
	assert.Equal(t, `no row of accounts has country "FR"`, lines[1].GetFindings()[0].GetMessage())

	scope := composites.New(payer().WithProject(chosen.Composites))
	assert.Equal(t, []string{"<who>"}, scope.Describe(scope.Entries[0]).GetProvides())
}
