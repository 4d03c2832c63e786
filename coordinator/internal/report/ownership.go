package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/duration"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// maxFilesShown bounds the features that one step lists.
const maxFilesShown = 4

// Ownership draws each team's steps, the features, and who depends on whom.
func (s Style) Ownership(o *catalogv1.Ownership) string {
	var out strings.Builder
	for _, team := range o.GetTeams() {
		out.WriteString(s.teamHeading(team, labelled("steps passed", passRate(team.GetResults())), labelled("mean", meanTime(team.GetResults()))))
		var rows [][]string
		for _, step := range team.GetSteps() {
			use := step.GetUse()
			rows = append(rows, []string{
				stepName(step), passRate(use.GetResults()), meanTime(use.GetResults()), usedIn(use), list(use.GetDependants()...),
			})
		}
		out.WriteString(s.table(rows, "step", "passed", "time", "used in", "teams that need its keys"))
		out.WriteString(s.undefinedSteps(o, "owed", func(u *catalogv1.UndefinedStep) bool { return u.GetOwedBy() == team.GetName() }) + "\n")
	}
	out.WriteString(s.section("Undefined steps", s.strays(o)))
	var snippets []*catalogv1.Snippet
	for _, u := range o.GetUndefinedSteps()[:min(len(o.GetUndefinedSteps()), maxListed)] {
		snippets = append(snippets, u.GetSnippets()...)
	}
	out.WriteString(s.snippets(snippets))
	out.WriteString(s.section("Features", s.features(o)))
	var rows [][]string
	for _, d := range o.GetDependencies() {
		rows = append(rows, []string{d.GetTeam(), d.GetOn(), list(d.GetKeys()...)})
	}
	out.WriteString(s.section("Dependencies", s.table(rows, "team", "depends on", "for the session keys")))
	return strings.TrimSuffix(out.String(), "\n")
}

func (s Style) section(title, body string) string {
	if body == "" {
		return ""
	}
	return s.Bold(title) + "\n" + body + "\n"
}

// table returns "" for no rows.
func (s Style) table(rows [][]string, header ...string) string {
	if rows == nil {
		return ""
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
		}
	}
	lines := Columns(append([][]string{header}, rows...), "  ")
	lines[0] = s.Faint(lines[0])
	return indent(strings.Join(lines, "\n"), "  ")
}

func stepName(step *catalogv1.Step) string {
	switch {
	case step.GetDeprecated():
		return step.GetPattern() + " (deprecated)"
	case step.GetYieldsTo() != "":
		return step.GetPattern() + " (moving to " + step.GetYieldsTo() + ")"
	case step.GetComposite():
		return step.GetPattern() + " (composite)"
	case step.GetShared():
		return step.GetPattern() + " (shared)"
	}
	return step.GetPattern()
}

// passRate rounds down, so that 100% means every one.
func passRate(r *catalogv1.Results) string {
	if r.GetExecutions() == 0 {
		return ""
	}
	return fmt.Sprintf("%d%% of %d", 100*r.GetPassed()/r.GetExecutions(), r.GetExecutions())
}

func meanTime(r *catalogv1.Results) string {
	if r.GetExecutions() == 0 {
		return ""
	}
	return duration.Format(r.GetMeanTime().AsDuration())
}

// Uses counts the scenarios that have a step, in every project.
func Uses(use *catalogv1.Use) int { return len(use.GetScenarios()) + int(use.GetOtherScenarios()) }

// Unused says whether no scenario has a step, and no composite step.
func Unused(use *catalogv1.Use) bool { return Uses(use)+compositeUses(use) == 0 }

func compositeUses(use *catalogv1.Use) int {
	return len(use.GetComposites()) + int(use.GetOtherComposites())
}

// UseCounts says in how many scenarios and composite steps a step is.
func UseCounts(use *catalogv1.Use) string {
	if Unused(use) {
		return "unused"
	}
	var counts []string
	if n := Uses(use); n > 0 {
		counts = append(counts, Count(n, "scenario"))
	}
	if n := compositeUses(use); n > 0 {
		counts = append(counts, Count(n, "composite step"))
	}
	return "in " + strings.Join(counts, " and ")
}

func usedIn(use *catalogv1.Use) string {
	if Unused(use) {
		return "unused"
	}
	var parts []string
	if Uses(use) > 0 {
		parts = append(parts, usingScenarios(use))
	}
	if n := compositeUses(use); n > 0 {
		parts = append(parts, Count(n, "composite step"))
	}
	return strings.Join(parts, "; ")
}

func usingScenarios(use *catalogv1.Use) string {
	var names []string
	for _, file := range use.GetFiles()[:min(len(use.GetFiles()), maxFilesShown)] {
		names = append(names, strings.TrimSuffix(path.Base(file), path.Ext(file)))
	}
	if extra := len(use.GetFiles()) - maxFilesShown; extra > 0 {
		names = append(names, fmt.Sprint(extra, " more"))
	}
	if use.GetOtherScenarios() > 0 {
		names = append(names, fmt.Sprint(use.GetOtherScenarios(), " in other projects"))
	}
	return Count(Uses(use), "scenario") + ": " + list(names...)
}

func (s Style) undefinedSteps(o *catalogv1.Ownership, title string, wanted func(*catalogv1.UndefinedStep) bool) string {
	var rows [][]string
	for _, u := range o.GetUndefinedSteps() {
		if wanted(u) {
			rows = append(rows, []string{u.GetText(), u.GetPlaces()[0]})
		}
	}
	return s.table(rows, title, "at")
}

// strays lists the undefined steps that no team in the catalog owes.
func (s Style) strays(o *catalogv1.Ownership) string {
	var absent []string
	for _, u := range o.GetUndefinedSteps() {
		if !slices.ContainsFunc(o.GetTeams(), func(t *catalogv1.Team) bool { return t.GetName() == u.GetOwedBy() }) {
			absent = append(absent, u.GetOwedBy())
		}
	}
	var out strings.Builder
	for _, team := range slices.Compact(absent) {
		title := "owed by " + team + ", which is not in the catalog"
		if team == "" {
			title = `not assigned: write "# owed by: TEAM" above the step`
		}
		out.WriteString(s.undefinedSteps(o, title, func(u *catalogv1.UndefinedStep) bool { return u.GetOwedBy() == team }))
	}
	return out.String()
}

func (s Style) features(o *catalogv1.Ownership) string {
	var rows [][]string
	for _, f := range o.GetFeatures() {
		rows = append(rows, []string{
			f.GetFile(), fmt.Sprint(f.GetScenarios()), fmt.Sprint(f.GetSteps()), fmt.Sprint(f.GetOwnedSteps()), fmt.Sprint(f.GetPassingSteps()), list(f.GetTeams()...),
		})
	}
	return s.table(rows, "file", "scenarios", "steps", "owned", "passing", "teams")
}
