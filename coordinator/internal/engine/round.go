package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// round is the steps of a composite step that "within" repeats together.
type round struct {
	number uint32
	// session is as it was before the first of them.
	session map[string]*stepv1.Value
	// handedOn holds what each step was before it was handed on. The next round asks its first owner again.
	handedOn map[*recordv1.StepRecord]*recordv1.Step
}

// followRound notes the start or the end of a round. The hooks of a team that joins in its middle leave it open.
func (s *State) followRound() {
	if s.cursor == len(s.steps) {
		s.round = nil
		return
	}
	step := s.steps[s.cursor]
	parent := plan.Round(step)
	switch {
	case plan.IsHook(step) && !plan.IsCleanUp(step):
	case parent == nil:
		s.round = nil
	case s.round == nil || s.round.number != parent.GetNumber():
		s.round = &round{number: parent.GetNumber(), session: maps.Clone(s.session), handedOn: map[*recordv1.StepRecord]*recordv1.Step{}}
	}
}

func (r *round) has(step *recordv1.StepRecord) bool {
	return plan.Round(step.GetStep()).GetNumber() == r.number
}

// repeated returns the steps that the present "within" repeats.
func (s *State) repeated() []*recordv1.StepRecord {
	if s.round == nil {
		return []*recordv1.StepRecord{s.current()}
	}
	return slices.DeleteFunc(slices.Clone(s.attempt.GetSteps()), func(step *recordv1.StepRecord) bool { return !s.round.has(step) })
}

// unsafeToRepeat says why no step of the present round may be sent, or is empty.
func (s *State) unsafeToRepeat() string {
	for _, step := range s.repeated() {
		if owner := plan.Owner(step.GetStep()); owner != nil && !owner.GetRepeatable() {
			return fmt.Sprintf(`"within" repeats all steps of a composite step, and team %s has not marked %q as repeatable. `+
				`It was not run. Use "after", or ask the team to mark it`, owner.GetTeam(), step.GetStep().GetText())
		}
	}
	return ""
}

// applyRepeat moves the hooks that have run in the middle of the round in front of it, so that they run once.
func (s *State) applyRepeat(f *recordv1.Repeated) {
	steps := s.repeated()
	all := s.attempt.GetSteps()
	first := slices.Index(all, steps[0])
	end := slices.Index(all, steps[len(steps)-1]) + 1
	hooks := slices.DeleteFunc(slices.Clone(all[first:end]), s.round.has)
	for i, step := range steps {
		step.Status = recordv1.Status_STATUS_UNSPECIFIED
		step.Ended = nil
		if i > 0 {
			step.Reached = nil
		}
		if written := s.round.handedOn[step]; written != nil {
			step.Step = written
		}
	}
	clear(s.round.handedOn)
	steps[0].Due = f.GetAt()
	s.attempt.Steps = slices.Concat(all[:first], hooks, steps, all[end:])
	s.steps = stepsOf(s.attempt.GetSteps())
	s.session = maps.Clone(s.round.session)
	s.moveTo(first+len(hooks), f.GetAt())
}

// keepRound gives the steps of a new plan the tries that they have had in earlier rounds.
func (s *State) keepRound(ahead []*recordv1.StepRecord) {
	before := slices.DeleteFunc(slices.Clone(s.attempt.GetSteps()[s.cursor:]), func(step *recordv1.StepRecord) bool { return !s.round.has(step) })
	for i, step := range ahead {
		if !s.round.has(step) {
			continue
		}
		kept := before[0]
		before = before[1:]
		if step.GetStep().GetDelegate() != "" && kept.GetStep().GetDelegate() == "" {
			s.round.handedOn[kept] = kept.GetStep()
		}
		kept.Step = step.GetStep()
		ahead[i] = kept
	}
}
