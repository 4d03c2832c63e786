package solve

import (
	"math/rand/v2"
	"slices"
)

// tuple is the state of one combination.
type tuple struct {
	// owners is the exclusive or of the rows that have it: the row itself while there is one.
	count, owners int32
	// weight grows while it is missing, and at is then its place in the list of gaps.
	weight, at int32
	// A combination is proved valid only by a row that meets no goal with Once.
	valid, invalid bool
}

// array is a list of valid rows, and the combinations that they cover.
type array struct {
	*Space
	c      *Combinations
	tuples []tuple
	// had marks the combinations of the rows that were added. Unlike the tuples, it fits in a processor's cache.
	had []uint8
	// bins start with those that are pinned, which hold goals or kept rows. The others need only avoid.
	bins   []bin
	pinned int
	avoid  []*Formula
	random *rand.Rand
}

func newArray(s *Space, c *Combinations, avoid *Formula) *array {
	return &array{Space: s, c: c, tuples: make([]tuple, c.total()), had: make([]uint8, c.total()), avoid: []*Formula{avoid}, random: rand.New(rand.NewPCG(1, 2))}
}

// startArray covers all combinations, from scratch and from a construction, and returns the shorter.
func startArray(s *Space, c *Combinations, pinned []bin, avoid *Formula, earlier []Row) (*array, error) {
	var best *array
	for i, seeds := range [][]Row{nil, construct(c.sizes, len(c.sets[0]))} {
		if i > 0 && (seeds == nil || len(seeds) >= len(best.bins)) {
			break
		}
		a := newArray(s, c, avoid)
		a.excuse(earlier)
		for _, b := range pinned {
			b.row = slices.Clone(b.row)
			a.add(b)
		}
		a.pinned = len(pinned)
		a.seed(seeds)
		if err := a.complete(); err != nil {
			return nil, err
		}
		if best == nil || len(a.bins) < len(best.bins) {
			best = a
		}
	}
	return best, nil
}

// excuse treats the combinations of some rows as invalid, so that no row is spent on them.
func (a *array) excuse(rows []Row) {
	for _, row := range rows {
		for id := range a.c.Of(row) {
			a.tuples[id].invalid = true
			a.had[id] = 1
		}
	}
}

func (a *array) add(b bin) {
	ordinary := allHold(a.avoid, b.row)
	for set := range a.c.sets {
		id := a.c.id(set, b.row)
		t := &a.tuples[id]
		t.valid = t.valid || ordinary
		a.had[id] = 1
		t.count++
		t.owners ^= int32(len(a.bins))
	}
	a.bins = append(a.bins, b)
}

// seed adds those of the rows that are valid.
func (a *array) seed(rows []Row) {
	like := a.Find(a.avoid...)
	if like == nil {
		return
	}
	for _, row := range rows {
		var cells []Cell
		for column, value := range row {
			cells = append(cells, Cell{column, value})
		}
		if row := a.near(like, a.avoid, cells); row != nil {
			a.add(bin{needs: a.avoid, row: row})
		}
	}
}

// complete adds a row for each combination that is missing, or marks it as invalid.
func (a *array) complete() error {
	like := a.Find(a.avoid...)
	possible := a.Occurring(len(a.c.sizes), a.avoid...)
	var cells []Cell
	for set := range a.c.sets {
		for id := a.c.first[set]; id < a.c.first[set+1] && a.err == nil; id++ {
			t := &a.tuples[id]
			if t.valid || t.invalid {
				continue
			}
			cells = a.c.cells(set, id, cells[:0])
			var row Row
			if !slices.ContainsFunc(cells, func(c Cell) bool { return !possible[c.Column][c.Value] }) {
				row = a.near(like, a.avoid, cells)
			}
			t.invalid = row == nil
			if t.invalid || t.count > 0 {
				continue
			}
			if len(a.bins) == MaxRows {
				return errTooManyRows
			}
			a.enrich(row, a.c.sets[set])
			a.add(bin{needs: a.avoid, row: row})
			like = row
		}
	}
	return a.err
}

// enrich gives each cell but the fixed ones the valid value that covers the most.
func (a *array) enrich(row Row, fixed []int) {
	for _, column := range a.random.Perm(len(a.c.sizes)) {
		if slices.Contains(fixed, column) {
			continue
		}
		best := row[column]
		most := -1
		gains := a.gains(row, column)
		from := a.random.IntN(len(gains))
		for i := range gains {
			value := (from + i) % len(gains)
			row[column] = value
			if gains[value] > most && allHold(a.rules[column], row) && allHold(a.avoid, row) {
				best = value
				most = gains[value]
			}
		}
		row[column] = best
	}
	if a.work > maxWork {
		a.err = ErrTooHard
	}
}

// gains counts, for each value of a column, the missing combinations that a row would have with it. It changes that cell.
func (a *array) gains(row Row, column int) []int {
	gains := make([]int, a.sizes[column])
	for _, set := range a.c.with[column] {
		row[column] = 1
		second := a.c.id(int(set), row)
		row[column] = 0
		first := a.c.id(int(set), row)
		for value := range gains {
			gains[value] += int(1 - a.had[first+value*(second-first)])
		}
	}
	a.work += (10 + len(gains)) * len(a.c.with[column])
	return gains
}

// countValid counts the valid combinations, and the most of one set: each of those takes a row.
func (a *array) countValid() (valid, widest int) {
	for set := range a.c.sets {
		n := 0
		for _, t := range a.tuples[a.c.first[set]:a.c.first[set+1]] {
			if !t.invalid {
				n++
			}
		}
		valid += n
		widest = max(widest, n)
	}
	return valid, widest
}

// goals states the valid combinations.
func (a *array) goals() []Goal {
	var goals []Goal
	for set := range a.c.sets {
		for id := a.c.first[set]; id < a.c.first[set+1]; id++ {
			if a.tuples[id].invalid {
				continue
			}
			var parts []*Formula
			for _, cell := range a.c.cells(set, id, nil) {
				parts = append(parts, Is(cell.Column, a.sizes[cell.Column], cell.Value))
			}
			goals = append(goals, Goal{Formula: And(parts...)})
		}
	}
	return goals
}
