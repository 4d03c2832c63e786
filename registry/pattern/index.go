package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// gramLength is the length in bytes of the stretches that the index is keyed on.
// Bytes rather than words serve languages that put no spaces between words.
const gramLength = 4

type gram uint32

func gramAt(s string, i int) gram {
	return gram(s[i]) | gram(s[i+1])<<8 | gram(s[i+2])<<16 | gram(s[i+3])<<24
}

// Index narrows a text down to the few patterns that could match it, with no
// regular expression run. Each pattern is filed under the rarest stretch of the
// text that all of its matches must contain.
type Index struct {
	patterns []*Pattern
	filed    map[gram][]int
	// unfiled patterns have too little fixed text.
	unfiled []int
}

// NewIndex indexes the patterns.
func NewIndex(patterns []*Pattern) *Index {
	frequency := map[gram]int{}
	for _, p := range patterns {
		for g := range p.grams {
			frequency[g]++
		}
	}
	x := &Index{patterns: patterns, filed: map[gram][]int{}}
	for i, p := range patterns {
		var rarest gram
		least := 0
		for g := range p.grams {
			if n := frequency[g]; least == 0 || n < least {
				rarest = g
				least = n
			}
		}
		if least == 0 {
			x.unfiled = append(x.unfiled, i)
		} else {
			x.filed[rarest] = append(x.filed[rarest], i)
		}
	}
	return x
}

func (p *Pattern) grams(yield func(gram) bool) {
	for _, literal := range p.literals {
		for i := 0; i+gramLength <= len(literal); i++ {
			if !yield(gramAt(literal, i)) {
				return
			}
		}
	}
}

// Candidates returns, in rising order, the positions of the patterns that may match text.
func (x *Index) Candidates(text string) []int {
	text = Fold(text)
	grams := make([]gram, 0, 16)
	for i := 0; i+gramLength <= len(text); i++ {
		if g := gramAt(text, i); x.filed[g] != nil && !slices.Contains(grams, g) {
			grams = append(grams, g)
		}
	}
	found := x.sift(nil, x.unfiled, text)
	for _, g := range grams {
		found = x.sift(found, x.filed[g], text)
	}
	slices.Sort(found)
	return found
}

func (x *Index) sift(found, positions []int, text string) []int {
	missing := func(literal string) bool { return !strings.Contains(text, literal) }
	for _, i := range positions {
		if !slices.ContainsFunc(x.patterns[i].literals, missing) {
			found = append(found, i)
		}
	}
	return found
}

// Fold maps all case forms of a letter to one, so that (?i) patterns are indexed too.
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToUpper(r)
		}
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, s)
}

// requiredLiterals returns stretches of text that every match of re contains. It
// leaves out those inside groups, since a hole may stand for a group.
func requiredLiterals(re *syntax.Regexp) []string {
	switch {
	case re.Op == syntax.OpLiteral:
		return []string{string(re.Rune)}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		var literals []string
		for _, sub := range re.Sub {
			literals = append(literals, requiredLiterals(sub)...)
		}
		return literals
	default:
		return nil
	}
}
