package report

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Rerun gathers what did not pass in a run, to say which scenarios run again.
type Rerun struct{ scenarios, hooks []*apiv1.ScenarioSummary }

// Add takes in a scenario, or a team's run-level hooks.
func (r *Rerun) Add(s *apiv1.ScenarioSummary) {
	if s.GetStage() == recordv1.Stage_STAGE_SCENARIOS && !engine.Acceptable(s.GetStatus()) {
		r.scenarios = append(r.scenarios, s)
	} else if s.GetStage() != recordv1.Stage_STAGE_SCENARIOS && s.GetUnsettled() {
		r.hooks = append(r.hooks, s)
	}
}

// Lines returns those of the scenarios to run again, by file. What has an unknown outcome could pay twice, so unless a
// person has checked it, no scenario is taken that would repeat it. doubts holds what has kept a scenario out.
func (r *Rerun) Lines(checked []uint32) (lines map[string][]uint32, doubts []*apiv1.ScenarioSummary) {
	lines, told := map[string][]uint32{}, map[uint32]bool{}
	for _, s := range r.scenarios {
		safe := true
		for _, part := range append(slices.Clip(r.hooks), s) {
			// A run's only team takes part in a scenario that has no owner too.
			repeated := len(s.GetTeams()) == 0 || slices.ContainsFunc(part.GetTeams(), func(team string) bool { return slices.Contains(s.GetTeams(), team) })
			if !repeated || !part.GetUnsettled() || slices.Contains(checked, part.GetOrdinal()) {
				continue
			}
			if safe = false; !told[part.GetOrdinal()] {
				told[part.GetOrdinal()], doubts = true, append(doubts, part)
			}
		}
		if safe {
			lines[s.GetUri()] = append(lines[s.GetUri()], s.GetLine())
		}
	}
	return lines, doubts
}

func writeRerun(w io.Writer, r Record) error {
	var rerun Rerun
	err := r.each(func(s *recordv1.Scenario) {
		p := s.GetPlan()
		rerun.Add(&apiv1.ScenarioSummary{
			Ordinal: p.GetOrdinal(), Stage: p.GetStage(), Uri: p.GetUri(), Line: p.GetLine(), Teams: plan.Teams(p.GetSteps()),
			Status: s.GetStatus(), Unsettled: engine.Unsettled(lastAttempt(s)),
		})
	})
	lines, _ := rerun.Lines(nil)
	for _, uri := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprint(w, uri)
		for _, line := range slices.Sorted(slices.Values(lines[uri])) {
			fmt.Fprintf(w, ":%d", line)
		}
		fmt.Fprintln(w)
	}
	return err
}
