package report

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const (
	detailIndent = "      "
	// maxDetailLines bounds a table, doc string or log on the terminal. The reports have all of it.
	maxDetailLines = 30
	maxDetailWidth = 400
)

// block draws one scenario, step by step.
type block struct {
	Style
	strings.Builder
	plan *recordv1.Plan
	dry  bool
}

func (s Style) scenario(scenario *recordv1.Scenario, dry bool) string {
	b := &block{Style: s, plan: scenario.GetPlan(), dry: dry}
	for i, attempt := range scenario.GetAttempts() {
		steps := shown(attempt)
		if len(steps) == 0 && !isScenario(scenario) {
			continue
		}
		b.heading(i+1, len(scenario.GetAttempts()))
		b.steps(steps)
		for _, note := range attempt.GetNotes() {
			b.WriteString(indent(b.paint(yellow, Plain(note)), "  "))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// shown leaves out the hooks that have nothing to tell.
func shown(attempt *recordv1.Attempt) []*recordv1.StepRecord {
	var steps []*recordv1.StepRecord
	for _, step := range attempt.GetSteps() {
		quiet := view.Acceptable(step.GetStatus()) && view.Explanation(step) == "" && result(step).GetEvidence().GetAttachments() == nil
		if !quiet || !plan.IsHook(step.GetStep()) {
			steps = append(steps, step)
		}
	}
	return steps
}

func (b *block) heading(attempt, of int) {
	b.WriteString(b.Bold(Line(view.PlanTitle(b.plan))))
	if of > 1 {
		fmt.Fprintf(b, " (attempt %d of %d)", attempt, of)
	}
	if b.plan.GetCopy() > 0 {
		fmt.Fprintf(b, " (copy %d)", b.plan.GetCopy())
	}
	if b.plan.GetUri() != "" {
		b.WriteString("  " + b.Faint(Line(plan.Place(b.plan))))
	}
	b.WriteByte('\n')
}

func (b *block) steps(steps []*recordv1.StepRecord) {
	titles := make([]string, len(steps))
	titleWidth := 0
	teamWidth := 0
	for i, step := range steps {
		titles[i] = Line(view.StepTitle(step.GetStep()))
		titleWidth = max(titleWidth, min(width(titles[i]), maxColumn))
		teamWidth = max(teamWidth, len(team(step)))
	}
	for i, step := range steps {
		l := lookOf(step.GetStatus())
		owner := team(step) + padding(team(step), teamWidth)
		b.WriteString("  " + b.paint(l.colour, l.mark+" "+titles[i]) + padding(titles[i], titleWidth) + "  " + owner + "  " + b.remark(step) + "\n")
		if w := step.GetStep().GetWait(); w != nil && b.dry {
			b.WriteString("      " + b.Faint(wait.Describe(w)) + "\n")
		}
		b.details(step)
	}
}

func (b *block) remark(step *recordv1.StepRecord) string {
	if step.GetStatus() != recordv1.Status_STATUS_PASSED {
		return b.paint(lookOf(step.GetStatus()).colour, view.StatusName(step.GetStatus()))
	}
	return b.Faint(Timing(step))
}

// Timing says how long a step took, and what it waited for.
func Timing(step *recordv1.StepRecord) string {
	remark := duration.Format(view.Busy(step))
	if n := len(step.GetTries()); n > 1 && step.GetStep().GetDelegate() == "" {
		remark += fmt.Sprintf(", %d tries", n)
	} else if step.GetDue() != nil {
		remark += ", after waiting " + duration.Format(step.GetDue().AsTime().Sub(step.GetReached().AsTime()))
	}
	if step.GetCutBy() != "" {
		remark += ", cut short by " + step.GetCutBy()
	}
	return remark
}

func (b *block) details(step *recordv1.StepRecord) {
	b.detail(faint, tableText(step.GetStep().GetTable()))
	if doc := step.GetStep().GetDocString(); doc != nil {
		b.detail(faint, `"""`+"\n"+doc.GetContent()+"\n"+`"""`)
	}
	if text := view.Last(step.GetTries()).GetSent().GetText(); text != "" {
		b.detail(faint, "= "+text)
	}
	b.detail(faint, view.FreshValues(step))
	evidence := result(step).GetEvidence()
	b.detail(faint, attachmentsText(evidence))
	if text := Explain(b.plan, step); text != "" {
		b.WriteString(b.paint(lookOf(step.GetStatus()).colour, indent(Plain(text), detailIndent)))
	}
	if result(step) != nil && !view.Acceptable(step.GetStatus()) {
		b.detail(faint, callsText(evidence)+"at "+Whereabouts(step))
	}
	b.detail(yellow, strings.Join(evidence.GetNotes(), "\n"))
}

func (b *block) detail(colour, text string) {
	for _, line := range brief(text) {
		b.WriteString(detailIndent + b.paint(colour, line) + "\n")
	}
}

// brief returns as much of a detail's lines as a terminal should get.
func brief(detail string) []string {
	if detail == "" {
		return nil
	}
	lines := strings.Split(Plain(detail), "\n")
	if extra := len(lines) - maxDetailLines; extra > 1 {
		lines = append(lines[:maxDetailLines], fmt.Sprintf("(%d more lines)", extra))
	}
	for i, line := range lines {
		lines[i] = text.Clip(line, maxDetailWidth)
	}
	return lines
}

// AttachmentLine names an attachment, with its type and size.
func AttachmentLine(a *stepv1.Attachment) string {
	return strings.TrimLeft(fmt.Sprintf("%s (%s, %s)", a.GetFileName(), a.GetMediaType(), Count(len(a.GetText())+len(a.GetData()), "byte")), " ")
}

func tableText(table *stepv1.Table) string {
	var rows [][]string
	for _, row := range table.GetRows() {
		rows = append(rows, append([]string{""}, row.GetCells()...))
	}
	lines := Columns(rows, " | ")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, "\n")
}

func attachmentsText(evidence *stepv1.Evidence) string {
	var lines []string
	for _, a := range evidence.GetAttachments() {
		if a.GetMediaType() == registry.LogMediaType {
			lines = append(lines, a.GetText())
		} else {
			lines = append(lines, "attached "+AttachmentLine(a))
		}
	}
	return strings.Join(lines, "\n")
}

func callsText(evidence *stepv1.Evidence) string {
	var text strings.Builder
	calls := evidence.GetCalls()
	for _, call := range calls[max(0, len(calls)-5):] {
		fmt.Fprintf(&text, "%s %s: %s\n", call.GetMethod(), call.GetUrl(), diagnose.Answer(call))
	}
	return text.String()
}
