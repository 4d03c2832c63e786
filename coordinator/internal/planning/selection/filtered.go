package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Filtered counts the scenarios of all shards that touch the filter's names, and that its tags and names leave out.
// As the filter was asked for, they are allowed. It is nil if there are none.
func (s *Selection) Filtered(c *catalog.Catalog) *recordv1.NotChecked {
	if len(s.Filter.Touching) == 0 {
		return nil
	}
	keep, err := s.Filter.compile()
	if err != nil {
		// No selection is made with such a filter.
		return nil
	}
	tagged := s.withTags(c)
	rest := slices.DeleteFunc(slices.Clone(s.named), func(scenario *gherkin.Scenario) bool { return keep(tagged(scenario.Plan)) })
	if len(rest) == 0 {
		return nil
	}
	n := len(s.reasons(s.judge(c), rest))
	if n == 0 {
		return nil
	}
	return &recordv1.NotChecked{Scenarios: uint32(n), Reason: "left out by " + s.Filter.describe(), Allowed: true}
}

func (f Filter) describe() string {
	var parts []string
	for _, tags := range f.Tags {
		if tags != "" {
			parts = append(parts, fmt.Sprintf("the tags %q", tags))
		}
	}
	if f.Names != nil {
		parts = append(parts, fmt.Sprintf("the name %q", strings.Join(f.Names, "|")))
	}
	return strings.Join(parts, " and ")
}
