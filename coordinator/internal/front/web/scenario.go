package web

import (
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func scenarioPages(s *site) pages {
	return pages{
		"/runs/{run}/scenarios/{ordinal}": s.scenario,
	}
}

// step is one of an attempt, as its page shows it.
type step struct {
	*view.Node
	State string
	// Steps holds those of a composite step.
	Steps []*step
	// Quiet is for a hook that has nothing to tell.
	Quiet, Chosen bool
	// Hold is the number of the hold that an earlier try led to, or 0.
	Hold           uint32
	Try            *recordv1.Try
	Problem, Where string
	Snippets       []*catalogv1.Snippet
	// Place has both places of a step in a composite step.
	Place string
	// Deadline is the end of a "within".
	Deadline *timestamppb.Timestamp
	Log      []*stepv1.Attachment
	// Files holds the other attachments, by their positions.
	Files map[int]*stepv1.Attachment
	Spans []span
}

// span has its bar, in percent of its step.
type span struct {
	*apiv1.TraceSpan
	X, Width float64
}

type tab struct {
	Name, Title string
	Count       int
}

func newStep(run *recordv1.Run, s *recordv1.Scenario, records []*recordv1.StepRecord, n *view.Node) *step {
	record := n.StepRecord
	v := &step{Node: n, State: "queued", Try: view.LastTry(record), Files: map[int]*stepv1.Attachment{}}
	switch {
	case record.GetEnded() != nil:
		v.State = view.StatusName(record.GetStatus())
	case record.GetReached() != nil && s.GetHold() == nil, s.GetPhase() == recordv1.Phase_PHASE_DONE:
		v.State = scenarioState(s)
	}
	for _, inner := range n.Inner {
		v.Steps = append(v.Steps, newStep(run, s, records, inner))
	}
	if n.Inner != nil {
		return v
	}
	if record.GetEnded() != nil {
		v.Problem = report.Explain(s.GetPlan(), record)
		v.Where = report.Whereabouts(record)
		v.Snippets = report.Snippets(record)
	}
	if record.GetStep().GetInner() != nil {
		v.Place = plan.StepPlace(s.GetPlan(), record.GetStep())
	}
	if v.State == "waiting" {
		v.Deadline = view.Deadline(run, records, record)
	}
	evidence := v.Try.GetResult().GetEvidence()
	for i, a := range evidence.GetAttachments() {
		if a.GetMediaType() == registry.LogMediaType {
			v.Log = append(v.Log, a)
		} else {
			v.Files[i] = a
		}
	}
	v.Quiet = plan.IsHook(record.GetStep()) && slices.Contains([]string{"passed", "skipped", "queued"}, v.State) &&
		evidence.GetAttachments() == nil && evidence.GetCalls() == nil && v.Try.GetResult().GetChanges() == nil
	return v
}

// place puts a step, or those in it, at their positions.
func (s *step) place(all []*step) {
	if s.Steps == nil {
		all[s.Position] = s
	}
	for _, inner := range s.Steps {
		inner.place(all)
	}
}

func (s *step) holdsChosen() bool {
	return s.Chosen || slices.ContainsFunc(s.Steps, (*step).holdsChosen)
}

// Sent says whether a team has had the step, or a step of it.
func (s *step) Sent() bool { return s.Try != nil || slices.ContainsFunc(s.Steps, (*step).Sent) }

// Unfolded says whether the steps of a composite step are shown at once.
func (s *step) Unfolded() bool { return s.Open() || s.holdsChosen() }

// steps returns those of the scenario's last attempt, or of its plan if it has not begun: as they are written, and as they run.
func steps(run *recordv1.Run, s *recordv1.Scenario, spans []*apiv1.TraceSpan) (written, all []*step) {
	records := view.Last(s.GetAttempts()).GetSteps()
	if s.GetAttempts() == nil {
		records = view.Planned(s.GetPlan())
	}
	all = make([]*step, len(records))
	for _, n := range view.Fold(records) {
		v := newStep(run, s, records, n)
		v.place(all)
		written = append(written, v)
	}
	for _, own := range report.SpansByStep(spans) {
		all[own[0].GetStep()].Spans = withBars(own)
	}
	return written, all
}

// withBars takes the spans of one step.
func withBars(spans []*apiv1.TraceSpan) (all []span) {
	for _, traced := range spans {
		bar := report.Bar(traced, spans[0])
		all = append(all, span{traced, 100 * bar[0], 100 * bar[1]})
	}
	return all
}

// tabs counts what each holds of the chosen steps.
func tabs(chosen, cleanUp []*step) []tab {
	all := []tab{{"error", "Error", 0}, {"calls", "API calls", 0}, {"log", "Log", 0}, {"screenshots", "Screenshots and files", 0}, {"session", "Session", 0}, {"trace", "Trace", 0}}
	for _, s := range chosen {
		result := s.Try.GetResult()
		for i, n := range []int{
			min(len(s.Problem), 1), len(result.GetEvidence().GetCalls()), len(s.Log) + len(result.GetEvidence().GetNotes()), len(s.Files), len(result.GetChanges()), len(s.Spans),
		} {
			all[i].Count += n
		}
	}
	files := slices.IndexFunc(all, func(t tab) bool { return t.Name == "screenshots" })
	for _, hook := range cleanUp {
		all[files].Count += max(len(hook.Files), 1)
	}
	return all
}

// attachingCleanUp returns the after-hooks that have files, or a note that one was left out. That is where a team takes a failure's screenshot.
func attachingCleanUp(steps []*step) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool {
		return !plan.IsCleanUp(s.GetStep()) || len(s.Files)+len(s.Try.GetResult().GetEvidence().GetNotes()) == 0
	})
}

