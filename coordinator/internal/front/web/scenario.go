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
	*recordv1.StepRecord
	Position int
	State    string
	// Quiet is for a hook that has nothing to tell.
	Quiet, Chosen  bool
	Try            *recordv1.Try
	Problem, Where string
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

func newStep(s *recordv1.Scenario, record *recordv1.StepRecord, position int) *step {
	v := &step{StepRecord: record, Position: position, State: "queued", Try: view.Last(record.GetTries()), Files: map[int]*stepv1.Attachment{}}
	switch {
	case record.GetEnded() != nil:
		v.State = view.StatusName(record.GetStatus())
		v.Problem = report.Explain(s.GetPlan(), record)
		v.Where = report.Whereabouts(record)
	case record.GetReached() != nil, s.GetPhase() == recordv1.Phase_PHASE_DONE:
		v.State = scenarioState(s)
	}
	if within := record.GetStep().GetWait().GetWithin(); within != nil {
		v.Deadline = timestamppb.New(record.GetReached().AsTime().Add(within.AsDuration()))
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

// steps returns those of the scenario's last attempt, or of its plan if it has not begun.
func steps(s *recordv1.Scenario, spans []*apiv1.TraceSpan) (all []*step) {
	records := view.Last(s.GetAttempts()).GetSteps()
	if s.GetAttempts() == nil {
		for _, planned := range s.GetPlan().GetSteps() {
			records = append(records, &recordv1.StepRecord{Step: planned})
		}
	}
	for i, record := range records {
		all = append(all, newStep(s, record, i))
	}
	for _, traced := range spans {
		own := all[traced.GetStep()]
		own.Spans = append(own.Spans, span{TraceSpan: traced})
		bar := report.Bar(traced, own.Spans[0].TraceSpan)
		own.Spans[len(own.Spans)-1] = span{traced, 100 * bar[0], 100 * bar[1]}
	}
	return all
}

// tabs counts what each holds of the chosen steps.
func tabs(chosen []*step) []tab {
	all := []tab{{"error", "Error", 0}, {"calls", "API calls", 0}, {"log", "Log", 0}, {"screenshots", "Screenshots", 0}, {"session", "Session", 0}, {"trace", "Trace", 0}}
	for _, s := range chosen {
		result := s.Try.GetResult()
		for i, n := range []int{
			min(len(s.Problem), 1), len(result.GetEvidence().GetCalls()), len(s.Log) + len(result.GetEvidence().GetNotes()), len(s.Files), len(result.GetChanges()), len(s.Spans),
		} {
			all[i].Count += n
		}
	}
	return all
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
	all := steps(d.GetScenario(), d.GetSpans())
	wanted := v.Query("step")
	if wanted == "" && d.GetFailure() != nil {
		wanted = fmt.Sprint(d.GetStep())
	}
	chosen := all
	if position, err := strconv.Atoi(wanted); err == nil && position >= 0 && position < len(all) {
		chosen = all[position : position+1]
		all[position].Chosen = true
	}
	counted := tabs(chosen)
	open := slices.IndexFunc(counted, func(t tab) bool { return t.Name == v.Query("tab") })
	if open < 0 {
		open = max(0, slices.IndexFunc(counted, func(t tab) bool { return t.Count > 0 || t.Name == "trace" }))
	}
	if scenario.GetPhase() == recordv1.Phase_PHASE_DONE {
		// The spans of components may still come.
		v.Live = min(v.Live, 1) * quietRefresh
	}
	return v.show("scenario", view.PlanTitle(scenario.GetPlan()), data{
		"Summary": summary, "Scenario": scenario, "Diagnosis": d, "Steps": all, "Chosen": chosen, "Tabs": counted, "Tab": counted[open], "Pictures": results(v, answer.GetDiagram(), all),
		"Attempt": len(d.GetScenario().GetAttempts()), "Notes": view.Last(d.GetScenario().GetAttempts()).GetNotes(), "Unsettled": view.Unsettled(view.Last(scenario.GetAttempts())),
	})
}
