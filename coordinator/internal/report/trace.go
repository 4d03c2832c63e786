package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/mask"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Diagnosis tells of one scenario: its failure if it has one, and its trace.
func (s Style) Diagnosis(d *apiv1.Diagnosis, run int64) string {
	p := d.GetScenario().GetPlan()
	attempt := lastAttempt(d.GetScenario())
	b := &block{Style: s, plan: p}
	fmt.Fprintf(b, "%s  %s\n", s.Bold(Line(view.PlanTitle(p))), s.Faint(Line(fmt.Sprintf("%s, scenario %d of run %d", plan.Place(p), p.GetOrdinal(), run))))
	if attempt == nil {
		return b.String() + "  It has not run. " + Line(d.GetScenario().GetReason()) + "\n\n"
	}
	if d.GetFailure() != nil {
		b.failedStep(d, attempt.GetSteps()[d.GetStep()])
	}
	b.part("Test data", brief(strings.Join(view.LentRows(d.GetScenario()), "\n")))
	if attempt.GetHolds() != nil {
		b.WriteByte('\n')
		b.holds(attempt)
	}
	b.part("Trace "+d.GetTraceId(), s.waterfall(d))
	for _, earlier := range d.GetEarlierTraces() {
		b.part(fmt.Sprint("Trace of earlier try ", earlier.GetHold()), s.earlierWaterfall(earlier))
	}
	if d.GetFailure() != nil {
		b.evidence(d, attempt.GetSteps()[d.GetStep()])
	}
	var links [][]string
	for _, link := range d.GetLinks() {
		links = append(links, []string{link.GetName(), link.GetUrl()})
	}
	b.part("Links", Columns(links, "  "))
	return b.String() + "\n"
}

func (b *block) part(title string, lines []string) {
	if len(lines) > 0 {
		b.WriteString("\n  " + b.Bold(title) + "\n" + indent(strings.Join(lines, "\n"), "    "))
	}
}

func (b *block) failedStep(d *apiv1.Diagnosis, step *recordv1.StepRecord) {
	f := d.GetFailure()
	l := lookOf(step.GetStatus())
	fmt.Fprintf(b, "  %s  %s\n", b.paint(l.colour, l.mark+" "+Line(f.GetStep())), b.Faint(Line(plan.StepPlace(b.plan, step.GetStep()))))
	b.WriteString(indent(Line(list(view.StatusName(step.GetStatus()), labelled("team", f.GetTeam()), labelled("contact", d.GetContacts()[f.GetTeam()]),
		labelled("version", view.LastTry(step).GetSent().GetVersion()), labelled("at", strings.Split(Whereabouts(step), "\n")[0]))), "    "))
	if text := Explain(b.plan, step); text != "" {
		b.WriteString(b.paint(l.colour, indent(Plain(text), "    ")))
	}
	if i := slices.IndexFunc(d.GetSpans(), (*apiv1.TraceSpan).GetCulprit); i >= 0 && d.GetSpans()[i].GetDepth() > 1 {
		span := d.GetSpans()[i]
		lines := []string{b.Bold(Line(span.GetService())) + Line(": "+list(span.GetName(), labelled("contact", d.GetContacts()[span.GetService()])))}
		if span.GetError() != "" {
			lines = append(lines, b.paint(red, Plain(span.GetError())))
		}
		if span.GetStep() != d.GetStep() {
			lines = append(lines, "This was in an earlier step, which passed.")
		} else if f.GetService() == "" {
			lines = append(lines, b.Faint("No component has sent a failing span, so the cause may lie deeper."))
		}
		b.part("Deepest failing span", lines)
	}
}

const (
	barWidth = 24
	// maxSpansShown bounds those of one step on a terminal.
	maxSpansShown = 60
	maxSpanName   = 64
)

