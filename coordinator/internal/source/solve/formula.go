// Package solve finds the fewest rows that meet goals, or that cover combinations, under rules.
// It does no I/O. Its work is bounded by counted steps and its randomness is seeded, so the
// same problem always has the same answer.
package solve

import "slices"

// Row holds a value for each column, counted from 0, or [Open].
type Row []int

// Open is a cell that has no value.
const Open = -1

// Formula is a statement about a row. It never changes once it is made.
type Formula struct {
	// A formula with values says that its column has one of them.
	column int
	values []bool
	// Any other says that one of its parts holds, or all of them.
	parts []*Formula
	any   bool

	size int
}

// In says that a column has one of the values that are marked.
func In(column int, values []bool) *Formula {
	return &Formula{column: column, values: values, size: 1}
}

// Is says that a column with size values has this one.
func Is(column, size, value int) *Formula {
	values := make([]bool, size)
	values[value] = true
	return In(column, values)
}

// And holds if all of its parts do.
func And(parts ...*Formula) *Formula { return join(parts, false) }

// Or holds if any of its parts does.
func Or(parts ...*Formula) *Formula { return join(parts, true) }

func join(parts []*Formula, either bool) *Formula {
	if len(parts) == 1 {
		return parts[0]
	}
	f := &Formula{parts: parts, any: either, size: 1}
	for _, part := range parts {
		f.size = min(f.size+part.size, 1<<30)
	}
	return f
}

// Not holds where f does not.
func Not(f *Formula) *Formula {
	if f.values != nil {
		others := make([]bool, len(f.values))
		for v, in := range f.values {
			others[v] = !in
		}
		return In(f.column, others)
	}
	parts := make([]*Formula, len(f.parts))
	for i, part := range f.parts {
		parts[i] = Not(part)
	}
	return join(parts, !f.any)
}

// Size counts the formula's terms.
func (f *Formula) Size() int { return f.size }

// Holds says whether the row's cells make f true. An open cell makes nothing true.
func (f *Formula) Holds(row Row) bool {
	if f.values != nil {
		return row[f.column] != Open && f.values[row[f.column]]
	}
	for _, part := range f.parts {
		if part.Holds(row) == f.any {
			return f.any
		}
	}
	return !f.any
}

// Replace returns f with each statement about one column replaced by what with returns for it.
func (f *Formula) Replace(with func(column int, values []bool) *Formula) *Formula {
	if f.values != nil {
		return with(f.column, f.values)
	}
	parts := make([]*Formula, len(f.parts))
	for i, part := range f.parts {
		parts[i] = part.Replace(with)
	}
	return join(parts, f.any)
}

// Columns returns those that f speaks of, in order.
func (f *Formula) Columns() []int {
	if f.values != nil {
		return []int{f.column}
	}
	var columns []int
	for _, part := range f.parts {
		columns = append(columns, part.Columns()...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Cell is one value of one column.
type Cell struct{ Column, Value int }

// Cells returns those that f states outright.
func (f *Formula) Cells() []Cell {
	var cells []Cell
	if v := slices.Index(f.values, true); v >= 0 && !slices.Contains(f.values[v+1:], true) {
		return []Cell{{f.column, v}}
	}
	if !f.any {
		for _, part := range f.parts {
			cells = append(cells, part.Cells()...)
		}
	}
	return cells
}

// Clash says whether two lists give one column different values.
func Clash(a, b []Cell) bool {
	return slices.ContainsFunc(a, func(x Cell) bool {
		return slices.ContainsFunc(b, func(y Cell) bool { return x.Column == y.Column && x.Value != y.Value })
	})
}

func allHold(formulas []*Formula, row Row) bool {
	for _, f := range formulas {
		if !f.Holds(row) {
			return false
		}
	}
	return true
}
