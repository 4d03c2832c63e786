package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// continuedMark stands for a pass that somebody has continued after a failure.
const continuedMark = "↻"

const continuedWords = "continued after a failure"

func continuedPass(s *recordv1.Scenario) bool { return verdict.ContinuedPass(verdict.Summarize(s)) }

// continuedBy names those who have continued a scenario, and sums up their edits.
func continuedBy(s *recordv1.Scenario) string {
	var people []string
	for _, hold := range view.Continuations(lastAttempt(s)) {
		if !slices.Contains(people, hold.GetBy()) {
			people = append(people, hold.GetBy())
		}
	}
	return list(append(people, editSummary(lastAttempt(s)))...)
}

// HoldOutcome says what came of a hold.
func HoldOutcome(h *recordv1.Hold) string { return holdOutcome(h, Line) }

// holdOutcome passes a person's name through quote.
func holdOutcome(h *recordv1.Hold, quote func(string) string) string {
	if h.GetEnded() == nil {
		return "Held until " + h.GetUntil().AsTime().Format(fullTime)
	}
	lasted := duration.Format(h.GetEnded().AsTime().Sub(h.GetBegan().AsTime()))
	switch {
	case !h.GetContinued() && h.GetBy() != "":
		return fmt.Sprintf("Held for %s, until %s gave up", lasted, quote(h.GetBy()))
	case !h.GetContinued():
		return fmt.Sprintf("Held for %s, until %s", lasted, h.GetReason())
	}
	text := fmt.Sprintf("Continued by %s after %s", quote(h.GetBy()), lasted)
	if h.GetEdited() {
		text += ", " + editedWords
	}
	if h.GetUnsettled() {
		text += ", though the step may have had its effect"
	}
	return text
}

// earlierTries tells, for the formats that have one result for a step, of each failure at it that somebody continued.
func earlierTries(p *recordv1.Plan, attempt *recordv1.Attempt, n *view.Node) []string {
	var texts []string
	last := len(attempt.GetSteps()) - 1
	for _, hold := range view.Continuations(attempt) {
		// An edit may have left fewer steps.
		position := min(int(hold.GetPosition()), last)
		if !slices.ContainsFunc(n.Leaves(), func(leaf *view.Node) bool { return leaf.Position == position }) {
			continue
		}
		failed := hold.GetFailed()
		texts = append(texts, strings.TrimSpace(fmt.Sprintf("%s. The earlier try, %s: %s\n%s\n%s",
			HoldOutcome(hold), view.StatusName(failed.GetStatus()), view.FullTitle(failed.GetStep()), Explain(p, failed), result(failed).GetStack())))
		if edits := Edits(hold); edits != nil {
			texts = append(texts, "The edit during that hold:\n"+strings.Join(edits, "\n"))
		}
	}
	return texts
}

// holds draws what came of an attempt's holds, each continued one with the try that had failed.
func (b *block) holds(attempt *recordv1.Attempt) {
	for _, hold := range attempt.GetHolds() {
		if !hold.GetContinued() {
			b.WriteString("  " + b.paint(yellow, Line(HoldOutcome(hold))+".") + "\n")
			continue
		}
		b.WriteString("  " + b.paint(yellow, continuedMark+" "+Line(HoldOutcome(hold))+". The earlier try:") + "\n")
		b.failedTry(hold)
		if edits := Edits(hold); edits != nil {
			b.WriteString("    " + b.paint(yellow, "The edit:") + "\n" + b.paint(yellow, indent(strings.Join(edits, "\n"), detailIndent)))
		}
	}
}

func (b *block) failedTry(hold *recordv1.Hold) {
	failed := hold.GetFailed()
	l := lookOf(failed.GetStatus())
	b.WriteString("    " + b.paint(l.colour, l.mark+" "+Line(view.FullTitle(failed.GetStep()))) + "  " + list(team(failed), view.StatusName(failed.GetStatus())) + "\n")
	b.margin = detailIndent + "  "
	b.outcome(failed)
}

