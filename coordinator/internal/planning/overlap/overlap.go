// Package overlap decides, for two patterns, whether some sentence matches both. A
// sentence is what a step's text can be: one line, with no blank at either end. It does no I/O.
package overlap

import (
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/internal/cores"
)

// Pair is two rival patterns that are not proved to be apart.
type Pair struct {
	A, B *catalog.Entry
	// Sentence is one that the real matcher has matched with both. It is empty if the pair is undecided.
	Sentence string
	// Strained says that each pattern takes words of the other for a value in Sentence, which nobody would write.
	Strained bool
	// Why says why the pair is undecided.
	Why string
}

// Find returns the pairs of rival patterns that overlap or cannot be decided, in the
// catalog's order. It looks only at the pairs that have a pattern of each of the teams, where an empty name stands for any.
func Find(c *catalog.Catalog, teams ...string) []Pair {
	entries := slices.DeleteFunc(c.Entries(), func(e *catalog.Entry) bool { return e.Err != nil })
	machines := make([]machine, len(entries))
	cores.Each(len(entries), func(i int) bool {
		machines[i].Entry = entries[i]
		machines[i].automaton, machines[i].err = newAutomaton(entries[i].Compiled)
		machines[i].exclusions = exclusions(entries[i].Compiled.Regex())
		return true
	})
	searchers := sync.Pool{New: func() any { return &searcher{} }}
	rows := make([][]Pair, len(entries))
	cores.Each(len(entries), func(i int) bool {
		a := &machines[i]
		s := searchers.Get().(*searcher)
		defer searchers.Put(s)
		for j := i + 1; j < len(machines); j++ {
			if b := &machines[j]; covers(teams, a, b) && !plainlyApart(a, b) && catalog.Rivals(a.Entry, b.Entry) {
				if pair, apart := s.decide(a, b); !apart {
					rows[i] = append(rows[i], pair)
				}
			}
		}
		return true
	})
	return slices.Concat(rows...)
}

type machine struct {
	*catalog.Entry
	*automaton
	err        error
	exclusions []string
}

func covers(teams []string, a, b *machine) bool {
	for _, team := range teams {
		if team != "" && team != a.Team() && team != b.Team() {
			return false
		}
	}
	return true
}

// plainlyApart settles most pairs by their first or last words.
func plainlyApart(a, b *machine) bool {
	if a.err != nil || b.err != nil {
		return false
	}
	if !strings.HasPrefix(a.prefix, b.prefix) && !strings.HasPrefix(b.prefix, a.prefix) {
		return true
	}
	return !strings.HasSuffix(a.suffix, b.suffix) && !strings.HasSuffix(b.suffix, a.suffix)
}

// spellings are the characters to prefer in a sentence. The later ones give a pattern with lookaround further chances.
var spellings = []string{"x1X-", "a2A.", "7Zq_"}

func (s *searcher) decide(a, b *machine) (pair Pair, apart bool) {
	pair = Pair{A: a.Entry, B: b.Entry}
	for _, m := range []*machine{a, b} {
		if m.err != nil {
			pair.Why = "`" + m.GetSource() + "`: " + m.err.Error()
			return pair, false
		}
	}
	if a.excludes(b) || b.excludes(a) {
		return pair, true
	}
	switch s.search(a.automaton, b.automaton) {
	case disjoint:
		return pair, true
	case gaveUp:
		pair.Why = "the search reached its work limit"
		return pair, false
	}
	for _, preferred := range spellings {
		if sentence := s.sentence(preferred); a.matches(sentence) && b.matches(sentence) {
			pair.Sentence = sentence
			pair.Strained = strained(sentence, a, b)
			return pair, false
		}
	}
	pair.Why = "lookaround and backreferences are beyond proof"
	return pair, false
}

func (m *machine) excludes(other *machine) bool {
	if m.exclusions == nil {
		return false
	}
	// The tree matches at least what the pattern does.
	tree, err := other.Compiled.Tree()
	return err == nil && slices.Contains(m.exclusions, shape(tree))
}

func (m *machine) matches(sentence string) bool {
	match, _ := m.Compiled.Match(sentence)
	return match != nil
}
