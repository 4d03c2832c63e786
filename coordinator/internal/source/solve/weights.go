package solve

import "slices"

// weigh gives each cell that the suite does not depend on its heaviest valid value. At strength 1, c is nil.
func (s *Space) weigh(bins []bin, p Problem, c *Combinations) {
	if len(p.Weights) == 0 {
		return
	}
	if c == nil {
		c = &Combinations{first: []int{0}, with: make([][]int32, p.Combined)}
	}
	counts := c.Count(slices.Concat(p.earlier, s.grant(bins, nil)))
	for i, b := range bins {
		row := slices.Clone(b.row)
		bins[i].row = row
		for column, sets := range c.with {
			if slices.ContainsFunc(sets, func(set int32) bool { return counts[c.id(int(set), row)] == 1 }) {
				continue
			}
			for _, set := range sets {
				counts[c.id(int(set), row)]--
			}
			s.chooseHeaviest(bins[i], column, p.Weights[column])
			for _, set := range sets {
				counts[c.id(int(set), row)]++
			}
		}
	}
}

func (s *Space) chooseHeaviest(b bin, column int, weights []int) {
	best := b.row[column]
	for value, weight := range weights {
		b.row[column] = value
		if weight > weights[best] && allHold(s.rules[column], b.row) && allHold(b.needs, b.row) {
			best = value
		}
	}
	b.row[column] = best
}
