package verdict

import (
	"fmt"
	"slices"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Rerun gathers a run's results, to say what runs again and what a second run cannot make good.
type Rerun struct {
	// First is the run whose results it gets.
	First *recordv1.Run

	troubled, hooks []*apiv1.ScenarioSummary
	// passes says that some scenario will not be repeated, as it has passed or was skipped.
	passes bool
}

// Add takes in a scenario, or a team's run-level hooks.
func (r *Rerun) Add(s *apiv1.ScenarioSummary) {
	switch {
	case s.GetStage() != recordv1.Stage_STAGE_SCENARIOS:
		r.hooks = append(r.hooks, s)
	case Of(s).Troubled(), Of(s) == Skipped && r.First.GetRerun():
		r.troubled = append(r.troubled, s)
	default:
		r.passes = true
	}
}

// Repetition is what a rerun does.
type Repetition struct {
	// Lines holds those of the scenarios to run again, by file.
	Lines map[string][]uint32
	// LeftOut says what keeps the first run from being made good, each with the reason.
	LeftOut []string
	// Unsettled holds the ordinals that a person may name, once they have checked them.
	Unsettled []uint32
}

// Repeat takes no scenario that would repeat a step or hook with an unknown outcome, which
// could pay twice, unless a person has checked that ordinal. The faults of the first run stay.
func (r *Rerun) Repeat(progress *apiv1.Progress, checked []uint32) Repetition {
	repetition := Repetition{Lines: map[string][]uint32{}, LeftOut: slices.Concat(r.First.GetLeftOut(), notChecked(r.First), progress.GetBreaches())}
	told := map[uint32]bool{}
	for _, s := range r.troubled {
		doubts := r.doubts(s, checked)
		if doubts == nil {
			repetition.Lines[s.GetUri()] = append(repetition.Lines[s.GetUri()], s.GetLine())
		}
		for _, doubt := range doubts {
			if !told[doubt.GetOrdinal()] {
				told[doubt.GetOrdinal()] = true
				repetition.LeftOut = append(repetition.LeftOut, describeDoubt(doubt))
				repetition.Unsettled = append(repetition.Unsettled, doubt.GetOrdinal())
			}
		}
	}
	for _, hooks := range r.hooks {
		if r.passes && SpoilsPasses(hooks) {
			repetition.LeftOut = append(repetition.LeftOut, fmt.Sprintf(
				"the scenarios that passed, though an after-run hook of team %s did not. Only running them again can show that it passes after them", hooks.GetName()))
		}
	}
	return repetition
}

// doubts returns what has an unknown outcome, and would run again with a scenario.
func (r *Rerun) doubts(s *apiv1.ScenarioSummary, checked []uint32) []*apiv1.ScenarioSummary {
	var doubts []*apiv1.ScenarioSummary
	for _, part := range append(slices.Clip(r.hooks), s) {
		if part.GetUnsettled() && shareTeam(s, part) && !slices.Contains(checked, part.GetOrdinal()) {
			doubts = append(doubts, part)
		}
	}
	return doubts
}

// shareTeam is true of a scenario that has no owner too, since a run's only team takes part in that.
func shareTeam(s, part *apiv1.ScenarioSummary) bool {
	return len(s.GetTeams()) == 0 || slices.ContainsFunc(part.GetTeams(), func(team string) bool { return slices.Contains(s.GetTeams(), team) })
}

func describeDoubt(s *apiv1.ScenarioSummary) string {
	if s.GetStage() == recordv1.Stage_STAGE_SCENARIOS {
		return fmt.Sprintf("%s:%d, as a step of it may have had its effect", s.GetUri(), s.GetLine())
	}
	return fmt.Sprintf("the scenarios of team %s, as a run-level hook of it may have had its effect", s.GetName())
}
