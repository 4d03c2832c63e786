package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	messages "github.com/cucumber/messages/go/v34"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const skipped = recordv1.Status_STATUS_SKIPPED

func finished(j *enginetest.Journal, run *recordv1.Run) report.Record {
	j.Finish()
	return report.Unstored(run, j.Sources, j.Manifests, []*recordv1.Scenario{j.Scenario()})
}

// failedInARound has a last round that stops at its first step.
func failedInARound(t *testing.T) (*enginetest.Journal, report.Record) {
	j := enginetest.Begin(t, "Given after 1 hour it settles\nThen within 10 seconds it settles\n")
	j.Wait(time.Hour)
	j.Pass()
	j.Pass()
	j.Pass()
	j.Miss("of an earlier round")
	j.Repeat()
	j.Miss("of the last round")
	j.End(failed, skipped)
	return j, finished(j, &recordv1.Run{Id: 7})
}

func TestTheTerminalOpensOnlyTheCompositeStepThatFailed(t *testing.T) {
	j, r := failedInARound(t)
	out := written(t, "pretty", r)
	assert.Contains(t, out, `
  ✓ Given after 1 hour it settles      bank  2s, after waiting 1h
  ✗ Then within 10 seconds it settles  bank  failed
    ✗ * it checks                      bank  failed
        of the last round
        written at a.feature:4, in bank.steps:2
`)
	assert.Contains(t, out, "\n    - * it sees 1                      bank  skipped\n\n")
	assert.Contains(t, out, "2 steps (1 passed, 1 failed)")
	assert.Contains(t, out, "failed (team bank): Then within 10 seconds it settles › * it checks")

	trace := report.Style(false).Diagnosis(diagnose.Diagnose(diagnose.Traced{Scenario: j.Scenario()}), 7)
	assert.Contains(t, trace, "› * it checks  a.feature:4, in bank.steps:2")
	assert.Regexp(t, `✓ Given after 1 hour it settles +bank +1h.*\n    ✗ Then within 10 seconds it settles +bank +3s\n      ✗ \* it checks`, trace)
}

func TestEveryFormatHasBothPlacesAndNothingOfAnEarlierRound(t *testing.T) {
	_, r := failedInARound(t)
	for _, format := range []string{"pretty", "progress", "junit", "json", "message", "html"} {
		out := written(t, format, r)
		assert.Contains(t, out, "a.feature:4, in bank.steps:2", format)
		assert.Contains(t, out, "of the last round", format)
		assert.NotContains(t, out, "of an earlier round", format)
	}
	assert.Equal(t, []string{"S: passed", "S: failed"}, jsonResults(t, r))
	statuses, success := readMessages(t, r)
	assert.Equal(t, []string{"PASSED", "FAILED"}, statuses)
	assert.False(t, success)
}

func TestADryRunShowsEveryInnerStepAndWait(t *testing.T) {
	j := enginetest.Begin(t, "Then after 1 hour it polls\n")
	j.End(skipped, skipped)
	assert.Contains(t, written(t, "pretty", finished(j, &recordv1.Run{DryRun: true})), `
  - Then after 1 hour it polls        bank  skipped
      waits 1h
    - * within 10 seconds it settles  bank  skipped
        tries for up to 10s
      - * it checks                   bank  skipped
      - * it sees 1                   bank  skipped
`)
}

func TestMessagesMatchTheWrittenStepAndSuggestCodeForAnInnerOne(t *testing.T) {
	j := enginetest.Begin(t, "Given after 1 hour [bank] it sees 42\nAnd [bank] it asks for tea\n")
	j.Pass()
	j.End(recordv1.Status_STATUS_UNDEFINED)
	var pickle *messages.Pickle
	var steps []*messages.TestStep
	var last *messages.TestStepResult
	var snippets []*messages.Snippet
	patterns := map[string]string{}
	for line := range strings.Lines(written(t, "message", finished(j, &recordv1.Run{Id: 7}))) {
		var e messages.Envelope
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		switch {
		case e.Pickle != nil:
			pickle = e.Pickle
		case e.StepDefinition != nil:
			patterns[e.StepDefinition.Id] = e.StepDefinition.Pattern.Source
		case e.TestCase != nil:
			steps = e.TestCase.TestSteps
		case e.TestStepFinished != nil:
			last = e.TestStepFinished.TestStepResult
		case e.Suggestion != nil:
			snippets = e.Suggestion.Snippets
		}
	}
	require.Len(t, steps, 2)
	for i, want := range []struct{ pattern, value string }{{"it sees {int}", "42"}, {"it asks for {what:word}", "tea"}} {
		assert.Equal(t, pickle.Steps[i].Id, steps[i].PickleStepId)
		assert.Equal(t, want.pattern, patterns[steps[i].StepDefinitionIds[0]])
		group := steps[i].StepMatchArgumentsLists[0].StepMatchArguments[0].Group
		assert.Equal(t, want.value, group.Value)
		assert.Equal(t, want.value, pickle.Steps[i].Text[group.Start:])
	}
	assert.Equal(t, messages.TestStepResultStatus_UNDEFINED, last.Status)
	assert.Contains(t, last.Message, `a.feature:4, in bank.steps:8: undefined step "[bank] nobody has tea"`)
	require.Len(t, snippets, 1)
	assert.Contains(t, snippets[0].Code, `team.Step("nobody has {}"`)
}

func TestTwinsOfOnePatternAreToldToChooseAndNotToReword(t *testing.T) {
	step := &recordv1.Step{Text: "it pays", Bindings: []*recordv1.Binding{{Team: "bank", Pattern: "it pays"}, {Team: "mail", Pattern: "it pays"}}}
	const choice = "put [bank] in front of the step, or tag the scenario @prefer:bank."
	assert.Contains(t, report.Unowned(step), choice)
	assert.NotContains(t, report.Unowned(step), "Reword")
	step.Bindings[1].Pattern = "it {word}"
	assert.Contains(t, report.Unowned(step), choice)
	assert.Contains(t, report.Unowned(step), "Reword")
}
