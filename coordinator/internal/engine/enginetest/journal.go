// Package enginetest writes journals by hand, for the tests of what is drawn from them.
package enginetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// The composite steps of team bank.
const composites = `Step: it settles
  * it checks
  * it sees 1
Step: it pays and settles
  * it pays
  * it settles
Step: it asks for {what:word}
  * [bank] nobody has <what>
Step: it polls
  * within 10 seconds it settles
`

// Start is when an attempt starts.
var Start = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

// Journal is that of a scenario of two teams, bank and mail. Only a try and a pause take time.
type Journal struct {
	Sources   []*recordv1.Source
	Manifests []*registry.Manifest
	Plan      *recordv1.Plan
	Facts     []*recordv1.Fact

	t       *testing.T
	catalog *catalog.Catalog
	planner *plan.Planner
	now     time.Time
}

// Begin plans a scenario with some lines, and starts its attempt.
func Begin(t *testing.T, lines string) *Journal { return BeginWith(t, lines, "") }

// BeginWith is [Begin] in a project that has composite steps.
func BeginWith(t *testing.T, lines, projectSteps string) *Journal {
	bank := catalogtest.Manifest("bank", "it pays", "it checks", "it sees {int}")
	bank.StepsFiles = []*stepv1.StepsFile{{File: "bank.steps", Text: composites}}
	mail := catalogtest.Manifest("mail", "it is mailed")
	mail.Hooks = []*stepv1.Hook{{Id: "joins", Name: "joins", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO}}
	c := catalogtest.New(bank, mail)
	j := &Journal{Manifests: c.Manifests(), t: t, catalog: c, now: Start}
	chosen := j.choose(lines, projectSteps)
	j.Sources = chosen.Sources
	j.planner = plan.New(c.WithProject(chosen.Composites))
	plans, err := j.planner.Run(chosen.Plans())
	require.NoError(t, err)
	j.Plan = plans[0]
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_AttemptStarted{AttemptStarted: &recordv1.AttemptStarted{TraceId: []byte("the id of trace1"), SpanId: []byte("attempt1")}}})
	return j
}

func (j *Journal) choose(lines, projectSteps string) *selection.Selection {
	files := []selection.File{{URI: "a.feature", Text: "Feature: F\nScenario: S\n" + lines}}
	if projectSteps != "" {
		files = append(files, selection.File{URI: "a.steps", Text: projectSteps})
	}
	chosen, err := selection.Select(files, selection.Filter{})
	require.NoError(j.t, err)
	return chosen
}

func (j *Journal) add(fact *recordv1.Fact) {
	fact.Time = timestamppb.New(j.now)
	j.Facts = append(j.Facts, fact)
}

func (j *Journal) state() *engine.State {
	s, err := engine.Restore(nil, j.Plan, j.Facts, engine.Secrets{})
	require.NoError(j.t, err)
	return s
}

// Scenario returns what the facts so far come to.
func (j *Journal) Scenario() *recordv1.Scenario { return j.state().Scenario() }

// Attempt returns the scenario's only one.
func (j *Journal) Attempt() *recordv1.Attempt { return j.Scenario().GetAttempts()[0] }

// Try has the current step answered after a second. Its handler makes one span.
func (j *Journal) Try(result *stepv1.Result) {
	id := fmt.Appendf(nil, "step%04d", len(j.Facts))
	if last := view.Last(j.Attempt().GetSteps()[j.state().Cursor()].GetTries()); last != nil {
		id = last.GetSent().GetSpanId()
	}
	result.Evidence = &stepv1.Evidence{Spans: []*stepv1.Span{{Id: fmt.Appendf(nil, "call%04d", len(j.Facts)), ParentId: id, Name: "call"}}}
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Sent{Sent: &recordv1.Sent{SpanId: id}}})
	j.now = j.now.Add(time.Second)
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Answered{Answered: &recordv1.Answered{Result: result}}})
}

// End ends a step with each status.
func (j *Journal) End(statuses ...recordv1.Status) {
	for _, status := range statuses {
		j.add(&recordv1.Fact{Kind: &recordv1.Fact_StepEnded{StepEnded: &recordv1.StepEnded{Status: status}}})
	}
}

// Pass has the current step pass.
func (j *Journal) Pass() {
	j.Try(&stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED})
	j.End(recordv1.Status_STATUS_PASSED)
}

// Miss has a try of the current step fail, and does not end the step.
func (j *Journal) Miss(message string) {
	j.Try(&stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_FAILED, Message: message})
}

// Repeat begins another round.
func (j *Journal) Repeat() {
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Repeated{Repeated: &recordv1.Repeated{At: timestamppb.New(j.now)}}})
}

// Wait sits out the waits before the current step.
func (j *Journal) Wait(d time.Duration) {
	repeats := plan.Within(j.state().Position().Ahead[0]) != nil
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Paused{Paused: &recordv1.Paused{Until: timestamppb.New(j.now.Add(d)), BeforeWithin: repeats}}})
	j.now = j.now.Add(d)
}

// HandOn has the current step's owner hand it on.
func (j *Journal) HandOn(sentence string) {
	j.Try(&stepv1.Result{Delegate: sentence})
	replanned, err := j.planner.Delegate(j.state().Position(), sentence)
	require.NoError(j.t, err)
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Replanned{Replanned: replanned}})
}

// Hold holds the scenario after the step that has just ended.
func (j *Journal) Hold() {
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Held{Held: &recordv1.Held{Until: timestamppb.New(j.now.Add(time.Hour))}}})
}

// Continue continues the held scenario with the steps that it has.
func (j *Journal) Continue() {
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Continued{Continued: &recordv1.Continued{By: "Noor", Steps: j.state().Failure().Ahead}}})
}

// ContinueWith continues the held scenario with other lines, and the project's composite steps as they are then.
func (j *Journal) ContinueWith(lines, projectSteps string) {
	chosen := j.choose(lines, projectSteps)
	to, err := plan.New(j.catalog.WithProject(chosen.Composites)).Continue(j.state().Failure(), chosen.Plans()[0])
	require.NoError(j.t, err)
	to.By = "Noor"
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_Continued{Continued: to}})
}

// EndHold lets the held scenario end as it failed.
func (j *Journal) EndHold() { j.add(engine.EndOfHold("the time was up", "", j.now)) }

// Finish ends the attempt.
func (j *Journal) Finish() {
	status := max(recordv1.Status_STATUS_PASSED, view.Decisive(j.Attempt()).GetStatus())
	j.add(&recordv1.Fact{Kind: &recordv1.Fact_AttemptEnded{AttemptEnded: &recordv1.AttemptEnded{Status: status}}})
}
