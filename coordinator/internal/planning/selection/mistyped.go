package selection

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

// MistypedSteps returns the description lines that start almost like a step, and go on exactly like one.
// It adds the first steps that have a keyword in another letter case, and go on like none.
func (s *Selection) MistypedSteps(c *catalog.Catalog) []*gherkin.Error {
	planner := plan.New(c.WithProject(s.Composites))
	var errs []*gherkin.Error
	for _, d := range s.Documents {
		matches := func(text string) bool { return planner.Matches(text, d.Language()) }
		for _, suspect := range d.Suspects {
			// A line may have several readings.
			reported := len(errs) > 0 && errs[len(errs)-1].URI == d.URI && errs[len(errs)-1].Line == suspect.Error.Line
			if !reported && slices.ContainsFunc(suspect.Texts(), matches) {
				errs = append(errs, suspect.Error)
			}
		}
	}
	return append(errs, s.doubts(planner)...)
}

// doubts returns those of the steps that no pattern matches in any scenario.
func (s *Selection) doubts(planner *plan.Planner) []*gherkin.Error {
	var doubts []*gherkin.Error
	matched := map[*gherkin.Error]bool{}
	for _, scenario := range s.Scenarios {
		for _, step := range scenario.Plan.GetSteps() {
			doubt := scenario.Doubt(step.GetLine())
			isStep, seen := matched[doubt]
			if doubt == nil || isStep {
				continue
			}
			if !seen {
				doubts = append(doubts, doubt)
			}
			matched[doubt] = planner.Matches(step.GetText(), step.GetLanguage())
		}
	}
	return slices.DeleteFunc(doubts, func(doubt *gherkin.Error) bool { return matched[doubt] })
}
