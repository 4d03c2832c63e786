package overlap

import (
	"regexp/syntax"
	"slices"
)

// maxWork bounds the pairs of moves that one search looks at, and maxProduct its memory.
const (
	maxWork    = 20_000_000
	maxProduct = 1 << 24
)

// searcher walks two automata side by side, breadth first. It keeps its memory from one search to the next.
type searcher struct {
	// seen holds, for each pair of states and class of the last character, the number of the last search that met it.
	seen  []uint32
	round uint32
	queue []step
}

type step struct {
	a, b int32
	// last is the class of the character that led here, which is in both sets.
	last       class
	setA, setB *runeSet
	from       int32
}

type outcome int

const (
	disjoint outcome = iota
	found
	gaveUp
)

// search looks for a shortest sentence that both automata accept. After found, sentence spells it.
func (s *searcher) search(a, b *automaton) outcome {
	size := len(a.states) * len(b.states) * classes
	if size > maxProduct {
		return gaveUp
	}
	if size > len(s.seen) {
		s.seen = make([]uint32, 2*size)
	}
	s.round++
	s.queue = append(s.queue[:0], step{last: outside})
	work := 0
	// The queue grows as it is read.
	for at := 0; at < len(s.queue); at++ {
		here := s.queue[at]
		x := &a.states[here.a]
		y := &b.states[here.b]
		if here.last < blank && ends(x, here.last) && ends(y, here.last) {
			s.queue = s.queue[:at+1]
			return found
		}
		work += len(x.edges) * len(y.edges)
		if work > maxWork {
			return gaveUp
		}
		for _, ex := range x.edges {
			for _, ey := range y.edges {
				if !ex.set.ascii.and(ey.set.ascii).empty() || ex.set.wide != nil && ey.set.wide != nil {
					s.move(int32(at), ex, ey, len(b.states))
				}
			}
		}
	}
	return disjoint
}

func ends(s *state, last class) bool {
	return slices.ContainsFunc(s.accepts, func(needs syntax.EmptyOp) bool { return needs&^holding[last][outside] == 0 })
}

func (s *searcher) move(from int32, x, y edge, width int) {
	last := s.queue[from].last
	for c := range outside {
		slot := &s.seen[(int(x.to)*width+int(y.to))*classes+int(c)]
		if intersect(x.set, y.set, c) && *slot != s.round && (c != blank || last != outside) && (x.needs|y.needs)&^holding[last][c] == 0 {
			*slot = s.round
			s.queue = append(s.queue, step{x.to, y.to, c, x.set, y.set, from})
		}
	}
}

// sentence spells what the last search found, with the preferred characters where there is a choice.
func (s *searcher) sentence(preferred string) string {
	var runes []rune
	for at := len(s.queue) - 1; at > 0; at = int(s.queue[at].from) {
		runes = append(runes, pick(s.queue[at].setA, s.queue[at].setB, s.queue[at].last, preferred))
	}
	slices.Reverse(runes)
	return string(runes)
}
