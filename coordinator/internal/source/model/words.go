package model

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// word is a word or a mark of a constraint.
type word struct {
	text string
	line int
	// spaced says that a space stands before it.
	spaced bool
}

var (
	wordPattern = regexp.MustCompile(` ?(?:[,.;()\[\]{}"]|[^ ,.;()\[\]{}"]+)`)
	typewriter  = strings.NewReplacer("“", `"`, "”", `"`, "’", "'")
)

// plain undoes what a word processor or a file system does to a text.
func plain(text string) string { return typewriter.Replace(norm.NFC.String(tidy(text))) }

func words(text string, line int) []word {
	var all []word
	for _, found := range wordPattern.FindAllString(" "+plain(text), -1) {
		all = append(all, word{strings.TrimPrefix(found, " "), line, found[0] == ' '})
	}
	return all
}

// key is the same for two names that a constraint cannot tell apart.
func key(name string) string {
	var texts []string
	for _, w := range words(name, 0) {
		texts = append(texts, w.text)
	}
	return strings.Join(texts, " ")
}

func phrase(words []word) string {
	var out strings.Builder
	for i, w := range words {
		if i > 0 && w.spaced {
			out.WriteByte(' ')
		}
		out.WriteString(w.text)
	}
	return out.String()
}

// lexicon holds names as words.
type lexicon [][]word

func newLexicon(names []string) lexicon {
	l := make(lexicon, len(names))
	for i, name := range names {
		l[i] = words(name, 0)
	}
	return l
}

// match is a name that was found, and the number of words that it takes.
type match struct{ name, length int }

// matches returns the names that the words start with, in quotes or not. The longest are first, and of those the exact.
func (l lexicon) matches(words []word) []match {
	var exact, others []match
	for i, name := range l {
		for quotes := range 2 {
			end := len(name) + 2*quotes
			if end > len(words) || quotes == 1 && (words[0].text != `"` || words[end-1].text != `"`) {
				continue
			}
			if found := words[quotes : end-quotes]; slices.EqualFunc(name, found, func(a, b word) bool { return a.text == b.text }) {
				exact = append(exact, match{i, end})
			} else if slices.EqualFunc(name, found, func(a, b word) bool { return strings.EqualFold(a.text, b.text) }) {
				others = append(others, match{i, end})
			}
		}
	}
	all := slices.Concat(exact, others)
	slices.SortStableFunc(all, func(a, b match) int { return b.length - a.length })
	return all
}
