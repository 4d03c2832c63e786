package engine

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// advance returns the next effect, or records a fact and returns nil.
func (s *State) advance() Effect {
	switch {
	case s.scenario.GetPhase() == recordv1.Phase_PHASE_DONE:
		return Done{}
	case s.attempt == nil:
		s.startAttempt()
	case s.outstanding != nil:
		// A successor settles the outstanding execution before it does anything else.
		return s.call(false)
	case s.cursor == len(s.steps):
		s.endAttempt()
	default:
		return s.advanceStep()
	}
	return nil
}

func (s *State) advanceStep() Effect {
	if status, message := s.foregone(); status != recordv1.Status_STATUS_UNSPECIFIED {
		s.endStep(status, message)
		return nil
	}
	// A reference that cannot be filled fails now, not after a wait of days.
	if err := s.resolve(); err != nil {
		s.endStep(failed, err.Error())
		return nil
	}
	pause, err := s.pause()
	switch {
	case err != nil:
		s.endStep(failed, err.Error())
		return nil
	case s.now.Before(pause.Until):
		return pause
	}
	return Route{Position: s.Position(), Environment: s.run.GetEnvironment(), Pin: s.pins[s.owner().GetTeam()]}
}

// stopping says whether the run is cancelled and the current step is not clean-up.
func (s *State) stopping() bool { return s.cancelled && !plan.IsCleanUp(s.steps[s.cursor]) }

// upset returns the first status in this attempt that is not passed, or passed.
func (s *State) upset() recordv1.Status {
	for _, step := range s.attempt.GetSteps()[:s.cursor] {
		if step.GetStatus() != passed {
			return step.GetStatus()
		}
	}
	return passed
}

// foregone returns the status of a step that needs no call. As in Cucumber, a skip
// hides undefined steps and a failure does not, and run-level hooks all run.
func (s *State) foregone() (recordv1.Status, string) {
	step, upset, dry := s.steps[s.cursor], s.upset(), s.run.GetDryRun()
	last := view.Last(s.current().GetTries())
	switch {
	case last != nil && last.GetResult() == nil && s.owner() != nil && !s.owner().GetRepeatable():
		return unknown, fmt.Sprintf("its result was lost, and team %s no longer marks it as repeatable, so it is not sent again", s.owner().GetTeam())
	case plan.GivenUp(step) != "":
		return recordv1.Status_STATUS_OFFLINE, plan.GivenUp(step)
	case plan.IsCleanUp(step) && !dry:
		return recordv1.Status_STATUS_UNSPECIFIED, ""
	case s.stopping() && upset == passed:
		return recordv1.Status_STATUS_CANCELLED, "the run was cancelled"
	case upset == skipped && !dry:
		return skipped, ""
	case len(step.GetBindings()) == 0:
		return recordv1.Status_STATUS_UNDEFINED, ""
	case len(step.GetBindings()) > 1:
		return recordv1.Status_STATUS_AMBIGUOUS, ""
	case dry, s.stopping(), upset != passed && step.GetHook() != stepv1.HookKind_HOOK_KIND_BEFORE_RUN:
		return skipped, ""
	case s.owner().GetTeam() == plan.BuiltIn && plan.LocksOf(s.scenario.GetPlan()) != plan.Exclusive:
		return failed, fmt.Sprintf("this step has become one that breaks a service, and the scenario does not have the environment to itself. "+
			"It was not run. Tag the scenario %s", plan.Exclusive)
	case s.owner().GetRepeatable():
	case step.GetWait().GetWithin() != nil && last != nil && step.GetDelegate() == "":
		return failed, fmt.Sprintf("team %s no longer marks this step as repeatable, so it is not tried again", s.owner().GetTeam())
	case step.GetWait().GetWithin() != nil:
		return failed, fmt.Sprintf(`"within" repeats a step, and team %s has not marked this one as repeatable. `+
			`It was not run. Use "after", or ask the team to mark it`, s.owner().GetTeam())
	}
	return recordv1.Status_STATUS_UNSPECIFIED, ""
}

// pause returns how long the current step is held back.
func (s *State) pause() (Pause, error) {
	current := s.current()
	w := current.GetStep().GetWait()
	if w == nil {
		return Pause{}, nil
	}
	end, err := wait.End(w, current.GetReached().AsTime(), s.run.GetTimeZone())
	switch {
	case err != nil:
		return Pause{}, err
	case w.GetWithin() != nil:
		return Pause{Until: current.GetDue().AsTime(), Deadline: end}, nil
	case current.GetDue() == nil:
		s.pauseUntil(end)
	}
	return Pause{Until: current.GetDue().AsTime()}, nil
}

func (s *State) pauseUntil(until time.Time) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Paused{Paused: &recordv1.Paused{Until: timestamppb.New(until)}}})
}

func (s *State) endStep(status recordv1.Status, message string) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_StepEnded{StepEnded: &recordv1.StepEnded{Status: status, Message: message}}})
}

// name is unique to the scenario among all runs.
func (s *State) name() string {
	return fmt.Sprintf("%s-%d", s.run.GetUid(), s.scenario.GetPlan().GetOrdinal())
}

func (s *State) startAttempt() {
	trace, span := view.TraceIDs(s.run, s.scenario.GetPlan().GetOrdinal(), len(s.scenario.GetAttempts()))
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_AttemptStarted{
		AttemptStarted: &recordv1.AttemptStarted{TraceId: trace, SpanId: span},
	}})
}

func (s *State) endAttempt() {
	status := max(passed, view.Decisive(s.attempt).GetStatus())
	worthRetrying := slices.Contains([]recordv1.Status{
		failed, timedOut, recordv1.Status_STATUS_OFFLINE, recordv1.Status_STATUS_STATE_LOST,
	}, status)
	retry := worthRetrying && !view.Unsettled(s.attempt) && !s.cancelled &&
		s.scenario.GetPlan().GetStage() == recordv1.Stage_STAGE_SCENARIOS && len(s.scenario.GetAttempts()) <= int(s.run.GetRetry())
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_AttemptEnded{AttemptEnded: &recordv1.AttemptEnded{Status: status, Retry: retry}}})
}
