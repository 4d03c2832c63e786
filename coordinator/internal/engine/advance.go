package engine

import (
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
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
		return s.callAgain()
	case s.scenario.GetHold() != nil:
		return s.advanceHold()
	case s.cursor == len(s.steps):
		s.endAttempt()
	default:
		return s.advanceStep()
	}
	return nil
}

func (s *State) advanceStep() Effect {
	status, message := s.statusWithoutCall()
	if status != needsCall {
		s.endStep(status, message)
		return nil
	}
	// A reference that cannot be filled fails now, not after a wait of days.
	if err := s.resolve(); err != nil {
		s.endStep(failed, err.Error())
		return nil
	}
	pause, err := s.pause()
	if err != nil {
		s.endStep(failed, err.Error())
		return nil
	}
	if s.now.Before(pause.Until) {
		return pause
	}
	return Route{Position: s.Position(), Environment: s.run.GetEnvironment(), Pin: s.pin()}
}

// pin returns where the current step must go, or nil if any instance may have it.
func (s *State) pin() *recordv1.Sent {
	instance := s.owner().GetInstance()
	if instance == nil {
		return s.pins[s.owner().GetTeam()]
	}
	return &recordv1.Sent{Address: instance.GetAddress(), Execution: &stepv1.Execution{StartupId: instance.GetStartupId()}, KeepsState: true}
}

// stopping says whether the run is cancelled and the current step is not clean-up.
func (s *State) stopping() bool { return s.cancelled && !plan.IsCleanUp(s.steps[s.cursor]) }

// cutByRun stands where a trial has the author who cut a wait short.
const cutByRun = "--cut-waits"

// pause returns how long the current step is held back.
func (s *State) pause() (Pause, error) {
	current := s.current()
	waits := plan.Waits(current.GetStep())
	if waits == nil {
		return Pause{}, nil
	}
	repeats := s.repeats()
	if repeats {
		waits = waits[:len(waits)-1]
	}
	if len(waits) > 0 && current.GetDue() == nil {
		end, cut, err := plan.EndOfWaits(waits, current.GetReached().AsTime(), s.run)
		if err != nil {
			return Pause{}, err
		}
		if repeats {
			end = s.notBeforeContinued(end)
		}
		paused := &recordv1.Paused{Until: timestamppb.New(end), BeforeWithin: repeats}
		if cut {
			paused.CutBy = cutByRun
		}
		s.recordPause(paused)
	}
	if repeats {
		if _, err := s.endOfWithin(); err != nil {
			return Pause{}, err
		}
		return Pause{Until: current.GetDue().AsTime(), Deadline: s.lastTry()}, nil
	}
	return Pause{Until: current.GetDue().AsTime()}, nil
}

func (s *State) recordPause(paused *recordv1.Paused) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Paused{Paused: paused}})
}

func (s *State) endStep(status recordv1.Status, message string) {
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_StepEnded{StepEnded: &recordv1.StepEnded{Status: status, Message: message}}})
	s.holdIfFailed()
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
	s.seed()
}

func (s *State) endAttempt() {
	status := max(passed, view.Decisive(s.attempt).GetStatus())
	ended := &recordv1.AttemptEnded{Status: status, Retry: s.mayRetry(status)}
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_AttemptEnded{AttemptEnded: ended}})
}

// mayRetry says whether another attempt follows one that ends in a status.
func (s *State) mayRetry(status recordv1.Status) bool {
	if s.cancelled || s.locksLost != "" || view.Unsettled(s.attempt) || s.attempt.GetHolds() != nil {
		return false
	}
	if s.scenario.GetPlan().GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		return false
	}
	switch status {
	case failed, timedOut, recordv1.Status_STATUS_OFFLINE, recordv1.Status_STATUS_STATE_LOST:
		return len(s.scenario.GetAttempts()) <= int(s.run.GetRetry())
	}
	return false
}
