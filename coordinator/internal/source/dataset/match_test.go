package dataset_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset/datasettest"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var bank = datasettest.Source{
	"accounts": "account,country,currency,pin\na,DE,EUR,4242\nb,DE,USD,4242\nc,NL,EUR,4242\nd,Türkiye,,4242\n",
	"cards":    "card\na\n",
	"loans":    "loan\n",
}

// request reads a role, a set, and cells such as country=DE.
func request(written string) *recordv1.RowRequest {
	words := strings.Fields(written)
	r := &recordv1.RowRequest{Role: words[0], Set: words[1]}
	for _, word := range words[2:] {
		column, value, _ := strings.Cut(word, "=")
		r.Wanted = append(r.Wanted, &recordv1.Cell{Column: column, Value: value})
	}
	return r
}

func TestARowMatchesByItsExactText(t *testing.T) {
	set, err := bank.Set("accounts")
	require.NoError(t, err)
	for wanted, want := range map[string]string{
		"": "abcd", "country=DE": "ab", "Country=DE currency=EUR": "a", "currency=": "d", "country=Tu\u0308rkiye": "d",
		"country=de": "", "country=D": "", "bank=ING": "", "pin=4242": "", "PIN=4242": "",
	} {
		names := ""
		for _, row := range dataset.Matching(set, request("x accounts "+wanted).GetWanted()) {
			names += row.Name
		}
		assert.Equal(t, want, names, wanted)
	}
}

func TestAssignPrefersTheFirstCandidateUnlessALaterRoleNeedsIt(t *testing.T) {
	chosen, _ := dataset.Assign([][]string{{"b", "a", "c"}, {"b", "a", "c"}})
	assert.Equal(t, []string{"b", "a"}, chosen)
	chosen, _ = dataset.Assign([][]string{{"a", "b"}, {"b", "c"}, {"a"}})
	assert.Equal(t, []string{"b", "c", "a"}, chosen)
}

func possible(candidates [][]int, taken []int) bool {
	return len(candidates) == 0 || slices.ContainsFunc(candidates[0], func(row int) bool {
		return !slices.Contains(taken, row) && possible(candidates[1:], append(taken, row))
	})
}

func TestAssignSucceedsExactlyWhenTryingEverythingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		candidates := make([][]int, random.IntN(6))
		for role := range candidates {
			candidates[role] = random.Perm(5)[:random.IntN(4)]
		}
		chosen, ok := dataset.Assign(candidates)
		require.Equal(t, possible(candidates, nil), ok, "%v", candidates)
		for role, row := range chosen {
			require.Contains(t, candidates[role], row)
			require.Equal(t, role, slices.Index(chosen, row), "%v", candidates)
		}
	}
}

func TestTheJudgeSaysWhyRequestsCanNeverBeMet(t *testing.T) {
	// One judge for all, as it remembers what it has found for fewer roles.
	judge := dataset.NewJudge(bank)
	for _, example := range []struct {
		requests string
		want     []dataset.Unmet
	}{
		{"x accounts", nil},
		{"w accounts, x accounts, y accounts country=DE, z accounts country=DE currency=EUR, v cards", nil},
		{"x accounts, y accounts country=NL currency=USD", []dataset.Unmet{{
			Request: 1, Message: `no row of accounts has country "NL" and currency "USD"`,
			Advice: `The nearest rows in accounts.csv: b (line 3) has country "DE"; c (line 4) has currency "EUR"; a (line 2) has country "DE" and currency "EUR".`,
		}}},
		{"x cards, y accounts, z cards", []dataset.Unmet{{Request: 2, Message: "x and z need 2 rows of cards, and only a fits"}}},
		{"w accounts, x accounts account=a, y accounts account=b, z accounts country=DE", []dataset.Unmet{{
			Request: 3, Message: "x, y and z need 3 rows of accounts, and only a and b fit",
			Advice: `The nearest rows in accounts.csv: c (line 4) has country "NL"; d (line 5) has country "Türkiye".`,
		}}},
		{"x accounts contry=DE", []dataset.Unmet{{Message: `accounts has no column "contry"; the nearest is "country"`}}},
		{"x accounts country=currency DE=EUR", []dataset.Unmet{{
			Message: `accounts has no column "DE"; the nearest is "pin"`, Advice: "The table has no heading. Each of its lines has a column's name, and then a value.",
		}}},
		{"x accounts pin=1", []dataset.Unmet{{Message: `the column "pin" of accounts is secret, so no row is chosen by it`}}},
		{"x loans, y bonds", []dataset.Unmet{{Message: "loans has no rows, in loans.csv", OfSet: true}, {Request: 1, Message: "no such set: bonds", OfSet: true}}},
	} {
		var requests []*recordv1.RowRequest
		for written := range strings.SplitSeq(example.requests, ",") {
			requests = append(requests, request(written))
		}
		assert.Equal(t, example.want, judge.Unmet(requests), example.requests)
	}
}

func TestARowThatMissesOnlyByItsTypingIsNamed(t *testing.T) {
	for cells, named := range map[string]bool{
		"de,0100": true, "DE.,0100": true, "ＤＥ,0100": true, "DE,100": true, "D E,100": true, "DE,0100": false, "de,0200": false, "DK,0100": false,
	} {
		judge := dataset.NewJudge(datasettest.Source{"accounts": "account,country,branch\na,DE,0100\nb," + cells + "\n"})
		assert.Equal(t, named, judge.LookAlike(request("x accounts country=DE branch=0100")) != "", cells)
	}
}
