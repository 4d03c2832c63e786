package report

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/drawing"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/version"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// evidenceReport is the evidence of a run. The HTML and the PDF are both drawn from it, so they say the same.
type evidenceReport struct {
	Title    string
	Verdict  badge
	Counts   string
	Facts    [][]string
	Sections []part
	// Contents holds the chapters, without their steps.
	Contents []chapter

	record Record
	zone   *time.Location
}

// badge is a status, in words and as one of the tones good, bad, doubt and none.
type badge struct{ Mark, Word, Tone string }

// chapter is a scenario.
type chapter struct {
	Anchor, Title, Place, Took string
	Badge                      badge
	Notes                      []string
	Steps                      []entry
	// File is the path of its source, and Marks holds the results of a diagram's elements in its last attempt.
	File  string
	Marks drawing.Marks
}

// entry is a step. One with only a Heading starts an attempt, or an earlier try.
type entry struct {
	Heading, Title, Team, Timing string
	// Anchor and Element are set for the steps of a diagram.
	Anchor, Element string
	Badge           badge
	Parts           []part
	// Place is where a step of a composite step is written.
	Place string
	// Inner holds the steps of a composite step, and Open says that they are shown at once.
	Inner []entry
	Open  bool
}

// part has one of a text, a table whose first row is its header, and a file.
type part struct {
	Label string
	Text  string
	// Open says that it matters enough to be shown at once.
	Open  bool
	Table [][]string
	File  *stepv1.Attachment
}

var tones = map[string]string{green: "good", red: "bad", yellow: "doubt", cyan: "none"}

var continuedBadge = badge{"!", "passed, " + continuedWords, "doubt"}

func badgeOf(status recordv1.Status) badge {
	l := lookOf(status)
	return badge{l.mark, view.StatusName(status), tones[l.colour]}
}

func badgeOfRun(r Record) badge {
	passed := verdict.RunPassed(r.Run, r.Progress)
	switch {
	case passed && r.Run.GetDryRun():
		return badge{"-", "dry run", "none"}
	case passed && r.Progress.GetContinued() > 0:
		return continuedBadge
	case passed:
		return badgeOf(recordv1.Status_STATUS_PASSED)
	case r.Run.GetCancelled():
		return badgeOf(recordv1.Status_STATUS_CANCELLED)
	}
	return badgeOf(recordv1.Status_STATUS_FAILED)
}

func newEvidenceReport(r Record) (*evidenceReport, error) {
	zone, err := wait.Zone(cmp.Or(r.Run.GetTimeZone(), "UTC"))
	if err != nil {
		return nil, err
	}
	name := "Run"
	if r.Run.GetId() != 0 {
		name = fmt.Sprint("Run ", r.Run.GetId())
	}
	d := &evidenceReport{Title: strings.TrimSpace(name + " " + labelled("of", r.Run.GetProject())), record: r, zone: zone}
	versions := map[string][]string{}
	edits := part{Label: "Edited during a hold", Table: [][]string{{"Scenario", "At", "Continued by", "Steps"}}}
	err = d.each(func(s diagnose.Traced) {
		for name, version := range diagnose.Versions(s) {
			versions[name] = slices.Compact(slices.Sorted(slices.Values(append(versions[name], version))))
		}
		d.Contents = append(d.Contents, heading(s.Scenario))
		edits.Table = append(edits.Table, editRows(s.Scenario)...)
	})
	d.Verdict = badgeOfRun(r)
	d.Counts = Count(int(r.Progress.GetTotal()), "scenario") + ": " + Counts(r.Progress)
	d.Facts = d.facts()
	d.Sections = slices.DeleteFunc([]part{d.causes(), edits, d.versions(versions), d.parameters(), d.sources()}, func(p part) bool { return len(p.Table) < 2 })
	return d, err
}

func (d *evidenceReport) each(visit func(diagnose.Traced)) (err error) {
	eachErr := d.record.each(func(s *recordv1.Scenario) {
		traced := diagnose.Traced{Scenario: s}
		if err == nil && d.record.Spans != nil {
			traced.Spans, err = d.record.Spans(s.GetPlan().GetOrdinal())
		}
		visit(traced)
	})
	return errors.Join(err, eachErr)
}

func (d *evidenceReport) time(t interface{ AsTime() time.Time }, layout string) string {
	return t.AsTime().In(d.zone).Format(layout)
}

const fullTime = "2006-01-02 15:04:05 MST"

