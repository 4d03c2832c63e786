package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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
	// lastDetailLines are those of them that come from its end, where a traceback has its exception.
	lastDetailLines = 10
	// maxFrames bounds those of one exception in a stack that is too long to show.
	maxFrames = 5
)

// block draws one scenario, step by step.
type block struct {
	Style
	strings.Builder
	plan *recordv1.Plan
	// dry is nil unless the run is a dry one.
	dry *plan.Timeline
	// margin stands before the details of the step that is being drawn.
	margin string
}

func (s Style) scenario(scenario *recordv1.Scenario, dry *recordv1.Run) string {
	b := &block{Style: s, plan: scenario.GetPlan()}
	if dry != nil {
		b.dry = plan.NewTimeline(dry)
	}
	for i, attempt := range scenario.GetAttempts() {
		steps := shown(attempt)
		if len(steps) == 0 && !isScenario(scenario) {
			continue
		}
		b.heading(i+1, len(scenario.GetAttempts()))
		b.steps(steps)
		b.holds(attempt)
		for _, note := range attempt.GetNotes() {
			b.WriteString(indent(b.paint(yellow, Plain(note)), "  "))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// shown leaves out the hooks that have nothing to tell.
func shown(attempt *recordv1.Attempt) []*view.Node {
	return slices.DeleteFunc(view.Fold(attempt.GetSteps()), func(n *view.Node) bool {
		quiet := view.Acceptable(n.GetStatus()) && view.Explanation(n.StepRecord) == "" && result(n.StepRecord).GetEvidence().GetAttachments() == nil
		return quiet && plan.IsHook(n.GetStep())
	})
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
	if b.plan.GetChosen() != "" && attempt == 1 {
		b.WriteString("  " + b.Faint(Line("Chosen because "+b.plan.GetChosen()+".")) + "\n")
	}
}

// stepLine is a step on the terminal, indented by the composite steps around it.
type stepLine struct {
	*view.Node
	nesting, title, teams string
}

// opens says whether the steps of a composite step get lines of their own.
func (b *block) opens(n *view.Node) bool { return n.Inner != nil && (b.dry != nil || n.Open()) }

func (b *block) lines(steps []*view.Node, nesting string) []stepLine {
	var lines []stepLine
	for _, n := range steps {
		lines = append(lines, stepLine{n, nesting, Line(view.StepTitle(n.GetStep())), list(n.Teams()...)})
		if b.opens(n) {
			lines = append(lines, b.lines(n.Inner, nesting+"  ")...)
		}
	}
	return lines
}

func (b *block) steps(steps []*view.Node) {
	lines := b.lines(steps, "")
	titleWidth := 0
	teamWidth := 0
	for _, line := range lines {
		titleWidth = max(titleWidth, min(width(line.nesting+line.title), maxColumn))
		teamWidth = max(teamWidth, len(line.teams))
	}
	for _, line := range lines {
		l := lookOf(line.GetStatus())
		title := line.nesting + b.paint(l.colour, l.mark+" "+line.title) + padding(line.nesting+line.title, titleWidth)
		b.WriteString("  " + title + "  " + line.teams + padding(line.teams, teamWidth) + "  " + b.remark(line.Node) + "\n")
		b.margin = detailIndent + line.nesting
		if w := line.GetStep().GetWait(); w != nil && b.dry != nil {
			b.detail(faint, b.describe(w))
		}
		b.details(line.Node)
	}
}

// describe gives a wait on the calendar its end, which nobody can tell from its words.
func (b *block) describe(w *recordv1.Wait) string {
	end := b.dry.Pass(w)
	if end.IsZero() {
		return wait.Describe(w)
	}
	return wait.Describe(w) + ", until " + end.Format("Mon 2 Jan 2006 15:04 ") + end.Location().String()
}

func (b *block) remark(n *view.Node) string {
	if n.GetStatus() != recordv1.Status_STATUS_PASSED {
		return b.paint(lookOf(n.GetStatus()).colour, view.StatusName(n.GetStatus()))
	}
	return b.Faint(Timing(n))
}

// Timing says how long a step took, and what it waited for.
func Timing(n *view.Node) string {
	remark := duration.Format(n.Busy())
	tries := max(n.Rounds(), view.Tries(n.StepRecord))
	if tries > 1 {
		remark += fmt.Sprintf(", %d tries", tries)
	}
	var waited time.Duration
	waits := false
	cutBy := ""
	for _, leaf := range n.Leaves() {
		if end := view.WaitEnd(leaf.StepRecord); end != nil {
			waits = true
			waited += end.AsTime().Sub(leaf.GetReached().AsTime())
		}
		cutBy = cmp.Or(cutBy, leaf.GetCutBy())
	}
	if waits {
		remark += ", after waiting " + duration.Format(waited)
	}
	if cutBy != "" {
		remark += ", cut short by " + cutBy
	}
	return remark
}

func (b *block) details(n *view.Node) {
	b.detail(faint, tableText(n.GetStep().GetTable()))
	if doc := n.GetStep().GetDocString(); doc != nil {
		b.detail(faint, `"""`+"\n"+doc.GetContent()+"\n"+`"""`)
	}
	if text := SentAs(n); text != "" {
		b.detail(faint, "= "+text)
	}
	if b.opens(n) {
		return
	}
	for _, leaf := range n.Leaves() {
		// A closed composite step still shows the values that nobody can read from a file.
		if text := SentAs(leaf); leaf != n && leaf.GetStep().GetFresh() && text != "" {
			b.detail(faint, "= "+text)
		}
		b.outcome(leaf.StepRecord)
	}
}

func (b *block) outcome(step *recordv1.StepRecord) {
	b.detail(faint, view.FreshValues(step))
	b.detail(faint, view.LentRow(step.GetLent()))
	evidence := result(step).GetEvidence()
	b.detail(faint, attachmentsText(evidence))
	if text := Explain(b.plan, step); text != "" {
		b.WriteString(b.paint(lookOf(step.GetStatus()).colour, indent(Plain(text), b.margin)))
	}
	b.detail(faint, labelled("written at", InnerPlace(b.plan, step)))
	if result(step) != nil && !view.Acceptable(step.GetStatus()) {
		b.detail(faint, strings.TrimSuffix(callsText(evidence), "\n"))
		b.detail(faint, "at "+briefStack(Whereabouts(step)))
	}
	b.detail(yellow, strings.Join(evidence.GetNotes(), "\n"))
}

func (b *block) detail(colour, text string) {
	for _, line := range brief(text) {
		b.WriteString(b.margin + b.paint(colour, line) + "\n")
	}
}

// brief returns as much of a detail's lines as a terminal should get.
func brief(detail string) []string {
	if detail == "" {
		return nil
	}
	lines := strings.Split(Plain(detail), "\n")
	if extra := len(lines) - maxDetailLines; extra > 1 {
		start := maxDetailLines - lastDetailLines
		lines = slices.Replace(lines, start, start+extra, fmt.Sprintf("(%d more lines)", extra))
	}
	for i, line := range lines {
		lines[i] = text.Clip(line, maxDetailWidth)
	}
	return lines
}

// briefStack leaves frames out of a long stack, so that none of its causes is.
func briefStack(stack string) string {
	const cause = "\ncaused by "
	if strings.Count(stack, "\n") < maxDetailLines || !strings.Contains(stack, cause) {
		return stack
	}
	exceptions := strings.Split(stack, cause)
	for i, exception := range exceptions {
		lines := strings.Split(exception, "\n")
		if extra := len(lines) - maxFrames; extra > 1 {
			exceptions[i] = strings.Join(lines[:maxFrames], "\n") + fmt.Sprintf("\n(%d more lines)", extra)
		}
	}
	return strings.Join(exceptions, cause)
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
