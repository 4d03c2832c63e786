package solve

import (
	"cmp"
	"math"
	"slices"
)

// bin is a row in the making: what it has to meet, and one way to meet it.
type bin struct {
	goals []int
	needs []*Formula
	row   Row
}

// packing shares goals out over rows by branch and bound. A search that runs to its end proves its answer.
type packing struct {
	*Space
	goals []Goal
	// avoid has the opposite of each goal that is met once.
	avoid    []*Formula
	start    []bin
	stated   [][]Cell
	conflict [][]bool
	// order starts with goals that no two of can share a row. Those that fail often move up.
	order    []int
	clique   int
	failures []int

	// hurry is the amount of work after which any first answer will do, however many rows it has.
	most, stop, hurry int
	best              []bin
	found             bool
}

// newPacking takes goals that can each be met, and kept rows that can each be completed.
func newPacking(s *Space, goals []Goal, kept []Row) *packing {
	p := &packing{Space: s, goals: goals, avoid: make([]*Formula, len(goals)), failures: make([]int, len(goals)), hurry: math.MaxInt}
	for g, goal := range goals {
		p.order = append(p.order, g)
		p.stated = append(p.stated, goal.Cells())
		if goal.Once {
			p.avoid[g] = Not(goal.Formula)
		}
	}
	for _, row := range kept {
		cells := s.Filled(row)
		p.start = append(p.start, bin{needs: []*Formula{cells}, row: s.Find(cells)})
	}
	return p
}

// first finds any answer, and says whether there is one.
func (p *packing) first() bool {
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(p.urgency(b), p.urgency(a)) })
	p.hurry = p.work + maxWork/8
	if !p.search(math.MaxInt, maxWork/2) {
		p.err = ErrTooHard
	}
	p.hurry = math.MaxInt
	return p.found && p.err == nil
}

// hurried says that a goal is to take a row that meets it already, or else a new one. That fails no search.
func (p *packing) hurried(g int) bool {
	return p.work > p.hurry && !p.goals[g].Once && p.Find(avoiding(p.goals), p.goals[g].Formula) != nil
}

func (p *packing) urgency(g int) int {
	if p.goals[g].Once {
		return math.MaxInt
	}
	return p.goals[g].Size()
}

// fewest looks for an answer with fewer rows than have, and says whether the best is proved.
func (p *packing) fewest(have, budget int) bool {
	end := p.work + budget
	p.findConflicts(p.work + budget/2)
	p.findClique()
	for have > max(p.clique, len(p.start)) {
		if !p.search(have-1, end-p.work) {
			return false
		}
		if !p.found {
			break
		}
		have = len(p.best)
	}
	return true
}

// search looks for at most so many rows, and says whether it came to a verdict.
func (p *packing) search(most, budget int) bool {
	p.most = most
	p.found = false
	end := p.work + budget
	for round := 12 * len(p.goals) * p.questionWork(); p.work < end && p.err == nil; round += round/4 + 1 {
		p.stop = min(p.work+round+1, end)
		p.place(slices.Clone(p.start), 0, nil)
		if p.found || p.work < p.stop {
			return p.err == nil
		}
		slices.SortStableFunc(p.order[p.clique:], func(a, b int) int { return p.failures[b] - p.failures[a] })
		for g := range p.failures {
			p.failures[g] /= 2
		}
	}
	return false
}

// place tries each row for the next goal. A new row has to avoid what is already met once.
func (p *packing) place(bins []bin, next int, avoid []*Formula) {
	if next == len(p.order) {
		p.best = slices.Clone(bins)
		p.found = true
		return
	}
	g := p.order[next]
	placed := false
	hurried := p.hurried(g)
	for i := 0; i <= len(bins) && i < p.most && !p.found && p.work < p.stop; i++ {
		into := bin{needs: avoid}
		if i < len(bins) {
			into = bins[i]
			if hurried && !p.goals[g].Holds(into.row) {
				continue
			}
		}
		into, ok := p.admit(into, g)
		if !ok {
			continue
		}
		p.work += 20 * len(bins)
		grown := slices.Concat(bins[:i], []bin{into}, bins[min(i+1, len(bins)):])
		if p.avoid[g] == nil {
			placed = true
			p.place(grown, next+1, avoid)
		} else if p.exclude(grown, i, p.avoid[g]) {
			placed = true
			p.place(grown, next+1, append(slices.Clip(avoid), p.avoid[g]))
		}
	}
	if !placed {
		p.failures[g]++
	}
}

func (p *packing) admit(b bin, g int) (bin, bool) {
	p.work += 50 + len(b.goals)
	if slices.ContainsFunc(b.goals, func(h int) bool {
		return p.conflict != nil && p.conflict[g][h] || p.conflict == nil && Clash(p.stated[g], p.stated[h])
	}) {
		return b, false
	}
	b.goals = append(slices.Clip(b.goals), g)
	return p.require(b, p.goals[g].Formula)
}

func (p *packing) require(b bin, f *Formula) (bin, bool) {
	p.work += 100 + 4*len(b.needs)
	b.needs = append(slices.Clip(b.needs), f)
	if b.row == nil {
		b.row = p.Find(b.needs...)
	} else if !f.Holds(b.row) {
		b.row = p.ask(b.row, b.needs)
	}
	return b, b.row != nil
}

// exclude requires f of all bins but one.
func (p *packing) exclude(bins []bin, but int, f *Formula) bool {
	ok := true
	for i := 0; i < len(bins) && ok; i++ {
		if i != but {
			bins[i], ok = p.require(bins[i], f)
		}
	}
	return ok
}

// findConflicts marks the pairs of goals that cannot share a row, as far as it gets.
func (p *packing) findConflicts(end int) {
	p.conflict = make([][]bool, len(p.goals))
	rows := make([]Row, len(p.goals))
	columns := make([][]int, len(p.goals))
	mixed := make(Row, len(p.sizes))
	together := func(g, h int) bool {
		p.work += 20 + len(mixed)/4
		copy(mixed, rows[g])
		for _, column := range columns[h] {
			mixed[column] = rows[h][column]
		}
		return p.goals[g].Holds(mixed) && !slices.ContainsFunc(columns[h], func(c int) bool { return !allHold(p.rules[c], mixed) }) ||
			p.Find(p.goals[g].Formula, p.goals[h].Formula) != nil
	}
	for g, goal := range p.goals {
		p.conflict[g] = make([]bool, len(p.goals))
		columns[g] = goal.Columns()
		if p.work < end {
			rows[g] = p.Find(goal.Formula)
		}
		for h := range g {
			if Clash(p.stated[g], p.stated[h]) || p.work < end && rows[g] != nil && !together(g, h) {
				p.conflict[g][h] = true
				p.conflict[h][g] = true
			}
		}
	}
}

// findClique puts a large set of goals that all conflict first. Its size is a lower bound.
func (p *packing) findClique() {
	degree := make([]int, len(p.goals))
	for g, conflicts := range p.conflict {
		for _, conflict := range conflicts {
			if conflict {
				degree[g]++
			}
		}
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return degree[b] - degree[a] })
	var largest []int
	for _, seed := range p.order {
		if degree[seed] < len(largest) {
			break
		}
		clique := []int{seed}
		for _, g := range p.order {
			if !slices.ContainsFunc(clique, func(h int) bool { return !p.conflict[h][g] }) {
				clique = append(clique, g)
			}
		}
		if len(clique) > len(largest) {
			largest = clique
		}
	}
	p.clique = len(largest)
	p.order = slices.Concat(largest, slices.DeleteFunc(p.order, func(g int) bool { return slices.Contains(largest, g) }))
}
