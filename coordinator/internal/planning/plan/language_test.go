package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

func TestAFilesLanguageReachesPlanningAndReplanning(t *testing.T) {
	d, err := gherkin.Parse("f", "# language: nl\nFunctionaliteit: f\nScenario: s\nDan na 2 dagen Noor betaalt 12,50")
	require.NoError(t, err)
	planner := plan.New(catalogtest.New(catalogtest.Manifest("bank", "{} betaalt {float}")))
	scenarios := []*recordv1.Plan{d.Scenarios[0].Plan}
	assert.True(t, planner.Needs(scenarios).Teams["bank"])
	plans, err := planner.Run(scenarios)
	require.NoError(t, err)
	assert.Equal(t, "na 2 dagen |bank(Noor,12.50)", reading(plans[0].Steps[0]))

	moved := plan.New(catalogtest.New(catalogtest.Manifest("till", "{} betaalt {double}"))).Replan(plan.Position{Ahead: plans[0].Steps})
	assert.Equal(t, "na 2 dagen |till(Noor,12.50)", reading(moved.Steps[0]))

	assert.ErrorContains(t, planner.Bind(&recordv1.Step{Text: plans[0].Steps[0].Text}), "a wait in Dutch")
}

func TestDecimalCommas(t *testing.T) {
	planner := plan.New(catalogtest.New(catalogtest.Manifest("bank", "zahlt {float}", "zählt {int}", "{string} {word} kostet {float}",
		`^liest (\S+)$`, "{float} plus 5,5%", "Feld {int},{int}", "von {float}-{float}")))
	for text, want := range map[string]string{
		"zahlt 12,50": "zahlt 12.50", "zahlt 12.50": "zahlt 12.50", "zahlt -1.250,5": "zahlt -1250.5", "zahlt 0.250": "zahlt 0.250",
		"zahlt 1.250.000": "zahlt 1250000", "zählt 1.250": "zählt 1250", `"1,5" 1.250 kostet 2,5`: `"1,5" 1.250 kostet 2.5`,
		"liest 1.250": "liest 1.250", "1,5 plus 5,5%": "1.5 plus 5,5%", "Feld 3,4": "Feld 3,4", "von 1,5-2,5": "von 1.5-2.5",
		`"x" ${param.a} kostet 2,5`: `"x" ` + pattern.Hole + " kostet 2.5",
	} {
		step := &recordv1.Step{Text: "nach 1 Tag, " + text, Language: "de"}
		require.NoError(t, planner.Bind(step), text)
		owner := plan.Owner(step)
		assert.Equal(t, want, owner.GetText(), text)
		for _, a := range owner.GetArguments() {
			assert.Equal(t, a.Group.GetValue(), want[a.Group.Start:][:len(a.Group.GetValue())], text)
		}
	}
	err := planner.Bind(&recordv1.Step{Text: "zahlt 1.250", Language: "de"})
	require.ErrorIs(t, err, number.ErrTwoReadings)
	assert.ErrorContains(t, err, "as 1250, or as 1.25. Write 1250 for the first, or 1,25")
	for text, want := range map[string]string{"zahlt 1.250": "|bank(1.250)", "zahlt 12,50": "|"} {
		english := &recordv1.Step{Text: text}
		require.NoError(t, planner.Bind(english))
		assert.Equal(t, want, reading(english))
	}
}

func TestAHostThatMayConvertAgainGetsNoDecimalComma(t *testing.T) {
	old := catalogtest.Manifest("bank", "zahlt {float}", "zählt {int}")
	old.PlainNumbers = false
	planner := plan.New(catalogtest.New(old))
	err := planner.Bind(&recordv1.Step{Text: "zahlt 12,50", Language: "de"})
	require.ErrorIs(t, err, number.ErrTwoReadings)
	assert.ErrorContains(t, err, "team bank would get 12.50")
	for text, want := range map[string]string{"zahlt 12.50": "|bank(12.50)", "zahlt 1.250.000": "|bank(1250000)", "zählt 1.250": "|bank(1250)"} {
		step := &recordv1.Step{Text: text, Language: "de"}
		require.NoError(t, planner.Bind(step))
		assert.Equal(t, want, reading(step))
	}
}

