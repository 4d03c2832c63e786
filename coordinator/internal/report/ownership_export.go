package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// OwnershipCSV writes a row for each step: those that teams own, and those that are undefined.
func OwnershipCSV(w io.Writer, o *catalogv1.Ownership) error {
	rows := [][]string{{
		"team", "contact", "version", "health", "step", "state", "place", "scenarios", "files", "needs", "provides", "dependants", "executions", "passed", "mean_ms",
		"kind", "composite_steps",
	}}
	contacts := map[string]string{}
	for _, t := range o.GetTeams() {
		contacts[t.GetName()] = t.GetContact()
		for _, step := range t.GetSteps() {
			use := step.GetUse()
			results := step.GetUse().GetResults()
			rows = append(rows, []string{
				t.GetName(), t.GetContact(), list(t.GetVersions()...), Health(t), step.GetPattern(), stepState(step), step.GetPlace(),
				fmt.Sprint(Uses(use)), list(use.GetFiles()...), list(step.GetNeeds()...), list(step.GetProvides()...), list(use.GetDependants()...),
				fmt.Sprint(results.GetExecutions()), fmt.Sprint(results.GetPassed()), fmt.Sprint(results.GetMeanTime().AsDuration().Milliseconds()),
				stepKind(step), fmt.Sprint(compositeUses(use)),
			})
		}
	}
	for _, u := range o.GetUndefinedSteps() {
		state := "owed"
		if u.GetOwedBy() == "" {
			state = "undefined"
		}
		row := make([]string, len(rows[0]))
		copy(row, []string{u.GetOwedBy(), contacts[u.GetOwedBy()], "", "", u.GetText(), state, list(u.GetPlaces()...)})
		rows = append(rows, row)
	}
	return separated(w, rows, ',')
}

func stepKind(step *catalogv1.Step) string {
	switch {
	case step.GetComposite():
		return "composite"
	case step.GetShared():
		return "shared"
	}
	return ""
}

func stepState(step *catalogv1.Step) string {
	switch {
	case step.GetFault() != "":
		return "broken"
	case step.GetDeprecated():
		return "deprecated"
	case Unused(step.GetUse()):
		return "unused"
	}
	return "used"
}

// Mermaid draws who depends on whom. An arrow goes from the team that reads keys to the one that sets them.
func Mermaid(o *catalogv1.Ownership) string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	// A team's name could be one of Mermaid's own words, such as end.
	node := func(team string) string { return "team_" + strings.ReplaceAll(team, "-", "_") }
	for _, t := range o.GetTeams() {
		if t.GetName() == catalog.Project {
			continue
		}
		fmt.Fprintf(&out, "  %s[\"%s\"]\n", node(t.GetName()), strings.TrimSuffix(t.GetName()+"<br>"+mermaidText(t.GetContact()), "<br>"))
	}
	for _, d := range o.GetDependencies() {
		fmt.Fprintf(&out, "  %s -->|\"%s\"| %s\n", node(d.GetTeam()), mermaidText(list(d.GetKeys()...)), node(d.GetOn()))
	}
	return out.String()
}

func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,.-", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
