package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// FindAgain returns what the scenario with a key in an earlier selection has become, after its file may have been edited. It fails if there is any doubt.
// A scenario may move, but keeps its name and its rule. Those of one name are told apart by their order. Its first steps, as many as have passed, stay as they are.
func (s *Selection) FindAgain(earlier *Selection, key string, passed int) (*recordv1.Plan, error) {
	i := slices.IndexFunc(earlier.Scenarios, func(other *gherkin.Scenario) bool { return other.Plan.GetKey() == key })
	if i < 0 {
		return nil, errors.New("this version does not find the scenario in its file as the run has that")
	}
	wanted := earlier.Scenarios[i]
	uri := wanted.Plan.GetUri()
	file := editedFile{before: earlier.outlines(uri), today: s.outlines(uri)}
	own := file.before.of(wanted)
	if len(file.today.byTitle[own.title]) == 0 {
		return nil, fmt.Errorf("%s has no scenario %q any more. Keep its name and its rule until it has ended", uri, own.name)
	}
	heir := file.heir(own)
	if heir == nil {
		return nil, fmt.Errorf("%s has more or fewer scenarios called %q than it had, so nobody can tell which this one is. Add or remove none of that name until it has ended", uri, own.name)
	}
	found := findRow(wanted, passed, own.rows, heir.rows)
	if found != nil && plan.SameSteps(found.Plan, wanted.Plan) {
		return found.Plan, nil
	}
	if other := file.mistakenFor(own, heir); other != nil {
		return nil, fmt.Errorf("%s:%d: this is called %q, but it and %q seem to have changed names or places, so nobody can tell which is the held one. Keep their names and their order until it has ended",
			uri, heir.rows[0].Definition.Location.Line, own.name, other.name)
	}
	if found == nil {
		return nil, fmt.Errorf("%s: after the edit nobody can tell which row of %q this scenario is. Correct its row where it stands, and change no other", uri, own.name)
	}
	return found.Plan, nil
}

type title struct{ rule, name string }

// outline is a scenario as it is written, with all its rows. One with no examples is its only row.
type outline struct {
	title
	// rank counts the earlier ones with its title.
	rank int
	rows []*gherkin.Scenario
	// pairs counts each two words that follow each other in its steps and its rows.
	pairs map[[2]string]int
}

// outlines are those of one file.
type outlines struct {
	all     []*outline
	byTitle map[title][]*outline
}

func (s *Selection) outlines(uri string) outlines {
	file := outlines{byTitle: map[title][]*outline{}}
	var o *outline
	for _, scenario := range s.Scenarios {
		if scenario.Plan.GetUri() != uri {
			continue
		}
		if o == nil || o.rows[0].Definition != scenario.Definition {
			t := title{scenario.Plan.GetRule().GetName(), scenario.Definition.Name}
			o = &outline{title: t, rank: len(file.byTitle[t]), pairs: map[[2]string]int{}}
			o.count(wordsOf(scenario))
			file.all = append(file.all, o)
			file.byTitle[t] = append(file.byTitle[t], o)
		}
		o.rows = append(o.rows, scenario)
		o.count(cellsOf(scenario))
	}
	return file
}

func (file outlines) of(s *gherkin.Scenario) *outline {
	return file.all[slices.IndexFunc(file.all, func(o *outline) bool { return o.rows[0].Definition == s.Definition })]
}

func wordsOf(s *gherkin.Scenario) []string {
	var words []string
	for _, step := range s.Definition.Steps {
		words = append(words, strings.Fields(step.Text)...)
		if step.DocString != nil {
			words = append(words, strings.Fields(step.DocString.Content)...)
		}
		if step.DataTable != nil {
			for _, row := range step.DataTable.Rows {
				words = append(words, valuesOf(row)...)
			}
		}
	}
	return words
}

func (o *outline) count(words []string) {
	previous := ""
	for _, word := range words {
		o.pairs[[2]string{previous, word}]++
		previous = word
	}
	o.pairs[[2]string{previous, ""}]++
}

// distance counts the pairs of words that only one of two has.
func (o *outline) distance(other *outline) int {
	n := 0
	for pair, count := range o.pairs {
		n += max(0, count-other.pairs[pair])
	}
	for pair, count := range other.pairs {
		n += max(0, count-o.pairs[pair])
	}
	return n
}

type editedFile struct{ before, today outlines }

// heir returns the one that has an earlier one's title and rank today, or nil if that title is no longer as frequent as it was.
func (f editedFile) heir(o *outline) *outline {
	namesakes := f.today.byTitle[o.title]
	if len(namesakes) != len(f.before.byTitle[o.title]) {
		return nil
	}
	return namesakes[o.rank]
}

// mistakenFor returns an earlier scenario that the heir may really be, or a new one that its own may have become, or nil.
func (f editedFile) mistakenFor(own, heir *outline) *outline {
	change := heir.distance(own)
	for _, other := range f.before.all {
		if other != own && heir.distance(other) <= change && !f.stays(other, own) {
			return other
		}
	}
	for _, other := range f.today.all {
		if len(f.before.byTitle[other.title]) == 0 && other.distance(own) < change {
			return other
		}
	}
	return nil
}

// stays says that an earlier scenario is still there under its name, and has not become the held one.
func (f editedFile) stays(other, held *outline) bool {
	heir := f.heir(other)
	return heir != nil && heir.distance(other) <= heir.distance(held)
}
