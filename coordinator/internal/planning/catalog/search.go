package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

var (
	// notWording finds the parts of a pattern that stand for values: parameters, escapes, classes and flags.
	notWording = regexp.MustCompile(`\{[^}]*\}|\\.|\[[^\]]*\]|\(\?(?:[a-zA-Z]*[:)]|P?<\w+>)`)
	// values finds the parts of a step that are probably arguments.
	values = regexp.MustCompile(`"[^"]*"|\b\d+\b`)
)

// Words returns the distinct words of a pattern, in lower case and in order.
func Words(text string) []string {
	var words []string
	wording := strings.ToLower(notWording.ReplaceAllString(text, " "))
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, word := range strings.FieldsFunc(wording, separates) {
		if len(words) < maxWords && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

const maxWords = 100

// weight makes short words, which most steps share, count for little.
func weight(words ...string) int {
	total := 0
	for _, word := range words {
		total++
		if len(word) > 3 {
			total += 3
		}
	}
	return total
}

// stem lets "note" find "notes".
func stem(word string) string { return strings.TrimSuffix(word, "s") }

type wordIndex struct {
	entries []*Entry
	sizes   []int
	having  map[string][]int
}

func newWordIndex(entries []*Entry) *wordIndex {
	x := &wordIndex{entries: entries, having: map[string][]int{}}
	for i, e := range entries {
		words := Words(e.GetSource())
		x.sizes = append(x.sizes, weight(words...))
		for _, word := range words {
			x.having[stem(word)] = append(x.having[stem(word)], i)
		}
	}
	return x
}

// Nearest returns up to n patterns that share most of their words with text, best first. A built-in one counts only if the text names Stepmesh.
func (c *Catalog) Nearest(text string, n int) []*Entry {
	words := Words(values.ReplaceAllString(text, " "))
	nearest := c.words().nearest(text, words, n)
	if !slices.ContainsFunc(words, func(word string) bool { return spelling.Slip(word, builtin.Team) }) {
		return nearest
	}
	nearest = append(nearest, builtIn().words().nearest(text, words, n)...)
	slices.SortStableFunc(nearest, func(a, b *Entry) int {
		return spelling.Distance(text, a.GetSource()) - spelling.Distance(text, b.GetSource())
	})
	return nearest[:min(len(nearest), n)]
}

func (x *wordIndex) nearest(text string, words []string, n int) []*Entry {
	shared := make([]int, len(x.entries))
	for _, word := range words {
		for _, i := range x.having[stem(word)] {
			shared[i] += weight(word)
		}
	}
	size := weight(words...)
	likeness := func(i int) float64 { return 2 * float64(shared[i]) / float64(size+x.sizes[i]) }
	var near []int
	for i := range shared {
		if shared[i] > 0 && likeness(i) >= 0.4 {
			near = append(near, i)
		}
	}
	slices.SortStableFunc(near, func(a, b int) int { return cmp.Compare(likeness(b), likeness(a)) })
	near = near[:min(len(near), 2*n)]
	slices.SortStableFunc(near, func(a, b int) int {
		return spelling.Distance(text, x.entries[a].GetSource()) - spelling.Distance(text, x.entries[b].GetSource())
	})
	var nearest []*Entry
	for _, i := range near[:min(len(near), n)] {
		nearest = append(nearest, x.entries[i])
	}
	return nearest
}

// Search returns the patterns that have every word of a query in their text,
// team, description or examples, and those that match the query as a sentence.
func (c *Catalog) Search(query string) []*Entry {
	matches, _ := c.Matcher().Match("", query, 0)
	terms := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(append(c.Entries(), builtIn().entries()...), func(e *Entry) bool {
		about := strings.ToLower(e.Team() + " " + e.GetSource() + " " + e.GetDescription() + " " + strings.Join(e.GetExamples(), " "))
		return slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(about, term) }) &&
			!slices.ContainsFunc(matches, func(m Match) bool { return m.Entry == e })
	})
}
