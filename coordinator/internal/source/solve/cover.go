package solve

import (
	"errors"
	"slices"
)

// Goal is something that a row has to meet.
type Goal struct {
	*Formula
	// Once says that no second row may meet it.
	Once bool
}

// Problem is what a suite has to do.
type Problem struct {
	// Goals can each be met by some row.
	Goals []Goal
	// Kept are the first rows. Each can be completed.
	Kept []Row
	// Strength, from 2, asks for each valid combination of so many of the first Combined columns.
	// A combination counts as valid if a row that meets no goal with Once can have it.
	Strength, Combined int
	// Wishes are met by each row that can do so at no cost.
	Wishes []*Formula
	// Weights has, for some columns, one for each value. A cell that covers nothing new gets the heaviest.
	Weights map[int][]int
	// Groups take part in combinations as if each were one column. They cannot go with Once or Wishes.
	Groups []Group
	// Negative holds in the rows that hide what else they have, so other rows cover all that they can.
	// It may be nil, and cannot go with Once.
	Negative *Formula

	// earlier are rows of the same suite, whose combinations need no other row.
	earlier []Row
}

// Suite is the answer to a problem.
type Suite struct {
	Rows []Row
	// AtLeast is a proved lower bound. The suite is minimal if it has that many rows.
	AtLeast int
	// Combinations counts the valid ones.
	Combinations int
}

// ErrOnce says that the goals cannot all be met while those with Once are met only once.
var ErrOnce = errors.New("a goal cannot be met only once")

const (
	// proofWork is what the search for the minimum may take.
	proofWork = 150_000_000
	// provedCombinations is the most combinations for which that search is tried.
	provedCombinations = 150
)

// Cover finds as few rows as it can.
func (s *Space) Cover(p Problem) (Suite, error) {
	switch {
	case p.Negative != nil:
		return s.coverApart(p)
	case len(p.Groups) > 0:
		return s.coverGroups(p)
	case p.Strength > 1:
		return s.combine(p)
	}
	bins, atLeast, err := s.pack(p.Goals, p.Kept, proofWork)
	if err != nil {
		return Suite{}, err
	}
	s.weigh(bins, p, nil)
	return Suite{Rows: s.grant(bins, p.Wishes), AtLeast: atLeast}, s.err
}

// Feasible says whether any number of rows can meet the goals.
func (s *Space) Feasible(goals []Goal, kept []Row) bool {
	avoid := avoiding(goals)
	// Any other goal can have a row to itself.
	needy := slices.DeleteFunc(slices.Clone(goals), func(g Goal) bool { return s.Find(avoid, g.Formula) != nil })
	return newPacking(s, needy, kept).first()
}

func avoiding(goals []Goal) *Formula {
	var avoid []*Formula
	for _, goal := range goals {
		if goal.Once {
			avoid = append(avoid, Not(goal.Formula))
		}
	}
	return And(avoid...)
}

func (s *Space) pack(goals []Goal, kept []Row, budget int) (bins []bin, atLeast int, err error) {
	p := newPacking(s, goals, kept)
	if !p.first() {
		if s.err != nil {
			return nil, 0, s.err
		}
		return nil, 0, ErrOnce
	}
	if p.fewest(len(p.best), budget) {
		return p.best, len(p.best), s.err
	}
	return p.best, max(p.clique, len(kept)), s.err
}

func (s *Space) grant(bins []bin, wishes []*Formula) []Row {
	rows := make([]Row, len(bins))
	for i, b := range bins {
		for _, wish := range wishes {
			if granted, ok := (&packing{Space: s}).require(b, wish); ok {
				b = granted
			}
		}
		rows[i] = b.row
	}
	return rows
}

// combine starts from rows that meet the goals, adds rows until all combinations are covered, and then takes rows away.
func (s *Space) combine(p Problem) (Suite, error) {
	c, err := NewCombinations(s.sizes[:p.Combined], p.Strength, nil)
	if err != nil {
		return Suite{}, err
	}
	avoid := avoiding(p.Goals)
	// A plain choice comes with its combinations.
	goals := slices.DeleteFunc(slices.Clone(p.Goals), func(g Goal) bool {
		return g.values != nil && g.column < p.Combined && s.Find(avoid, g.Formula) != nil
	})
	pinned, atLeast, err := s.pack(goals, p.Kept, proofWork/10)
	if err != nil {
		return Suite{}, err
	}
	a, err := startArray(s, c, pinned, avoid, p.earlier)
	if err != nil {
		return Suite{}, err
	}
	valid, widest := a.countValid()
	suite := Suite{AtLeast: max(atLeast, widest), Combinations: valid}
	if p.Strength == 2 && p.Combined > 1 && valid == c.total() && slices.Min(c.sizes) > 1 {
		suite.AtLeast = max(suite.AtLeast, len(antichain(p.Combined)))
	}
	bins := a.shrink(suite.AtLeast, valid)
	if len(bins) > suite.AtLeast && valid <= provedCombinations {
		exact := newPacking(s, append(goals, a.goals()...), p.Kept)
		exact.best = bins
		if exact.fewest(len(bins), proofWork/10) {
			suite.AtLeast = len(exact.best)
		}
		bins = exact.best
		suite.AtLeast = max(suite.AtLeast, exact.clique)
	}
	s.weigh(bins, p, c)
	suite.Rows = s.grant(bins, nil)
	return suite, s.err
}

// Missing returns the valid combinations that no row has.
func (s *Space) Missing(c *Combinations, goals []Goal, rows []Row) (missing [][]Cell, err error) {
	if s.Find() == nil {
		return nil, s.err
	}
	a := newArray(s, c, avoiding(goals))
	if err := a.complete(); err != nil {
		return nil, err
	}
	counts := c.Count(rows)
	for set := range c.sets {
		for id := c.first[set]; id < c.first[set+1]; id++ {
			if !a.tuples[id].invalid && counts[id] == 0 {
				missing = append(missing, c.cells(set, id, nil))
			}
		}
	}
	return missing, s.err
}
