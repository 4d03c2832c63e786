package gate

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Composites is what the composite steps of today's scenarios are.
type Composites struct {
	// Project holds the project's own.
	Project []*composite.Definition
	// Teams returns the catalog of a run, with the present text of the composite steps that some of its teams publish.
	Teams func(run int64, publishers []string) (*catalog.Catalog, error)
}

type plannerKey struct {
	run        int64
	publishers string
}

// sameSteps says whether a scenario, expanded today, has the steps that it had in a run, for the same teams and between the same hooks.
func (g *Gate) sameSteps(now, then *recordv1.Plan, run int64) (bool, error) {
	expanded := slices.ContainsFunc(then.GetSteps(), func(step *recordv1.Step) bool { return step.GetParents() != nil })
	if !expanded && g.rules.Composites.Project == nil && slices.Equal(now.GetTags(), then.GetTags()) {
		return plan.SameSteps(now, then), nil
	}
	planner, err := g.planner(run, publishers(then))
	if err != nil {
		return false, err
	}
	now = plan.Sketch(now)
	if faults := planner.Expand(now); faults != nil {
		return false, nil
	}
	// A composite step may have taken the place of a team's step that the run still had.
	for _, step := range now.GetSteps() {
		if slices.ContainsFunc(step.GetBindings(), (*recordv1.Binding).GetComposite) {
			return false, nil
		}
	}
	return plan.SameSteps(now, then) && planner.SteeredAlike(now, then.GetTags()), nil
}

func (g *Gate) planner(run int64, publishers []string) (*plan.Planner, error) {
	key := plannerKey{run, strings.Join(publishers, " ")}
	if planner := g.planners[key]; planner != nil {
		return planner, nil
	}
	teams, err := g.rules.Composites.Teams(run, publishers)
	if err != nil {
		return nil, err
	}
	g.planners[key] = plan.New(teams.WithProject(g.rules.Composites.Project))
	return g.planners[key], nil
}

// publishers returns the teams whose composite steps a scenario has used.
func publishers(p *recordv1.Plan) []string {
	var teams []string
	for _, step := range p.GetSteps() {
		for _, parent := range step.GetParents() {
			if team := plan.Owner(parent.GetStep()).GetTeam(); team != catalog.Project {
				teams = append(teams, team)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(teams)))
}

// writtenHash is the same for scenarios whose own lines have the same steps, whatever their composite steps do.
func writtenHash(p *recordv1.Plan) [sha256.Size]byte {
	written := &recordv1.Plan{}
	for _, step := range p.GetSteps() {
		if parents := step.GetParents(); parents == nil || parents[0].GetFirst() {
			written.Steps = append(written.Steps, plan.Written(step))
		}
	}
	return plan.StepsHash(written)
}

// writtenAs says whether a scenario of today has the tags of one in a run, but for those that composite steps have added to it.
func writtenAs(now, then *recordv1.Plan) bool {
	tags := then.GetTags()
	if slices.ContainsFunc(then.GetSteps(), func(step *recordv1.Step) bool { return step.GetParents() != nil }) {
		tags = tags[:min(len(tags), len(now.GetTags()))]
	}
	return slices.Equal(now.GetTags(), tags)
}
