package report

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	// maxInGroup bounds the scenarios that a group lists on a terminal.
	maxInGroup  = 10
	maxHeadline = 200
)

// Novelty says whether a group's cause has been seen before.
func Novelty(g *apiv1.ErrorGroup) string {
	if g.GetSeenInRun() == 0 {
		return "new"
	}
	return fmt.Sprint("seen in run ", g.GetSeenInRun())
}

// Why gives a failure's cause on one line.
func Why(f *apiv1.Failure) string {
	headline := text.Clip(diagnose.Headline(f), maxHeadline)
	if f.GetService() != "" {
		return fmt.Sprintf("%s, in %s: %s", f.GetService(), f.GetOperation(), headline)
	}
	return headline
}

func (s Style) failure(f *apiv1.Failure, teams ...string) string {
	status := s.paint(lookOf(f.GetStatus()).colour, view.StatusName(f.GetStatus()))
	if owners := list(teams...); owners != "" {
		status += " (team " + owners + ")"
	}
	if f.GetElement() != nil {
		status += " at " + Line(bpmn.Title(f.GetElement()))
	}
	return status + ": " + Line(f.GetStep())
}

// Groups lists failures by their causes. A dry run has no history to mark them by.
func (s Style) Groups(groups []*apiv1.ErrorGroup, marked bool) string {
	if len(groups) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString(s.Bold("Not passed, by cause:") + "\n")
	for _, g := range groups[:min(len(groups), maxListed)] {
		first := g.GetFailures()[0]
		fmt.Fprintf(&out, "  %s %s", s.Bold(fmt.Sprint(g.GetCount(), " ×")), s.failure(first, g.GetTeams()...))
		if marked {
			colour := faint
			if g.GetSeenInRun() == 0 {
				colour = yellow
			}
			out.WriteString("  " + s.paint(colour, "["+Novelty(g)+"]"))
		}
		out.WriteByte('\n')
		if Why(first) != "" {
			out.WriteString(indent(Line(Why(first)), detailIndent))
		}
		for _, f := range g.GetFailures()[:min(len(g.GetFailures()), maxInGroup)] {
			line := f.GetPlace() + "  " + f.GetScenario()
			if f.GetQuarantined() {
				line += " (quarantined)"
			}
			if f.GetHeld() {
				line += " (held)"
			}
			out.WriteString(indent(s.Faint(Line(line)), detailIndent))
		}
		if extra := int(g.GetCount()) - maxInGroup; extra > 0 {
			out.WriteString(indent(s.Faint(fmt.Sprint("and ", extra, " more")), detailIndent))
		}
	}
	if extra := len(groups) - maxListed; extra > 0 {
		fmt.Fprintf(&out, "  and %s\n", Count(extra, "more cause"))
	}
	return out.String() + "\n"
}
