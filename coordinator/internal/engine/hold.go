package engine

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A hold is a wait between the step that has failed and all that follows it. Only its attempt's first
// failure begins one, so all before it has passed. An attempt that has been held is never retried.

// holdIfFailed follows the end of a step.
func (s *State) holdIfFailed() {
	length := s.run.GetHold().AsDuration()
	if length <= 0 || s.cancelled || s.locksLost != "" || s.run.GetDryRun() {
		return
	}
	ended := s.attempt.GetSteps()[s.cursor-1]
	if view.Acceptable(ended.GetStatus()) || plan.IsCleanUp(ended.GetStep()) {
		return
	}
	first := slices.IndexFunc(s.attempt.GetSteps(), func(step *recordv1.StepRecord) bool { return step.GetStatus() != passed })
	if first != s.cursor-1 || s.scenario.GetPlan().GetStage() != recordv1.Stage_STAGE_SCENARIOS || s.mayRetry(ended.GetStatus()) {
		return
	}
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Held{Held: &recordv1.Held{Until: timestamppb.New(s.now.Add(length))}}})
}

// advanceHold returns a pause, or ends the hold and returns nil.
func (s *State) advanceHold() Effect {
	until := s.scenario.GetHold().GetUntil().AsTime()
	switch {
	case s.locksLost != "":
		s.record(EndOfHold(s.locksLost, "", s.now))
	case s.cancelled:
		s.record(EndOfHold("the run was cancelled", "", s.now))
	case !s.now.Before(until):
		s.record(EndOfHold("the time was up", "", s.now))
	default:
		return Pause{Until: until}
	}
	return nil
}

// EndOfHold returns the fact that lets a held scenario clean up, and end as it failed.
func EndOfHold(reason, by string, now time.Time) *recordv1.Fact {
	return &recordv1.Fact{Time: timestamppb.New(now), Kind: &recordv1.Fact_HoldEnded{HoldEnded: &recordv1.HoldEnded{Reason: reason, By: by}}}
}

// OpenHold returns the hold that the scenario is in, or is cleaning up after, or nil.
func (s *State) OpenHold() *recordv1.Hold {
	if hold := view.Last(s.attempt.GetHolds()); !hold.GetContinued() {
		return hold
	}
	return nil
}

// Failure returns where a held scenario would go on.
func (s *State) Failure() plan.Failure {
	past, ahead := s.splitAtHold()
	p := s.scenario.GetPlan()
	return plan.Failure{
		Position: plan.Position{Tags: p.GetTags(), Past: stepsOf(past), Ahead: stepsOf(ahead)},
		Step:     s.scenario.GetHold().GetFailed().GetStep(), Locks: plan.LocksOf(p), Requests: plan.RequestsOf(p), Earlier: s.failures,
	}
}

// EditedSources returns the files that the scenario was last continued with, where they differ from its run's.
func (s *State) EditedSources() []*recordv1.Source { return s.lastContinued.GetSources() }

// EditedKey returns the key that the scenario has in the text that it was last continued with, or else in its run's.
func (s *State) EditedKey() string {
	return cmp.Or(s.lastContinued.GetKey(), s.scenario.GetPlan().GetKey())
}

// Continue ends the hold that the scenario is in, and goes on with new steps in the place of those ahead of its [State.Failure].
func (s *State) Continue(to *recordv1.Continued, now time.Time) {
	s.now = now
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Continued{Continued: to}})
	if s.seeded == nil {
		s.seed()
	}
}

// splitAtHold leaves behind the hooks that have passed in the middle of a round, so that they run once.
func (s *State) splitAtHold() (past, ahead []*recordv1.StepRecord) {
	from := int(s.scenario.GetHold().GetFrom())
	for i, step := range s.attempt.GetSteps() {
		if i < from || plan.IsHook(step.GetStep()) && step.GetStatus() == passed {
			past = append(past, step)
		} else {
			ahead = append(ahead, step)
		}
	}
	return past, ahead
}

func stepsOf(records []*recordv1.StepRecord) []*recordv1.Step {
	steps := make([]*recordv1.Step, len(records))
	for i, record := range records {
		steps[i] = record.GetStep()
	}
	return steps
}

func firstStep(records []*recordv1.StepRecord) *recordv1.StepRecord {
	i := slices.IndexFunc(records, func(record *recordv1.StepRecord) bool { return !plan.IsHook(record.GetStep()) })
	if i < 0 {
		return nil
	}
	return records[i]
}

