package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// reading sums a bound step up as "wait|team(arguments) team(arguments)".
func reading(step *recordv1.Step) string {
	var owners []string
	for _, b := range step.Bindings {
		var arguments []string
		for _, a := range b.Arguments {
			text, _ := pattern.Text(a)
			arguments = append(arguments, text)
		}
		owners = append(owners, fmt.Sprintf("%s(%s)", b.Team, strings.Join(arguments, ",")))
	}
	return step.Wait.GetText() + "|" + strings.Join(owners, " ")
}

func TestBinding(t *testing.T) {
	planner := plan.New(catalogtest.New(
		catalogtest.Manifest("auth", "after {int} failed logins it locks", "after {int} months it expires", "after {int} days it is paid",
			`^[Ww]ithin (\d+) hours we answer$`),
		catalogtest.Manifest("bank", "it is paid", "{} is happy", `^(after|before) 5 minutes it rains$`, `.*it snows$`, "the memo is {string}",
			"le prix\u00A0: {int}"),
	))
	for text, want := range map[string]string{
		"it is paid":                         "|bank()",
		"after 5 minutes it is paid":         "after 5 minutes |bank()",
		"after 3 failed logins it locks":     "|auth(3)",
		"after 2 months it expires":          "|auth(2)",
		"Within 2 hours we answer":           "|auth(2)",
		"after 2 days it is paid":            "after 2 days |auth(2) bank()",
		"after 5 minutes Noor is happy":      "after 5 minutes |bank(Noor)",
		"after 5 minutes it rains":           "after 5 minutes |",
		"after 5 minutes it snows":           "after 5 minutes |bank()",
		"it\u00A0is\tpaid":                   "|bank()",
		"after\u00A05\u202Fdays Jo is happy": "after 5 days |bank(Jo)",
		"the\u00A0memo is \"1\u00A0000\"":    "|bank(1\u00A0000)",
		"le prix\u00A0: 5":                   "|bank(5)",
	} {
		step := &recordv1.Step{Text: text}
		require.NoError(t, planner.Bind(step))
		assert.Equal(t, want, reading(step), text)
	}
	assert.ErrorContains(t, planner.Bind(&recordv1.Step{Text: "after 2 months Noor is happy"}), "cannot wait")
}

func TestAdviceForAnUndefinedStep(t *testing.T) {
	bank := catalogtest.Manifest("bank", "the memo is {string}", "the account is credited with {int} euros", "{airport} is closed", "it is paid")
	bank.Patterns[3].KeywordType = stepv1.KeywordType_KEYWORD_TYPE_THEN
	planner := plan.New(catalogtest.New(bank))
	advice := func(text string) *recordv1.Advice {
		step := &recordv1.Step{Text: text, KeywordType: stepv1.KeywordType_KEYWORD_TYPE_GIVEN}
		require.NoError(t, planner.Bind(step))
		require.Empty(t, step.Bindings)
		return step.Advice
	}
	assert.Contains(t, advice("the memo is “paid”").Hints[0], "curly quotes")
	assert.Contains(t, advice("it is paid").Hints[0], "only as a Then step")
	assert.Contains(t, advice("CDG is closed").Hints[0], "unknown parameter type {airport}")
	assert.Equal(t, "the account is credited with {int} euros", advice("the acount is credited with 80 dollars").Nearest[0].Pattern)
	assert.Empty(t, advice("pigs can fly").Nearest)
}

func TestOldAndNewManifestsOfOneTeamAreNoRivals(t *testing.T) {
	planner := plan.New(catalogtest.New(catalogtest.Manifest("bank", "it costs {float}"), catalogtest.Manifest("bank", "it costs {int}", "it is old")))
	for text, want := range map[string]string{"it costs 5": "it costs {float}", "it is old": "it is old"} {
		step := &recordv1.Step{Text: text}
		require.NoError(t, planner.Bind(step))
		assert.Equal(t, want, plan.Owner(step).GetPattern())
	}
}

func withHooks(m *stepv1.Manifest, build string) *stepv1.Manifest {
	m.Hooks = []*stepv1.Hook{
		{Id: "before" + build, Name: "before" + build, Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO},
		{Id: "after" + build, Name: "after" + build, Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO},
	}
	return m
}

func titles(steps []*recordv1.Step) []string {
	var all []string
	for _, step := range steps {
		all = append(all, plan.Owner(step).GetTeam()+" "+step.Text)
	}
	return all
}

func TestReplanning(t *testing.T) {
	plans, err := plan.New(catalogtest.New(withHooks(catalogtest.Manifest("bank", "it is paid"), "1"))).
		Run([]*recordv1.Plan{{Steps: []*recordv1.Step{{Text: "it is paid"}}}})
	require.NoError(t, err)
	steps := plans[0].Steps
	replan := func(cursor int, manifests ...*stepv1.Manifest) *recordv1.Replanned {
		return plan.New(catalogtest.New(manifests...)).Replan(plan.Position{Past: steps[:cursor], Ahead: steps[cursor:]})
	}

	assert.Nil(t, replan(1, catalogtest.Manifest("bank", "it is paid")))

	moved := replan(1, catalogtest.Manifest("bank"), withHooks(catalogtest.Manifest("ledger", "it is paid"), "1"))
	assert.Equal(t, []string{"ledger before1", "ledger it is paid", "ledger after1", "bank after1"}, titles(moved.Steps))

	assert.Equal(t, []string{"bank after2"}, titles(replan(2, withHooks(catalogtest.Manifest("bank"), "2")).Steps))

	dropped := replan(2, catalogtest.Manifest("bank"))
	assert.Empty(t, dropped.Steps)
	assert.Contains(t, dropped.Note, "clean-up was not delivered")
}

func TestASlowPatternIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	planner := plan.New(catalogtest.New(catalogtest.Manifest("bank", `^(?=a)(a+)+b$`)))
	first := &recordv1.Step{Text: strings.Repeat("a", 60) + "cb", Line: 1}
	second := &recordv1.Step{Text: strings.Repeat("a", 61) + "cb", Line: 2}
	_, err := planner.Run([]*recordv1.Plan{{Uri: "f", Steps: []*recordv1.Step{first, second}}})
	require.ErrorIs(t, err, pattern.ErrTooSlow)
	assert.NotContains(t, err.Error(), "f:2")
	assert.ErrorIs(t, planner.Bind(&recordv1.Step{Text: "ab"}), pattern.ErrTooSlow, "a text that would match quickly is not tried")
}
