package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Markdown is the format whose links and history are those of the coordinator that a run is published to.
const Markdown = "markdown"

// maxInCause bounds the scenarios and the changes that are shown of one cause, and the earlier tries of one scenario.
const maxInCause = 3

// caveat is something that the counts of a run do not tell of some of its scenarios.
type caveat struct {
	title string
	holds func(*recordv1.Scenario) bool
	// details, unless it is nil, returns the lines below a scenario.
	details func(*recordv1.Scenario) []string
}

var caveats = []caveat{
	{title: "Check by hand: a step may have had its effect", holds: func(s *recordv1.Scenario) bool { return view.Unsettled(lastAttempt(s)) }},
	{title: "Test data of those that did not pass", holds: failedWithRows, details: func(s *recordv1.Scenario) []string { return codes(view.LentRows(s)) }},
	{title: "Continued after a failure, so these open no gate", holds: view.Continued, details: markdownTries},
	{title: cutShortTitle, holds: view.CutShort},
	{title: "Flaky: passed only on a retry", holds: flaky},
}

func failedWithRows(s *recordv1.Scenario) bool {
	return s.GetLent() != nil && !view.Acceptable(s.GetStatus())
}

func (c caveat) describe(part Part, s *recordv1.Scenario) string {
	p := s.GetPlan()
	lines := []string{part.scenarioLink(p.GetOrdinal(), plan.Place(p), view.PlanTitle(p))}
	if c.details != nil {
		lines = append(lines, c.details(s)...)
	}
	return strings.Join(lines, "\n  - ")
}

func writeMarkdown(w io.Writer, r Record) error {
	parts := r.parts
	if parts == nil {
		parts = []Part{{Record: r}}
	}
	found, err := findCaveats(parts)
	if err != nil {
		return err
	}
	causes, total, err := describeCauses(parts)
	if err != nil {
		return err
	}
	m := &markdown{}
	m.line("### " + markdownHeading(r, found))
	m.paragraph(markdownCounts(r))
	m.texts("The run cannot pass", verdict.RunFaults(r.Run, r.Progress))
	m.texts("Left out", Omitted(r.Run))
	m.list("Projects", describeProjects(r.parts), len(r.parts))
	for i, c := range caveats {
		m.list(c.title, found[i].first, found[i].total)
	}
	m.list("Not passed, by cause", causes, total)
	_, err = io.WriteString(w, m.out.String())
	return err
}

// markdownHeading has a tick only if every scenario has passed with nothing to remark.
func markdownHeading(r Record, found []listed) string {
	name := "Stepmesh"
	if r.Run.GetId() != 0 {
		name = link(fmt.Sprint("Stepmesh run ", r.Run.GetId()), r.Page)
	}
	state := State(&apiv1.RunSummary{Run: r.Run, Progress: r.Progress})
	others := slices.ContainsFunc(r.Progress.GetStatuses(), func(c *apiv1.StatusCount) bool { return c.GetStatus() != recordv1.Status_STATUS_PASSED })
	remarked := slices.ContainsFunc(found, func(l listed) bool { return l.total > 0 })
	switch {
	case state != "passed":
		return "❌ " + name + ": " + state
	case r.Run.GetDryRun():
		return name + ": a dry run, in which no step was sent"
	case r.Progress.GetTotal() == 0:
		return name + ": nothing was run"
	case others || remarked || len(r.Run.GetNotChecked()) > 0:
		return "⚠️ " + name + ": passed, with exceptions"
	}
	return "✅ " + name + ": passed"
}

func markdownCounts(r Record) string {
	run := r.Run
	counts := Count(int(r.Progress.GetTotal()), "scenario")
	if r.Progress.GetTotal() > 0 {
		counts += ": " + Counts(r.Progress)
	}
	facts := []string{"**" + counts + "**"}
	if run.GetEnvironment() != "" {
		facts = append(facts, "in "+code(verdict.SetupOf(run).String()))
	}
	if run.GetDryRun() {
		facts = append(facts, "dry run")
	} else {
		facts = append(facts, duration.Format(run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime())))
	}
	facts = append(facts, labelled("touching", codes(run.GetTouching())...), list(codes(Labels(run.GetLabels()))...))
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}

