package plan

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/tags"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const mappingTag = "@mapping:"

// SteeredAlike says whether a scenario, whose steps are bound, would run the same code with some other tags.
// Tags choose teams, mappings and hooks.
func (p *Planner) SteeredAlike(scenario *recordv1.Plan, other []string) bool {
	own := scenario.GetTags()
	if !sameSet(Preferred(own), Preferred(other)) || !sameSet(mappings(own), mappings(other)) {
		return false
	}
	for _, m := range p.participants(scenario.GetSteps()) {
		for _, hook := range m.GetHooks() {
			// The manifest's tag expressions were checked when it was read.
			selects, _ := tags.Parse(hook.GetTags())
			if selects.Matches(own) != selects.Matches(other) {
				return false
			}
		}
	}
	return true
}

func mappings(all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(tag string) bool { return !strings.HasPrefix(tag, mappingTag) })
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}