func TestAnOlderInstanceGetsNoDecimalComma(t *testing.T) {
	manifest := catalogtest.Manifest("bank", "zahlt {float}")
	step := &recordv1.Step{Text: "zahlt 12,50", Language: "de"}
	require.NoError(t, plan.New(catalogtest.New(manifest)).Bind(step))
	for _, plain := range []bool{true, false} {
		manifest.PlainNumbers = plain
		instance, err := registry.NewManifest(manifest)
		require.NoError(t, err)
		assert.Equal(t, plain, plan.Keeps(instance, plan.Owner(step)))
	}
}

func TestAStepThatCanBeReadAsAWait(t *testing.T) {
	planner := plan.New(catalogtest.New(catalogtest.Manifest("till", "the job is done", "within {int} seconds the job is done",
		"the fee is due", "{word} {int} seconds the fee is due", `^(?:after \d+ days )?it is sent$`, "{word} {int} days it is lost", "{} is happy")))
	for text, want := range map[string]string{
		"within 5 seconds the job is done":        "|till(5)",
		"after 3 seconds the fee is due":          "after 3 seconds |till(after,3) till()",
		"after 2 days it is sent":                 "after 2 days |till()",
		"after 2 days it is lost":                 "after 2 days |",
		"after 1 day, after 2 days Noor is happy": "after 1 day, |",
	} {
		step := &recordv1.Step{Text: text}
		require.NoError(t, planner.Bind(step))
		assert.Equal(t, want, reading(step), text)
	}
}

func TestAdviceForATrailingWithin(t *testing.T) {
	planner := plan.New(catalogtest.New(catalogtest.Manifest("bank", "it is paid")))
	for text, want := range map[string][]string{
		"it is paid within 5 seconds":   {`A wait stands before its step. Move "within 5 seconds" to the front.`},
		"it is paid binnen 5 seconden.": {`A wait stands before its step. Move "binnen 5 seconden" to the front.`},
		"it is paid within 5 miles":     nil,
	} {
		step := &recordv1.Step{Text: text, Language: "nl"}
		require.NoError(t, planner.Bind(step))
		assert.Equal(t, want, step.Advice.Hints, text)
	}
}

func TestAParameterNeverSwallowsWhatResemblesAWait(t *testing.T) {
	planner := plan.New(catalogtest.New(catalogtest.Manifest("bank", "{} is happy", "after {int} more days it is paid")))
	bind := func(written string) *recordv1.Step {
		language, text, _ := strings.Cut(written, ":")
		step := &recordv1.Step{Text: text, Language: language}
		require.NoError(t, planner.Bind(step), written)
		return step
	}
	for _, start := range []string{
		":after 2 more days", ":after 2 dayz", ":within about two minutes", ":at half past six", ":at six o'clock", "nl:after 2 more days",
		"de:nach weiteren 2 Tagen", "de:nach 1½ Stunden", "de:nach 1 1/2 Stunden", "de:nach 1 000 Sekunden", "de:nach 18 Uhr", "de:um sechs Uhr",
		"nl:na ongeveer 2 dagen", "nl:na 2 à 3 dagen", "nl:om half zes", "fr:à deux heures",
	} {
		step := bind(start + " Noor is happy")
		assert.Empty(t, step.Bindings, start)
		assert.Contains(t, strings.Join(step.GetAdvice().GetHints(), " "), "looks like a wait", start)
	}
	for _, start := range []string{":after 3 failed logins", ":after the second try", ":after 2 tours", ":at half price", "nl:na 3 pogingen", "fr:à 18 euros", "es:a las 3 tiendas"} {
		assert.Len(t, bind(start+" Noor is happy").Bindings, 1, start)
	}
	assert.Len(t, bind(":after 2 more days it is paid").Bindings, 1)
	assert.Equal(t, "apre\u0300s 2 journe\u0301es |bank(Noor)", reading(bind("fr:apre\u0300s 2 journe\u0301es Noor is happy")))
}
