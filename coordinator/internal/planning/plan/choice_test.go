package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func mounting(team string, own ...string) *stepv1.Manifest {
	m := catalogtest.Manifest(team, append([]string{"the status is {int}", "{} is up"}, own...)...)
	m.Patterns[0].Shared = true
	m.Patterns[1].Shared = true
	return m
}

func TestABracketChoosesATeam(t *testing.T) {
	planner := plan.New(catalogtest.New(mounting("a", "[b] is a name", `^\[(\w+)\] logs$`), mounting("b", "logs"), catalogtest.Manifest("c", "it idles")))
	for text, want := range map[string]string{
		"the status is 200":                  "|a(200) b(200)",
		"[b] the status is 200":              "|b(200)",
		"[B]\u00a0the status is 200":         "|b(200)",
		"after 1 day, [a] the status is 200": "after 1 day, |a(200)",
		"after 1 day [b] Noor is up":         "after 1 day |b(Noor)",
		"[b] Noor is up":                     "|b(Noor)",
		"[b] is a name":                      "|a()",
		"[b] logs":                           "|a(b)",
		"[c] the status is 200":              "|",
		"[c] Noor is up":                     "|",
		"[x] Noor is up":                     "|a([x] Noor) b([x] Noor)",
		"[b] after 1 day Noor is up":         "|",
	} {
		step := &recordv1.Step{Text: text}
		require.NoError(t, planner.Bind(step))
		assert.Equal(t, want, reading(step), text)
	}
	for text, want := range map[string]string{
		"[c] the status is 200":             "Team c does not have this step, and a does.",
		"[bb] the status is 200":            `There is no team bb; the nearest is "b".`,
		"[b] after 1 day the status is 200": "A wait stands before the bracket.",
	} {
		step := &recordv1.Step{Text: text}
		require.NoError(t, planner.Bind(step))
		assert.Contains(t, step.Advice.Hints, want)
	}
}

func TestAPreferenceSettlesOnlyAmbiguousSteps(t *testing.T) {
	c := withSteps(t, "@prefer:b\nStep: prefers\n* the status is 1", mounting("a", "only a"), mounting("b"), mounting("c"), catalogtest.Manifest("idle", "it idles"))
	for want, tags := range map[string][]string{
		"|b(200)": {"@Prefer:B"}, "|a(200)": {"@prefer:a", "@prefer:idle"}, "|a(200) b(200) c(200)": {"@prefer:a", "@prefer:b"},
	} {
		p, err := planned(t, c, "* the status is 200\n* only a\n* [c] the status is 2", tags...)
		require.NoError(t, err)
		assert.Equal(t, []string{want, "|a()", "|c(2)"}, []string{reading(p.Steps[0]), reading(p.Steps[1]), reading(p.Steps[2])})
	}
	p, err := planned(t, c, "* the status is 200\n* prefers")
	require.NoError(t, err)
	assert.Equal(t, []string{"b(200)", "b(1)"}, sent(t, p))
}

func TestAChosenStepNeverMovesToATwin(t *testing.T) {
	p, err := planned(t, catalogtest.New(mounting("a"), mounting("b")), "* Noor is up\n* [b] Noor is up", "@prefer:b")
	require.NoError(t, err)
	for _, step := range p.Steps {
		replanned := plan.New(catalogtest.New(mounting("a"))).Replan(plan.Position{Ahead: []*recordv1.Step{step}})
		assert.Empty(t, replanned.Steps[0].Bindings, step.Text)
	}
}

func TestAnAmbiguousStepShowsBothWaysToChoose(t *testing.T) {
	step := &recordv1.Step{Text: "the status is 200"}
	require.NoError(t, plan.New(catalogtest.New(mounting("a"), mounting("b"))).Bind(step))
	assert.Equal(t, "To choose a team, put [a] in front of the step, or tag the scenario @prefer:a.", plan.ChoiceAdvice(step))
}

func TestSharedTwinsAreNoConflict(t *testing.T) {
	assert.Empty(t, catalogtest.New(mounting("a"), mounting("b")).Duplicates())
	unmarked := catalogtest.New(mounting("a"), catalogtest.Manifest("b", "the status is {int}"))
	require.Len(t, unmarked.Duplicates(), 1)
	assert.True(t, catalog.Rivals(unmarked.Duplicates()[0][0], unmarked.Duplicates()[0][1]))
}

func TestAPreferenceForAnAbsentTeamIsRefused(t *testing.T) {
	_, err := planned(t, catalogtest.New(mounting("a")), "* the status is 200", "@prefer:b")
	assert.ErrorContains(t, err, "tagged @prefer:b, and the run has no such team")
}
