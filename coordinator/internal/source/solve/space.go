package solve

import (
	"errors"
	"slices"

	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

// ErrTooHard says that a problem was given up.
var ErrTooHard = errors.New("the constraints are too hard to solve within the limit of work; simplify them, or split the model")

const (
	// maxWork is the work after which a problem is given up as too hard. A unit of work is a nanosecond or two.
	maxWork = 4_000_000_000
	// maxConflicts is the same limit for the conflicts in one question. Each leaves a clause behind, which slows all that follows.
	maxConflicts = 5000
)

// Space is the set of rows that break no rule. It is not for concurrent use.
//
// The SAT library can bound its own search only by the clock. So it is used one step at a time: it
// propagates a guess and learns from a conflict, while the space makes the guesses and counts them.
type Space struct {
	sizes []int
	// rules has, for each column, those that speak of it.
	rules [][]*Formula
	// given has each rule once.
	given []*Formula

	sat *gini.Gini
	// allRules implies all rules. They are assumed, not asserted, so that the clauses alone never conflict.
	allRules z.Lit
	cells    [][]z.Lit
	columnOf map[z.Lit]int
	formulas map[*Formula]z.Lit
	// order has the columns of the latest conflicts first. last is the latest row that was found.
	order []int
	last  Row

	literals, conflicts, work int
	err                       error
}

// NewSpace takes the number of values of each column.
func NewSpace(sizes []int, rules []*Formula) *Space {
	s := &Space{
		sizes: sizes, rules: make([][]*Formula, len(sizes)), given: rules, sat: gini.New(),
		columnOf: map[z.Lit]int{}, formulas: map[*Formula]z.Lit{}, last: make(Row, len(sizes)),
	}
	// While one variable stays open, the library does not check each answer again.
	s.sat.Lit()
	s.allRules = s.sat.Lit()
	for column, size := range sizes {
		s.cells = append(s.cells, s.oneOf(size))
		s.order = append(s.order, column)
		for _, m := range s.cells[column] {
			s.columnOf[m] = column
		}
	}
	for _, rule := range rules {
		s.clause(s.allRules.Not(), s.literal(rule))
		for _, column := range rule.Columns() {
			s.rules[column] = append(s.rules[column], rule)
		}
	}
	return s
}

// Err is [ErrTooHard] once a question was given up. No answer since then means anything.
func (s *Space) Err() error { return s.err }

// Strained says that so much work has been spent that optional questions should no longer be asked.
func (s *Space) Strained() bool { return s.work > maxWork/8 }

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
		return append(literals, literals[0].Not())
	}
	earlier := literals[0]
	for range n - 1 {
		m := s.sat.Lit()
		upTo := s.sat.Lit()
		s.clause(earlier.Not(), m.Not())
		s.clause(earlier.Not(), upTo)
		s.clause(m.Not(), upTo)
		literals = append(literals, m)
		earlier = upTo
	}
	s.clause(literals...)
	return literals
}

// literal returns one that implies f, and that propagation makes false in a full row where f is.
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
		for _, part := range parts {
			s.clause(m.Not(), part)
		}
	}
	s.formulas[f] = m
	return m
}

// assumptions appends the literals that make the formulas hold.
func (s *Space) assumptions(literals []z.Lit, formulas []*Formula) []z.Lit {
	for _, f := range formulas {
		if f.values == nil && !f.any {
			literals = s.assumptions(literals, f.parts)
		} else {
			literals = append(literals, s.literal(f))
		}
	}
	return literals
}

// questionWork is about what one guess takes.
func (s *Space) questionWork() int { return 300 + 40*len(s.sizes) + 4*s.literals + 4*s.conflicts }

// ask returns a valid row much like the given one, with the cells and the formulas true, or nil if there is none.
func (s *Space) ask(like Row, formulas []*Formula, cells ...Cell) Row {
	needed := s.assumptions([]z.Lit{s.allRules}, formulas)
	row := slices.Clone(like)
	for _, cell := range cells {
		needed = append(needed, s.cells[cell.Column][cell.Value])
		row[cell.Column] = cell.Value
	}
	for before := s.conflicts; s.err == nil; {
		s.work += s.questionWork() + 10*len(needed)
		if s.work > maxWork || s.conflicts-before > maxConflicts {
			s.err = ErrTooHard
		}
		s.sat.Assume(needed...)
		for _, column := range s.order {
			s.sat.Assume(s.cells[column][row[column]])
		}
		result, _ := s.sat.Test(nil)
		impossible := result < 0 && slices.ContainsFunc(needed, s.ruledOut)
		if result < 0 && !impossible {
			s.guessAgain(row)
		}
		s.sat.Untest()
		if impossible {
			break
		}
		if result >= 0 {
			return row
		}
	}
	return nil
}

func (s *Space) ruledOut(m z.Lit) bool { return s.sat.Value(m.Not()) }

// guessAgain follows a guess that failed. It changes the cells that were ruled out, and after a
// conflict has the columns at fault guessed first.
func (s *Space) guessAgain(row Row) {
	guessed := func(column int) z.Lit { return s.cells[column][row[column]] }
	if i := slices.IndexFunc(s.order, func(column int) bool { return !s.sat.Value(guessed(column)) }); i < 0 || !s.ruledOut(guessed(s.order[i])) {
		s.conflicts++
		for _, m := range s.sat.Why(nil) {
			if column, ok := s.columnOf[m]; ok {
				copy(s.order[1:], s.order[:slices.Index(s.order, column)])
				s.order[0] = column
			}
		}
	}
	for column, size := range s.sizes {
		for tried := 0; tried < size && s.ruledOut(guessed(column)); tried++ {
			row[column] = (row[column] + 1) % size
		}
	}
}

// Find returns a row in which all formulas hold, or nil if there is none.
func (s *Space) Find(formulas ...*Formula) Row {
	row := s.ask(s.last, formulas)
	copy(s.last, row)
	return row
}

// Occurring says, for each value of the first columns, whether a row in which the formulas hold can have it.
func (s *Space) Occurring(columns int, formulas ...*Formula) [][]bool {
	occurs := make([][]bool, len(s.sizes))
	like := s.Find(formulas...)
	for column, size := range s.sizes {
		occurs[column] = make([]bool, size)
	}
	for column := 0; column < columns && like != nil; column++ {
		for value, seen := range occurs[column] {
			if seen {
				continue
			}
			// One answer settles many values if it is asked to have new ones.
			guess := slices.Clone(like)
			for later := column + 1; later < columns; later++ {
				guess[later] = max(slices.Index(occurs[later], false), 0)
			}
			for other, has := range s.ask(guess, formulas, Cell{column, value}) {
				occurs[other][has] = true
			}
		}
	}
	return occurs[:columns]
}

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
	return s.ask(like, formulas, cells...)
}
