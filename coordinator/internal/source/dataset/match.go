package dataset

import (
	"cmp"
	"slices"

	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// condition is a wanted cell in a column that exists, and is not secret.
type condition struct {
	column int
	value  string
}

func (c condition) metBy(row Row) bool { return row.Cells[c.column] == c.value }

func (s *Set) conditions(wanted []*recordv1.Cell) (conditions []condition, ok bool) {
	for _, cell := range wanted {
		column := s.column(cell.GetColumn())
		if column < 0 || s.IsSecret(s.Columns[column]) {
			return nil, false
		}
		conditions = append(conditions, condition{column, plain(cell.GetValue())})
	}
	return conditions, true
}

// Matching returns, in the file's order, the rows that have all the wanted cells.
// None has a cell in a column that is unknown or secret.
func Matching(set *Set, wanted []*recordv1.Cell) []Row {
	conditions, ok := set.conditions(wanted)
	if !ok {
		return nil
	}
	if conditions == nil {
		return slices.Clone(set.Rows)
	}
	rarest := slices.MinFunc(conditions, func(a, b condition) int { return len(set.meeting(a)) - len(set.meeting(b)) })
	var rows []Row
	for _, i := range set.meeting(rarest) {
		row := set.Rows[i]
		if !slices.ContainsFunc(conditions, func(c condition) bool { return !c.metBy(row) }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// meeting returns the indexes of the rows that meet a condition.
func (s *Set) meeting(c condition) []int {
	index, known := s.byValue.Load(c.column)
	if !known {
		index, _ = s.byValue.LoadOrStore(c.column, s.index(c.column, plain))
	}
	return index.(map[string][]int)[c.value]
}

// index groups the indexes of the rows by one spelling of their cells in a column.
func (s *Set) index(column int, spell func(string) string) map[string][]int {
	index := map[string][]int{}
	for i, row := range s.Rows {
		value := spell(row.Cells[column])
		index[value] = append(index[value], i)
	}
	return index
}

// Nearest returns up to n of the rows that do not match: first those that lack the fewest cells, and of those the most alike.
func Nearest(set *Set, wanted []*recordv1.Cell, n int) []Row {
	conditions, _ := set.conditions(wanted)
	type miss struct{ row, cells, edits int }
	var misses []miss
	for i, row := range set.Rows {
		m := miss{row: i}
		for _, c := range conditions {
			if !c.metBy(row) {
				m.cells++
				m.edits += spelling.Distance(c.value, row.Cells[c.column])
			}
		}
		if m.cells > 0 {
			misses = append(misses, m)
		}
	}
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Or(a.cells-b.cells, a.edits-b.edits, a.row-b.row) })
	var rows []Row
	for _, m := range misses[:min(n, len(misses))] {
		rows = append(rows, set.Rows[m.row])
	}
	return rows
}