func describeProjects(parts []Part) []string {
	var items []string
	for _, part := range parts {
		items = append(items, link(code(part.Project), part.Page)+": "+Counts(part.Progress))
	}
	return items
}

// listed is the start of a list that may be long.
type listed struct {
	first []string
	total int
}

// findCaveats returns the scenarios of each of [caveats].
func findCaveats(parts []Part) ([]listed, error) {
	found := make([]listed, len(caveats))
	for _, part := range parts {
		for s, err := range part.Scenarios {
			if err != nil {
				return nil, err
			}
			for i, c := range caveats {
				if !c.holds(s) {
					continue
				}
				found[i].total++
				if len(found[i].first) < maxMarkdownItems {
					found[i].first = append(found[i].first, c.describe(part, s))
				}
			}
		}
	}
	return found, nil
}

func (p Part) scenarioLink(ordinal uint32, place, name string) string {
	if p.Project != "" {
		place = p.Project + "/" + place
	}
	title := code(name)
	if p.Page != "" {
		title = link(title, fmt.Sprintf("%s/scenarios/%d", p.Page, ordinal))
	}
	return strings.TrimSpace(title + " " + code(place))
}

// describeCauses returns the largest causes of all parts, and how many there are.
func describeCauses(parts []Part) (items []string, total int, err error) {
	type cause struct {
		part  *Part
		group *apiv1.ErrorGroup
	}
	var causes []cause
	for i, part := range parts {
		for _, group := range part.Groups {
			causes = append(causes, cause{&parts[i], group})
		}
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(b.group.GetCount(), a.group.GetCount()) })
	for _, c := range causes[:min(len(causes), maxMarkdownItems)] {
		item, err := c.part.describeCause(c.group)
		if err != nil {
			return nil, 0, err
		}
		items = append(items, item)
	}
	return items, len(causes), nil
}

func (p Part) describeCause(g *apiv1.ErrorGroup) (string, error) {
	first := g.GetFailures()[0]
	heading := fmt.Sprintf("**%d × %s**", g.GetCount(), view.StatusName(first.GetStatus()))
	var teams []string
	for _, team := range g.GetTeams()[:min(len(g.GetTeams()), maxMarkdownItems)] {
		teams = append(teams, p.withContact(team))
	}
	heading = list(heading, labelled("team", teams...))
	if first.GetService() != "" {
		heading += ", from " + p.withContact(first.GetService())
	}
	if !p.Run.GetDryRun() {
		heading += " · " + Novelty(g)
	}
	lines := []string{heading, labelled("Step:", code(first.GetStep())), labelled("Why:", code(Why(first)))}
	for _, f := range g.GetFailures()[:min(len(g.GetFailures()), maxInCause)] {
		line := "In " + p.scenarioLink(f.GetOrdinal(), f.GetPlace(), f.GetScenario())
		if f.GetQuarantined() {
			line += " (quarantined)"
		}
		lines = append(lines, line)
	}
	if extra := int(g.GetCount()) - maxInCause; extra > 0 {
		lines = append(lines, "and in "+Count(extra, "more scenario"))
	}
	changes, err := p.sinceLastPass(first.GetOrdinal())
	if err != nil {
		return "", err
	}
	lines = slices.DeleteFunc(append(lines, changes), func(line string) bool { return line == "" })
	return strings.Join(lines, "\n  - "), nil
}

func (p Part) withContact(team string) string {
	for _, m := range p.Manifests {
		if m.GetTeam() == team && code(m.GetContact()) != "" {
			return code(team) + " (" + code(m.GetContact()) + ")"
		}
	}
	return code(team)
}

func (p Part) sinceLastPass(ordinal uint32) (string, error) {
	if p.SinceLastPass == nil {
		return "", nil
	}
	run, differences, err := p.SinceLastPass(ordinal)
	if err != nil || run == 0 {
		return "", err
	}
	since := fmt.Sprintf("Since the last pass, in run %d: ", run)
	if len(differences) == 0 {
		return since + "the versions, steps, calls and durations are the same", nil
	}
	since += list(codes(differences[:min(len(differences), maxInCause)])...)
	if extra := len(differences) - maxInCause; extra > 0 {
		since += fmt.Sprintf(", and %d more", extra)
	}
	return since, nil
}
