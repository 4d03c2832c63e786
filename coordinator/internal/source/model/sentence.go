package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

var sentenceStart = regexp.MustCompile(`(?i)^(?:\d+[.):] ?|[-*•] ?)?(if\b.*)`)

func (r *reader) readConstraints(lines []line) {
	var sentences [][]word
	for _, l := range lines {
		text := uncommented(l.text)
		if found := sentenceStart.FindStringSubmatch(text); found != nil || sentences == nil {
			sentences = append(sentences, nil)
			if found != nil {
				text = found[1]
			}
		}
		sentences[len(sentences)-1] = append(sentences[len(sentences)-1], words(text, l.number)...)
	}
	names := newLexicon(r.Names())
	choices := make([]lexicon, len(r.Categories))
	for i, c := range r.Categories {
		choices[i] = newLexicon(c.names())
	}
	for _, words := range sentences[:min(len(sentences), maxConstraints+1)] {
		if len(r.faults) == maxFaults {
			return
		}
		s := &sentence{Model: r.Model, words: words, names: names, choices: choices, terms: map[int][]reading{}}
		if len(words) > maxWords {
			r.fail(words[0].line, "the constraint has more than %d words; split it", maxWords)
		} else if c := s.constraint(); c != nil {
			r.addConstraint(c)
		} else {
			r.faults = append(r.faults, s.explain())
		}
	}
}

// sentence reads one constraint. Names may hold keywords, so each part has several readings, of
// which those with the longest names come first. The first that reaches the end is taken.
type sentence struct {
	*Model
	words   []word
	names   lexicon
	choices []lexicon
	terms   map[int][]reading
	depth   int
	tooDeep bool
	// sought has all that was looked for, to explain a failure.
	sought []sought
}

// reading is one meaning of the words up to end.
type reading struct {
	formula *solve.Formula
	end     int
}

func (s *sentence) constraint() *constraint {
	start, ok := s.expect(0, "if")
	if !ok {
		return nil
	}
	for _, when := range s.either(start) {
		next, ok := s.expect(s.skip(when.end, ","), "then")
		if !ok {
			continue
		}
		for _, then := range s.either(next) {
			end := s.skip(s.skip(then.end, "."), ";")
			if end == len(s.words) {
				return &constraint{line: s.words[0].line, text: phrase(s.words), when: when.formula, then: then.formula}
			}
			s.sought = append(s.sought, sought{at: end, keyword: "the end"})
		}
	}
	return nil
}

// skip passes a word if it is there.
func (s *sentence) skip(at int, keyword string) int {
	if at < len(s.words) && strings.EqualFold(s.words[at].text, keyword) {
		return at + 1
	}
	return at
}

func (s *sentence) expect(at int, keyword string) (int, bool) {
	s.sought = append(s.sought, sought{at: at, keyword: `"` + keyword + `"`})
	next := s.skip(at, keyword)
	return next, next > at
}

func (s *sentence) either(at int) []reading { return s.series(at, "or", s.all, solve.Or) }
func (s *sentence) all(at int) []reading    { return s.series(at, "and", s.term, solve.And) }

// series reads parts with a keyword between them.
func (s *sentence) series(at int, keyword string, part func(int) []reading, join func(...*solve.Formula) *solve.Formula) []reading {
	var readings []reading
	reached := map[int]bool{}
	var from func(at int, parts []*solve.Formula)
	from = func(at int, parts []*solve.Formula) {
		for _, r := range part(at) {
			if reached[r.end] {
				continue
			}
			reached[r.end] = true
			longer := append(slices.Clip(parts), r.formula)
			readings = append(readings, reading{join(longer...), r.end})
			if next, ok := s.expect(s.skip(r.end, ","), keyword); ok {
				from(next, longer)
			}
		}
	}
	from(at, nil)
	return readings
}

func (s *sentence) term(at int) []reading {
	readings, known := s.terms[at]
	s.tooDeep = s.tooDeep || s.depth == maxDepth
	if known || s.tooDeep {
		return readings
	}
	s.depth++
	s.sought = append(s.sought, sought{at: at, column: -1})
	for _, m := range s.names.matches(s.words[at:]) {
		readings = append(readings, s.statement(m.name, at+m.length)...)
	}
	if s.skip(at, "not") > at {
		for _, r := range s.term(at + 1) {
			readings = append(readings, reading{solve.Not(r.formula), r.end})
		}
	}
	if s.skip(at, "(") > at {
		for _, r := range s.either(at + 1) {
			if end, ok := s.expect(r.end, ")"); ok {
				readings = append(readings, reading{r.formula, end})
			}
		}
	}
	s.depth--
	s.terms[at] = readings
	return readings
}

// statement reads what follows the name of a category.
func (s *sentence) statement(column, at int) []reading {
	next, ok := s.expect(at, "is")
	if !ok {
		next = s.skip(at, "are")
		if next == at {
			return nil
		}
	}
	readings := slices.Concat(s.list(column, next, "or"), s.oneOf(column, next))
	if s.skip(next, "not") > next {
		for _, r := range slices.Concat(s.list(column, next+1), s.oneOf(column, next+1)) {
			readings = append(readings, reading{solve.Not(r.formula), r.end})
		}
	}
	return readings
}

func (s *sentence) oneOf(column, at int) []reading {
	if s.skip(at, "one") == at || s.skip(at+1, "of") == at+1 {
		return nil
	}
	at += 2
	readings := s.list(column, at, ",", "or", "and")
	for _, brackets := range []string{"()", "[]", "{}"} {
		if s.skip(at, brackets[:1]) == at {
			continue
		}
		for _, r := range s.list(column, at+1, ",", "or", "and") {
			if end, ok := s.expect(r.end, brackets[1:]); ok {
				readings = append(readings, reading{r.formula, end})
			}
		}
	}
	return readings
}

// list reads choices with any of the separators between them.
func (s *sentence) list(column, at int, separators ...string) []reading {
	var readings []reading
	reached := map[int]bool{}
	var from func(at int, earlier []bool)
	from = func(at int, earlier []bool) {
		s.sought = append(s.sought, sought{at: at, column: column, later: slices.Contains(earlier, true)})
		for _, m := range s.choices[column].matches(s.words[at:]) {
			end := at + m.length
			chosen := slices.Clone(earlier)
			if reached[end] {
				continue
			}
			reached[end] = true
			chosen[m.name] = true
			readings = append(readings, reading{solve.In(column, chosen), end})
			for _, separator := range separators {
				before := end
				if separator != "," {
					before = s.skip(end, ",")
				}
				if next := s.skip(before, separator); next > before {
					from(next, chosen)
				}
			}
		}
	}
	from(at, make([]bool, len(s.choices[column])))
	return readings
}
