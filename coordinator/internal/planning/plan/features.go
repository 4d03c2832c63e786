package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// countSiblings tells each hook that reads its feature how many scenarios of that, and of its rule, have the hook.
// So a host knows when a feature is over.
func countSiblings(scenarios []*recordv1.Plan) {
	type group struct {
		team, hook, uri string
		// rule is the line of one, or 0 for the whole feature.
		rule uint32
	}
	groups := map[group][]*recordv1.Binding{}
	for _, s := range scenarios {
		for _, step := range s.GetSteps() {
			hook := Owner(step)
			if !hook.GetReadsFeature() {
				continue
			}
			g := group{team: hook.GetTeam(), hook: hook.GetDefinitionId(), uri: s.GetUri()}
			groups[g] = append(groups[g], hook)
			if s.GetRule() != nil {
				g.rule = s.GetRule().GetLine()
				groups[g] = append(groups[g], hook)
			}
		}
	}
	for g, hooks := range groups {
		for _, hook := range hooks {
			if g.rule == 0 {
				hook.FeatureScenarios = uint32(len(hooks))
			} else {
				hook.RuleScenarios = uint32(len(hooks))
			}
		}
	}
}

// NeedsInstances says whether a step is a hook for each instance, and has not been given its own yet.
func NeedsInstances(step *recordv1.Step) bool {
	return Owner(step).GetPerInstance() && Owner(step).GetInstance() == nil
}

// ForInstances puts one hook for each of some instances in the place of the current one.
func ForInstances(at Position, instances []*recordv1.Instance) *recordv1.Replanned {
	var each []*recordv1.Step
	for _, instance := range instances {
		hook := proto.CloneOf(at.Ahead[0])
		Owner(hook).Instance = instance
		each = append(each, hook)
	}
	return &recordv1.Replanned{Steps: slices.Concat(each, at.Ahead[1:])}
}