func (s *site) scenario(v *visit) error {
	summary := s.openRun(v)
	request := &apiv1.DiagnoseRequest{Run: summary.GetRun().GetId(), Ordinal: v.number("ordinal"), Attempt: uint32(whole(v.Query("attempt")))}
	answer := ask(v, s.api.Insight.Diagnose, request)
	d := answer.GetDiagnosis()
	scenario := answer.GetDiagnosis().GetScenario()
	if request.GetAttempt() > 0 {
		scenario = ask(v, s.api.Runs.GetScenario, &apiv1.GetScenarioRequest{Run: request.GetRun(), Ordinal: request.GetOrdinal()}).GetScenario()
	}
	written, all := steps(summary.GetRun(), d.GetScenario(), d.GetSpans())
	wanted := v.Query("step")
	if wanted == "" && d.GetFailure() != nil {
		wanted = fmt.Sprint(d.GetStep())
	}
	chosen := all
	var cleanUp []*step
	if position, err := strconv.Atoi(wanted); err == nil && position >= 0 && position < len(all) {
		chosen = all[position : position+1]
		all[position].Chosen = true
		if d.GetFailure() != nil && position == int(d.GetStep()) {
			cleanUp = attachingCleanUp(all[position+1:])
		}
	}
	if earlier := earlierTry(summary.GetRun(), d, wanted); earlier != nil {
		chosen = []*step{earlier}
	}
	counted := tabs(chosen, cleanUp)
	open := slices.IndexFunc(counted, func(t tab) bool { return t.Name == v.Query("tab") })
	if open < 0 {
		open = max(0, slices.IndexFunc(counted, func(t tab) bool { return t.Count > 0 || t.Name == "trace" }))
	}
	if scenario.GetPhase() == recordv1.Phase_PHASE_DONE {
		// The spans of components may still come.
		v.Live = min(v.Live, 1) * quietRefresh
	}
	return v.show("scenario", view.PlanTitle(scenario.GetPlan()), data{
		"Summary": summary, "Scenario": scenario, "Diagnosis": d, "Steps": written, "Chosen": chosen, "CleanUp": cleanUp, "Tabs": counted, "Tab": counted[open],
		"Holds":    holdsOf(d.GetScenario()),
		"Pictures": results(v, answer.GetDiagram(), written),
		"Attempt":  len(d.GetScenario().GetAttempts()), "Notes": view.Last(d.GetScenario().GetAttempts()).GetNotes(), "Unsettled": view.Unsettled(view.Last(scenario.GetAttempts())),
	})
}
