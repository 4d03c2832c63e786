package stepsdk_test

import (
	"math/big"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

// argument runs a step of one parameter, and returns what its function got.
func argument[V any](t *testing.T, pattern, text string, trailing ...any) (V, steptest.Result) {
	var got V
	team := stepsdk.NewTeam("bank")
	team.Step(pattern, func(_ *stepsdk.T, value V) { got = value })
	result := steptest.New(t, team).Try(text, trailing...)
	return got, result
}

func converts[V any](t *testing.T, pattern, text string, want V) {
	t.Helper()
	got, result := argument[V](t, pattern, text)
	assert.Equal(t, steptest.Passed, result.Status, result)
	assert.Equal(t, want, got)
}

func refuses[V any](t *testing.T, pattern, text, want string) {
	t.Helper()
	_, result := argument[V](t, pattern, text)
	assert.Equal(t, steptest.Failed, result.Status)
	assert.Equal(t, want, result.Message)
}

func TestArguments(t *testing.T) {
	type euros uint16
	converts(t, "{int}", "-010", -10)
	converts(t, "{int}", "80", euros(80))
	converts(t, "{biginteger}", "010", big.NewInt(10))
	converts(t, "{double}", "2.5E+2", 250.0)
	converts(t, "{bigdecimal}", "0.10000000000000000000001", decimal.RequireFromString("0.10000000000000000000001"))
	converts(t, "{string}", `"say \"hi\""`, `say "hi"`)
	converts(t, "{string}", `''`, "")
	converts(t, "{word}", "true", true)
	converts(t, "{word}", "127.0.0.1", netip.MustParseAddr("127.0.0.1"))
	converts(t, "wait {duration}", "wait 1 hour and 30 minutes", 90*time.Minute)
	converts(t, "wait {word}", "wait 250ms", 250*time.Millisecond)
	converts(t, `^(urgent )?order$`, "order", (*string)(nil))
	converts(t, `^order (\d*)$`, "order ", new(""))

	refuses[int8](t, "{int}", "128", "128 is out of range for int8")
	refuses[int64](t, "{int}", "9223372036854775808", "9223372036854775808 is out of range for int64")
	refuses[uint](t, "{int}", "-1", `"-1" is not a valid uint`)
	refuses[float32](t, "{float}", "1E+99", "1E+99 is out of range for float32")
}

type booking struct {
	Kind    string `table:"type"`
	Amount  decimal.Decimal
	DueDays *int
}

func TestRowsAreFilledByHeader(t *testing.T) {
	rows, _ := argument[[]booking](t, "bookings", "bookings", stepsdk.Table{{"Due days", "amount", "type"}, {"3", "1.50", "refund"}, {"", "2", "fee"}})
	assert.Equal(t, []booking{{"refund", decimal.RequireFromString("1.50"), new(3)}, {"fee", decimal.NewFromInt(2), nil}}, rows)

	for want, table := range map[string]stepsdk.Table{
		`column "amout" is unknown or repeated; the step takes type, Amount, DueDays`: {{"type", "amout"}},
		`the table needs a column "Amount"`:                                           {{"type"}},
		`row 2 of the table, column "amount": "1,5" is not a valid decimal.Decimal`:   {{"type", "amount"}, {"fee", "1,5"}},
	} {
		_, result := argument[[]booking](t, "bookings", "bookings", table)
		assert.Contains(t, result.Message, want)
	}
}

func TestATableIsNeverIgnoredOrMadeUp(t *testing.T) {
	_, result := argument[int](t, "{int}", "1", stepsdk.Table{{"a"}})
	assert.Contains(t, result.Message, "the step takes no table")
	_, result = argument[stepsdk.DocString](t, "letter", "letter")
	assert.Contains(t, result.Message, "the step needs a doc string")
}

func TestAStepTakesATableAndADocString(t *testing.T) {
	team := stepsdk.NewTeam("bank")
	team.Step("{word} sends", func(t *stepsdk.T, who string, doc stepsdk.DocString, table stepsdk.Table) {
		t.Logf("%s %s %s %v %v", who, doc.MediaType, doc.Content, table.Maps(), table.Transpose())
	})
	result := steptest.New(t, team).Step("Noor sends", stepsdk.Table{{"a", "b"}, {"1", "2"}}, stepsdk.DocString{Content: "{}", MediaType: "json"})
	assert.Equal(t, []string{"Noor json {} [map[a:1 b:2]] [[a 1] [b 2]]"}, result.Log)
}

func TestTableDiff(t *testing.T) {
	want := stepsdk.Table{{"kind", "amount"}, {"fee", "2"}, {"refund", "80"}}
	require.NoError(t, want.Diff(want))
	assert.EqualError(t, want.Diff(stepsdk.Table{{"kind", "amount"}, {"refund", "80"}, {"refund", "80"}}), `the tables differ (- missing, + not expected):
  | kind   | amount |
- | fee    | 2      |
  | refund | 80     |
+ | refund | 80     |`)
}

func TestAParameterTypeMayBeDeclaredAfterItsUse(t *testing.T) {
	team := stepsdk.NewTeam("bank")
	team.Step("{flight} leaves", func(t *stepsdk.T, route []string) { t.Logf("%s", strings.Join(route, " to ")) })
	stepsdk.ParameterType(team, "flight", `([A-Z]{3})-([A-Z]{3})`, func(groups ...string) ([]string, error) { return groups, nil })
	assert.Equal(t, []string{"LHR to CDG"}, steptest.New(t, team).Step("LHR-CDG leaves").Log)
}

func TestAFaultyDefinitionStopsStartUpAndNamesItsLine(t *testing.T) {
	type T = stepsdk.T
	for want, register := range map[string]func(*stepsdk.Team){
		"it needs a function":                 func(team *stepsdk.Team) { team.Step("a", nil) },
		"first argument must be a *stepsdk.T": func(team *stepsdk.Team) { team.Step("{int}", func(int) {}) },
		"must return an error or nothing":     func(team *stepsdk.Team) { team.Step("a", func(*T) bool { return true }) },
		"captures 2 argument(s), but":         func(team *stepsdk.Team) { team.Step("{int} {int}", func(*T, int) {}) },
		"{float} does not fit a int":          func(team *stepsdk.Team) { team.Step("{float}", func(*T, int) {}) },
		"{int} has no unit":                   func(team *stepsdk.Team) { team.Step("{int}", func(*T, time.Duration) {}) },
		"may be absent, so take a *string":    func(team *stepsdk.Team) { team.Step("^(a)?$", func(*T, string) {}) },
		"cannot be read as a chan int":        func(team *stepsdk.Team) { team.Step("{word}", func(*T, chan int) {}) },
		"must come after the other arguments": func(team *stepsdk.Team) { team.Step("{int}", func(*T, stepsdk.Table, int) {}) },
		"{duration} gives a time.Duration":    func(team *stepsdk.Team) { team.Step("{duration}", func(*T, int) {}) },
		"does not have a matching ')'":        func(team *stepsdk.Team) { team.Step("a (b", func(*T) {}) },
		"Tags is an option for hooks":         func(team *stepsdk.Team) { team.Step("a", func(*T) {}, stepsdk.Tags("@a")) },
		`its example "b" does not match it`:   func(team *stepsdk.Team) { team.Step("a", func(*T) {}, stepsdk.Examples("a", "b")) },
		"too short":                           func(team *stepsdk.Team) { team.Step("a", func(*T) {}, stepsdk.Timeout(30)) },
		"Expected operand":                    func(team *stepsdk.Team) { team.After(func(*T) error { return nil }, stepsdk.Tags("@a and")) },
		"a run has no tags":                   func(team *stepsdk.Team) { team.BeforeRun(func(*T) error { return nil }, stepsdk.Tags("@a")) },
	} {
		team := stepsdk.NewTeam("bank")
		register(team)
		err := stepsdk.Serve(t.Context(), team)
		require.ErrorContains(t, err, want)
		assert.Regexp(t, `stepsdk/team_test\.go:\d+: `, err.Error())
	}
	assert.ErrorContains(t, stepsdk.Serve(t.Context(), stepsdk.NewTeam("Bank")), `"Bank" cannot name a team`)
}

type teapot struct{}

func (teapot) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusTeapot, Body: http.NoBody}, nil
}

func TestATeamsOwnTransportAndKindOfPattern(t *testing.T) {
	team := stepsdk.NewTeam("kitchen", stepsdk.Transport(teapot{}))
	team.Step(`it answers (\d+)`, func(t *stepsdk.T, status int) {
		response, err := t.HTTP().Get("http://kitchen.example")
		require.NoError(t, err)
		defer response.Body.Close()
		assert.Equal(t, status, response.StatusCode)
	}, stepsdk.Regexp())
	steptest.New(t, team).Step("it answers 418")
}