// waterfall shows every step, and the spans of those that matter. Each step has a scale of its own, as one wait would flatten all else.
func (s Style) waterfall(d *apiv1.Diagnosis) []string {
	w := &waterfall{spans: map[int][]*apiv1.TraceSpan{}, open: map[int]bool{int(d.GetStep()): true}}
	for _, span := range d.GetSpans() {
		position := int(span.GetStep())
		w.spans[position] = append(w.spans[position], span)
		w.open[position] = w.open[position] || span.GetCulprit() || d.GetFailure() == nil
	}
	for _, n := range view.Fold(lastAttempt(d.GetScenario()).GetSteps()) {
		w.addStep(n, 0)
	}
	return w.lines(s)
}

func (s Style) earlierWaterfall(earlier *apiv1.EarlierTrace) []string {
	w := &waterfall{}
	for _, spans := range SpansByStep(earlier.GetSpans()) {
		mark := "✓"
		if spans[0].GetFailed() {
			mark = "✗"
		}
		w.add(spans[0], 0, mark, "")
		w.addBelow(spans, 0)
	}
	return w.lines(s)
}

// SpansByStep splits a trace into its steps, each with its own span first.
func SpansByStep(spans []*apiv1.TraceSpan) (steps [][]*apiv1.TraceSpan) {
	for _, span := range spans {
		if span.GetDepth() == 0 {
			steps = append(steps, nil)
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], span)
	}
	return steps
}

func (w *waterfall) lines(s Style) []string {
	lines := Columns(w.rows, "  ")
	for i, failed := range w.failed {
		if failed {
			lines[i] = s.paint(red, lines[i])
		}
	}
	return lines
}

type waterfall struct {
	// spans holds those of each step that has been reached, by its position. open says whose are shown.
	spans map[int][]*apiv1.TraceSpan
	open  map[int]bool

	rows   [][]string
	failed []bool
}

func (w *waterfall) addStep(n *view.Node, depth int) {
	spans := w.spans[n.Position]
	if spans == nil {
		return
	}
	mark := lookOf(n.GetStatus()).mark
	if n.GetEnded() == nil {
		mark = "…"
	}
	if n.Inner != nil {
		w.addComposite(n, depth, mark)
		return
	}
	w.add(spans[0], depth, mark, "")
	if w.open[n.Position] {
		w.addBelow(spans, depth)
	}
}

// addBelow adds the spans of a step that follow its own.
func (w *waterfall) addBelow(spans []*apiv1.TraceSpan, depth int) {
	for i, span := range spans[1:] {
		if i >= maxSpansShown && !span.GetFailed() {
			continue
		}
		mark := " "
		if span.GetFailed() {
			mark = "✗"
		}
		w.add(span, depth+int(span.GetDepth()), mark, drawn(Bar(span, spans[0])))
	}
}

func (w *waterfall) addComposite(n *view.Node, depth int, mark string) {
	span := &apiv1.TraceSpan{Name: view.StepTitle(n.GetStep()), Service: list(n.Teams()...)}
	if n.GetEnded() != nil {
		span.Duration = durationpb.New(n.GetEnded().AsTime().Sub(view.Began(n.Leaves()[0].StepRecord).AsTime()))
		span.Failed = !view.Acceptable(n.GetStatus())
	}
	w.add(span, depth, mark, "")
	if !n.Open() && !slices.ContainsFunc(n.Leaves(), func(leaf *view.Node) bool { return w.open[leaf.Position] }) {
		return
	}
	for _, inner := range n.Inner {
		w.addStep(inner, depth+1)
	}
}

func (w *waterfall) add(span *apiv1.TraceSpan, depth int, mark, bar string) {
	if span.GetAttributes()[diagnose.LinkedTrace] != "" {
		mark += " ↪"
	}
	name := strings.Repeat("  ", min(depth, 12)) + mark + " " + span.GetName()
	w.rows = append(w.rows, []string{text.Clip(name, maxSpanName), span.GetService(), duration.Format(span.GetDuration().AsDuration()), bar})
	w.failed = append(w.failed, span.GetFailed())
}

