package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/duration"
)

const (
	// maxLosses stops a repeatable step that kills each instance it is sent to.
	maxLosses = 3
	// maxWithdrawals stops a step that instances keep offering to take and then refuse.
	maxWithdrawals = 50

	// The pause between two tries of "within" is a quarter of the time spent so far, inside these bounds.
	minPoll = 100 * time.Millisecond
	maxPoll = 5 * time.Minute
)

var statuses = map[stepv1.Outcome]recordv1.Status{
	stepv1.Outcome_OUTCOME_PASSED:     passed,
	stepv1.Outcome_OUTCOME_FAILED:     failed,
	stepv1.Outcome_OUTCOME_PENDING:    recordv1.Status_STATUS_PENDING,
	stepv1.Outcome_OUTCOME_SKIPPED:    skipped,
	stepv1.Outcome_OUTCOME_TIMED_OUT:  recordv1.Status_STATUS_TIMED_OUT,
	stepv1.Outcome_OUTCOME_CANCELLED:  recordv1.Status_STATUS_CANCELLED,
	stepv1.Outcome_OUTCOME_STATE_LOST: recordv1.Status_STATUS_STATE_LOST,
}

func (s *State) answered(e Answered) {
	result := e.Result
	status, known := statuses[result.GetOutcome()]
	within := s.steps[s.cursor].GetWait().GetWithin()
	holdsSecret := s.hideSecrets(e)
	for _, key := range s.resolved.reads {
		if !slices.Contains(result.GetReads(), key) {
			result.Reads = append(result.Reads, key)
		}
	}
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Answered{
		Answered: &recordv1.Answered{Result: result, Applied: within == nil || status == passed},
	}})
	switch {
	case !known:
		s.endStep(unknown, fmt.Sprintf("team %s answered with an outcome that this version does not know (%d)", s.owner().GetTeam(), result.GetOutcome()))
	case status == passed && result.GetDelegate() != "":
		s.handOn(e.Delegated, holdsSecret)
	case within != nil:
		s.poll(status, within.AsDuration())
	default:
		s.endStep(status, "")
	}
}

// handOn keeps the step open, for the owner of the sentence that it was handed on as.
func (s *State) handOn(to *recordv1.Replanned, holdsSecret bool) {
	switch step := s.steps[s.cursor]; {
	case plan.IsHook(step) || step.GetDelegate() != "":
		s.endStep(failed, "only a step as it is written can be handed on, and not a hook or a step that was handed on before")
	case holdsSecret:
		s.endStep(failed, "the sentence that the step is handed on as holds a secret; pass that through the session")
	default:
		s.record(&recordv1.Fact{Kind: &recordv1.Fact_Replanned{Replanned: to}})
	}
}

// poll ends a step that has "within", or sets its next try. Time that Stepmesh
// itself lost never fails the step: after a takeover it gets one more try.
func (s *State) poll(status recordv1.Status, limit time.Duration) {
	current := s.current()
	last, start := Last(current.GetTries()), current.GetReached().AsTime()
	deadline := start.Add(limit)
	late := last.GetStarted().AsTime().Sub(deadline)
	switch {
	case status == passed && late > time.Second:
		s.endStep(passed, fmt.Sprintf("this try began %s after the time was up, as it could not be made sooner", duration.Format(late)))
	case status != failed && status != recordv1.Status_STATUS_TIMED_OUT, last.GetResult().GetAbandoned():
		s.endStep(status, "")
	case current.GetCutBy() != "":
		s.endStep(status, fmt.Sprintf("the step had not passed when %s cut its wait short", current.GetCutBy()))
	case late >= 0, s.firstHand && !s.now.Before(deadline):
		s.endStep(status, fmt.Sprintf("the step did not pass within %s, by try %d", duration.Format(limit), len(current.GetTries())))
	default:
		s.pauseUntil(s.now.Add(min(max(s.now.Sub(start)/4, minPoll), maxPoll, deadline.Sub(s.now))))
	}
}

func (s *State) notStarted(e NotStarted) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Withdrawn{Withdrawn: &recordv1.Withdrawn{Reason: e.Reason}}})
	if s.withdrawals >= maxWithdrawals {
		s.unroutable(Unroutable{recordv1.Status_STATUS_OFFLINE, fmt.Sprintf("team %s keeps refusing the step: %s", s.owner().GetTeam(), e.Reason)})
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
