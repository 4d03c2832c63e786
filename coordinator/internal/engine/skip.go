package engine

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// needsCall stands for the status of a step that only its team can give.
const needsCall = recordv1.Status_STATUS_UNSPECIFIED

// statusWithoutCall returns the status and message of a step that must not be sent, or needsCall.
func (s *State) statusWithoutCall() (recordv1.Status, string) {
	step := s.steps[s.cursor]
	if s.lostAndNotRepeatable() {
		return unknown, fmt.Sprintf("its result was lost, and team %s no longer marks it as repeatable, so it is not sent again", s.owner().GetTeam())
	}
	if reason := plan.GivenUp(step); reason != "" {
		return recordv1.Status_STATUS_OFFLINE, reason
	}
	if s.locksLost != "" {
		return s.statusWithoutLocks()
	}
	if s.nothingToCleanUp() {
		return skipped, ""
	}
	if plan.IsCleanUp(step) && !s.run.GetDryRun() {
		return needsCall, ""
	}
	if status, message := s.statusIfSkipped(); status != needsCall {
		return status, message
	}
	if reason := s.unsafeToSend(); reason != "" {
		return failed, reason
	}
	return needsCall, ""
}

// nothingToCleanUp is true of the after-hook of a team that was to join late, in an attempt that has stopped before that. Its run may not have set it up.
func (s *State) nothingToCleanUp() bool {
	if !plan.IsCleanUp(s.steps[s.cursor]) || s.statusSoFar() == passed {
		return false
	}
	team := s.owner().GetTeam()
	return s.pins[team] == nil && !slices.Contains(plan.Teams(s.scenario.GetPlan().GetSteps()), team)
}

func (s *State) statusWithoutLocks() (recordv1.Status, string) {
	if plan.IsCleanUp(s.steps[s.cursor]) {
		return failed, "clean-up was not delivered: " + s.locksLost
	}
	if s.hasFailed() {
		return skipped, ""
	}
	return failed, s.locksLost + ". Nothing more was sent"
}

// lostAndNotRepeatable is true when a deployment has changed the step between a lost try and the next.
func (s *State) lostAndNotRepeatable() bool {
	last := view.Last(s.current().GetTries())
	if last == nil || last.GetResult() != nil {
		return false
	}
	return s.owner() != nil && !s.owner().GetRepeatable()
}

// statusSoFar returns the first status in this attempt that is not passed, or passed.
func (s *State) statusSoFar() recordv1.Status {
	for _, step := range s.attempt.GetSteps()[:s.cursor] {
		if step.GetStatus() != passed {
			return step.GetStatus()
		}
	}
	return passed
}

// statusIfSkipped follows Cucumber: a skip hides undefined steps and a failure does not, and run-level hooks all run.
func (s *State) statusIfSkipped() (recordv1.Status, string) {
	step := s.steps[s.cursor]
	soFar := s.statusSoFar()
	dry := s.run.GetDryRun()
	switch {
	case s.stopping() && soFar == passed:
		return recordv1.Status_STATUS_CANCELLED, "the run was cancelled"
	case soFar == skipped && !dry:
		return skipped, ""
	case len(step.GetBindings()) == 0:
		return recordv1.Status_STATUS_UNDEFINED, ""
	case len(step.GetBindings()) > 1:
		return recordv1.Status_STATUS_AMBIGUOUS, ""
	case dry, s.stopping():
		return skipped, ""
	case soFar != passed && step.GetHook() != stepv1.HookKind_HOOK_KIND_BEFORE_RUN:
		return skipped, ""
	}
	return needsCall, ""
}

// unsafeToSend says why sending the current step could do harm, or is empty.
func (s *State) unsafeToSend() string {
	team := s.owner().GetTeam()
	if builtin.IsFault(s.owner()) && plan.LocksOf(s.scenario.GetPlan()) != plan.Exclusive {
		return fmt.Sprintf("this step has become one that breaks a service, and the scenario does not have the environment to itself. "+
			"It was not run. Tag the scenario %s", plan.Exclusive)
	}
	if !s.repeats() {
		return ""
	}
	if s.owner().GetRepeatable() {
		return s.unsafeToRepeat()
	}
	if len(s.current().GetTries()) > 0 && s.steps[s.cursor].GetDelegate() == "" {
		return fmt.Sprintf("team %s no longer marks this step as repeatable, so it is not tried again", team)
	}
	return fmt.Sprintf(`"within" repeats a step, and team %s has not marked this one as repeatable. `+
		`It was not run. Use "after", or ask the team to mark it`, team)
}
