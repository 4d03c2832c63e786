package catalog

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// maxShownCells bounds the tests that a review lists, by the size of their matrix.
const maxShownCells = 30_000

// suiteOf describes that of a selection of one model. It is nil for any other file, and for a model with faults.
func suiteOf(chosen *selection.Selection) (*apiv1.Suite, error) {
	if len(chosen.Documents) != 1 || !selection.IsModel(chosen.Files[0].URI) {
		return nil, nil
	}
	suite, err := selection.Suite(chosen.Files[0])
	if err != nil {
		return nil, err
	}
	described := &apiv1.Suite{Summary: suite.Summary(), Categories: suite.Names(), Inputs: uint32(suite.Inputs), Size: uint32(len(suite.Tests))}
	shown := min(len(suite.Tests), max(maxShownCells/len(suite.Coverage), 1))
	// The Gherkin has the tests that lack a result last, in an outline of their own.
	all := chosen.Documents[0].Scenarios
	filled := len(slices.DeleteFunc(slices.Clone(suite.Tests), model.Test.Unfilled))
	withResult := all[:filled]
	withoutResult := all[filled:]
	for _, test := range suite.Tests[:shown] {
		rest := &withResult
		if test.Unfilled() {
			rest = &withoutResult
		}
		scenario := (*rest)[0]
		*rest = (*rest)[1:]
		described.Tests = append(described.Tests, &apiv1.Suite_Test{
			Choices: suite.Choices(test), Line: scenario.Plan.GetLine(), WrittenLine: uint32(test.Line), Unfilled: test.Unfilled(),
		})
	}
	for _, c := range suite.Coverage {
		covered := &apiv1.Suite_Coverage{Of: c.Of, Line: uint32(c.Line)}
		n, _ := slices.BinarySearch(c.Tests, shown+1)
		for _, test := range c.Tests[:n] {
			covered.Tests = append(covered.Tests, uint32(test))
		}
		described.Coverage = append(described.Coverage, covered)
	}
	if shown == len(suite.Tests) && !suite.LeavesOut() {
		described.Section = suite.Section()
	}
	return described, nil
}
