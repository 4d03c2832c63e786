package selection

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// FindAgain returns what a scenario of an earlier selection has become, after its file may have been edited. It fails if there is any doubt.
// A scenario may move, but keeps its name and its rule. Those of one name are told apart by their rows of examples, and then by their order.
func (s *Selection) FindAgain(earlier *Selection, p *recordv1.Plan) (*recordv1.Plan, error) {
	i := slices.IndexFunc(earlier.Scenarios, func(other *gherkin.Scenario) bool { return other.Plan.GetKey() == p.GetKey() })
	if i < 0 {
		return nil, fmt.Errorf("this version does not find the scenario in %s as the run has that", p.GetUri())
	}
	wanted := earlier.Scenarios[i]
	before := earlier.namesakes(wanted)
	today := s.namesakes(wanted)
	if len(today) == 0 {
		return nil, fmt.Errorf("%s has no scenario %q any more. Keep its name and its rule until it has ended", p.GetUri(), wanted.Definition.Name)
	}
	var found *gherkin.Scenario
	if twins := withRow(today, wanted); len(twins) > 0 {
		found = amongTwins(wanted, withRow(before, wanted), twins)
	} else {
		found = editedRow(wanted, before, today)
	}
	if found == nil {
		return nil, fmt.Errorf("%s has several scenarios or rows called %q, and after the edit nobody can tell which this one is. Change no other of them",
			p.GetUri(), wanted.Definition.Name)
	}
	return found.Plan, nil
}

func (s *Selection) namesakes(of *gherkin.Scenario) []*gherkin.Scenario {
	return slices.DeleteFunc(slices.Clone(s.Scenarios), func(other *gherkin.Scenario) bool {
		return other.Plan.GetUri() != of.Plan.GetUri() || other.Plan.GetRule().GetName() != of.Plan.GetRule().GetName() || other.Definition.Name != of.Definition.Name
	})
}

func cellsOf(s *gherkin.Scenario) []string {
	if s.Row == nil {
		return nil
	}
	var cells []string
	for _, cell := range s.Row.Cells {
		cells = append(cells, cell.Value)
	}
	return cells
}

func withRow(all []*gherkin.Scenario, of *gherkin.Scenario) []*gherkin.Scenario {
	cells := cellsOf(of)
	return slices.DeleteFunc(slices.Clone(all), func(other *gherkin.Scenario) bool { return !slices.Equal(cellsOf(other), cells) })
}

// amongTwins goes by the order, if each of the others is still in its place, or is now written as that one is.
func amongTwins(wanted *gherkin.Scenario, before, today []*gherkin.Scenario) *gherkin.Scenario {
	if len(before) != len(today) {
		return nil
	}
	found := today[slices.Index(before, wanted)]
	for i, other := range today {
		if !plan.SameSteps(other.Plan, before[i].Plan) && !plan.SameSteps(other.Plan, found.Plan) {
			return nil
		}
	}
	return found
}

// editedRow returns the new row that stands where an old one did, if no row has moved and no other new one is as like it.
func editedRow(wanted *gherkin.Scenario, before, today []*gherkin.Scenario) *gherkin.Scenario {
	if len(before) != len(today) {
		return nil
	}
	found := today[slices.Index(before, wanted)]
	old := map[string]bool{}
	for _, other := range before {
		old[fmt.Sprintf("%q", cellsOf(other))] = true
	}
	for i, other := range today {
		if slices.Equal(cellsOf(other), cellsOf(before[i])) {
			continue
		}
		moved := old[fmt.Sprintf("%q", cellsOf(other))]
		if moved || other != found && sharedCells(other, wanted) >= sharedCells(found, wanted) {
			return nil
		}
	}
	return found
}

func sharedCells(a, b *gherkin.Scenario) int {
	own := cellsOf(a)
	n := 0
	for i, cell := range cellsOf(b) {
		if i < len(own) && own[i] == cell {
			n++
		}
	}
	return n
}
