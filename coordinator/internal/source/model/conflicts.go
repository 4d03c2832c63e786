package model

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

// maxProbes bounds the search for three or more constraints that disagree.
const maxProbes = 200

// findDisagreements reports constraints that demand different things of a test that is otherwise possible.
func (a *analysis) findDisagreements() {
	conditions := make([][]solve.Cell, len(a.constraints))
	columns := make([][]int, len(a.constraints))
	var onInputs []int
	for i, c := range a.constraints {
		conditions[i] = c.when.Cells()
		columns[i] = c.then.Columns()
		if slices.Max(columns[i]) < a.Inputs {
			onInputs = append(onInputs, i)
		}
	}
	var agreeing []*solve.Formula
	for j, second := range a.constraints {
		for i := range j {
			if solve.Clash(conditions[i], conditions[j]) || !slices.ContainsFunc(columns[i], func(c int) bool { return slices.Contains(columns[j], c) }) ||
				!a.contradict(i, j) {
				continue
			}
			others := slices.DeleteFunc(slices.Clone(onInputs), func(k int) bool { return k == i || k == j })
			both := solve.And(a.known[i], a.known[j])
			row := a.free.Find(append(pick(a.rules, others), both)...)
			if row == nil {
				continue
			}
			a.reportDisagreement([]int{i, j}, cellsOf(row, both.Columns()))
			agreeing = append(agreeing, solve.Not(both))
			if len(agreeing) == maxFaults {
				a.report(disagreement, second.line, "more constraints may disagree; only the first %d pairs are reported", maxFaults)
				return
			}
		}
	}
	a.findWiderDisagreements(onInputs, agreeing)
}

func (a *analysis) reportDisagreement(constraints []int, when []solve.Cell) {
	a.report(disagreement, a.constraints[slices.Max(constraints)].line, "%s overlap and disagree when %s; no test has that", a.cite(constraints...), a.say(when...))
}

func cellsOf(row solve.Row, columns []int) []solve.Cell {
	cells := make([]solve.Cell, len(columns))
	for i, column := range columns {
		cells[i] = solve.Cell{Column: column, Value: row[column]}
	}
	return cells
}

// contradict says whether the demands of two constraints are each possible, but not together.
func (a *analysis) contradict(i, j int) bool {
	first := a.constraints[i].then
	second := a.constraints[j].then
	if solve.Clash(a.stated[i], a.stated[j]) {
		return true
	}
	if first.Size() == 1 && second.Size() == 1 && len(a.stated[i]) == 1 && len(a.stated[j]) == 1 {
		return false
	}
	return a.free.Find(first, second) == nil && a.free.Find(first) != nil && a.free.Find(second) != nil
}

// findWiderDisagreements looks for inputs that leave no possible result, though no two constraints disagree on them.
// Each probe that does have results rules out all inputs for which those results would do.
func (a *analysis) findWiderDisagreements(onInputs []int, unexplained []*solve.Formula) {
	var onResults []*solve.Formula
	for i, rule := range a.rules {
		if slices.Contains(onInputs, i) {
			unexplained = append(unexplained, rule)
		} else {
			onResults = append(onResults, rule)
		}
	}
	all := solve.And(onResults...)
	space := solve.NewSpace(a.sizes(), unexplained)
	unexplained = nil
	var reported [][]int
	for range min(maxProbes, maxTerms/all.Size()) {
		probe := space.Find(unexplained...)
		if probe == nil || space.Strained() || a.free.Strained() {
			return
		}
		inputs := a.valid.Filled(probe[:a.Inputs])
		if whole := a.valid.Find(inputs); whole != nil {
			unexplained = append(unexplained, solve.Not(a.withResults(all, whole)))
			continue
		}
		blamed := a.blame(inputs)
		columns := slices.DeleteFunc(solve.And(pick(a.rules, blamed)...).Columns(), func(column int) bool { return column >= a.Inputs })
		when := cellsOf(probe, columns)
		unexplained = append(unexplained, solve.Not(a.all(when)))
		// A constraint that goes from a result back to a category is meant to forbid.
		if len(blamed) > 1 && !slices.ContainsFunc(blamed, func(i int) bool { return slices.Contains(onInputs, i) }) &&
			!slices.ContainsFunc(reported, func(earlier []int) bool { return slices.Equal(earlier, blamed) }) {
			reported = append(reported, blamed)
			a.reportDisagreement(blamed, when)
		}
	}
}

func (a *analysis) all(cells []solve.Cell) *solve.Formula {
	parts := make([]*solve.Formula, len(cells))
	for i, cell := range cells {
		parts[i] = a.is(cell)
	}
	return solve.And(parts...)
}

// withResults fills a row's results into a formula.
func (a *analysis) withResults(f *solve.Formula, row solve.Row) *solve.Formula {
	return f.Replace(func(column int, choices []bool) *solve.Formula {
		switch {
		case column < a.Inputs:
			return solve.In(column, choices)
		case choices[row[column]]:
			return solve.And()
		}
		return solve.Or()
	})
}
