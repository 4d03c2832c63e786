// Package verdict is the one place that decides what counts as a pass: for the exit status,
// the gate, reruns, every report, notifications and pages. It does no I/O.
package verdict

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Verdict is what a scenario, or a team's run-level hooks, come to.
type Verdict int

// Only Failed fails a run, and only Passed opens a gate.
const (
	Unfinished Verdict = iota
	Passed
	// Skipped is for a scenario that one of its own steps has chosen to skip.
	Skipped
	// Excused is for a scenario in quarantine that did not pass.
	Excused
	Failed
)

// Judged is what a verdict rests on. The store's summary of a scenario has it, and so has the API's.
type Judged interface {
	GetStage() recordv1.Stage
	GetPhase() recordv1.Phase
	GetStatus() recordv1.Status
	GetUnsettled() bool
	GetQuarantined() bool
	GetContinued() bool
	GetHold() uint32
}

// Of judges a scenario. A quarantine excuses only a known result of the scenario's own:
// not one that was stopped, and not one in which money may have moved.
func Of(s Judged) Verdict {
	switch {
	case s.GetPhase() != recordv1.Phase_PHASE_DONE:
		return Unfinished
	case s.GetUnsettled():
		return Failed
	case s.GetStatus() == recordv1.Status_STATUS_PASSED:
		return Passed
	case s.GetStatus() == recordv1.Status_STATUS_SKIPPED:
		return Skipped
	case s.GetQuarantined() && !Stopped(s.GetStatus()):
		return Excused
	}
	return Failed
}

// OfScenario is [Of] for a scenario with its steps.
func OfScenario(s *recordv1.Scenario) Verdict { return Of(Summarize(s)) }

// ContinuedPass says that a scenario has passed only after somebody continued it. That passes its run, and proves nothing beyond it.
func ContinuedPass(s Judged) bool { return s.GetContinued() && Of(s) == Passed }

// Troubled says that a scenario has ended, and neither passed nor was skipped.
func (v Verdict) Troubled() bool { return v == Failed || v == Excused }

// NotPassed says that a scenario is among those that a person looks into: it is troubled, or is held after a failure.
func NotPassed(s Judged) bool { return Of(s).Troubled() || s.GetHold() > 0 }

// Stopped says that a scenario has no result of its own, as something else has stopped it.
func Stopped(status recordv1.Status) bool {
	return status == recordv1.Status_STATUS_CANCELLED || status == recordv1.Status_STATUS_NOT_RUN
}

// Summarize returns what is needed to judge a scenario, and to run it again.
func Summarize(s *recordv1.Scenario) *apiv1.ScenarioSummary {
	p := s.GetPlan()
	return &apiv1.ScenarioSummary{
		Ordinal: p.GetOrdinal(), Stage: p.GetStage(), Uri: p.GetUri(), Line: p.GetLine(), Name: p.GetName(), Teams: plan.Teams(p.GetSteps()),
		Phase: s.GetPhase(), Status: s.GetStatus(), Quarantined: p.GetQuarantine() != nil, Unsettled: view.Unsettled(view.Last(s.GetAttempts())),
		Continued: view.Continued(s), Hold: s.GetHold().GetNumber(),
	}
}

// SpoilsPasses says that these are after-run hooks which did not pass. Such a hook may
// check what any scenario did, so no pass of its run proves anything.
func SpoilsPasses(s Judged) bool {
	return s.GetStage() == recordv1.Stage_STAGE_TEAR_DOWN && Of(s) == Failed
}
