package model

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

// Finding is something that a person should look at. It does not stop the suite.
type Finding struct {
	URI     string `json:"file"`
	Line    int    `json:"line"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// The kinds of findings.
const (
	disagreement = "disagreement"
	impossible   = "impossible"
	noResult     = "no-result"
	unyielded    = "unused-result"
	invalidRow   = "invalid-row"
	otherColumn  = "unknown-column"
)

// UnknownName is the kind of finding for a parameter or a value that a PICT model names and lacks.
const UnknownName = "unknown-name"

func (f Finding) String() string { return fmt.Sprintf("%s:%d: %s", f.URI, f.Line, f.Message) }

// target is a thing that the criterion asks for.
type target struct {
	label string
	line  int
	// shown holds in a finished test that covers it. The goals make a generated row such a test.
	shown *solve.Formula
	goals []solve.Goal
	once  bool
	// constraint is its position, or -1 for a choice.
	constraint int
}

// analysis is what follows from a model's constraints. To the solver, a result is a column
// like any other. But a test expects only a result that some constraint states outright.
type analysis struct {
	*Model
	// rules has one formula for each constraint. valid is the space under all of them, and free under none.
	rules       []*solve.Formula
	valid, free *solve.Space
	// stated has the cells that each constraint's "then" states.
	stated [][]solve.Cell
	// known has each constraint's condition in terms of the inputs alone.
	known    []*solve.Formula
	targets  []target
	findings []Finding
	// tries is what is left for showing that a set of constraints is the smallest.
	tries int
}

func (m *Model) analyse() (*analysis, error) {
	a := &analysis{Model: m, known: make([]*solve.Formula, len(m.constraints)), findings: append([]Finding{}, m.remarks...), tries: 20_000}
	for _, c := range m.constraints {
		a.rules = append(a.rules, solve.Or(solve.Not(c.when), c.then))
		a.stated = append(a.stated, c.then.Cells())
	}
	if err := a.resolveAll(); err != nil {
		return nil, err
	}
	a.valid = solve.NewSpace(m.sizes(), append(m.oneNegative(), a.rules...))
	a.free = solve.NewSpace(m.sizes(), m.oneNegative())
	if a.free.Find() == nil {
		return nil, m.fault(1, "no test is possible: two parameters have only negative values, and a test has at most one; add a valid value")
	}
	if a.valid.Find() == nil && a.valid.Err() == nil {
		blamed := a.blame(solve.And())
		return nil, m.fault(m.constraints[blamed[0]].line, "no test is possible, because of %s", m.cite(blamed...))
	}
	a.findChoices()
	if m.rulesOnly {
		a.findForcedResults()
	} else {
		a.findConditions()
		a.findDisagreements()
		a.findResults()
	}
	return a, a.tooHard()
}

func (a *analysis) resolveAll() error {
	if a.rulesOnly {
		return nil
	}
	terms := 0
	for i, c := range a.constraints {
		if err := a.resolve(i, nil); err != nil {
			return err
		}
		terms += a.known[i].Size()
		if terms > maxTerms {
			return a.fault(c.line, "with the results in them spelt out, the conditions pass %d terms here; split the model", maxTerms)
		}
	}
	return nil
}

func (a *analysis) tooHard() error {
	if a.valid.Err() != nil || a.free.Err() != nil {
		return a.fault(1, "%v", solve.ErrTooHard)
	}
	return nil
}

func (a *analysis) report(kind string, line int, format string, args ...any) {
	a.findings = append(a.findings, Finding{a.URI, line, kind, fmt.Sprintf(format, args...)})
}

// givers returns the constraints that state one of the marked choices of a result. If choices is nil, any choice counts.
func (a *analysis) givers(column int, choices []bool) []int {
	var givers []int
	for i, cells := range a.stated {
		if slices.ContainsFunc(cells, func(c solve.Cell) bool { return c.Column == column && (choices == nil || choices[c.Value]) }) {
			givers = append(givers, i)
		}
	}
	return givers
}

// given holds where one of the constraints applies.
func (a *analysis) given(givers []int) *solve.Formula {
	return solve.Or(pick(a.known, givers)...)
}

// resolve replaces each result in a condition by the conditions that give it.
func (a *analysis) resolve(i int, path []int) (err error) {
	if a.known[i] != nil {
		return nil
	}
	if from := slices.Index(path, i); from >= 0 {
		return a.fault(a.constraints[i].line, "a result depends on itself, through %s; base one condition on categories", a.cite(path[from:]...))
	}
	a.known[i] = a.constraints[i].when.Replace(func(column int, choices []bool) *solve.Formula {
		if column < a.Inputs {
			return solve.In(column, choices)
		}
		givers := a.givers(column, choices)
		for _, giver := range givers {
			if err == nil {
				err = a.resolve(giver, append(path, i))
			}
		}
		if err != nil {
			return solve.Or()
		}
		return a.given(givers)
	})
	return err
}

// derive fills in the open results that constraints give.
func (a *analysis) derive(row solve.Row) {
	if a.rulesOnly {
		a.deriveForced(row)
		return
	}
	for more := a.Inputs < len(row); more; {
		more = false
		for i, c := range a.constraints {
			for _, cell := range a.stated[i] {
				if cell.Column >= a.Inputs && row[cell.Column] == solve.Open && c.when.Holds(row) {
					row[cell.Column] = cell.Value
					more = true
				}
			}
		}
	}
}

// blame returns the fewest constraints that rule f out, or more once that has taken too much work.
func (a *analysis) blame(f *solve.Formula) []int {
	// Each try costs more in a larger model.
	cost := 1 + len(a.rules)/10
	return solve.Blame(len(a.rules), a.tries/cost, func(set []int) bool {
		a.tries -= cost
		return !a.free.Strained() && a.free.Find(append(pick(a.rules, set), f)...) == nil
	})
}

// because ends a sentence that says that f is impossible.
func (a *analysis) because(f *solve.Formula) string {
	if len(a.findings) >= maxFaults || a.free.Strained() {
		return ""
	}
	if blamed := a.blame(f); len(blamed) > 0 {
		return ", because of " + a.cite(blamed...)
	}
	return ""
}

func pick[T any](all []T, set []int) []T {
	picked := make([]T, len(set))
	for i, at := range set {
		picked[i] = all[at]
	}
	return picked
}
