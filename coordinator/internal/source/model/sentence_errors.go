package model

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// sought is what a sentence was asked for at a word: a keyword, a choice of a column, or with column -1 a category.
type sought struct {
	at      int
	keyword string
	column  int
	// later says that the choice would not be the first of its list.
	later bool
}

var keywords = []string{"is", "are", "and", "or", "then", ",", ")", `"`}

// explain says why no reading reached the end.
func (s *sentence) explain() *gherkin.Error {
	if s.tooDeep {
		return s.fault(s.words[0].line, "the constraint is nested more than %d deep; split it", maxDepth)
	}
	far := slices.MaxFunc(s.sought, func(a, b sought) int { return a.at - b.at }).at
	if fault := s.misspelt(far); fault != nil {
		return fault
	}
	var expected []string
	var name *sought
	for _, x := range s.sought {
		switch {
		case x.at != far:
		case x.keyword != "" && !slices.Contains(expected, x.keyword):
			expected = append(expected, x.keyword)
		case x.keyword == "" && (name == nil || name.later):
			name = &x
		}
	}
	line := s.words[min(far, len(s.words)-1)].line
	switch {
	case far == len(s.words) && name != nil:
		return s.fault(line, "the constraint ends too soon; a name is missing")
	case far == len(s.words):
		return s.fault(line, `the constraint ends too soon; its form is "If size is small, then price is low"`)
	case name == nil || slices.Contains(expected, `"then"`):
		return s.fault(line, "expected %s, but found %.60q", strings.Join(expected, " or "), phrase(s.words[far:]))
	}
	far = s.skip(far, `"`)
	end := min(far+1, len(s.words))
	for end < len(s.words) && !slices.Contains(keywords, strings.ToLower(s.words[end].text)) {
		end++
	}
	if name.column < 0 {
		return s.fault(line, "%s", s.noCategory(phrase(s.words[far:end])))
	}
	return s.fault(line, "%s", s.Categories[name.column].noChoice(phrase(s.words[far:end])))
}

// misspelt looks for words that are nearly a name, and that reach the word where reading stopped.
// They may start well before it, since the start of a name can be another name.
func (s *sentence) misspelt(far int) *gherkin.Error {
	var fault *gherkin.Error
	least := 0.26
	for _, x := range s.sought {
		if x.keyword != "" {
			continue
		}
		names := s.names
		lacks := "there is no category "
		if x.column >= 0 {
			names = s.choices[x.column]
			lacks = s.Categories[x.column].Name + " has no choice "
		}
		for _, name := range names {
			for end := max(x.at+len(name)-2, far+1); end <= min(x.at+len(name)+1, len(s.words)); end++ {
				typed := phrase(s.words[x.at:end])
				meant := phrase(name)
				if slips := float64(spelling.Distance(typed, meant)) / float64(len(meant)); slips > 0 && slips < least {
					least = slips
					fault = s.fault(s.words[far].line, "%s%s", lacks, suggest(typed, meant))
				}
			}
		}
	}
	return fault
}
