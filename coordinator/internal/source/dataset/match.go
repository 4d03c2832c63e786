package dataset

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Matching returns, in the file's order, the rows that have all the wanted cells.
// None has a cell in a column that is unknown or secret.
func Matching(set *Set, wanted []*recordv1.Cell) []Row {
	rows := slices.Clone(set.Rows)
	for _, cell := range wanted {
		column := set.column(cell.GetColumn())
		if column < 0 || set.IsSecret(set.Columns[column]) {
			return nil
		}
		value := norm.NFC.String(cell.GetValue())
		rows = slices.DeleteFunc(rows, func(row Row) bool { return norm.NFC.String(row.Cells[column]) != value })
	}
	return rows
}

// column returns the index of one, or -1.
func (s *Set) column(name string) int { return slices.Index(s.Columns, norm.NFC.String(name)) }

// Assign gives each role one of its candidates, and no two the same. It succeeds whenever that can be done.
// A role gets its first free candidate, unless a later role needs that.
func Assign[K comparable](candidates [][]K) (chosen []K, ok bool) {
	a := assignment[K]{candidates: candidates, chosen: make([]K, len(candidates)), holder: map[K]int{}}
	for role := range candidates {
		if !a.place(role, map[K]bool{}) {
			return nil, false
		}
	}
	return a.chosen, true
}

type assignment[K comparable] struct {
	candidates [][]K
	chosen     []K
	holder     map[K]int
}

// place finds a candidate for a role, and moves other roles if it must. It notes each candidate that it tries to free.
func (a *assignment[K]) place(role int, tried map[K]bool) bool {
	for _, key := range a.candidates[role] {
		if _, taken := a.holder[key]; !taken {
			a.give(role, key)
			return true
		}
	}
	for _, key := range a.candidates[role] {
		if tried[key] {
			continue
		}
		tried[key] = true
		if a.place(a.holder[key], tried) {
			a.give(role, key)
			return true
		}
	}
	return false
}

func (a *assignment[K]) give(role int, key K) {
	a.holder[key] = role
	a.chosen[role] = key
}
