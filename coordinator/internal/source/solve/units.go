package solve

import "slices"

// unit is one column of a space that stands for some columns of another. Each of its values is a way to fill those.
type unit struct {
	columns []int
	values  []Row
	// grouped says that it has only the values that were admitted. Any other is one column, with all its values.
	grouped bool
	// stated is what known returns, until a value is admitted.
	stated *Formula
}

type units []*unit

// newUnits leaves the first of them, up to grouped, with no values.
func (s *Space) newUnits(groups []Group, grouped int) units {
	all := make(units, len(groups))
	for i, g := range groups {
		all[i] = &unit{columns: g.Columns, grouped: i < grouped}
		if all[i].grouped {
			continue
		}
		for value := range s.sizes[g.Columns[0]] {
			all[i].values = append(all[i].values, Row{value})
		}
	}
	return all
}

func (u *unit) valueIn(row Row) int {
	part := project(row, u.columns)
	return slices.IndexFunc(u.values, func(value Row) bool { return slices.Equal(value, part) })
}

// admit adds what a row has, and says whether that is new.
func (u *unit) admit(row Row) bool {
	if u.valueIn(row) >= 0 {
		return false
	}
	u.values = append(u.values, project(row, u.columns))
	u.stated = nil
	return true
}

func (all units) admit(row Row) (added bool) {
	for _, u := range all {
		added = u.admit(row) || added
	}
	return added
}

// known says that a row has one of the unit's values.
func (u *unit) known(sizes []int) *Formula {
	if u.stated != nil {
		return u.stated
	}
	var ways []*Formula
	for _, value := range u.values {
		var cells []*Formula
		for i, column := range u.columns {
			cells = append(cells, Is(column, sizes[column], value[i]))
		}
		ways = append(ways, And(cells...))
	}
	u.stated = Or(ways...)
	return u.stated
}

// holder returns the first unit that has a column.
func (all units) holder(column int) int {
	return slices.IndexFunc(all, func(u *unit) bool { return slices.Contains(u.columns, column) })
}

// in says of one unit that a column of it has one of the values that are marked.
func (all units) in(i, column int, values []bool) *Formula {
	at := slices.Index(all[i].columns, column)
	marked := make([]bool, len(all[i].values))
	for v, value := range all[i].values {
		marked[v] = values[value[at]]
	}
	return In(i, marked)
}

func (all units) translate(f *Formula) *Formula {
	return f.Replace(func(column int, values []bool) *Formula { return all.in(all.holder(column), column, values) })
}

// space has the rules of s, and makes units agree on the columns that they share.
func (all units) space(s *Space) *Space {
	var sizes []int
	var rules []*Formula
	for _, rule := range s.given {
		rules = append(rules, all.translate(rule))
	}
	for i, u := range all {
		sizes = append(sizes, len(u.values))
		for _, column := range u.columns {
			first := all.holder(column)
			for value := 0; value < s.sizes[column] && first != i; value++ {
				only := Is(column, s.sizes[column], value).values
				rules = append(rules, Or(Not(all.in(first, column, only)), all.in(i, column, only)))
			}
		}
	}
	return NewSpace(sizes, rules)
}

func (all units) fold(rows []Row) []Row {
	folded := make([]Row, len(rows))
	for r, row := range rows {
		for _, u := range all {
			folded[r] = append(folded[r], u.valueIn(row))
		}
	}
	return folded
}

func (all units) unfold(folded Row, columns int) Row {
	row := make(Row, columns)
	for i, u := range all {
		for at, column := range u.columns {
			row[column] = u.values[folded[i]][at]
		}
	}
	return row
}

// coverUnits solves a problem whose Combined counts units. It leaves out the goals that their values cannot meet.
func (s *Space) coverUnits(all units, p Problem) (Suite, error) {
	if slices.ContainsFunc(all, func(u *unit) bool { return len(u.values) == 0 }) {
		return Suite{}, nil
	}
	space := all.space(s)
	folded := Problem{Strength: p.Strength, Combined: p.Combined, Kept: all.fold(p.Kept), earlier: all.fold(p.earlier), Weights: map[int][]int{}}
	var goals []Goal
	for i, u := range all[:p.Combined] {
		if weights := p.Weights[u.columns[0]]; weights != nil && !u.grouped {
			folded.Weights[i] = weights
		}
		for value := range u.values {
			goals = append(goals, Goal{Formula: Is(i, len(u.values), value)})
		}
	}
	for _, goal := range p.Goals {
		goals = append(goals, Goal{Formula: all.translate(goal.Formula)})
	}
	folded.Goals = space.possible(unmet(goals, folded.earlier))
	suite, err := space.coverAny(folded)
	for i, row := range suite.Rows {
		suite.Rows[i] = all.unfold(row, len(s.sizes))
	}
	return suite, err
}
