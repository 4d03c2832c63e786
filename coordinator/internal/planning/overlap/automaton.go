package overlap

import (
	"errors"
	"regexp/syntax"

	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Limits on one automaton, which also bound the memory of a search.
const (
	maxInstructions = 5000
	maxEdges        = 200_000
)

var errTooLarge = errors.New("it is too large to analyse")

// automaton is a pattern as a machine that reads one character at each move. It
// accepts whole sentences, so an unanchored pattern has a loop at either end.
type automaton struct {
	// states[0] is the start.
	states []state
	// prefix and suffix are text that every accepted sentence starts and ends with, but for its case.
	prefix, suffix string
}

type state struct {
	edges []edge
	// accepts holds the conditions, one of which lets a sentence end here.
	accepts []syntax.EmptyOp
}

type edge struct {
	set *runeSet
	to  int32
	// needs holds the assertions, such as ^ or \b, that must hold before the character.
	needs syntax.EmptyOp
}

func newAutomaton(p *pattern.Pattern) (*automaton, error) {
	tree, err := p.Tree()
	if err != nil {
		return nil, errors.New("it uses syntax that cannot be analysed")
	}
	a := &automaton{}
	anything := &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
	whole := []*syntax.Regexp{anything, tree.Simplify(), anything}
	if parts := tree.Sub; tree.Op == syntax.OpConcat {
		if parts[len(parts)-1].Op == syntax.OpEndText {
			whole = whole[:2]
			a.suffix = literal(parts[len(parts)-2])
		}
		if parts[0].Op == syntax.OpBeginText {
			whole = whole[1:]
			a.prefix = literal(parts[1])
		}
	}
	program, err := syntax.Compile(&syntax.Regexp{Op: syntax.OpConcat, Sub: whole})
	if err != nil || len(program.Inst) > maxInstructions {
		return nil, errTooLarge
	}
	return a, (&builder{automaton: a, program: program}).build()
}

func literal(re *syntax.Regexp) string {
	if re.Op != syntax.OpLiteral {
		return ""
	}
	return pattern.Fold(string(re.Rune))
}

// builder takes the moves that read nothing out of a compiled program.
type builder struct {
	*automaton
	program *syntax.Prog
	// numbers gives the state for a place in the program, and places is its inverse.
	numbers map[uint32]int32
	places  []uint32
	sets    map[uint32]*runeSet
}

func (b *builder) build() error {
	b.numbers = map[uint32]int32{}
	b.sets = map[uint32]*runeSet{}
	b.number(uint32(b.program.Start))
	for edges := 0; len(b.states) < len(b.places); {
		var s state
		b.follow(&s, b.places[len(b.states)], 0, map[[2]uint32]bool{})
		b.states = append(b.states, s)
		edges += len(s.edges)
		if edges > maxEdges {
			return errTooLarge
		}
	}
	return nil
}

func (b *builder) number(place uint32) int32 {
	n, known := b.numbers[place]
	if !known {
		n = int32(len(b.places))
		b.numbers[place] = n
		b.places = append(b.places, place)
	}
	return n
}

func (b *builder) follow(s *state, place uint32, needs syntax.EmptyOp, seen map[[2]uint32]bool) {
	if seen[[2]uint32{place, uint32(needs)}] {
		return
	}
	seen[[2]uint32{place, uint32(needs)}] = true
	switch i := &b.program.Inst[place]; i.Op {
	case syntax.InstFail:
	case syntax.InstMatch:
		s.accepts = append(s.accepts, needs)
	case syntax.InstAlt, syntax.InstAltMatch:
		b.follow(s, i.Out, needs, seen)
		b.follow(s, i.Arg, needs, seen)
	case syntax.InstEmptyWidth:
		b.follow(s, i.Out, needs|syntax.EmptyOp(i.Arg), seen)
	case syntax.InstNop, syntax.InstCapture:
		b.follow(s, i.Out, needs, seen)
	default:
		if b.sets[place] == nil {
			b.sets[place] = setOf(i)
		}
		s.edges = append(s.edges, edge{b.sets[place], b.number(i.Out), needs})
	}
}
