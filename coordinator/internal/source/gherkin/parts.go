package gherkin

import (
	"iter"

	messages "github.com/cucumber/messages/go/v34"
)

// part is a background, a scenario, or the heading of a rule. The first two carry
// the rule that they stand in, if any.
type part struct {
	rule       *messages.Rule
	background *messages.Background
	scenario   *messages.Scenario
}

// parts walks a feature in the order of its lines.
func parts(feature *messages.Feature) iter.Seq[part] {
	return func(yield func(part) bool) {
		for _, child := range feature.Children {
			if !yield(part{child.Rule, child.Background, child.Scenario}) {
				return
			}
			if child.Rule == nil {
				continue
			}
			for _, inner := range child.Rule.Children {
				if !yield(part{child.Rule, inner.Background, inner.Scenario}) {
					return
				}
			}
		}
	}
}

func (p part) steps() []*messages.Step {
	if p.background != nil {
		return p.background.Steps
	}
	if p.scenario != nil {
		return p.scenario.Steps
	}
	return nil
}

func (p part) exampleCells() []*messages.TableCell {
	if p.scenario == nil {
		return nil
	}
	var cells []*messages.TableCell
	for _, examples := range p.scenario.Examples {
		for _, row := range examples.TableBody {
			cells = append(cells, row.Cells...)
		}
	}
	return cells
}
