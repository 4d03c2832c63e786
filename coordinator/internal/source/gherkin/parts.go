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
