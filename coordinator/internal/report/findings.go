package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

const (
	// maxOfAKind bounds the warnings and suggestions of one kind on a terminal. Errors are all shown.
	maxOfAKind = 50
	// maxScenariosShown bounds the scenarios that one finding lists.
	maxScenariosShown = 5
)

var severityColours = map[string]string{check.Error: red, check.Warning: yellow, check.Suggestion: cyan}

// Finding says where, what and what next.
func (s Style) Finding(f *catalogv1.Finding) string {
	lines := []string{s.paint(severityColours[f.GetSeverity()], f.GetSeverity()) + ": " + Line(f.GetMessage())}
	if f.GetFile() != "" {
		lines[0] = FindingPlace(f) + ": " + lines[0]
	}
	var rows [][]string
	for _, step := range f.GetPatterns() {
		rows = append(rows, []string{step.GetTeam(), step.GetPattern(), step.GetPlace()})
	}
	lines = append(lines, Columns(rows, "   ")...)
	scenarios := f.GetScenarios()
	for _, scenario := range scenarios[:min(len(scenarios), maxScenariosShown)] {
		lines = append(lines, s.Faint("in "+Line(scenario)))
	}
	if extra := len(scenarios) - maxScenariosShown; extra > 0 {
		lines = append(lines, s.Faint("and in "+Count(extra, "more scenario")))
	}
	if n := int(f.GetOtherScenarios()); n > 0 {
		lines = append(lines, s.Faint("in "+Count(n, "scenario")+" of projects that you are not in"))
	}
	if n := int(f.GetOtherComposites()); n > 0 {
		lines = append(lines, s.Faint("in "+Count(n, "composite step")+" of projects that you are not in"))
	}
	if f.GetAdvice() != "" {
		lines = append(lines, Line(f.GetAdvice()))
	}
	return strings.Join(lines, "\n  ")
}

// Findings lists findings, and sums them up.
func (s Style) Findings(all *catalogv1.Findings) string {
	var out strings.Builder
	severities := map[string]int{}
	kinds := map[string]int{}
	var snippets []*catalogv1.Snippet
	for _, f := range all.GetFindings() {
		if f.GetSeverity() == check.Error && len(snippets) < maxListed {
			snippets = append(snippets, f.GetSnippets()...)
		}
		severities[f.GetSeverity()]++
		if f.GetSeverity() != check.Error {
			kinds[f.GetKind()]++
		}
		if f.GetSeverity() == check.Error || kinds[f.GetKind()] <= maxOfAKind {
			out.WriteString(s.Finding(f) + "\n\n")
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if extra := kinds[kind] - maxOfAKind; extra > 0 {
			fmt.Fprintf(&out, "%d more of the kind %q are not shown; --format json has them all.\n\n", extra, kind)
		}
	}
	out.WriteString(s.snippets(snippets))
	counts := list(Count(severities[check.Error], check.Error), Count(severities[check.Warning], check.Warning), Count(severities[check.Suggestion], check.Suggestion))
	scope := fmt.Sprintf("%s and %s of %s", Count(int(all.GetScenarios()), "scenario"), Count(int(all.GetPatterns()), "pattern"), Count(int(all.GetTeams()), "team"))
	if all.GetCandidate() == "" {
		return out.String() + counts + " in " + scope + ".\n"
	}
	fmt.Fprintf(&out, "The change to team %s brings %s in %s.\n", all.GetCandidate(), counts, scope)
	if n := int(all.GetEarlierFindings()); n > 0 {
		fmt.Fprintf(&out, "Not shown: %s that it does not cause.\n", Count(n, "finding"))
	}
	return out.String()
}

// FindingPlace writes where a finding that has a file stands: at a line, or at an element of a diagram.
func FindingPlace(f *catalogv1.Finding) string {
	if f.GetElement() != nil && f.GetKind() != "gherkin" {
		return fmt.Sprintf("%s, at %s", Line(f.GetFile()), Line(bpmn.Title(f.GetElement())))
	}
	return fmt.Sprintf("%s:%d", Line(f.GetFile()), f.GetLine())
}
