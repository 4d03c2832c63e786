package gherkin

import (
	"fmt"
	"iter"
	"strings"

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

const (
	maxScenarioSteps = 2000
	maxExpandedBytes = 256 << 20
	// stepOverhead is about what a step costs in memory, apart from its text.
	stepOverhead = 200
)

// checkSize refuses a small file that its outlines and backgrounds would blow up,
// before that happens.
func (d *Document) checkSize() error {
	var backgroundBytes, backgroundSteps int
	for p := range parts(d.AST.Feature) {
		if p.background != nil {
			size, _ := measure(p.background.Steps)
			backgroundBytes, backgroundSteps = max(backgroundBytes, size), max(backgroundSteps, len(p.background.Steps))
		}
		if p.scenario == nil {
			continue
		}
		at := &Error{URI: d.URI, Line: int(p.scenario.Location.Line), Column: int(p.scenario.Location.Column)}
		if len(p.scenario.Steps)+backgroundSteps > maxScenarioSteps {
			at.Message = fmt.Sprintf("the scenario has more than %d steps; split it", maxScenarioSteps)
			return at
		}
		if d.Size += expandedSize(p.scenario, backgroundBytes); d.Size > maxExpandedBytes {
			at.Message = fmt.Sprintf("with its examples filled in, the file passes %d MiB here; split it", maxExpandedBytes>>20)
			return at
		}
	}
	return nil
}

func expandedSize(scenario *messages.Scenario, background int) int {
	size, placeholders := measure(scenario.Steps)
	total := size + background
	for _, examples := range scenario.Examples {
		for _, row := range examples.TableBody {
			widest := 0
			for _, cell := range row.Cells {
				widest = max(widest, len(cell.Value))
			}
			total += size + background + placeholders*widest
		}
	}
	return total
}

func measure(steps []*messages.Step) (size, placeholders int) {
	for _, step := range steps {
		for text := range texts(step) {
			size, placeholders = size+stepOverhead+len(text), placeholders+strings.Count(text, "<")
		}
	}
	return size, placeholders
}

// texts yields each text of a step that an outline fills in.
func texts(step *messages.Step) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(step.Text) || step.DocString != nil && !yield(step.DocString.Content) || step.DataTable == nil {
			return
		}
		for _, row := range step.DataTable.Rows {
			for _, cell := range row.Cells {
				if !yield(cell.Value) {
					return
				}
			}
		}
	}
}
