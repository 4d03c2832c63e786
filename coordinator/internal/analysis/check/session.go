package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/spelling"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxProviders bounds the steps that are suggested for a missing key.
const maxProviders = 5

// keys indexes who provides each key, and finds those that two teams do.
func (k *checker) keys() {
	for _, e := range k.catalog.Entries() {
		for _, key := range e.GetProvides() {
			k.providers[key] = append(k.providers[key], e)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(k.providers)) {
		// A step that is being handed over is the same step in both teams.
		settled := slices.DeleteFunc(slices.Clone(k.providers[key]), func(e *catalog.Entry) bool { return e.GetYieldsTo() != "" })
		if firsts := slices.CompactFunc(settled, func(a, b *catalog.Entry) bool { return a.Team() == b.Team() }); len(firsts) > 1 {
			subject := []string{key}
			for _, e := range firsts {
				subject = append(subject, e.Team())
			}
			k.add(fmt.Sprint(subject), &catalogv1.Finding{
				Severity: Warning, Kind: "key-provided-twice", File: firsts[0].GetLocation().GetFile(), Line: firsts[0].GetLocation().GetLine(),
				Message: fmt.Sprintf("more than one team provides the session key %q", key), Patterns: describe(firsts...),
				Advice: "One would overwrite the other. Give each its own key, unless they mean the same thing.",
			})
		}
	}
}

// missingKeys finds a key that is read before any step sets it.
func (k *checker) missingKeys(p *recordv1.Plan) {
	set := map[string]bool{}
	for _, key := range k.planner.HookKeys(p) {
		set[key] = true
	}
	// silent says that an earlier step declares no keys at all, and so might set any.
	silent := false
	for _, step := range p.GetSteps() {
		e := k.catalog.Entry(plan.Owner(step))
		if e == nil {
			// A step with no owner has its own finding, and nobody knows what it would set.
			return
		}
		for _, key := range slices.Concat(e.GetNeeds(), reference.Keys(step, func(key string) bool { return set[key] || k.providers[key] != nil })) {
			if !set[key] {
				k.missingKey(p, step, key, silent)
			}
			set[key] = true
		}
		for _, key := range e.GetProvides() {
			set[key] = true
		}
		silent = silent || e.GetNeeds() == nil && e.GetProvides() == nil
	}
}

func (k *checker) missingKey(p *recordv1.Plan, step *recordv1.Step, key string, silent bool) {
	providers := k.providers[key]
	f := &catalogv1.Finding{Severity: Error, Kind: "missing-key", Message: fmt.Sprintf("the step reads the session key %q before any step sets it", key)}
	switch nearest := spelling.Nearest(key, slices.Sorted(maps.Keys(k.providers))); {
	case providers != nil:
		f.Message = f.GetMessage() + "; these would:"
		f.Patterns = describe(providers[:min(len(providers), maxProviders)]...)
	case nearest != "" && spelling.Slip(key, nearest):
		f.Advice = fmt.Sprintf("No step provides it; the nearest key is %q.", nearest)
	case silent:
		f.Severity = Warning
		f.Message = fmt.Sprintf("the step reads the session key %q, which no step says that it sets", key)
		f.Advice = "If an earlier step does, its team can say so in that step's list of what it provides."
	default:
		f.Advice = "No step provides it."
	}
	k.aboutStep(fmt.Sprint(p.GetUri(), step.GetLine(), key), p, step, f)
}
