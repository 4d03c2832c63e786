package report_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	messages "github.com/cucumber/messages/go/v34"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	passed = recordv1.Status_STATUS_PASSED
	failed = recordv1.Status_STATUS_FAILED

	feature = "Feature: Refunds\nScenario: first\nGiven it pays\nScenario: second\nWhen it pays\n"
	// reason has what each format must escape or drop.
	reason = "80 <b> & \x1b[31m70"
)

// record returns a finished run whose two scenarios ended with these statuses.
func record(t *testing.T, run *recordv1.Run, statuses ...recordv1.Status) report.Record {
	t.Helper()
	start := &timestamppb.Timestamp{Seconds: 1_700_000_000}
	end := &timestamppb.Timestamp{Seconds: 1_700_000_002}
	run.Id = 7
	run.Submitted = start
	run.Finished = end
	c := catalogtest.New(catalogtest.Manifest("bank", "it pays"))
	chosen, err := selection.Select([]selection.File{{URI: "a.feature", Text: feature}}, selection.Filter{})
	require.NoError(t, err)
	plans, err := plan.New(c).Run(chosen.Plans())
	require.NoError(t, err)
	var scenarios []*recordv1.Scenario
	for i, p := range plans {
		result := &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED}
		if statuses[i] == failed {
			result = &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_FAILED, Message: reason}
		}
		step := &recordv1.StepRecord{
			Step: p.GetSteps()[0], Status: statuses[i], Reached: start, Ended: end,
			Tries: []*recordv1.Try{{Started: start, Ended: end, Result: result}},
		}
		attempt := &recordv1.Attempt{Started: start, Ended: end, Status: statuses[i], Steps: []*recordv1.StepRecord{step}}
		scenarios = append(scenarios, &recordv1.Scenario{
			Plan: p, Phase: recordv1.Phase_PHASE_DONE, Status: statuses[i], Attempts: []*recordv1.Attempt{attempt},
		})
	}
	return report.Unstored(run, chosen.Sources, c.Manifests(), scenarios)
}

func written(t *testing.T, format string, r report.Record) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, report.Write(&out, format, r))
	return out.String()
}

