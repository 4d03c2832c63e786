package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

type manifests = []*stepv1.Manifest

var team = catalogtest.Manifest

// with changes the first pattern of a manifest.
func with(m *stepv1.Manifest, change func(*stepv1.Pattern)) *stepv1.Manifest {
	change(m.GetPatterns()[0])
	return m
}

// read selects the scenarios of a.feature, b.feature and so on.
func read(t *testing.T, texts ...string) *selection.Selection {
	t.Helper()
	var files []selection.File
	for i, text := range texts {
		files = append(files, selection.File{URI: fmt.Sprintf("%c.feature", 'a'+i), Text: text})
	}
	chosen, err := selection.Select(files, selection.Filter{})
	require.NoError(t, err)
	return chosen
}

// scenario returns a feature whose steps start on line 3.
func scenario(steps ...string) string {
	return "Feature: f\nScenario: s\n* " + strings.Join(steps, "\n* ") + "\n"
}

func summary(findings []*catalogv1.Finding) []string {
	var lines []string
	for _, f := range findings {
		line := f.GetSeverity() + " " + f.GetKind()
		if f.GetFile() != "" {
			line += fmt.Sprintf(" %s:%d", f.GetFile(), f.GetLine())
		}
		lines = append(lines, line)
	}
	return lines
}

// offline returns a catalog whose teams have no instance.
func offline(all ...*stepv1.Manifest) *catalog.Catalog {
	teams := catalogtest.New(all...).Teams()
	for i := range teams {
		teams[i].Instances = nil
	}
	return catalog.New(teams, nil)
}

// example is a check with at most one finding. With want empty, nothing may be found.
type example struct {
	teams   manifests
	feature string
	want    string
	// says is a part of the finding's message or advice.
	says string
}

func runExamples(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			found := check.Check(catalogtest.New(e.teams...), read(t, e.feature), nil).GetFindings()
			if e.want == "" {
				assert.Empty(t, found)
				return
			}
			require.Equal(t, []string{e.want}, summary(found))
			assert.Contains(t, found[0].GetMessage()+" "+found[0].GetAdvice(), e.says)
		})
	}
}

func TestOnlyErrorsFailACheckUnlessItIsStrict(t *testing.T) {
	for _, c := range []struct {
		severities      []string
		usually, strict bool
	}{
		{nil, false, false},
		{[]string{check.Suggestion}, false, false},
		{[]string{check.Suggestion, check.Warning}, false, true},
		{[]string{check.Suggestion, check.Error}, true, true},
	} {
		findings := &catalogv1.Findings{}
		for _, severity := range c.severities {
			findings.Findings = append(findings.Findings, &catalogv1.Finding{Severity: severity})
		}
		assert.Equal(t, c.usually, check.Failed(findings, false), c.severities)
		assert.Equal(t, c.strict, check.Failed(findings, true), c.severities)
	}
}

func TestFindingsAreOrderedBySeverityFileAndLine(t *testing.T) {
	c := catalogtest.New(team("bank", "it pays", "it has {colour}"), team("shop", "goods leave"))
	findings := check.Check(c, read(t, "Feature: f\nScenario: empty\nScenario: s\n* nobody\n* knows\n", scenario("this")), nil)
	assert.Equal(t, []string{
		"error undefined a.feature:4",
		"error undefined a.feature:5",
		"error undefined b.feature:3",
		"error unknown-parameter-type bank.go:2",
		"warning empty-scenario a.feature:2",
	}, summary(findings.GetFindings()))
	assert.Equal(t, []uint32{3, 3, 2}, []uint32{findings.GetScenarios(), findings.GetPatterns(), findings.GetTeams()})
}

func TestAStepOfTheBackgroundIsReportedOnceWithAllItsScenarios(t *testing.T) {
	feature := "Feature: f\nBackground:\n* nobody knows\nScenario: one\n* it pays\nScenario: two\n* it pays\n"
	found := check.Check(catalogtest.New(team("bank", "it pays")), read(t, feature), nil).GetFindings()
	require.Equal(t, []string{"error undefined a.feature:3"}, summary(found))
	assert.Equal(t, []string{"a.feature:4 one", "a.feature:6 two"}, found[0].GetScenarios())
}

func TestAnOfflineTeamIsReportedOnceAndOnlyIfItIsNeeded(t *testing.T) {
	bank := team("bank", "it pays", "money returns")
	bank.Contact = "#bank"
	found := check.Check(offline(bank, team("shop", "goods leave")), read(t, scenario("it pays", "money returns")), nil).GetFindings()
	require.Equal(t, []string{"error offline a.feature:3"}, summary(found))
	assert.Equal(t, "The team's contact is #bank.", found[0].GetAdvice())
}

func TestCatalogFindsBrokenAndDuplicatePatternsButNoOverlaps(t *testing.T) {
	c := catalogtest.New(team("bank", "^(open$", "it pays", "{int} items"), team("shop", "it pays", "3 {word}"))
	assert.Equal(t, []string{"error broken-pattern bank.go:1", "error duplicate bank.go:2"}, summary(check.Catalog(c)))
}

func TestFilesWithOneTextEachHaveTheirFindings(t *testing.T) {
	const feature = "Feature: f\nScenario: empty\nScenario Outline: s\n* it pays\nExamples:\n| a |\n"
	assert.Equal(t, []string{
		"warning empty-scenario a.feature:2",
		"warning empty-examples a.feature:5",
		"warning empty-scenario b.feature:2",
		"warning empty-examples b.feature:5",
	}, summary(check.Check(catalogtest.New(team("bank", "it pays")), read(t, feature, feature), nil).GetFindings()))
}

func TestOnlyAConflictBetweenTeamsIsAdvisedToHandAStepOver(t *testing.T) {
	within := check.Catalog(catalogtest.New(team("bank", "^it pays$", "it pays")))
	require.Len(t, within, 1)
	assert.NotContains(t, within[0].String(), "YieldTo")

	between := check.Catalog(catalogtest.New(team("bank", "it pays"), team("shop", "it pays")))
	require.Len(t, between, 1)
	assert.Contains(t, between[0].String(), "YieldTo")
}
