package model

import (
	"cmp"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

// groups returns the sub-models. One with no order takes the suite's strength.
func (m *Model) groups(strength int) []solve.Group {
	groups := slices.Clone(m.subModels)
	for i, g := range groups {
		groups[i].Strength = cmp.Or(g.Strength, min(strength, len(g.Columns)))
	}
	return groups
}

// weights returns those of the inputs that have any.
func (m *Model) weights() map[int][]int {
	weights := map[int][]int{}
	for column, c := range m.Categories[:m.Inputs] {
		if !slices.ContainsFunc(c.Choices, func(choice *Choice) bool { return choice.weight > 1 }) {
			continue
		}
		for _, choice := range c.Choices {
			weights[column] = append(weights[column], choice.weight)
		}
	}
	return weights
}

func (m *Model) negativeIn(column int) *solve.Formula {
	var marked []bool
	for _, choice := range m.Categories[column].Choices {
		marked = append(marked, choice.negative)
	}
	return solve.In(column, marked)
}

// negatives says, for each input that has negative values, that one of them is chosen.
func (m *Model) negatives() []*solve.Formula {
	var negatives []*solve.Formula
	for column, c := range m.Categories[:m.Inputs] {
		if slices.ContainsFunc(c.Choices, func(choice *Choice) bool { return choice.negative }) {
			negatives = append(negatives, m.negativeIn(column))
		}
	}
	return negatives
}

// anyNegative holds in a test with a negative value. It is nil if the model has none.
func (m *Model) anyNegative() *solve.Formula {
	if negatives := m.negatives(); negatives != nil {
		return solve.Or(negatives...)
	}
	return nil
}

// oneNegative returns the rules that keep a second negative value out of a test.
func (m *Model) oneNegative() []*solve.Formula { return atMostOne(m.negatives()) }

// atMostOne halves the list, which takes far fewer terms than a rule for each pair.
func atMostOne(formulas []*solve.Formula) []*solve.Formula {
	if len(formulas) < 2 {
		return nil
	}
	first := formulas[:len(formulas)/2]
	second := formulas[len(formulas)/2:]
	notBoth := solve.Not(solve.And(solve.Or(first...), solve.Or(second...)))
	return append(slices.Concat(atMostOne(first), atMostOne(second)), notBoth)
}

func (c *Choice) values() []string { return append([]string{c.Value}, c.aliases...) }

// rotateAliases gives each use of a choice the next of its names, unless a person wrote one.
func (m *Model) rotateAliases(tests []Test) {
	uses := map[solve.Cell]int{}
	for i := range tests {
		test := &tests[i]
		if test.aliases == nil {
			test.aliases = map[int]string{}
		}
		for column, value := range test.Row {
			cell := solve.Cell{Column: column, Value: value}
			if value == solve.Open || m.choice(cell).aliases == nil {
				continue
			}
			if _, written := test.aliases[column]; !written {
				names := m.choice(cell).values()
				test.aliases[column] = names[uses[cell]%len(names)]
			}
			uses[cell]++
		}
	}
}

// findForcedResults aims at each choice of a result, in a test where the constraints allow no other.
func (a *analysis) findForcedResults() {
	for column := a.Inputs; column < len(a.Categories); column++ {
		ruledOut := a.ruledOut(column)
		for _, cell := range a.cells(column, column+1) {
			goal := a.is(cell)
			if a.valid.Find(goal) == nil {
				a.report(unyielded, a.choice(cell).Line, "no test can yield the result %q%s", a.say(cell), a.because(goal))
				continue
			}
			if ruledOut != nil {
				forced := solve.And(slices.Concat([]*solve.Formula{goal}, ruledOut[:cell.Value], ruledOut[cell.Value+1:])...)
				if a.valid.Find(forced) != nil {
					goal = forced
				}
			}
			a.aimAt(cell, solve.Goal{Formula: goal})
		}
	}
}

// ruledOut says, for each choice of a result, that it would break a constraint. It is nil if that takes too many terms.
func (a *analysis) ruledOut(result int) []*solve.Formula {
	rules := solve.And(slices.DeleteFunc(slices.Clone(a.rules), func(f *solve.Formula) bool { return !slices.Contains(f.Columns(), result) })...)
	ruledOut := make([]*solve.Formula, len(a.Categories[result].Choices))
	if len(ruledOut)*rules.Size() > maxTerms {
		return nil
	}
	for value := range ruledOut {
		ruledOut[value] = solve.Not(rules.Replace(func(column int, choices []bool) *solve.Formula {
			switch {
			case column != result:
				return solve.In(column, choices)
			case choices[value]:
				return solve.And()
			}
			return solve.Or()
		}))
	}
	return ruledOut
}

// deriveForced fills in each open result for which the constraints allow only one choice.
func (a *analysis) deriveForced(row solve.Row) {
	for column := a.Inputs; column < len(row); column++ {
		filled := a.valid.Filled(row)
		found := a.valid.Find(filled)
		if found != nil && a.valid.Find(filled, solve.Not(a.is(solve.Cell{Column: column, Value: found[column]}))) == nil {
			row[column] = found[column]
		}
	}
}
