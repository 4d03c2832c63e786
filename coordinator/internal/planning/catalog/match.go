package catalog

import (
	"fmt"
	"slices"
	"sync"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Match is a pattern that matches a text.
type Match struct {
	*Entry
	*pattern.Match
	// Text is what the pattern matched: its number parameters are in the plain form.
	Text string
	// Doubt says that one of those can be read in two ways.
	Doubt error
	// DecimalComma says that one of those was written with a decimal comma.
	DecimalComma bool
}

// Matcher matches the texts of one job, from any goroutine. A pattern that has once taken too long fails at once after that.
type Matcher struct {
	catalog *Catalog
	slow    sync.Map
}

// Matcher returns a new matcher.
func (c *Catalog) Matcher() *Matcher { return &Matcher{catalog: c} }

// Match returns the patterns that own a text: one for an owned step, none for an
// undefined one, and several for an ambiguous one. Health plays no part.
//
// While a team is being deployed, its old and new manifests are no rivals: only the
// newest one that matches counts.
//
// The language, named by Gherkin's code, says how the text's numbers are written. It is empty for plain ones.
func (m *Matcher) Match(language, text string, keyword stepv1.KeywordType) ([]Match, error) {
	return m.MatchTeam("", language, text, keyword)
}

// MatchTeam is [Matcher.Match] among the patterns of one team, or of all if that is empty.
func (m *Matcher) MatchTeam(team, language, text string, keyword stepv1.KeywordType) ([]Match, error) {
	numbers := numbersIn(language, text)
	var matches []Match
	candidates := builtIn().candidates(text, m.catalog.candidates(text, nil))
	for _, e := range m.catalog.project.candidates(text, candidates) {
		if team != "" && e.Team() != team {
			continue
		}
		if n := len(matches); !e.Accepts(keyword) || n > 0 && matches[n-1].Team() == e.Team() && matches[n-1].Manifest != e.Manifest {
			continue
		}
		if err, slow := m.slow.Load(e); slow {
			return nil, err.(error)
		}
		match, err := e.match(text, numbers)
		if err != nil {
			err = fmt.Errorf("team %s, %s: %w", e.Team(), registry.Place(e.GetLocation()), err)
			m.slow.Store(e, err)
			return nil, err
		}
		if match != nil {
			matches = append(matches, *match)
		}
	}
	return withoutYielded(matches), nil
}

// candidates adds the patterns that may match a text to some others.
func (p *patterns) candidates(text string, entries []*Entry) []*Entry {
	if p == nil {
		return entries
	}
	for _, i := range p.index.Candidates(text) {
		entries = append(entries, p.usable[i])
	}
	return entries
}

// Fits says whether the pattern matches a text, whoever owns that.
func (e *Entry) Fits(language, text string) (bool, error) {
	match, err := e.match(text, numbersIn(language, text))
	return match != nil, err
}

// withoutYielded drops the matches that yield to a team which matches too. Teams
// that yield in a circle all stay, and so are ambiguous.
func withoutYielded(matches []Match) []Match {
	if len(matches) < 2 {
		return matches
	}
	kept := slices.DeleteFunc(slices.Clone(matches), func(m Match) bool {
		return slices.ContainsFunc(matches, func(other Match) bool { return m.yields(other.Entry) })
	})
	if len(kept) == 0 {
		return matches
	}
	return kept
}

func (e *Entry) yields(to *Entry) bool {
	return e.GetYieldsTo() == to.Team() && to.GetYieldsTo() != e.Team()
}

// Accepts says whether the pattern may match a step with this type of keyword.
// A step that has none, as after *, is open to every pattern.
func (e *Entry) Accepts(keyword stepv1.KeywordType) bool {
	const none = stepv1.KeywordType_KEYWORD_TYPE_UNSPECIFIED
	return e.GetKeywordType() == none || keyword == none || e.GetKeywordType() == keyword
}

// KeywordName returns Given, When or Then, or "" for no type.
func KeywordName(keyword stepv1.KeywordType) string {
	return map[stepv1.KeywordType]string{
		stepv1.KeywordType_KEYWORD_TYPE_GIVEN: "Given", stepv1.KeywordType_KEYWORD_TYPE_WHEN: "When", stepv1.KeywordType_KEYWORD_TYPE_THEN: "Then",
	}[keyword]
}
