package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/duration"
)

// maxListed bounds each list in the summary.
const maxListed = 50

// Terminal draws the formats that people read while a run goes: pretty shows every
// scenario, and progress only those that did not pass.
type Terminal struct {
	style   Style
	verbose bool

	scenarios, steps       tally
	failed                 bool
	quarantined, unsettled []string
	flaky, snippets        []string
	notRun                 map[string]int
}

// NewTerminal returns nil for a format that cannot be drawn as a run goes.
func NewTerminal(format string, style Style) *Terminal {
	if format != "pretty" && format != "progress" {
		return nil
	}
	return &Terminal{style: style, verbose: format == "pretty", scenarios: tally{}, steps: tally{}, notRun: map[string]int{}}
}

func replay(format string) func(io.Writer, Record) error {
	return func(w io.Writer, r Record) error {
		t := NewTerminal(format, false)
		err := r.each(func(s *recordv1.Scenario) { fmt.Fprint(w, t.Scenario(s)) })
		fmt.Fprint(w, t.Summary(r.Run, r.Groups))
		return err
	}
}

// Scenario counts a scenario that has ended, and returns the text to show for it.
func (t *Terminal) Scenario(s *recordv1.Scenario) string {
	t.count(s)
	if engine.Acceptable(s.GetStatus()) && !t.verbose && lastAttempt(s).GetNotes() == nil {
		return ""
	}
	return t.style.scenario(s)
}

func (t *Terminal) count(s *recordv1.Scenario) {
	p, attempt := s.GetPlan(), lastAttempt(s)
	name := Line(engine.PlanTitle(p))
	if isScenario(s) {
		t.scenarios[s.GetStatus()]++
		name = Line(plan.Place(p)) + "  " + name
	}
	for _, step := range attempt.GetSteps() {
		if !plan.IsHook(step.GetStep()) {
			t.steps[step.GetStatus()]++
		}
		if step.GetStatus() == recordv1.Status_STATUS_UNDEFINED && !plan.Unfilled(step.GetStep()) && len(t.snippets) < maxListed {
			if snippet := Snippets(step.GetStep())[0]; !slices.Contains(t.snippets, snippet) {
				t.snippets = append(t.snippets, snippet)
			}
		}
	}
	t.failed = t.failed || engine.Fails(s)
	switch {
	case attempt == nil && isScenario(s):
		t.notRun[s.GetReason()]++
	case flaky(s):
		t.flaky = append(t.flaky, fmt.Sprintf("%s (attempt %d)", name, len(s.GetAttempts())))
	case !engine.Acceptable(s.GetStatus()) && !engine.Fails(s):
		t.quarantined = append(t.quarantined, name+"\n    "+Line(Quarantine(p.GetQuarantine())))
	}
	if engine.Unsettled(attempt) {
		t.unsettled = append(t.unsettled, name)
	}
}

// Summary returns the text that ends the output.
func (t *Terminal) Summary(run *recordv1.Run, groups []*apiv1.ErrorGroup) string {
	var out strings.Builder
	if t.snippets != nil {
		fmt.Fprintf(&out, "%s\n\n%s\n\n", t.style.Bold("A team can take the undefined steps with this Go code:"), Plain(strings.Join(t.snippets, "\n\n")))
	}
	t.list(&out, "Flaky: passed only on a retry", t.flaky)
	t.list(&out, "Not passed, and not failing the run", t.quarantined)
	t.list(&out, "Check by hand before you run these again: a step may have had its effect. No retry or rerun file repeats them", t.unsettled)
	for _, reason := range slices.Sorted(maps.Keys(t.notRun)) {
		fmt.Fprintf(&out, "%s did not run: %s.\n\n", Count(t.notRun[reason], "scenario"), reason)
	}
	fmt.Fprintf(&out, "%s\n%s\n", t.scenarios.line("scenario", t.style), t.steps.line("step", t.style))
	if len(groups) > 0 {
		out.WriteString("\n" + t.style.Groups(groups, !run.GetDryRun()))
	}
	return out.String() + t.verdict(run) + "\n"
}

func (t *Terminal) list(out *strings.Builder, title string, items []string) {
	if items == nil {
		return
	}
	out.WriteString(t.style.Bold(title+":") + "\n")
	for _, item := range items[:min(len(items), maxListed)] {
		out.WriteString("  " + item + "\n")
	}
	if extra := len(items) - maxListed; extra > 0 {
		fmt.Fprintf(out, "  and %d more\n", extra)
	}
	out.WriteByte('\n')
}

func (t *Terminal) verdict(run *recordv1.Run) string {
	took := duration.Format(run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime()))
	switch {
	case run.GetDryRun():
		return "This was a dry run: no step was sent."
	case !t.failed:
		return t.style.paint(green, fmt.Sprintf("Run %d passed in %s.", run.GetId(), took))
	case run.GetCancelled():
		return t.style.paint(yellow, fmt.Sprintf("Run %d was cancelled after %s.", run.GetId(), took))
	}
	why := fmt.Sprint(" To see why: stepmesh trace ", run.GetId())
	if run.GetLaunch().GetPublish() != "" && !run.GetPublished() {
		// A pipeline names its coordinator in STEPMESH_SERVER, where this number is another run's.
		why += " --server ''"
	}
	return t.style.paint(red, fmt.Sprintf("Run %d failed in %s.", run.GetId(), took)) + t.style.Faint(why)
}

type tally map[recordv1.Status]int

func (t tally) line(noun string, style Style) string {
	total := 0
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(t)) {
		total += t[status]
		parts = append(parts, style.paint(lookOf(status).colour, fmt.Sprintf("%d %s", t[status], engine.StatusName(status))))
	}
	if total == 0 {
		return Count(0, noun)
	}
	return Count(total, noun) + " (" + strings.Join(parts, ", ") + ")"
}