type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Time    string `xml:"time,attr"`
		Failure string `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func readJUnit(t *testing.T, r report.Record) (all junit) {
	t.Helper()
	require.NoError(t, xml.Unmarshal([]byte(written(t, "junit", r)), &all))
	return all
}

// jsonResults returns the name of each scenario with the status of each of its steps.
func jsonResults(t *testing.T, r report.Record) (all []string) {
	t.Helper()
	var features []struct {
		Elements []struct {
			Name  string
			Steps []struct{ Result struct{ Status string } }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(written(t, "json", r)), &features))
	for _, f := range features {
		for _, scenario := range f.Elements {
			for _, step := range scenario.Steps {
				all = append(all, scenario.Name+": "+step.Result.Status)
			}
		}
	}
	return all
}

// readMessages returns the status of each step, and whether the run succeeded.
func readMessages(t *testing.T, r report.Record) (statuses []string, success bool) {
	t.Helper()
	var last messages.Envelope
	for line := range strings.Lines(written(t, "message", r)) {
		last = messages.Envelope{}
		require.NoError(t, json.Unmarshal([]byte(line), &last))
		if last.TestStepFinished != nil {
			statuses = append(statuses, string(last.TestStepFinished.TestStepResult.Status))
		}
	}
	require.NotNil(t, last.TestRunFinished)
	return statuses, last.TestRunFinished.Success
}

func TestEachFormatShowsAFailure(t *testing.T) {
	r := record(t, &recordv1.Run{}, passed, failed)

	suites := readJUnit(t, r)
	assert.Equal(t, []int{2, 1}, []int{suites.Tests, suites.Failures})
	require.Len(t, suites.Cases, 2)
	assert.Equal(t, "2.000", suites.Cases[0].Time)
	assert.Empty(t, suites.Cases[0].Failure)
	assert.Contains(t, suites.Cases[1].Failure, "a.feature:5: When it pays\n80 <b> &")

	assert.Equal(t, []string{"first: passed", "second: failed"}, jsonResults(t, r))

	statuses, success := readMessages(t, r)
	assert.Equal(t, []string{"PASSED", "FAILED"}, statuses)
	assert.False(t, success)

	assert.Equal(t, "a.feature:4\n", written(t, "rerun", r))

	for _, format := range []string{"pretty", "progress"} {
		out := written(t, format, r)
		assert.Contains(t, out, "80 <b> &", format)
		assert.Contains(t, out, "1 failed", format)
		assert.NotContains(t, out, "\x1b", format)
	}

	page := written(t, "html", r)
	assert.Contains(t, page, "80 &lt;b&gt; &amp;")
	assert.NotContains(t, page, "<script")
}

func TestEachFormatShowsAPass(t *testing.T) {
	r := record(t, &recordv1.Run{}, passed, passed)
	assert.Zero(t, readJUnit(t, r).Failures)
	assert.Equal(t, []string{"first: passed", "second: passed"}, jsonResults(t, r))
	_, success := readMessages(t, r)
	assert.True(t, success)
	assert.Empty(t, written(t, "rerun", r))
	assert.Contains(t, written(t, "progress", r), "2 passed")
}

func TestARunThatFailedAsAWholeIsGreenInNoFormat(t *testing.T) {
	r := record(t, &recordv1.Run{LeftOut: []string{"b.feature:3"}}, passed, passed)
	assert.Equal(t, 1, readJUnit(t, r).Failures)
	assert.Contains(t, jsonResults(t, r), "The run as a whole: failed")
	_, success := readMessages(t, r)
	assert.False(t, success)
	for _, format := range []string{"pretty", "progress", "html", "rerun"} {
		assert.Contains(t, written(t, format, r), "left out: b.feature:3", format)
	}
}

func TestNoFormatShowsASecretParameter(t *testing.T) {
	parameters := map[string]*stepv1.Parameter{"region": {Value: "north"}, "password": {Value: "hunter2", Secret: true}}
	r := record(t, &recordv1.Run{Parameters: parameters}, passed, failed)
	assert.Contains(t, written(t, "html", r), "north")
	for _, format := range report.Formats() {
		// A PDF is compressed. It is drawn from the same parts as the HTML.
		if format != "pdf" {
			assert.NotContains(t, written(t, format, r), "hunter2", format)
		}
	}
}

func TestAPDFIsWrittenToItsEnd(t *testing.T) {
	document := written(t, "pdf", record(t, &recordv1.Run{}, passed, failed))
	assert.True(t, strings.HasPrefix(document, "%PDF-"))
	assert.True(t, strings.HasSuffix(strings.TrimSpace(document), "%%EOF"))
}

func TestEachFormatFailsRatherThanLeaveSomethingOut(t *testing.T) {
	for _, format := range report.Formats() {
		unreadable := record(t, &recordv1.Run{}, passed, failed)
		unreadable.Scenarios = func(yield func(*recordv1.Scenario, error) bool) { yield(nil, assert.AnError) }
		assert.ErrorIs(t, report.Write(io.Discard, format, unreadable), assert.AnError, format)

		large := record(t, &recordv1.Run{}, passed, failed)
		large.Limit = 5
		assert.ErrorIs(t, report.Write(io.Discard, format, large), report.ErrTooLarge, format)
	}
	assert.ErrorContains(t, report.Write(io.Discard, "xml", report.Record{}), `the format "xml" is unknown`)
}

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reports", "run.txt")
	write := func(text string, result error) error {
		return report.WriteFile(path, 0o600, func(w io.Writer) error {
			fmt.Fprint(w, text)
			return result
		})
	}
	require.NoError(t, report.CheckFile(path))
	require.NoError(t, write("whole", nil))
	require.ErrorIs(t, write("half", assert.AnError), assert.AnError)

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "whole", string(content))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no draft is left")
}

func TestARunOfNoScenarioHasOneSkippedCaseInJUnit(t *testing.T) {
	now := timestamppb.Now()
	junit := written(t, "junit", report.Unstored(&recordv1.Run{Id: 7, Submitted: now, Finished: now}, nil, nil, nil))
	assert.Equal(t, 1, strings.Count(junit, "<testcase "))
	assert.Contains(t, junit, `tests="1" failures="0" errors="0" time="0.000" skipped="1"`)
	assert.Contains(t, junit, "<skipped ")
	assert.NotContains(t, written(t, "junit", record(t, &recordv1.Run{}, passed, passed)), "<skipped ")
}
