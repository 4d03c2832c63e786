package solve

import (
	"errors"
	"slices"
	"time"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

// ErrTooHard says that a problem was given up.
var ErrTooHard = errors.New("the constraints are too hard to solve within the limit of work; simplify them, or split the model")

const (
	// The SAT solver cannot count its steps. So a question that takes it this long refuses the
	// whole problem: the clock never chooses between two answers.
	longestQuestion = 20 * time.Second
	// maxWork refuses a problem. A unit of work is some nanoseconds.
	maxWork = 4_000_000_000
)

// Space is the set of rows that break no rule. It is not for concurrent use.
type Space struct {
	sizes []int
	// rules has, for each column, those that speak of it.
	rules [][]*Formula

	sat      *gini.Gini
	truth    z.Lit
	cells    [][]z.Lit
	formulas map[*Formula]z.Lit
	literals int

	work int
	err  error
}

// NewSpace takes the number of values of each column.
func NewSpace(sizes []int, rules []*Formula) *Space {
	s := &Space{sizes: sizes, rules: make([][]*Formula, len(sizes)), sat: gini.New(), formulas: map[*Formula]z.Lit{}}
	s.truth = s.sat.Lit()
	s.clause(s.truth)
	for _, size := range sizes {
		s.cells = append(s.cells, s.oneOf(size))
	}
	for _, rule := range rules {
		s.clause(s.literal(rule))
		for _, column := range rule.Columns() {
			s.rules[column] = append(s.rules[column], rule)
		}
	}
	return s
}

// Err is [ErrTooHard] once a question was given up. No answer since then means anything.
func (s *Space) Err() error { return s.err }

func (s *Space) clause(literals ...z.Lit) {
	for _, m := range literals {
		s.sat.Add(m)
	}
	s.sat.Add(z.LitNull)
	s.literals += len(literals)
}

// oneOf makes n literals of which exactly one is true.
func (s *Space) oneOf(n int) []z.Lit {
	literals := []z.Lit{s.sat.Lit()}
	if n == 2 {
		s.clause(literals[0], s.truth)
		return append(literals, literals[0].Not())
	}
	earlier := literals[0]
	for range n - 1 {
		m, upTo := s.sat.Lit(), s.sat.Lit()
		s.clause(earlier.Not(), m.Not())
		s.clause(earlier.Not(), upTo)
		s.clause(m.Not(), upTo)
		literals, earlier = append(literals, m), upTo
	}
	s.clause(literals...)
	return literals
}

// literal returns one that implies f.
func (s *Space) literal(f *Formula) z.Lit {
	if m, ok := s.formulas[f]; ok {
		return m
	}
	var parts []z.Lit
	for v, in := range f.values {
		if in {
			parts = append(parts, s.cells[f.column][v])
		}
	}
	for _, part := range f.parts {
		parts = append(parts, s.literal(part))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	m := s.sat.Lit()
	if f.any || f.values != nil {
		s.clause(append(parts, m.Not())...)
	} else {
		for _, part := range append(parts, s.truth) {
			s.clause(m.Not(), part)
		}
	}
	s.formulas[f] = m
	return m
}

func (s *Space) ask(formulas []*Formula, cells []z.Lit) Row {
	if s.work += 1000 + 12*s.literals; s.work > maxWork {
		s.err = ErrTooHard
	}
	if s.err != nil {
		return nil
	}
	assumed := make([]z.Lit, 0, len(formulas)+len(cells))
	for _, f := range formulas {
		assumed = append(assumed, s.literal(f))
	}
	s.sat.Assume(append(assumed, cells...)...)
	switch s.sat.Try(longestQuestion) {
	case 0:
		s.err = ErrTooHard
	case 1:
		row := make(Row, len(s.sizes))
		for column, literals := range s.cells {
			row[column] = slices.IndexFunc(literals, s.sat.Value)
		}
		return row
	}
	return nil
}

// Find returns a row in which all formulas hold, or nil if there is none.
func (s *Space) Find(formulas ...*Formula) Row { return s.ask(formulas, nil) }

// Filled states the cells of a row that are not open.
func (s *Space) Filled(row Row) *Formula {
	var cells []*Formula
	for column, value := range row {
		if value != Open {
			cells = append(cells, Is(column, s.sizes[column], value))
		}
	}
	return And(cells...)
}

// near returns a row much like a valid one in which the formulas hold and which has the cells, or nil.
func (s *Space) near(like Row, formulas []*Formula, cells []Cell) Row {
	row := slices.Clone(like)
	for _, cell := range cells {
		row[cell.Column] = cell.Value
	}
	if allHold(formulas, row) && !slices.ContainsFunc(cells, func(c Cell) bool { return !allHold(s.rules[c.Column], row) }) {
		return row
	}
	var needed, wished []z.Lit
	for column, value := range row {
		if slices.Contains(cells, Cell{column, value}) {
			needed = append(needed, s.cells[column][value])
		} else {
			wished = append(wished, s.cells[column][value])
		}
	}
	fallback := s.ask(formulas, needed)
	for fallback != nil && s.err == nil {
		if row := s.ask(formulas, slices.Concat(needed, wished)); row != nil {
			return row
		}
		why, before := s.sat.Why(nil), len(wished)
		if wished = slices.DeleteFunc(wished, func(m z.Lit) bool { return slices.Contains(why, m) }); len(wished) == before {
			break
		}
	}
	return fallback
}
