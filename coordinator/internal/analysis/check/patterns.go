package check

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/overlap"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

const rewordAdvice = "Reword one pattern. To hand a step to another team, mark the old pattern with stepsdk.YieldTo."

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
						Severity: Error, Kind: "duplicate", Message: "duplicate pattern; a step that matches it is sent to no team", Advice: rewordAdvice,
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

func (k *checker) overlaps(team string) {
	for _, pair := range overlap.Find(k.catalog, team) {
		if k.reported[[2]*catalog.Entry{pair.A, pair.B}] {
			continue
		}
		f := &catalogv1.Finding{Severity: Warning, Kind: "undecided", Message: "cannot decide whether two patterns overlap: " + pair.Why}
		if pair.Sentence != "" {
			f.Kind = "overlap"
			f.Sentence = pair.Sentence
			f.Advice = rewordAdvice
			f.Message = fmt.Sprintf("two patterns both match %q, which no scenario has yet", pair.Sentence)
		}
		k.markReported([]*catalog.Entry{pair.A, pair.B})
		k.aboutPatterns(f, pair.A, pair.B)
	}
	for _, set := range overlap.Alike(k.catalog) {
		if slices.ContainsFunc(set[1:], func(e *catalog.Entry) bool { return !k.reported[[2]*catalog.Entry{set[0], e}] }) {
			k.aboutPatterns(&catalogv1.Finding{
				Severity: Suggestion, Kind: "near-duplicate", Message: "these patterns differ only in their wording",
				Advice: "If they are one step, keep one and mark the others with stepsdk.Deprecated.",
			}, set...)
		}
	}
}
