package solve

import "slices"

// Where returns the part of the space in which f holds.
func (s *Space) Where(f *Formula) *Space {
	return NewSpace(s.sizes, append(slices.Clip(s.given), f))
}

// coverApart covers all that it can with rows that are not negative, and then the rest with rows that are.
func (s *Space) coverApart(p Problem) (Suite, error) {
	suite := Suite{Rows: make([]Row, len(p.Kept))}
	var earlier []Row
	for _, side := range []*Space{s.Where(Not(p.Negative)), s.Where(p.Negative)} {
		part := p
		part.Negative = nil
		part.earlier = earlier
		part.Goals = side.possible(unmet(p.Goals, earlier))
		part.Kept = nil
		var places []int
		for i, row := range p.Kept {
			if suite.Rows[i] == nil && side.Find(side.Filled(row)) != nil {
				part.Kept = append(part.Kept, row)
				places = append(places, i)
			}
		}
		answer, err := side.coverAny(part)
		if err != nil {
			return Suite{}, err
		}
		for i, place := range places {
			suite.Rows[place] = answer.Rows[i]
		}
		suite.Rows = append(suite.Rows, answer.Rows[len(places):]...)
		suite.AtLeast += answer.AtLeast
		suite.Combinations += answer.Combinations
		earlier = answer.Rows
	}
	if len(suite.Rows) > MaxRows {
		return Suite{}, errTooManyRows
	}
	// A kept row that was completed on one side might have saved a row on the other.
	for _, row := range p.Kept {
		if slices.Contains(row[:p.Combined], Open) {
			suite.AtLeast = max(suite.AtLeast-1, len(p.Kept))
		}
	}
	return suite, nil
}

// coverAny is Cover for a space that may have no rows.
func (s *Space) coverAny(p Problem) (Suite, error) {
	if s.Find() == nil {
		return Suite{}, s.err
	}
	return s.Cover(p)
}

func (s *Space) possible(goals []Goal) []Goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g Goal) bool { return s.Find(g.Formula) == nil })
}

func unmet(goals []Goal, rows []Row) []Goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g Goal) bool { return slices.ContainsFunc(rows, g.Holds) })
}
