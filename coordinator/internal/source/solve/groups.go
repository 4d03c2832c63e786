package solve

import (
	"iter"
	"slices"
)

// Group is some columns that get a small suite of their own. Its rows are the group's configurations.
// The whole suite has no others, and combines each as it would a value.
type Group struct {
	Columns  []int
	Strength int
}

// columnSets yields the sets of columns whose combinations a suite has: those within each group, and those across.
// Where groups overlap, a set may come more than once.
func columnSets(columns, strength int, groups []Group) iter.Seq[[]int] {
	if len(groups) == 0 {
		return subsets(columns, min(strength, columns))
	}
	units := withLoose(groups, columns)
	return func(yield func([]int) bool) {
		emit := func(set []int) bool { return yield(slices.Compact(slices.Sorted(slices.Values(set)))) }
		for _, g := range groups {
			for set := range subsets(len(g.Columns), g.Strength) {
				if !emit(project(g.Columns, set)) {
					return
				}
			}
		}
		for set := range subsets(len(units), min(strength, len(units))) {
			if !oneOfEach(units, set, nil, emit) {
				return
			}
		}
	}
}

// oneOfEach yields each way to take a column from each of some groups, until yield returns false.
func oneOfEach(groups []Group, some, taken []int, yield func([]int) bool) bool {
	if len(some) == 0 {
		return yield(taken)
	}
	for _, column := range groups[some[0]].Columns {
		if !oneOfEach(groups, some[1:], append(taken, column), yield) {
			return false
		}
	}
	return true
}

// withLoose adds a group for each of the first columns that is in none.
func withLoose(groups []Group, columns int) []Group {
	all := slices.Clone(groups)
	for column := range columns {
		if !slices.ContainsFunc(groups, func(g Group) bool { return slices.Contains(g.Columns, column) }) {
			all = append(all, Group{Columns: []int{column}})
		}
	}
	return all
}

func project(row Row, columns []int) Row {
	part := make(Row, len(columns))
	for i, column := range columns {
		part[i] = row[column]
	}
	return part
}

// coverGroups finds each group's configurations, and combines them. Where the rules leave a valid combination
// no place among those, it adds configurations and combines again.
func (s *Space) coverGroups(p Problem) (Suite, error) {
	c, err := NewCombinations(s.sizes[:p.Combined], p.Strength, p.Groups)
	if err != nil {
		return Suite{}, err
	}
	units := s.newUnits(withLoose(p.Groups, len(s.sizes)), len(p.Groups))
	for _, row := range p.earlier {
		units.admit(row)
	}
	p.Kept = slices.Clone(p.Kept)
	for i, row := range p.Kept {
		p.Kept[i] = s.Find(s.Filled(row))
		if s.err != nil {
			return Suite{}, s.err
		}
		units.admit(p.Kept[i])
	}
	atLeast := len(p.Kept)
	for i, g := range p.Groups {
		own, err := s.coverGroup(g, p)
		if err != nil {
			return Suite{}, err
		}
		for _, row := range own.Rows {
			units[i].admit(row)
		}
		atLeast = max(atLeast, own.AtLeast)
	}
	for {
		suite, err := s.combineUnits(units, p)
		if err != nil {
			return Suite{}, err
		}
		// Other configurations might take fewer rows, so the bound for these proves nothing.
		suite.AtLeast = atLeast
		lacking, err := s.lacking(c, p.Goals, slices.Concat(p.earlier, suite.Rows))
		if err != nil || len(lacking) == 0 {
			return suite, err
		}
		if !s.widen(units, lacking) {
			return Suite{}, ErrTooHard
		}
	}
}

// coverGroup returns whole rows that cover one group's combinations.
func (s *Space) coverGroup(g Group, p Problem) (Suite, error) {
	var order []Group
	for _, column := range g.Columns {
		order = append(order, Group{Columns: []int{column}})
	}
	units := s.newUnits(withLoose(order, len(s.sizes)), 0)
	return s.coverUnits(units, Problem{Strength: g.Strength, Combined: len(g.Columns), Weights: p.Weights, earlier: slices.Concat(p.earlier, p.Kept)})
}

func (s *Space) combineUnits(units units, p Problem) (Suite, error) {
	p.Combined = len(units) - (len(s.sizes) - p.Combined)
	p.Strength = min(p.Strength, p.Combined)
	p.Groups = nil
	return s.coverUnits(units, p)
}

// lacking states the goals and the valid combinations that no row has.
func (s *Space) lacking(c *Combinations, goals []Goal, rows []Row) ([]*Formula, error) {
	var lacking []*Formula
	missing, err := s.Missing(c, nil, rows)
	for _, cells := range missing {
		var parts []*Formula
		for _, cell := range cells {
			parts = append(parts, Is(cell.Column, s.sizes[cell.Column], cell.Value))
		}
		lacking = append(lacking, And(parts...))
	}
	for _, goal := range unmet(goals, rows) {
		lacking = append(lacking, goal.Formula)
	}
	return lacking, err
}

// widen admits a row for each formula, with new configurations for as few units as it can. It says whether any was new.
func (s *Space) widen(units units, lacking []*Formula) bool {
	var rows []Row
	widened := false
	for _, f := range lacking {
		if slices.ContainsFunc(rows, f.Holds) {
			continue
		}
		needs := []*Formula{f}
		for _, u := range units {
			if known := u.known(s.sizes); u.grouped && s.Find(append(needs, known)...) != nil {
				needs = append(needs, known)
			}
		}
		row := s.Find(needs...)
		if row == nil {
			return false
		}
		rows = append(rows, row)
		widened = units.admit(row) || widened
	}
	return widened
}
