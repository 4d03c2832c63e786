package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// resolved is the current step with its references filled in. For a hook it is empty.
type resolved struct {
	step  *stepv1.Step
	reads []string
}

func (s *State) resolve() error {
	s.resolved = resolved{}
	if plan.IsHook(s.steps[s.cursor]) {
		return nil
	}
	whole, err := s.wholeStep()
	if err != nil {
		return err
	}
	values := s.values()
	step, err := values.Resolve(whole)
	if err != nil {
		return errors.New(s.masker().Text(err.Error()))
	}
	step.Line = s.ownLine(whole)
	s.resolved = resolved{step, values.Reads}
	return nil
}

func (s *State) send(to Routed) {
	id := cmp.Or(s.reusableID, s.name()+"-"+strconv.Itoa(s.executions))
	sent := &recordv1.Sent{
		Execution: &stepv1.Execution{Id: id, StartupId: to.StartupID, Ticket: to.Ticket},
		Address:   to.Address, ManifestHash: to.ManifestHash, KeepsState: to.KeepsState, Version: to.Version,
		SpanId: view.Last(s.current().GetTries()).GetSent().GetSpanId(),
	}
	if sent.GetSpanId() == nil {
		sum := sha256.Sum256([]byte(id))
		sent.SpanId = sum[:8]
	}
	if len(s.owner().GetArgumentRegexes()) > 0 || s.steps[s.cursor].GetDelegate() != "" {
		sent.Text = s.shownText()
	}
	sent.FreshValues = s.shownFreshValues()
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Sent{Sent: sent}})
}

// callAgain asks about an execution that an earlier claim has committed.
func (s *State) callAgain() Call {
	// This cannot fail: the step was resolved, from the same values, before it was committed.
	_ = s.resolve()
	return s.call()
}

func (s *State) call() Call {
	sent := s.outstanding.GetSent()
	var passBy time.Time
	if s.repeats() {
		passBy = s.passBy()
	}
	return Call{
		Team: s.owner().GetTeam(), Sent: sent, PassBy: passBy, CleanUp: plan.IsCleanUp(s.steps[s.cursor]),
		ReadsFeature: s.owner().GetReadsFeature(),
		Request: &stepv1.ExecuteRequest{
			Execution: sent.GetExecution(), Environment: s.run.GetEnvironment(), DefinitionId: s.owner().GetDefinitionId(),
			Step: s.resolved.step, Scenario: s.describe(), Session: maps.Clone(s.session), Parameters: s.run.GetParameters(),
			Timeout:     s.Timeout(),
			Traceparent: "00-" + hex.EncodeToString(s.attempt.GetTraceId()) + "-" + hex.EncodeToString(sent.GetSpanId()) + "-01",
		},
	}
}

// Timeout returns the time limit of the current step, or nil if it has none.
func (s *State) Timeout() *durationpb.Duration {
	if s.run.GetStepTimeout() == nil {
		return nil
	}
	return cmp.Or(s.owner().GetTimeout(), s.run.GetStepTimeout())
}

func (s *State) hasFailed() bool {
	return slices.ContainsFunc(s.attempt.GetSteps()[:s.cursor], func(step *recordv1.StepRecord) bool {
		return !view.Acceptable(step.GetStatus())
	})
}

func (s *State) describe() *stepv1.Scenario {
	p := s.scenario.GetPlan()
	team := s.owner().GetTeam()
	seeded := s.freshSeed()
	scenario := &stepv1.Scenario{
		Id:   s.name() + "-a" + strconv.Itoa(len(s.scenario.GetAttempts())),
		Name: p.GetName(), Tags: p.GetTags(), Uri: p.GetUri(), Line: p.GetLine(),
		Failed: s.hasFailed(), RunId: s.run.GetUid(), Ordinal: p.GetOrdinal(),
		MayRetry: len(s.scenario.GetAttempts()) <= int(s.run.GetRetry()) && s.attempt.GetHolds() == nil,
		Seed:     seeded.GetSeed(), Today: seeded.GetToday(), CalendarToday: seeded.GetCalendarToday(), WorkingDays: s.run.GetCalendar().GetDays(),
	}
	if !s.outstanding.GetSent().GetKeepsState() || !plan.IsHook(s.steps[s.cursor]) {
		return scenario
	}
	for _, step := range s.steps {
		if !plan.IsHook(step) && plan.Owner(step).GetTeam() == team {
			scenario.TeamSteps = append(scenario.TeamSteps, step.GetText())
			scenario.WrittenSteps = append(scenario.WrittenSteps, &stepv1.WrittenStep{
				Text: step.GetText(), KeywordType: step.GetKeywordType(), Line: s.ownLine(step), DefinitionId: plan.Owner(step).GetDefinitionId(),
			})
		}
	}
	if p.GetStage() == recordv1.Stage_STAGE_SCENARIOS {
		scenario.Feature, scenario.Rule = s.describeFeature()
	}
	return scenario
}

// describeFeature leaves the feature's text to the runner.
func (s *State) describeFeature() (*stepv1.Feature, *stepv1.Rule) {
	p := s.scenario.GetPlan()
	counts := s.owner()
	if s.run.GetLoad() != nil {
		// Its scenarios come round again.
		counts = nil
	}
	feature := &stepv1.Feature{Name: p.GetFeature(), Scenarios: counts.GetFeatureScenarios()}
	if i := slices.IndexFunc(p.GetSteps(), func(step *recordv1.Step) bool { return !plan.IsHook(step) }); i >= 0 {
		feature.Language = plan.Written(p.GetSteps()[i]).GetLanguage()
	}
	if p.GetRule() == nil {
		return feature, nil
	}
	return feature, &stepv1.Rule{Name: p.GetRule().GetName(), Line: p.GetRule().GetLine(), Scenarios: counts.GetRuleScenarios()}
}

// ownLine returns 0 for a step that the feature does not have as it is sent. A host has the feature as it was before any edit.
func (s *State) ownLine(step *recordv1.Step) uint32 {
	if step.GetParents() != nil || step.GetDelegate() != "" {
		return 0
	}
	unedited := func(planned *recordv1.Step) bool {
		return planned.GetLine() == step.GetLine() && plan.SameText(planned, step)
	}
	if s.attempt.GetHolds() != nil && !slices.ContainsFunc(s.scenario.GetPlan().GetSteps(), unedited) {
		return 0
	}
	return step.GetLine()
}
