//go:build unix

package acceptance

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type junitReport struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Failure struct {
			Type    string `xml:"type,attr"`
			Message string `xml:"message,attr"`
		} `xml:"failure"`
		Out string `xml:"system-out"`
	} `xml:"testsuite>testcase"`
}

func TestReportsAreWholeAfterACancellationAndNameTheTeams(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.probe("beta")
	const hostile = "<b>&]]>\x1b[2J\x07"
	w.write("features/a.feature", "Feature: Test\nScenario: "+hostile+"\nGiven alpha books one\nThen beta fails\n"+
		"Scenario: Same\nGiven alpha holds until never\nScenario: Same\nGiven alpha books two\n")
	w.write("out/junit.xml", "an earlier run's report")
	w.background = w.start("stepmesh run --team <alpha> --team <beta> -f junit:out/junit.xml -f json:out/report.json -f message:out/messages.ndjson")
	w.await("the step runs", func() bool { return len(w.ledger()) == 3 })
	left, _ := filepath.Glob(w.path("out/*"))
	require.Empty(t, left)
	require.NoError(t, w.background.command.Process.Signal(os.Interrupt))
	require.Equal(t, 1, w.finish(w.background).status())
	assert.NotContains(t, w.last.stdout.String(), "\x1b")

	var junit junitReport
	require.NoError(t, xml.Unmarshal([]byte(w.read("out/junit.xml")), &junit))
	assert.Equal(t, [2]int{3, 3}, [2]int{junit.Tests, junit.Failures})
	assert.Equal(t, "failed (team beta): the books do not balance", junit.Cases[0].Failure.Message)
	assert.Contains(t, junit.Cases[0].Out, "Teams: alpha, beta")
	assert.Equal(t, "cancelled", junit.Cases[1].Failure.Type)
	assert.Equal(t, "Same (features/a.feature:7)", junit.Cases[2].Name)

	report := w.read("out/report.json")
	assert.Equal(t, []string{hostile + ": failed", "Same: failed", "Same: failed"}, verdicts(t, report))
	assert.Contains(t, report, `"location": "beta: stepsdk/internal/probe/`)
	assert.Contains(t, report, `"error_message": "cancelled: `)

	messages := w.read("out/messages.ndjson")
	for line := range strings.Lines(messages) {
		require.True(t, json.Valid([]byte(line)))
	}
	assert.Contains(t, messages, `"uri":"team:beta/stepsdk/internal/probe/`)
	assert.Contains(t, messages, `"message":"the run was cancelled","success":false`)
}