func (s *State) applyHeld(f *recordv1.Held, at *timestamppb.Timestamp) {
	all := s.attempt.GetSteps()
	position := s.cursor - 1
	from := position
	if round := plan.Round(firstStep(all[position:]).GetStep()); round != nil {
		inRound := func(step *recordv1.StepRecord) bool {
			return plan.Round(step.GetStep()).GetNumber() == round.GetNumber()
		}
		from = min(from, slices.IndexFunc(all, inRound))
	}
	hadEffect := view.HadEffect(all[position])
	s.scenario.Hold = &recordv1.Hold{
		Number: uint32(len(s.attempt.GetHolds()) + 1), Began: at, Until: f.GetUntil(),
		Position: uint32(position), From: uint32(from), Failed: all[position],
		Unsettled: hadEffect || view.Unsettled(s.attempt), HadEffect: hadEffect, CalledUnrepeatable: view.CalledUnrepeatable(all[position]),
	}
	s.attempt.Holds = append(s.attempt.Holds, s.scenario.GetHold())
	if s.cursor < len(all) && proto.Equal(s.current().GetReached(), all[position].GetEnded()) {
		// Its turn comes only when the hold ends.
		s.current().Reached = nil
	}
}

func (s *State) closeHold(by string, at *timestamppb.Timestamp) *recordv1.Hold {
	hold := s.scenario.GetHold()
	hold.Ended = at
	hold.By = by
	s.scenario.Hold = nil
	return hold
}

func (s *State) applyHoldEnded(f *recordv1.HoldEnded, at *timestamppb.Timestamp) {
	hold := s.closeHold(f.GetBy(), at)
	hold.Reason = f.GetReason()
	if f.GetInDoubt() {
		hold.Failed.Status = unknown
		hold.Failed.Message = f.GetReason()
	}
	s.moveTo(s.cursor, at)
}

// applyContinued gives each step ahead a new record, so that nothing of the failure counts for it or against it. The hold keeps the old ones.
func (s *State) applyContinued(f *recordv1.Continued, at *timestamppb.Timestamp) {
	s.failures = append(s.failures, s.Failure())
	past, replaced := s.splitAtHold()
	correctParents(past, f.GetCorrected())
	hold := s.closeHold(f.GetBy(), at)
	hold.Continued = true
	hold.Edited = f.GetEdited()
	for _, step := range replaced {
		if step != hold.GetFailed() && len(step.GetTries()) > 0 {
			hold.Others = append(hold.Others, step)
		}
	}
	ahead := records(f.GetSteps())
	keepWait(firstStep(replaced), firstStep(ahead), at)
	if f.GetEdited() {
		hold.Edits = view.Edits(s.attempt.GetSteps(), slices.Concat(past, ahead))
	}
	s.attempt.Steps = slices.Concat(past, ahead)
	s.steps = stepsOf(s.attempt.GetSteps())
	s.lastContinued = f
	s.round = nil
	s.uses = s.usesAtFailure
	s.moveTo(len(past), at)
}

// correctParents gives the steps that have passed inside a composite step the values that it goes on with, in new records.
func correctParents(past []*recordv1.StepRecord, corrected []*recordv1.Parent) {
	for i, record := range past {
		if step := plan.WithParents(record.GetStep(), corrected); step != record.GetStep() {
			past[i] = proto.CloneOf(record)
			past[i].Step = step
		}
	}
}

// keepWait measures the "after" and "at" of a step that is tried again from when its turn first came. So it waits only for what is left of them.
func keepWait(old, again *recordv1.StepRecord, at *timestamppb.Timestamp) {
	waits := plan.Waits(again.GetStep())
	if len(waits) == 0 || wait.Repeats(waits[0]) {
		return
	}
	again.Reached = old.GetReached()
	sameWait := func(a, b *recordv1.Wait) bool { return proto.Equal(a, b) }
	if old.GetCutBy() == "" || !slices.EqualFunc(waits, plan.Waits(old.GetStep()), sameWait) {
		return
	}
	again.CutBy = old.GetCutBy()
	again.Due = old.GetDue()
	if plan.Within(again.GetStep()) != nil {
		again.Due = at
		again.WithinBegan = at
	}
}

// notBeforeContinued gives a "within" its whole time again, though the wait in front of it ended before the hold did.
func (s *State) notBeforeContinued(end time.Time) time.Time {
	hold := view.Last(s.attempt.GetHolds())
	if hold != nil && end.Before(hold.GetEnded().AsTime()) {
		return hold.GetEnded().AsTime()
	}
	return end
}