func (d *evidenceReport) facts() [][]string {
	run := d.record.Run
	var copies, kind, cutWaits string
	if run.GetCopies() > 1 {
		copies = fmt.Sprint(run.GetCopies())
	}
	if run.GetTrial() {
		kind = "an author's trial"
	}
	if run.GetCutWaits() != nil {
		cutWaits = duration.Format(run.GetCutWaits().AsDuration())
	}
	facts := [][]string{
		{"Why it failed", d.record.ownFailure(true)},
		{"Started by", run.GetStartedBy()},
		{"Definition", run.GetDefinition()},
		{"Environment", run.GetEnvironment()},
		{"Started", d.time(run.GetSubmitted(), fullTime)},
		{"Finished", d.time(run.GetFinished(), fullTime) + ", after " + duration.Format(run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime()))},
		{"Time zone", run.GetTimeZone()},
		{"Cancelled by", run.GetCancelledBy()},
		{"Labels", list(Labels(run.GetLabels())...)},
		{"Only the teams", list(run.GetOnlyTeams()...)},
		{"Not selected", list(Omitted(run)...)},
		{"Local builds at", list(run.GetLaunch().GetOverrideAddresses()...)},
		{"Services started", list(run.GetLaunch().GetStarted()...)},
		{"Copies", copies},
		{"Kind", kind},
		{"Waits cut to", cutWaits},
		{"Reported by", "Stepmesh " + version.String()},
	}
	return slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" })
}

func (d *evidenceReport) causes() part {
	p := part{Label: "Causes", Table: [][]string{{"Scenarios", "Cause", "First at", "Teams", "Seen"}}}
	for _, g := range d.record.Groups {
		f := g.GetFailures()[0]
		p.Table = append(p.Table, []string{
			fmt.Sprint(g.GetCount()),
			strings.TrimSuffix(view.StatusName(f.GetStatus())+": "+Why(f), ": "),
			f.GetPlace() + "\n" + f.GetStep(),
			list(g.GetTeams()...),
			Novelty(g),
		})
	}
	return p
}

func (d *evidenceReport) versions(versions map[string][]string) part {
	p := part{Label: "Versions tested", Table: [][]string{{"Component", "Version", "Contact"}}}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		contact := ""
		if i := slices.IndexFunc(d.record.Manifests, func(m *registry.Manifest) bool { return m.GetTeam() == name }); i >= 0 {
			contact = d.record.Manifests[i].GetContact()
		}
		p.Table = append(p.Table, []string{name, list(versions[name]...), contact})
	}
	return p
}

func (d *evidenceReport) parameters() part {
	p := part{Label: "Parameters", Table: [][]string{{"Name", "Value"}}}
	parameters := d.record.Run.GetParameters()
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		value := parameters[name].GetValue()
		if parameters[name].GetSecret() {
			value = mask.Hidden
		}
		p.Table = append(p.Table, []string{name, value})
	}
	return p
}

func (d *evidenceReport) sources() part {
	p := part{Label: "Files", Table: [][]string{{"Path", "SHA-256 of its text"}}}
	for _, source := range d.record.Sources {
		p.Table = append(p.Table, []string{source.GetUri(), fmt.Sprintf("%x", sha256.Sum256([]byte(source.GetText())))})
	}
	return p
}

func heading(s *recordv1.Scenario) chapter {
	p := s.GetPlan()
	c := chapter{Anchor: fmt.Sprint("scenario-", p.GetOrdinal()), Title: view.PlanTitle(p), Badge: badgeOf(s.GetStatus())}
	if continuedPass(s) {
		c.Badge = continuedBadge
	}
	if isScenario(s) {
		c.Place = plan.Place(p)
	}
	if attempts := s.GetAttempts(); attempts != nil {
		c.Took = duration.Format(lastAttempt(s).GetEnded().AsTime().Sub(attempts[0].GetStarted().AsTime()))
	}
	return c
}

