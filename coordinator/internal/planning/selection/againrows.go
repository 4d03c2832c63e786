package selection

import (
	"fmt"
	"slices"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

// findRow returns what a row of an outline has become, or nil if that is in doubt.
func findRow(wanted *gherkin.Scenario, passed int, before, today []*gherkin.Scenario) *gherkin.Scenario {
	i := slices.Index(before, wanted)
	othersStay := len(before) == len(today) && slices.EqualFunc(before[:i], today[:i], sameCells) && slices.EqualFunc(before[i+1:], today[i+1:], sameCells)
	if othersStay {
		return today[i]
	}
	if twins := withCells(today, wanted); len(twins) > 0 {
		return amongTwins(wanted, withCells(before, wanted), twins)
	}
	return correctedRow(wanted, passed, before, today)
}

func valuesOf(row *messages.TableRow) []string {
	var values []string
	for _, cell := range row.Cells {
		values = append(values, cell.Value)
	}
	return values
}

func cellsOf(s *gherkin.Scenario) []string {
	if s.Row == nil {
		return nil
	}
	return valuesOf(s.Row)
}

func sameCells(a, b *gherkin.Scenario) bool { return slices.Equal(cellsOf(a), cellsOf(b)) }

func withCells(all []*gherkin.Scenario, of *gherkin.Scenario) []*gherkin.Scenario {
	return slices.DeleteFunc(slices.Clone(all), func(other *gherkin.Scenario) bool { return !sameCells(other, of) })
}

// amongTwins tells rows with the same cells apart by their order. If one has been added, they must all come to the same.
func amongTwins(wanted *gherkin.Scenario, before, today []*gherkin.Scenario) *gherkin.Scenario {
	differs := func(other *gherkin.Scenario) bool {
		return !plan.SameSteps(other.Plan, today[0].Plan) || !slices.Equal(other.Plan.GetTags(), today[0].Plan.GetTags())
	}
	if len(today) < len(before) || len(today) > len(before) && slices.ContainsFunc(today, differs) {
		return nil
	}
	return today[slices.Index(before, wanted)]
}

// correctedRow chooses among the new rows that stand where the old one did, between the same unchanged rows.
// It must be more like the old one than the other new ones are, and more like that than like any other row that is gone.
func correctedRow(wanted *gherkin.Scenario, passed int, before, today []*gherkin.Scenario) *gherkin.Scenario {
	gone, places := changedRows(before, today)
	added, newPlaces := changedRows(today, before)
	candidates := mostAlike(added, wanted)
	candidates = slices.DeleteFunc(candidates, func(row *gherkin.Scenario) bool { return newPlaces[row] != places[wanted] })
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(row *gherkin.Scenario) bool { return !beginAlike(row, wanted, passed) })
	}
	if len(candidates) != 1 || !slices.Equal(mostAlike(gone, candidates[0]), []*gherkin.Scenario{wanted}) {
		return nil
	}
	return candidates[0]
}

// changedRows returns the rows that some others lack. The place of each is the cells of the last row above it that they have.
func changedRows(rows, others []*gherkin.Scenario) (changed []*gherkin.Scenario, places map[*gherkin.Scenario]string) {
	known := map[string]bool{}
	for _, other := range others {
		known[fmt.Sprintf("%q", cellsOf(other))] = true
	}
	places = map[*gherkin.Scenario]string{}
	above := ""
	for _, row := range rows {
		if cells := fmt.Sprintf("%q", cellsOf(row)); known[cells] {
			above = cells
			continue
		}
		changed = append(changed, row)
		places[row] = above
	}
	return changed, places
}

// mostAlike returns the rows that share the most cells with one.
func mostAlike(rows []*gherkin.Scenario, to *gherkin.Scenario) []*gherkin.Scenario {
	most := 0
	for _, row := range rows {
		most = max(most, sharedCells(row, to))
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row *gherkin.Scenario) bool { return sharedCells(row, to) < most })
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

func beginAlike(a, b *gherkin.Scenario, steps int) bool {
	own := a.Plan.GetSteps()
	others := b.Plan.GetSteps()
	return slices.EqualFunc(own[:min(steps, len(own))], others[:min(steps, len(others))], plan.SameText)
}
