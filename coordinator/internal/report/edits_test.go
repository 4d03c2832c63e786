package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func failAndHold(j *enginetest.Journal, message string) {
	j.Miss(message)
	j.End(failed)
	j.Hold()
}

func TestAnEditIsToldStepByStep(t *testing.T) {
	const lines = "Given it pays\nWhen it sees 1\nAnd it is checked\nThen it sees 2\n"
	const steps = "Step: it is checked\n* it checks\n* it sees 3\n"
	for _, c := range []struct{ from, to, want string }{
		{"Then it sees 2\n", "", "Dropped: Then it sees 2"},
		{"And it is checked\n", "", "Dropped: And it is checked"},
		{"sees 1", "sees 9", "Changed: When it sees 1 → When it sees 9"},
		{"And it is", "And it pays\nAnd it is", "Added: And it pays"},
		{"sees 2\n", "sees 8\nAnd it settles\n", "Changed: Then it sees 2 → Then it sees 8; Added: And it settles"},
		{"sees 2\n", "sees 2\n| a |\n", "Changed: Then it sees 2, with another table"},
		{"* it sees 3\n", "", "Dropped: And it is checked › * it sees 3"},
		{"Then it", "# A remark.\nAnd it", ""},
	} {
		j := enginetest.BeginWith(t, lines, steps)
		j.Pass()
		failAndHold(j, "no")
		j.ContinueWith(strings.Replace(lines, c.from, c.to, 1), strings.Replace(steps, c.from, c.to, 1))
		assert.Equal(t, c.want, strings.Join(report.Edits(j.Attempt().GetHolds()[0]), "; "))
	}
}

func TestEveryFormatTellsWhatEachEditDid(t *testing.T) {
	j := enginetest.Begin(t, "Given it pays\nWhen it sees 1\nThen it checks\n")
	j.Pass()
	failAndHold(j, "it is 3")
	j.ContinueWith("Given it pays\nWhen it sees 2\nThen it checks\n", "")
	failAndHold(j, "it is\n@still 3")
	j.ContinueWith("Given it pays\nWhen it sees 2\n", "")
	j.Pass()
	r := finished(j, &recordv1.Run{Id: 7})
	views := map[string]string{
		"log":   report.ScenarioLog(j.Scenario(), time.UTC),
		"trace": report.Style(false).Diagnosis(diagnose.Diagnose(diagnose.Traced{Scenario: j.Scenario()}), 7),
	}
	for _, format := range []string{"pretty", "progress", "junit", "json", "message", "html"} {
		views[format] = written(t, format, r)
	}
	for name, text := range views {
		for _, want := range []string{"with edited text", "Changed: When it sees 1 → When it sees 2", "Dropped: Then it checks"} {
			assert.Contains(t, text, want, name)
		}
	}
	for _, format := range []string{"progress", "junit"} {
		assert.Contains(t, views[format], "by Noor, with edited text: 1 step changed, 1 step dropped", format)
	}
	assert.Contains(t, views["html"], "<h2>Edited during a hold</h2>")
	assert.Regexp(t, `Trace of earlier try 2\n +✗ When it sees 2 .*\n +call `, views["trace"])
	assert.Contains(t, written(t, "markdown", r), strings.ReplaceAll(`- 'S' 'a.feature:2'
  - An earlier try, failed: 'When it sees 1', 'it is 3'
  - Continued by 'Noor' after 0ms, with edited text
  - Changed: 'When it sees 1' → 'When it sees 2'
  - An earlier try, failed: 'When it sees 2', 'it is @still 3'
  - Continued by 'Noor' after 0ms, with edited text
  - Dropped: 'Then it checks'
`, "'", "`"))
}

func TestASummaryHidesNoEditBehindLaterTries(t *testing.T) {
	j := enginetest.Begin(t, "When it sees 1\nThen it checks\n")
	for range 4 {
		failAndHold(j, "no")
		j.ContinueWith("When it sees 1\n", "")
	}
	j.Pass()
	assert.Contains(t, written(t, "markdown", finished(j, &recordv1.Run{Id: 7})),
		"Continued 4 times, of which these are the last 3. In all, with edited text: 1 step dropped\n")
}
