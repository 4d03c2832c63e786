package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/overlap"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// reword says how to end a conflict between patterns.
func reword(rivals ...*catalog.Entry) string {
	advice := "Reword one pattern."
	if slices.ContainsFunc(rivals, func(e *catalog.Entry) bool { return e.Composite != nil }) {
		return advice
	}
	if !slices.ContainsFunc(rivals, func(e *catalog.Entry) bool { return e.Team() != rivals[0].Team() }) {
		return advice
	}
	advice += " To hand a step to another team, mark the old pattern with stepsdk.YieldTo."
	if a := rivals[0]; a.Team() != rivals[1].Team() && a.GetSource() == rivals[1].GetSource() {
		advice += " If the teams use one library, let each mark it as shared, with stepsdk.Shared or its host's --shared."
	}
	return advice
}

// twins says whether some patterns are one, which several teams have from a library.
func twins(rivals []*catalog.Entry) bool {
	return !slices.ContainsFunc(rivals[1:], func(e *catalog.Entry) bool { return !e.Twin(rivals[0]) })
}

func (k *checker) patterns() {
	for _, e := range k.catalog.Broken() {
		kind := "broken-pattern"
		if e.UndefinedType() != "" {
			kind = "unknown-parameter-type"
		}
		k.aboutPatterns(&catalogv1.Finding{Severity: Error, Kind: kind, Message: "the pattern matches nothing: " + e.Fault()}, e)
	}
	for _, set := range k.catalog.Duplicates() {
		k.markReported(set)
		for i, a := range set {
			for _, b := range set[i+1:] {
				if catalog.Rivals(a, b) {
					k.aboutPatterns(&catalogv1.Finding{
						Severity: Error, Kind: "duplicate", Message: "duplicate pattern; a step that matches it is sent to no team", Advice: reword(a, b),
					}, a, b)
				}
			}
		}
	}
}

func (k *checker) markReported(rivals []*catalog.Entry) {
	for _, a := range rivals {
		for _, b := range rivals {
			k.reported[[2]*catalog.Entry{a, b}] = true
		}
	}
}

func (k *checker) overlaps(teams ...string) {
	// A candidate's findings are compared with the present ones, pair by pair.
	sumUp := teams[0] == ""
	strained := map[string][]overlap.Pair{}
	for _, pair := range overlap.Find(k.catalog, teams...) {
		if k.reported[[2]*catalog.Entry{pair.A, pair.B}] {
			continue
		}
		if sumUp && pair.Strained && pair.A.Team() == pair.B.Team() && published(pair.A) {
			strained[pair.A.Team()] = append(strained[pair.A.Team()], pair)
			continue
		}
		f := &catalogv1.Finding{Severity: Warning, Kind: "undecided", Message: "cannot decide whether two patterns overlap: " + pair.Why}
		if pair.Sentence != "" {
			f.Kind = "overlap"
			f.Sentence = pair.Sentence
			f.Advice = reword(pair.A, pair.B)
			f.Message = fmt.Sprintf("two patterns both match %q, which no scenario has yet", pair.Sentence)
		}
		k.markReported([]*catalog.Entry{pair.A, pair.B})
		k.aboutPatterns(f, pair.A, pair.B)
	}
	for _, team := range slices.Sorted(maps.Keys(strained)) {
		k.strainedOverlaps(strained[team])
	}
}

// strainedOverlaps gives one finding for a team. Patterns with free text have such overlaps by the hundred, and only their own team would meet one.
func (k *checker) strainedOverlaps(pairs []overlap.Pair) {
	first := pairs[0]
	message := fmt.Sprintf("two patterns both match %q, in which each takes words of the other for a value", first.Sentence)
	if len(pairs) > 1 {
		message += fmt.Sprintf(". The team has %d such pairs", len(pairs))
	}
	k.add(first.A.Team(), &catalogv1.Finding{
		Severity: Suggestion, Kind: "strained-overlap", Message: message, Sentence: first.Sentence, Patterns: describe(first.A, first.B),
		File: first.A.GetLocation().GetFile(), Line: first.A.GetLocation().GetLine(),
		Advice: "Such a sentence is unlikely. If a scenario ever has one, it is reported as ambiguous.",
	})
}

// nearDuplicates finds those that a part's composite steps have a share in, or with no part those of the teams.
func (k *checker) nearDuplicates() {
	for _, set := range overlap.Alike(k.catalog) {
		if k.part.Selection != nil && published(set[len(set)-1]) {
			continue
		}
		if slices.ContainsFunc(set[1:], func(e *catalog.Entry) bool { return !k.reported[[2]*catalog.Entry{set[0], e}] }) {
			k.aboutPatterns(&catalogv1.Finding{
				Severity: Suggestion, Kind: "near-duplicate", Message: "these patterns differ only in their wording",
				Advice: "If they are one step, keep one and mark the others with stepsdk.Deprecated.",
			}, set...)
		}
	}
}