// chapters visits each scenario in full, one at a time, so that a large run never is in memory whole.
func (d *evidenceReport) chapters(visit func(chapter)) error {
	return d.each(func(s diagnose.Traced) {
		c := heading(s.Scenario)
		p := s.GetPlan()
		c.Notes = []string{list(labelled("Feature:", p.GetFeature()), strings.Join(p.GetTags(), " ")), s.GetReason(), Quarantine(p.GetQuarantine())}
		c.Notes = append(c.Notes, labelled("Test data:", view.LentRows(s.Scenario)...))
		for i, attempt := range s.GetAttempts() {
			c.Notes = append(c.Notes, attempt.GetNotes()...)
			if len(s.GetAttempts()) > 1 {
				c.Steps = append(c.Steps, entry{Heading: fmt.Sprintf("Attempt %d of %d", i+1, len(s.GetAttempts()))})
			}
			c.File = p.GetUri()
			c.Marks = drawing.Marks{}
			for _, step := range view.Fold(attempt.GetSteps()) {
				e := d.entry(p, step)
				if element := step.GetStep().GetElement(); element != nil {
					e.Anchor = fmt.Sprint(c.Anchor, "-", len(c.Steps))
					e.Element = bpmn.Title(element)
					c.Marks.AddStep(step, drawing.Mark{State: e.Badge.Word, Tone: e.Badge.Tone, Link: "#" + e.Anchor})
				}
				c.Steps = append(c.Steps, e)
			}
			for _, hold := range attempt.GetHolds() {
				c.Notes = append(c.Notes, HoldOutcome(hold))
				c.Notes = append(c.Notes, Edits(hold)...)
			}
			c.Steps = append(c.Steps, d.holdEntries(p, attempt)...)
		}
		if f := diagnose.Explain(s.Scenario, s.Spans); f.GetService() != "" {
			c.Notes = append(c.Notes, "Deepest failing span: "+Why(f))
		}
		if s.GetAttempts() != nil && !d.record.Run.GetDryRun() {
			c.Notes = append(c.Notes, fmt.Sprintf("Trace %x", lastAttempt(s.Scenario).GetTraceId()))
		}
		c.Notes = slices.DeleteFunc(c.Notes, func(note string) bool { return note == "" })
		visit(c)
	})
}

func (d *evidenceReport) entry(p *recordv1.Plan, n *view.Node) entry {
	written := n.GetStep()
	e := entry{Title: view.StepTitle(written), Team: list(n.Teams()...), Badge: badgeOf(n.GetStatus()), Open: n.Open() || d.record.Run.GetDryRun()}
	if written.GetInner() != nil {
		e.Place = plan.StepPlace(p, written)
	}
	if first := n.Leaves()[0]; view.LastTry(first.StepRecord) != nil {
		e.Timing = d.time(first.GetTries()[0].GetStarted(), "2006-01-02 15:04:05.000") + ", " + Timing(n)
	}
	e.Parts = []part{
		{Table: cells(written.GetTable()), Open: true},
		{Text: written.GetDocString().GetContent(), Open: true},
		{Label: "Sent as", Text: SentAs(n), Open: true},
	}
	for _, inner := range n.Inner {
		e.Inner = append(e.Inner, d.entry(p, inner))
	}
	if n.Inner == nil {
		e.Parts = append(e.Parts, d.outcome(p, n.StepRecord)...)
	}
	e.Parts = slices.DeleteFunc(e.Parts, func(p part) bool { return p.Text == "" && p.Table == nil && p.File == nil })
	return e
}

func (d *evidenceReport) outcome(p *recordv1.Plan, step *recordv1.StepRecord) []part {
	failed := !view.Acceptable(step.GetStatus())
	parts := []part{
		{Label: "Fresh values", Text: view.FreshValues(step), Open: true},
		{Label: "Message", Text: strings.TrimSpace(Explain(p, step) + "\n" + result(step).GetStack()), Open: true},
		{Label: "Log", Text: strings.Join(Log(result(step).GetEvidence(), d.zone), "\n"), Open: failed},
	}
	for _, snippet := range Snippets(step) {
		parts = append(parts, part{Label: SnippetTitle(snippet, "the step"), Text: snippet.GetCode()})
	}
	if changes := Changes(result(step)); changes != nil {
		parts = append(parts, part{Label: "Session", Table: append([][]string{{"Key", "Set to"}}, changes...)})
	}
	for _, call := range result(step).GetEvidence().GetCalls() {
		request := strings.TrimSpace("Request\n" + Payload(call.GetRequest()))
		response := strings.TrimSuffix("Response\n"+Payload(call.GetResponse()), "Response\n")
		text := strings.TrimSpace(request + "\n\n" + response)
		parts = append(parts, part{Label: CallLine(call), Text: text, Open: failed && diagnose.CallFailed(call)})
	}
	for _, a := range result(step).GetEvidence().GetAttachments() {
		if a.GetData() != nil {
			parts = append(parts, part{Label: AttachmentLine(a), File: a, Open: true})
		} else if a.GetMediaType() != registry.LogMediaType {
			parts = append(parts, part{Label: AttachmentLine(a), Text: a.GetText()})
		}
	}
	return parts
}

func cells(table *stepv1.Table) (rows [][]string) {
	for _, row := range table.GetRows() {
		rows = append(rows, row.GetCells())
	}
	return rows
}
