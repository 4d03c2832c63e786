// Package engine decides what a scenario does next: state, event and time in;
// facts and an effect out. It has no clock, goroutine, randomness or I/O.
//
// The state changes only by applying facts, so the journal of facts restores it.
package engine

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Event is something that the runner tells the engine.
type Event interface{ event() }

// Proceed starts a scenario, or continues it after a pause or a takeover.
type Proceed struct{}

// Routed answers [Route] with an instance that has the current step.
type Routed struct {
	Address, StartupID, ManifestHash, Version string
	Ticket                                    uint64
	KeepsState                                bool
}

// Rerouted answers [Route] with a new plan, after a deployment took the current step's pattern away.
type Rerouted struct{ *recordv1.Replanned }

// Unroutable answers [Route] when no instance can take the current step.
type Unroutable struct {
	Status recordv1.Status
	Reason string
}

// Answered answers [Call] with the instance's result.
type Answered struct {
	Result *stepv1.Result
	// Ended is a time by which the handler had ended, and Took how long it ran. Either may be missing.
	Ended time.Time
	Took  *durationpb.Duration
	// Delegated is the new plan, if the result hands the step on. Refusal says why there is none.
	Delegated *recordv1.Replanned
	Refusal   string
}

// NotStarted answers [Call] with proof that the execution never started, and never will.
type NotStarted struct {
	Reason string
	// IDSpent says that the instance would refuse another try with the same execution id.
	IDSpent bool
}

// Lost answers [Call] when nobody can tell what became of the execution.
type Lost struct {
	// Forgotten says that the instance lives, but no longer knows.
	Forgotten bool
	// Gone says that the handler provably runs no more.
	Gone   bool
	Reason string
}

func (Proceed) event()    {}
func (Routed) event()     {}
func (Rerouted) event()   {}
func (Unroutable) event() {}
func (Answered) event()   {}
func (NotStarted) event() {}
func (Lost) event()       {}

// Effect is what the runner must do next.
type Effect interface{ effect() }

// Route asks for an instance to send the current step to.
type Route struct {
	plan.Position
	Environment string
	// Pin is where the step's team was last called in this attempt, or nil.
	Pin *recordv1.Sent
}

// Call asks for an execution to be settled. Commit the facts first, then call.
type Call struct {
	Team    string
	Sent    *recordv1.Sent
	Request *stepv1.ExecuteRequest
	// First says that no coordinator can have sent this execution yet.
	First bool
	// CleanUp says that cancelling the run does not stop this execution.
	CleanUp bool
	// ReadsFeature says that the request still lacks the text of its feature.
	ReadsFeature bool
	// PassBy, unless it is zero, is when the handler must have ended for a pass to count.
	PassBy time.Time
}

// Pause asks for the claim to be given up until a time. Commit the facts first, then set the timer.
type Pause struct {
	Until time.Time
	// Deadline is the end of a "within". Its last try must not wait for a slot, or
	// other scenarios would decide how much time the step gets.
	Deadline time.Time
}

// Done says that the scenario has ended, once its facts are committed.
type Done struct{}

func (Route) effect() {}
func (Call) effect()  {}
func (Pause) effect() {}
func (Done) effect()  {}

// Handle takes in an event, and returns what to do next.
func (s *State) Handle(event Event, now time.Time) Effect {
	s.now = now
	switch e := event.(type) {
	case Routed:
		if !s.stopping() && s.locksLost == "" {
			s.send(e)
			call := s.call()
			call.First = true
			return call
		}
	case Rerouted:
		s.replan(e.Replanned)
	case Unroutable:
		s.unroutable(e)
	case Answered:
		s.answered(e)
	case NotStarted:
		s.notStarted(e)
	case Lost:
		s.lost(e)
	}
	for {
		if effect := s.advance(); effect != nil {
			return effect
		}
	}
}

// Cancel tells the engine that the run is cancelled. It takes hold at the next event.
func (s *State) Cancel() { s.cancelled = true }

// LoseLocks tells the engine that the scenario no longer has its locks. It sends nothing more, not even clean-up, and does not pass.
func (s *State) LoseLocks(reason string) { s.locksLost = reason }

// LostLocks returns the reason that was given to [State.LoseLocks], or "".
func (s *State) LostLocks() string { return s.locksLost }

// CutShort ends the wait of the step at a position now, if that step is the one that waits. A "within" gets one last try.
func (s *State) CutShort(step int, by string, now time.Time) {
	s.now = now
	if s.attempt == nil || s.cursor != step || s.scenario.GetHold() != nil {
		return
	}
	if s.current().GetDue() == nil || s.outstanding != nil {
		return
	}
	s.recordPause(&recordv1.Paused{Until: timestamppb.New(now), CutBy: by, BeforeWithin: now.Before(s.current().GetWithinBegan().AsTime())})
}

// GiveUp ends a scenario of which nobody knows how far it got. It calls no team, not even to clean up.
func (s *State) GiveUp(reason string, now time.Time) {
	s.now = now
	s.cancelled = true
	if s.attempt == nil {
		s.startAttempt()
	}
	if s.outstanding != nil {
		s.record(&recordv1.Fact{Kind: &recordv1.Fact_Lost{Lost: &recordv1.Lost{}}})
	}
	if s.scenario.GetHold() != nil {
		s.record(&recordv1.Fact{Kind: &recordv1.Fact_HoldEnded{HoldEnded: &recordv1.HoldEnded{Reason: reason, InDoubt: true}}})
	} else if s.cursor < len(s.steps) {
		s.endStep(unknown, reason)
	}
	for s.cursor < len(s.steps) {
		s.endStep(skipped, "")
	}
	s.endAttempt()
}

// Unsaved returns, once, the facts that have not been committed. If they bring new
// secrets it also returns all of the scenario's secrets, to be stored with them.
func (s *State) Unsaved() (facts []*recordv1.Fact, secrets *Secrets) {
	facts = s.unsaved
	s.unsaved = nil
	if s.newSecrets {
		secrets = new(s.secrets)
		s.newSecrets = false
	}
	return facts, secrets
}
