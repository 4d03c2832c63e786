package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxListed bounds each list in the summary.
const maxListed = 50

const cutShortTitle = "A wait was cut short, so these open no gate"

// Terminal draws the formats that people read while a run goes: pretty shows every
// scenario, and progress only those that did not pass.
type Terminal struct {
	style   Style
	verbose bool
	// dry is the run, if it is a dry one. That shows how each wait was read, as it does not sit it out.
	dry *recordv1.Run

	scenarios, steps       tally
	quarantined, unsettled []string
	flaky, cutShort        []string
	continued              []string
	snippets               []*catalogv1.Snippet
	hooksNotRun            []string
	notRun                 map[string]int
}

// NewTerminal returns nil for a format that cannot be drawn as a run goes.
func NewTerminal(format string, style Style) *Terminal {
	if format != "pretty" && format != "progress" {
		return nil
	}
	return &Terminal{style: style, verbose: format == "pretty", scenarios: tally{}, steps: tally{}, notRun: map[string]int{}}
}

// SetRun says which run the scenarios are of. Only a dry run needs it.
func (t *Terminal) SetRun(run *recordv1.Run) {
	if run.GetDryRun() {
		t.dry = run
	}
}

func replay(format string) func(io.Writer, Record) error {
	return func(w io.Writer, r Record) error {
		t := NewTerminal(format, false)
		t.SetRun(r.Run)
		err := r.each(func(s *recordv1.Scenario) { fmt.Fprint(w, t.Scenario(s)) })
		fmt.Fprint(w, t.Summary(&apiv1.RunSummary{Run: r.Run, Progress: r.Progress}, r.Groups))
		return err
	}
}

// Scenario counts a scenario that has ended, and returns the text to show for it.
func (t *Terminal) Scenario(s *recordv1.Scenario) string {
	t.count(s)
	if !verdict.OfScenario(s).Troubled() && !t.verbose && lastAttempt(s).GetNotes() == nil && !view.Continued(s) {
		return ""
	}
	return t.style.scenario(s, t.dry)
}

func (t *Terminal) count(s *recordv1.Scenario) {
	p := s.GetPlan()
	attempt := lastAttempt(s)
	name := Line(view.PlanTitle(p))
	if isScenario(s) {
		t.scenarios[s.GetStatus()]++
		name = Line(plan.Place(p)) + "  " + name
	}
	for _, step := range view.Written(attempt.GetSteps()) {
		t.steps[step.GetStatus()]++
	}
	for _, step := range attempt.GetSteps() {
		for _, snippet := range Snippets(step) {
			known := slices.ContainsFunc(t.snippets, func(other *catalogv1.Snippet) bool { return proto.Equal(other, snippet) })
			if !known && len(t.snippets) < maxListed {
				t.snippets = append(t.snippets, snippet)
			}
		}
	}
	switch {
	case attempt == nil && isScenario(s):
		t.notRun[s.GetReason()]++
	case attempt == nil && p.GetStage() == recordv1.Stage_STAGE_TEAR_DOWN:
		t.hooksNotRun = append(t.hooksNotRun, name+": "+Line(s.GetReason()))
	case continuedPass(s):
		t.continued = append(t.continued, fmt.Sprintf("%s (by %s)", name, Line(continuedBy(s))))
	case flaky(s):
		t.flaky = append(t.flaky, fmt.Sprintf("%s (attempt %d)", name, len(s.GetAttempts())))
	case verdict.OfScenario(s) == verdict.Excused:
		t.quarantined = append(t.quarantined, name+"\n    "+Line(Quarantine(p.GetQuarantine())))
	}
	if view.CutShort(s) {
		t.cutShort = append(t.cutShort, name)
	}
	if view.Unsettled(attempt) {
		t.unsettled = append(t.unsettled, name)
	}
}

// Summary returns the text that ends the output.
func (t *Terminal) Summary(summary *apiv1.RunSummary, groups []*apiv1.ErrorGroup) string {
	run := summary.GetRun()
	var out strings.Builder
	out.WriteString(t.style.snippets(t.snippets))
	t.list(&out, "Flaky: passed only on a retry", t.flaky)
	t.list(&out, cutShortTitle, t.cutShort)
	t.list(&out, "Continued: passed only after a failure, so they open no gate", t.continued)
	t.list(&out, "Not passed, and not failing the run", t.quarantined)
	t.list(&out, "Check by hand before you run these again: a step may have had its effect. No retry or rerun file repeats them", t.unsettled)
	t.list(&out, "Hooks that did not run", t.hooksNotRun)
	var faults []string
	for _, fault := range verdict.RunFaults(run, summary.GetProgress()) {
		faults = append(faults, Line(fault))
	}
	t.list(&out, "The run cannot pass", faults)
	for _, reason := range slices.Sorted(maps.Keys(t.notRun)) {
		fmt.Fprintf(&out, "%s did not run: %s.\n\n", Count(t.notRun[reason], "scenario"), reason)
	}
	fmt.Fprintf(&out, "%s\n%s\n", t.scenarios.line("scenario", t.style), t.steps.line("step", t.style))
	for _, omitted := range Omitted(run) {
		out.WriteString(omitted + "\n")
	}
	if len(groups) > 0 {
		out.WriteString("\n" + t.style.Groups(groups, !run.GetDryRun()))
	}
	return out.String() + t.lastLine(summary) + "\n"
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

func (t *Terminal) lastLine(summary *apiv1.RunSummary) string {
	run := summary.GetRun()
	took := duration.Format(run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime()))
	state := State(summary)
	switch {
	case run.GetId() == 0 && run.GetTouching() != nil && !run.GetDryRun():
		return t.style.jobVerdict(run, summary.GetProgress())
	case run.GetDryRun():
		return "This was a dry run: no step was sent."
	case run.GetId() == 0 && state == "passed":
		return "Nothing was to be run."
	case run.GetId() == 0:
		return t.style.paint(red, "Nothing has run, and not all has passed.")
	case state == "finished":
		return fmt.Sprintf("Run %d finished in %s. You see only the scenarios of your teams, and none of those has failed it.", run.GetId(), took)
	case state == "passed" && summary.GetProgress().GetContinued() > 0:
		continued := Count(int(summary.GetProgress().GetContinued()), "scenario")
		return t.style.paint(yellow, fmt.Sprintf("Run %d passed in %s, with %s %s.", run.GetId(), took, continued, continuedWords))
	case state == "passed":
		return t.style.paint(green, fmt.Sprintf("Run %d passed in %s.", run.GetId(), took))
	case state == "cancelled":
		return t.style.paint(yellow, fmt.Sprintf("Run %d was cancelled after %s.", run.GetId(), took))
	case len(run.GetLeftOut())+len(run.GetNotChecked()) > 0 && t.scenarios[recordv1.Status_STATUS_PASSED] == int(summary.GetProgress().GetTotal()):
		return t.style.paint(red, fmt.Sprintf("Run %d failed in %s, because of what was left out.", run.GetId(), took))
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
		parts = append(parts, style.paint(lookOf(status).colour, fmt.Sprintf("%d %s", t[status], view.StatusName(status))))
	}
	if total == 0 {
		return Count(0, noun)
	}
	return Count(total, noun) + " (" + strings.Join(parts, ", ") + ")"
}
