package model

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

// cells returns the choices of the categories from one position up to another.
func (m *Model) cells(from, to int) []solve.Cell {
	var cells []solve.Cell
	for column := from; column < to; column++ {
		for value := range m.Categories[column].Choices {
			cells = append(cells, solve.Cell{Column: column, Value: value})
		}
	}
	return cells
}

func (a *analysis) aimAt(cell solve.Cell, goals ...solve.Goal) {
	choice := a.choice(cell)
	a.targets = append(a.targets, target{label: a.say(cell), line: choice.Line, shown: a.is(cell), goals: goals, once: choice.Once, constraint: -1})
}

func (a *analysis) findChoices() {
	occurs := a.valid.Occurring(a.Inputs)
	for _, cell := range a.cells(0, a.Inputs) {
		if choice := a.choice(cell); occurs[cell.Column][cell.Value] {
			a.aimAt(cell, solve.Goal{Formula: a.is(cell), Once: choice.Once})
		} else {
			a.report(impossible, choice.Line, "%q can never occur%s", a.say(cell), a.because(a.is(cell)))
		}
	}
}

func (a *analysis) findConditions() {
	for i, c := range a.constraints {
		switch {
		case a.valid.Find(a.known[i]) != nil:
			label := fmt.Sprintf("constraint %d", i+1)
			a.targets = append(a.targets, target{label: label, line: c.line, shown: c.when, goals: []solve.Goal{{Formula: a.known[i]}}, constraint: i})
		case a.free.Find(c.when) == nil:
			a.report(impossible, c.line, "constraint %d can never be exercised: its condition contradicts itself", i+1)
		case a.free.Find(a.known[i]) == nil:
			a.report(impossible, c.line, "constraint %d can never be exercised: no constraint yields what its condition asks for", i+1)
		default:
			a.report(impossible, c.line, "constraint %d can never be exercised%s", i+1, a.because(a.known[i]))
		}
	}
}

func (a *analysis) findResults() {
	possible := a.valid.Occurring(a.Inputs)
	for column := a.Inputs; column < len(a.Categories); column++ {
		result := a.Categories[column]
		givers := a.givers(column, nil)
		if givers == nil {
			a.report(noResult, result.Line, "no constraint gives a result for %q", result.Name)
			continue
		}
		for _, cell := range a.cells(column, column+1) {
			a.findYield(cell)
		}
		given := a.valid.Occurring(a.Inputs, a.given(givers))
		for _, cell := range a.cells(0, a.Inputs) {
			if possible[cell.Column][cell.Value] && !given[cell.Column][cell.Value] {
				a.report(noResult, a.choice(cell).Line, "no constraint gives a result for %q when %s", result.Name, a.say(cell))
			}
		}
	}
}

func (a *analysis) findYield(cell solve.Cell) {
	only := make([]bool, len(a.Categories[cell.Column].Choices))
	only[cell.Value] = true
	choice := a.choice(cell)
	givers := a.givers(cell.Column, only)
	switch yield := a.given(givers); {
	case givers == nil:
		a.report(unyielded, choice.Line, "no constraint yields the result %q", a.say(cell))
	case a.valid.Find(yield) == nil:
		a.report(unyielded, choice.Line, "no test can yield the result %q%s", a.say(cell), a.because(yield))
	case choice.Once:
		a.aimAt(cell, solve.Goal{Formula: a.is(cell), Once: true})
	default:
		// Exercising the constraints that give it covers it.
		a.aimAt(cell)
	}
}