// Bar returns where a span starts and how long it is, as shares of its step.
func Bar(span, step *apiv1.TraceSpan) [2]float64 {
	whole := max(step.GetDuration().AsDuration(), time.Microsecond).Seconds()
	start := min(max((span.GetOffset().AsDuration()-step.GetOffset().AsDuration()).Seconds()/whole, 0), 1)
	return [2]float64{start, max(min(span.GetDuration().AsDuration().Seconds()/whole, 1-start), 1e-9)}
}

func drawn(bar [2]float64) string {
	from := min(int(bar[0]*barWidth), barWidth-1)
	length := min(max(int(bar[1]*barWidth+0.5), 1), barWidth-from)
	return strings.Repeat("·", from) + strings.Repeat("█", length) + strings.Repeat("·", barWidth-from-length)
}

func attachmentLines(step *recordv1.StepRecord) []string {
	var lines []string
	for _, a := range result(step).GetEvidence().GetAttachments() {
		if a.GetMediaType() != registry.LogMediaType {
			lines = append(lines, Line(AttachmentLine(a)))
		}
	}
	return lines
}

func (b *block) evidence(d *apiv1.Diagnosis, step *recordv1.StepRecord) {
	evidence := result(step).GetEvidence()
	b.part("Calls", b.exchanges(evidence.GetCalls()))
	b.part("Log", brief(strings.Join(Log(evidence, time.Local), "\n")))
	attached := attachmentLines(step)
	// An after-hook is where a team takes a failure's screenshot.
	for _, hook := range lastAttempt(d.GetScenario()).GetSteps() {
		if hook != step && plan.IsCleanUp(hook.GetStep()) {
			attached = append(attached, attachmentLines(hook)...)
		}
	}
	b.part("Attachments, which the reports have", attached)
	var origins []string
	for _, o := range d.GetOrigins() {
		origins = append(origins, Line(o.GetKey()+" = "+text.Clip(OriginValue(o), maxDetailWidth)), b.Faint("  "+Line(OriginStep(o))))
	}
	b.part("Session values that it read", origins)
	if d.GetLastPass() == 0 {
		b.part("Since the last pass", []string{"It has not passed in this environment before."})
	} else {
		b.part(fmt.Sprint("Since the last pass, in run ", d.GetLastPass()),
			brief(cmp.Or(strings.Join(d.GetDifferences(), "\n"), "The versions, steps, calls and durations are the same.")))
	}
}

// OriginValue gives a session value as a step read it.
func OriginValue(o *apiv1.Origin) string {
	if o.GetSecret() {
		return mask.Hidden
	}
	return cmp.Or(o.GetValue(), "(missing)")
}

// OriginStep says where a session value came from.
func OriginStep(o *apiv1.Origin) string {
	if o.GetStep() == "" {
		return "no earlier step has set it"
	}
	if o.GetLine() == 0 {
		return fmt.Sprintf("from team %s: %s", o.GetTeam(), o.GetStep())
	}
	return fmt.Sprintf("from team %s, at line %d: %s", o.GetTeam(), o.GetLine(), o.GetStep())
}

// exchanges lists the calls, and opens the last that failed, or else the last.
func (b *block) exchanges(calls []*stepv1.Call) (lines []string) {
	open := view.Last(calls)
	for _, call := range calls {
		if diagnose.CallFailed(call) {
			open = call
		}
	}
	for _, call := range calls {
		lines = append(lines, Line(CallLine(call)))
		if call != open {
			continue
		}
		for _, line := range brief(Payload(call.GetRequest())) {
			lines = append(lines, b.Faint(strings.TrimRight("  > "+line, " ")))
		}
		for _, line := range brief(Payload(call.GetResponse())) {
			lines = append(lines, b.Faint(strings.TrimRight("  < "+line, " ")))
		}
	}
	return lines
}
