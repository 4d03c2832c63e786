package solve

import (
	"fmt"
	"iter"
	"slices"
)

const (
	// MaxStrength is the most columns in a combination.
	MaxStrength     = 6
	maxCombinations = 2_500_000
	// MaxRows is the size of the largest suite.
	MaxRows = 10_000
)

var errTooManyRows = fmt.Errorf("the suite would have more than %d tests; lower the strength, or use fewer choices", MaxRows)

// Combinations numbers the ways to fill each set of a few columns.
type Combinations struct {
	sizes []int
	sets  [][]int
	// first has the number of each set's first combination, and then their total.
	first []int
	// with has, for each column, the sets that it is in.
	with [][]int32
}

// NewCombinations refuses more than it could cover.
func NewCombinations(sizes []int, strength int, groups []Group) (*Combinations, error) {
	c := &Combinations{sizes: sizes, first: []int{0}, with: make([][]int32, len(sizes))}
	seen := map[string]bool{}
	repeats := 0
	for set := range columnSets(len(sizes), strength, groups) {
		if len(groups) > 0 {
			key := fmt.Sprint(set)
			if seen[key] && repeats < maxCombinations {
				repeats++
				continue
			}
			seen[key] = true
		}
		ways := 1
		for _, column := range set {
			ways = min(ways*sizes[column], maxCombinations+1)
			c.with[column] = append(c.with[column], int32(len(c.sets)))
		}
		total := c.total() + ways
		if total+repeats > maxCombinations {
			return nil, fmt.Errorf("at strength %d there are more than %d combinations; lower the strength, or split the model", strength, maxCombinations)
		}
		if ways > MaxRows {
			return nil, errTooManyRows
		}
		c.sets = append(c.sets, slices.Clone(set))
		c.first = append(c.first, total)
	}
	return c, nil
}

func (c *Combinations) total() int { return c.first[len(c.sets)] }

// id numbers what a row has in a set of columns.
func (c *Combinations) id(set int, row Row) int {
	id := 0
	for _, column := range c.sets[set] {
		id = id*c.sizes[column] + row[column]
	}
	return c.first[set] + id
}

// cells appends those of a combination to a list.
func (c *Combinations) cells(set, id int, cells []Cell) []Cell {
	id -= c.first[set]
	for _, column := range slices.Backward(c.sets[set]) {
		cells = append(cells, Cell{column, id % c.sizes[column]})
		id /= c.sizes[column]
	}
	slices.Reverse(cells)
	return cells
}

// Of yields the numbers of a row's combinations, apart from those with an open cell.
func (c *Combinations) Of(row Row) iter.Seq[int] {
	return func(yield func(int) bool) {
		for set, columns := range c.sets {
			if !slices.ContainsFunc(columns, func(column int) bool { return row[column] == Open }) && !yield(c.id(set, row)) {
				return
			}
		}
	}
}

// Count returns, by its number, how many rows have each combination.
func (c *Combinations) Count(rows []Row) []int {
	counts := make([]int, c.total())
	for _, row := range rows {
		for id := range c.Of(row) {
			counts[id]++
		}
	}
	return counts
}
