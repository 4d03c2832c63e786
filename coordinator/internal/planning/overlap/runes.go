package overlap

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/registry/pattern"
)

// class is all that assertions, and the rule that a sentence is trimmed, need to know of a character.
type class uint8

const (
	word class = iota
	other
	blank
	// outside stands before the first character and after the last.
	outside

	classes = 4
)

// samples has a character of each class, for asking which assertions hold between two.
var samples = [classes]rune{word: 'a', other: '.', blank: ' ', outside: -1}

// holding gives the assertions that hold between characters of two classes.
var holding = func() (table [classes][classes]syntax.EmptyOp) {
	for before := range classes {
		for after := range classes {
			table[before][after] = syntax.EmptyOpContext(samples[before], samples[after])
		}
	}
	return table
}()

// classOf returns outside for a character that no step can hold.
func classOf(r rune) class {
	switch {
	case r == 0 || r == '\n' || r == '\r' || !utf8.ValidRune(r) || string(r) == pattern.Hole:
		return outside
	case syntax.IsWordChar(r):
		return word
	case unicode.IsSpace(r):
		return blank
	}
	return other
}

// asciiSet is a struct rather than an array, so that it stays in registers.
type asciiSet struct{ low, high uint64 }

func only(r rune) asciiSet { return asciiSet{1 << uint(r), 1 << uint(r-64)} }

func (s *asciiSet) add(r rune) {
	s.low |= only(r).low
	s.high |= only(r).high
}
func (s asciiSet) and(t asciiSet) asciiSet { return asciiSet{s.low & t.low, s.high & t.high} }
func (s asciiSet) empty() bool             { return s.low|s.high == 0 }

func (s asciiSet) first() rune {
	if s.low != 0 {
		return rune(bits.TrailingZeros64(s.low))
	}
	return rune(64 + bits.TrailingZeros64(s.high))
}

var printable = asciiSet{1<<64 - 1<<' ', 1<<63 - 1}

var asciiOf = func() (sets [classes]asciiSet) {
	for r := range rune(utf8.RuneSelf) {
		sets[classOf(r)].add(r)
	}
	return sets
}()

// runeSet is the characters that one move reads.
type runeSet struct {
	ascii asciiSet
	// wide holds the ranges past ASCII, in order.
	wide [][2]rune
}

func setOf(i *syntax.Inst) *runeSet {
	ranges := i.Rune
	if len(ranges) == 1 {
		runes := []rune{ranges[0]}
		if syntax.Flags(i.Arg)&syntax.FoldCase != 0 {
			for r := unicode.SimpleFold(ranges[0]); r != ranges[0]; r = unicode.SimpleFold(r) {
				runes = append(runes, r)
			}
		}
		// Each character becomes a range from itself to itself.
		ranges = slices.Sorted(slices.Values(slices.Concat(runes, runes)))
	}
	s := &runeSet{}
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= min(pair[1], utf8.RuneSelf-1); r++ {
			s.ascii.add(r)
		}
		if pair[1] >= utf8.RuneSelf {
			s.wide = append(s.wide, [2]rune{max(pair[0], utf8.RuneSelf), pair[1]})
		}
	}
	return s
}

// intersect says whether two sets share a character of a class.
func intersect(a, b *runeSet, c class) bool {
	return !a.ascii.and(b.ascii).and(asciiOf[c]).empty() || a.wide != nil && b.wide != nil && wideRune(a, b, c) >= 0
}

var wideBlanks = []rune("\u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000")

// wideRune returns a character past ASCII, of a class, that two sets share, or -1.
func wideRune(a, b *runeSet, c class) rune {
	if c == word {
		return -1
	}
	x := a.wide
	y := b.wide
	for len(x) > 0 && len(y) > 0 {
		low := max(x[0][0], y[0][0])
		high := min(x[0][1], y[0][1])
		if i, _ := slices.BinarySearch(wideBlanks, low); c == blank && i < len(wideBlanks) && wideBlanks[i] <= high {
			return wideBlanks[i]
		}
		for r := low; c == other && r <= high; r++ {
			if classOf(r) == other {
				return r
			}
		}
		if x[0][1] < y[0][1] {
			x = x[1:]
		} else {
			y = y[1:]
		}
	}
	return -1
}

// pick returns a character of a class that two sets share, the first of preferred if it can.
func pick(a, b *runeSet, c class, preferred string) rune {
	shared := a.ascii.and(b.ascii).and(asciiOf[c])
	for _, r := range preferred {
		if !shared.and(only(r)).empty() {
			return r
		}
	}
	if nice := shared.and(printable); !nice.empty() {
		return nice.first()
	}
	if wide := wideRune(a, b, c); wide >= 0 {
		return wide
	}
	return shared.first()
}
