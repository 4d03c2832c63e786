package engine

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	passed   = recordv1.Status_STATUS_PASSED
	skipped  = recordv1.Status_STATUS_SKIPPED
	failed   = recordv1.Status_STATUS_FAILED
	timedOut = recordv1.Status_STATUS_TIMED_OUT
	unknown  = recordv1.Status_STATUS_OUTCOME_UNKNOWN
)

const (
	// maxLosses stops a repeatable step that kills each instance it is sent to.
	maxLosses = 3
	// maxWithdrawals stops a step that instances keep offering to take and then refuse.
	maxWithdrawals = 50
)

var statuses = map[stepv1.Outcome]recordv1.Status{
	stepv1.Outcome_OUTCOME_PASSED:     passed,
	stepv1.Outcome_OUTCOME_FAILED:     failed,
	stepv1.Outcome_OUTCOME_PENDING:    recordv1.Status_STATUS_PENDING,
	stepv1.Outcome_OUTCOME_SKIPPED:    skipped,
	stepv1.Outcome_OUTCOME_TIMED_OUT:  timedOut,
	stepv1.Outcome_OUTCOME_CANCELLED:  recordv1.Status_STATUS_CANCELLED,
	stepv1.Outcome_OUTCOME_STATE_LOST: recordv1.Status_STATUS_STATE_LOST,
	stepv1.Outcome_OUTCOME_UNKNOWN:    unknown,
}

func (s *State) answered(e Answered) {
	result := e.Result
	status, known := statuses[result.GetOutcome()]
	if result.GetAbandoned() && view.Acceptable(status) {
		// A handler that has not returned has not passed, whatever its host says.
		status = timedOut
	}
	if e.Refusal != "" {
		result.Message = e.Refusal
	}
	holdsSecret := s.hideSecrets(e)
	for _, key := range s.resolved.reads {
		if !slices.Contains(result.GetReads(), key) {
			result.Reads = append(result.Reads, s.masker().Text(key))
		}
	}
	answer := &recordv1.Answered{Result: result, Applied: true}
	if result.GetRunHold() != nil {
		sent := s.outstanding.GetSent()
		instance := &recordv1.Instance{Address: sent.GetAddress(), StartupId: sent.GetExecution().GetStartupId()}
		answer.Holder = &recordv1.Holder{Team: s.owner().GetTeam(), Instance: instance}
	}
	late := false
	if s.repeats() {
		answer.Timing = s.timing(e)
		late = answer.GetTiming().GetEnded().AsTime().After(s.passBy())
		answer.Applied = status == passed && !late
	}
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Answered{Answered: answer}})
	switch {
	case !known:
		s.endStep(unknown, fmt.Sprintf("team %s answered with an outcome that this version does not know (%d)", s.owner().GetTeam(), result.GetOutcome()))
	case status == unknown:
		s.endStep(unknown, "")
	case s.locksLost != "" && view.Acceptable(status):
		s.endStep(failed, s.locksLost+". The step has run, but its result does not count")
	case status == skipped && view.Continued(s.scenario) && !plan.IsCleanUp(s.steps[s.cursor]):
		s.endStep(failed, "the step skipped the rest of a scenario that was continued, which makes no failure good")
	case status == passed && late:
		s.endLate(answer.GetTiming())
	case status == passed && result.GetDelegate() != "":
		s.handOn(e, holdsSecret)
	case s.repeats():
		s.poll(status)
	default:
		s.endStep(status, "")
	}
}

// handOn keeps the step open, for the owner of the sentence that it was handed on as.
func (s *State) handOn(e Answered, holdsSecret bool) {
	step := s.steps[s.cursor]
	switch {
	case plan.IsHook(step) || step.GetDelegate() != "":
		s.endStep(failed, "only a step as it is written can be handed on, and not a hook or a step that was handed on before")
	case holdsSecret:
		s.endStep(failed, "the sentence that the step is handed on as holds a secret; pass that through the session")
	case e.Refusal != "":
		s.endStep(failed, "")
	default:
		s.replan(e.Delegated)
	}
}

// replan may bring the attempt's first fresh value, in a composite step.
func (s *State) replan(to *recordv1.Replanned) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Replanned{Replanned: to}})
	if s.seeded == nil {
		s.seed()
	}
}

func (s *State) notStarted(e NotStarted) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Withdrawn{Withdrawn: &recordv1.Withdrawn{Reason: e.Reason, IdSpent: e.IDSpent}}})
	if s.withdrawals >= maxWithdrawals {
		reason := fmt.Sprintf("team %s keeps refusing the step: %s", s.owner().GetTeam(), e.Reason)
		s.unroutable(Unroutable{Status: recordv1.Status_STATUS_OFFLINE, Reason: reason})
	}
}

func (s *State) losses() int {
	n := 0
	for _, try := range s.current().GetTries() {
		if try.GetResult() == nil {
			n++
		}
	}
	return n
}

func (s *State) lost(e Lost) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Lost{Lost: &recordv1.Lost{Forgotten: e.Forgotten}}})
	if !s.owner().GetRepeatable() || s.losses() >= maxLosses {
		s.endStep(unknown, e.Reason+". The step may or may not have had its effect, so it is not sent again")
	}
}

func (s *State) unroutable(e Unroutable) {
	switch {
	case plan.IsCleanUp(s.steps[s.cursor]):
		s.endStep(e.Status, "clean-up was not delivered: "+e.Reason)
	case len(s.current().GetTries()) > 0:
		s.endStep(e.Status, e.Reason+". The step could not be tried again")
	default:
		s.endStep(e.Status, e.Reason+". The step was not run")
	}
}
