package solve

import (
	"math"
	"slices"
)

const (
	// searchWork is what taking rows away may take in all.
	searchWork = 400_000_000
	// cached is about how many tuples fit in a processor's cache.
	cached = 500_000
	// A cell that has changed rests for this many steps.
	rest = 3
	// One step in so many forces a combination into a row, even if other combinations are lost by that.
	shake = 1000
)

// gap is a valid combination that no row has.
type gap struct {
	id    int
	cells [MaxStrength]Cell
}

// shrinking is a local search. It takes a row away, and changes cells until nothing is missing.
// Combinations that stay missing gain weight, which drives it out of a local minimum.
type shrinking struct {
	*array
	strength int
	alive    []int
	gaps     []gap
	// loss has, for each cell, the weight of the combinations that only it covers, and changed its last step.
	loss, changed [][]int
	step          int
}

// shrink returns the fewest rows that it finds. It gives a small problem little time.
func (a *array) shrink(atLeast, valid int) []bin {
	s := &shrinking{array: a, strength: len(a.c.sets[0])}
	for r := range a.bins {
		s.alive = append(s.alive, r)
		s.loss = append(s.loss, make([]int, len(a.sizes)))
		s.changed = append(s.changed, make([]int, len(a.sizes)))
	}
	for set := range a.c.sets {
		for id := a.c.first[set]; id < a.c.first[set+1]; id++ {
			if t := &a.tuples[id]; !t.invalid {
				t.weight = 1
				if t.count == 1 {
					s.charge(int(t.owners), set, 1)
				}
			}
		}
	}
	// Each step of a problem that outgrows the processor's cache takes longer.
	end := a.work + searchWork/(1+len(a.tuples)/cached)
	for {
		best := s.snapshot()
		if len(best) <= max(atLeast, a.pinned) {
			return best
		}
		s.dropRow()
		stop := min(end, a.work+300*valid*valid)
		for len(s.gaps) > 0 {
			if a.work > stop || a.err != nil {
				return best
			}
			s.move()
		}
	}
}

func (s *shrinking) snapshot() []bin {
	bins := make([]bin, len(s.alive))
	for i, r := range s.alive {
		bins[i] = bin{needs: s.bins[r].needs, row: slices.Clone(s.bins[r].row)}
	}
	s.work += len(bins) * len(s.sizes)
	return bins
}

func (s *shrinking) dropRow() {
	cheapest := 0
	least := math.MaxInt
	for i := s.pinned; i < len(s.alive); i++ {
		sum := 0
		for _, loss := range s.loss[s.alive[i]] {
			sum += loss
		}
		if sum < least {
			cheapest = i
			least = sum
		}
	}
	r := s.alive[cheapest]
	for set := range s.c.sets {
		s.leave(r, set)
	}
	s.alive = slices.Delete(s.alive, cheapest, cheapest+1)
}

func (s *shrinking) charge(r, set int, weight int32) {
	loss := s.loss[r]
	for _, column := range s.c.sets[set] {
		loss[column] += int(weight)
	}
}

func (s *shrinking) leave(r, set int) {
	id := s.c.id(set, s.bins[r].row)
	t := &s.tuples[id]
	t.count--
	t.owners ^= int32(r)
	switch {
	case t.count > 1 || t.invalid:
	case t.count == 1:
		s.charge(int(t.owners), set, t.weight)
	default:
		s.charge(r, set, -t.weight)
		t.at = int32(len(s.gaps))
		s.gaps = append(s.gaps, gap{id: id})
		cells := &s.gaps[t.at].cells
		for i, column := range s.c.sets[set] {
			cells[i] = Cell{column, s.bins[r].row[column]}
		}
	}
}

func (s *shrinking) enter(r, set int) {
	t := &s.tuples[s.c.id(set, s.bins[r].row)]
	switch {
	case t.count > 1 || t.invalid:
	case t.count == 1:
		s.charge(int(t.owners), set, -t.weight)
	default:
		s.charge(r, set, t.weight)
		last := len(s.gaps) - 1
		s.tuples[s.gaps[last].id].at = t.at
		s.gaps[t.at] = s.gaps[last]
		s.gaps = s.gaps[:last]
	}
	t.count++
	t.owners ^= int32(r)
}

func (s *shrinking) set(r int, cell Cell) {
	sets := s.c.with[cell.Column]
	for _, set := range sets {
		s.leave(r, int(set))
	}
	s.bins[r].row[cell.Column] = cell.Value
	s.changed[r][cell.Column] = s.step
	for _, set := range sets {
		s.enter(r, int(set))
	}
	s.work += 6 * s.strength * len(sets)
}

// lacks returns the one cell that a row lacks of a combination.
func lacks(row Row, cells []Cell) (lacking Cell, one bool) {
	for _, cell := range cells {
		if row[cell.Column] != cell.Value {
			if one {
				return lacking, false
			}
			lacking = cell
			one = true
		}
	}
	return lacking, one
}

// move closes one gap, by the change of one cell that costs the least.
func (s *shrinking) move() {
	s.step++
	target := s.gaps[s.random.IntN(len(s.gaps))]
	cells := target.cells[:s.strength]
	best := -1
	bestCell := Cell{}
	most := math.MinInt
	for _, r := range s.alive {
		cell, one := lacks(s.bins[r].row, cells)
		if !one || s.step-s.changed[r][cell.Column] <= rest {
			continue
		}
		score := s.gain(r, cell) - s.loss[r][cell.Column]
		if (score > most || score == most && s.changed[r][cell.Column] < s.changed[best][bestCell.Column]) && s.allows(r, cell) {
			best = r
			bestCell = cell
			most = score
		}
	}
	s.work += 50 + 3*len(s.alive)
	if best < 0 || s.random.IntN(shake) == 0 {
		s.force(cells)
	} else {
		s.set(best, bestCell)
	}
	if most <= 0 {
		for i := range s.gaps {
			s.tuples[s.gaps[i].id].weight++
		}
	}
}

// gain is the weight of the gaps that a change would close.
func (s *shrinking) gain(r int, change Cell) int {
	gain := 0
	row := s.bins[r].row
	for i := range s.gaps {
		if cell, one := lacks(row, s.gaps[i].cells[:s.strength]); one && cell == change {
			gain += int(s.tuples[s.gaps[i].id].weight)
		}
	}
	s.work += 2 * len(s.gaps)
	return gain
}

func (s *shrinking) allows(r int, change Cell) bool {
	row := s.bins[r].row
	was := row[change.Column]
	row[change.Column] = change.Value
	ok := allHold(s.rules[change.Column], row) && allHold(s.bins[r].needs, row)
	row[change.Column] = was
	for _, rule := range s.rules[change.Column] {
		s.work += 2 * rule.size
	}
	return ok
}

// force puts a combination into some row, and changes what else the rules then ask for.
func (s *shrinking) force(cells []Cell) {
	r := s.alive[s.random.IntN(len(s.alive))]
	for column, value := range s.near(s.bins[r].row, s.bins[r].needs, cells) {
		if column >= len(s.c.sizes) {
			s.bins[r].row[column] = value
		} else if s.bins[r].row[column] != value {
			s.set(r, Cell{column, value})
		}
	}
}