// Held shows why a scenario is held. until is the end of the hold, in words.
func (s Style) Held(scenario *recordv1.Scenario, until string) string {
	p := scenario.GetPlan()
	hold := scenario.GetHold()
	b := &block{Style: s, plan: p}
	fmt.Fprintf(b, "%s: scenario %d is held until %s: %s\n", Line(plan.StepPlace(p, hold.GetFailed().GetStep())), p.GetOrdinal(), until, Line(view.PlanTitle(p)))
	b.failedTry(hold)
	return strings.TrimSuffix(b.String(), "\n")
}

// RepeatWarning says in one line what it means to run a held scenario's failed step again. It is empty if that does no harm.
func RepeatWarning(h *recordv1.Hold) string {
	switch {
	case h.GetHadEffect():
		return "The step had an effect before it failed, and would have it twice. Check that by hand."
	case h.GetUnsettled():
		return "The step may have had its effect. Check that by hand."
	case h.GetCalledUnrepeatable():
		return "The step is not repeatable, and runs again from its start."
	}
	return ""
}

// ContinueCommand returns the command that continues a held scenario. A served run needs --server too.
func ContinueCommand(run int64, s *recordv1.Scenario) string {
	command := fmt.Sprintf("stepmesh continue %d --scenario %d", run, s.GetPlan().GetOrdinal())
	hold := s.GetHold()
	if !hold.GetUnsettled() {
		return command
	}
	command += fmt.Sprint(" --unsettled ", s.GetPlan().GetOrdinal())
	if hold.GetNumber() > 1 {
		command += fmt.Sprint(" --failure ", hold.GetNumber())
	}
	return command
}

// holdEntries returns the evidence of an attempt's holds, with each try that had failed.
func (d *evidenceReport) holdEntries(p *recordv1.Plan, attempt *recordv1.Attempt) []entry {
	var entries []entry
	for _, hold := range view.Continuations(attempt) {
		heading := fmt.Sprintf("An earlier try. %s, at %s", HoldOutcome(hold), d.time(hold.GetEnded(), fullTime))
		entries = append(entries, entry{Heading: heading})
		for _, step := range view.EarlierSteps(hold) {
			e := d.entry(p, &view.Node{StepRecord: step})
			e.Title = view.FullTitle(step.GetStep())
			entries = append(entries, e)
		}
	}
	return entries
}

// editRows returns a row for each edit of a scenario: who made it, and what it did.
func editRows(s *recordv1.Scenario) (rows [][]string) {
	for _, hold := range lastAttempt(s).GetHolds() {
		if hold.GetEdited() {
			rows = append(rows, []string{view.PlanTitle(s.GetPlan()), plan.Place(s.GetPlan()), hold.GetBy(), strings.Join(Edits(hold), "\n")})
		}
	}
	return rows
}

// markdownTries lists what came of each continued hold of a scenario: the try that had failed, and the edit.
func markdownTries(s *recordv1.Scenario) []string {
	var lines []string
	all := view.Continuations(lastAttempt(s))
	if extra := len(all) - maxInCause; extra > 0 {
		lines = append(lines, fmt.Sprintf("Continued %d times, of which these are the last %d", len(all), maxInCause)+labelled(". In all,", editSummary(lastAttempt(s))))
		all = all[extra:]
	}
	for _, hold := range all {
		failed := hold.GetFailed()
		why := diagnose.Headline(&apiv1.Failure{Message: diagnose.WithoutTraceback(view.Explanation(failed))})
		lines = append(lines, list(fmt.Sprintf("An earlier try, %s: %s", view.StatusName(failed.GetStatus()), code(view.FullTitle(failed.GetStep()))), code(why)))
		lines = append(lines, holdOutcome(hold, code))
		edits := editLines(hold, code)
		lines = append(lines, edits[:min(len(edits), maxMarkdownItems)]...)
		if extra := len(edits) - maxMarkdownItems; extra > 0 {
			lines = append(lines, "and "+Count(extra, "more edited step"))
		}
	}
	return lines
}

// markOf and resultOf give a scenario's result as one sign, and in words.
func markOf(r *apiv1.ScenarioSummary) string {
	if verdict.ContinuedPass(r) {
		return continuedMark
	}
	return lookOf(r.GetStatus()).mark
}

func resultOf(r *apiv1.ScenarioSummary) string {
	if r.GetContinued() {
		return list(view.StatusName(r.GetStatus()), continuedWords)
	}
	return view.StatusName(r.GetStatus())
}
