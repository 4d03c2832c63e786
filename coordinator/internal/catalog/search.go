package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/spelling"
)

// notWording finds the parts of patterns and steps that are values: parameters, escapes, classes, quoted text.
var notWording = regexp.MustCompile(`\{[^}]*\}|\\.|\[[^\]]*\]|\(\?[a-zA-Z]*[:)]|"[^"]*"`)

// Words returns the distinct words of a pattern or step, in lower case and in order.
func Words(text string) []string {
	var words []string
	for _, word := range strings.FieldsFunc(strings.ToLower(notWording.ReplaceAllString(text, " ")), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(words) < maxWords && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

const maxWords = 100

type wordIndex struct {
	entries []*Entry
	sizes   []int
	having  map[string][]int
}

func newWordIndex(entries []*Entry) *wordIndex {
	x := &wordIndex{entries: entries, having: map[string][]int{}}
	for i, e := range entries {
		words := Words(e.GetSource())
		x.sizes = append(x.sizes, len(words))
		for _, word := range words {
			x.having[word] = append(x.having[word], i)
		}
	}
	return x
}

// Nearest returns up to n patterns that share most of their words with text, best first.
func (c *Catalog) Nearest(text string, n int) []*Entry {
	x, words := c.words(), Words(text)
	shared := make([]int, len(x.entries))
	for _, word := range words {
		for _, i := range x.having[word] {
			shared[i]++
		}
	}
	likeness := func(i int) float64 { return 2 * float64(shared[i]) / float64(len(words)+x.sizes[i]) }
	var near []int
	for i := range shared {
		if shared[i] > 0 && likeness(i) >= 0.45 {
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

// Search returns the patterns that have every word of a query in their text or
// team, and those that match the query as a sentence.
func (c *Catalog) Search(query string) []*Entry {
	matches, _ := c.Match(query, 0)
	terms := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(c.Entries(), func(e *Entry) bool {
		about := strings.ToLower(e.Team() + " " + e.GetSource())
		return slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(about, term) }) &&
			!slices.ContainsFunc(matches, func(m Match) bool { return m.Entry == e })
	})
}
