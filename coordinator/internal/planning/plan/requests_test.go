package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const lendsDebtor = "Stepmesh lends debtor from accounts"

// requested plans some steps for a run, and words their requests.
func requested(t *testing.T, steps string) ([]string, error) {
	t.Helper()
	shop := publishing(catalogtest.Manifest("shop"), "Step: {who:string} has an account with:\n* Stepmesh lends \"<who>\" from accounts with:\n<table>\n")
	planner := plan.New(withSteps(t, "Step: {who:word} lives in {land:word}\n* Stepmesh lends account.<who> from accounts with:\n| country | <land> |\n", shop))
	planner.ForRun(&recordv1.Run{Parameters: map[string]*stepv1.Parameter{"land": {Value: "DE"}, "set": {Value: "cards"}, "key": {Value: "4242", Secret: true}}})
	p := scenario(t, lines(steps))
	_, err := planner.Run([]*recordv1.Plan{p})
	var requests []string
	for _, r := range plan.RequestsOf(p) {
		words := r.GetRole() + " " + r.GetSet()
		for _, cell := range r.GetWanted() {
			words += fmt.Sprintf(" %s=%s", cell.GetColumn(), cell.GetValue())
		}
		requests = append(requests, words)
	}
	return requests, err
}

func TestRequestsAreKnownOnceAScenarioIsPlanned(t *testing.T) {
	requests, err := requested(t, lendsDebtor+`, after 2 hours Stepmesh lends card from ${param.set} with:/|country|${param.land}|/|note|\\${x}|/|limit||`+
		`, Noor lives in NL, Ann lives in ${param.land}, "the bank" has an account with:/|bank|ING|`)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"debtor accounts", `card cards country=DE note=\${x} limit=`, "account.Noor accounts country=NL", "account.Ann accounts country=DE", "the bank accounts bank=ING",
	}, requests)
}

func TestRequestsThatAreRefused(t *testing.T) {
	var many []string
	for i := range plan.MaxRequests + 1 {
		many = append(many, fmt.Sprintf("Stepmesh lends r%d from accounts", i))
	}
	for steps, want := range map[string]string{
		"Noor lives in ${session.land}":                  "when ${session.land} has no value yet",
		"Stepmesh lends ${new.word} from accounts":       "when ${new.word} has no value yet",
		lendsDebtor + " with:/|opened|${date.today}|":    "when ${date.today} has no value yet",
		"Noor lives in ${param.${session.name}}":         "when ${session.name} has no value yet",
		"Noor lives in ${param.key}":                     `the parameter "key" is secret`,
		"Noor lives in ${param.other}":                   `the run has no parameter "other"`,
		"Noor lives in NL, Noor lives in DE":             `has lent "account.Noor" already`,
		lendsDebtor + "/|country|DE|":                    `end it in " with:"`,
		lendsDebtor + " with:":                           "needs a table",
		lendsDebtor + `/"""/x/"""`:                       "takes no doc string",
		lendsDebtor + " with:/|a|b|c|/|1|2|3|":           "this table has 3",
		lendsDebtor + " with:/||DE|":                     "has no name",
		lendsDebtor + " with:/|country|DE|/|country|NL|": `has "country" twice`,
		"Stepmesh lends {role} from accounts":            "cannot name a role",
		strings.Join(many, ", "):                         "at most 100",
	} {
		_, err := requested(t, steps)
		require.ErrorIs(t, err, builtin.ErrRequest, want)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "4242")
	}
}

func TestAStepThatIsHandedOnGetsNoRow(t *testing.T) {
	c := teamsWith(t, "a", lendsDebtor)
	p, err := planned(t, c, lines("a"))
	require.NoError(t, err)
	for _, sentence := range []string{lendsDebtor, "theirs"} {
		_, err = plan.New(c).Delegate(plan.Position{Ahead: p.GetSteps()}, sentence)
		assert.ErrorIs(t, err, builtin.ErrRequest, sentence)
	}
}

func TestAHeldScenarioGoesOnOnlyWithTheRowsThatItHas(t *testing.T) {
	c := teamsWith(t, "a", "a")
	const card = "Stepmesh lends card from cards"
	for today, refusal := range map[string]string{
		"b, " + card:                        "",
		card + ", x, b":                     "",
		"b":                                 "",
		"b, " + card + " with:/|kind|gold|": "needs another row of cards for card",
		"b, Stepmesh lends card from loans": "needs another row of loans for card",
		"b, Stepmesh lends loan from loans": "needs another row of loans for loan",
		"b, " + lendsDebtor:                 `has lent "debtor" already`,
	} {
		_, err := plan.New(c).Continue(failedAt(t, c, lendsDebtor+", b, "+card, ""), scenario(t, lines(lendsDebtor+", "+today)))
		if refusal == "" {
			assert.NoError(t, err, today)
		} else {
			assert.ErrorContains(t, err, refusal, today)
		}
	}
}
