package composites

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// List searches a catalog's steps.
func List(c *catalog.Catalog, query string) *catalogv1.Listing { return c.List(query, New(c).Describe) }

// Describe returns what people are told of a pattern. A composite step's keys, and whether it is repeatable, follow from its steps.
func (s *Scope) Describe(e *catalog.Entry) *catalogv1.Step {
	described := e.Describe()
	if e.Composite == nil || e.Err != nil {
		return described
	}
	trial := s.Try(e)
	if trial.Refusal != nil {
		return described
	}
	described.Repeatable = true
	for _, step := range trial.Plan.GetSteps() {
		described.Repeatable = described.GetRepeatable() && repeats(step)
		s.addKeys(described, step)
	}
	return described
}

// repeats says whether a step can be repeated with others, whichever of its rivals a scenario prefers.
func repeats(step *recordv1.Step) bool {
	once := func(b *recordv1.Binding) bool { return !b.GetRepeatable() }
	return step.GetBindings() != nil && plan.Waits(step) == nil && !slices.ContainsFunc(step.GetBindings(), once)
}

// addKeys adds the keys of a step to those of the steps before it.
func (s *Scope) addKeys(whole *catalogv1.Step, step *recordv1.Step) {
	if step.GetBindings() == nil {
		return
	}
	e := s.Catalog.Entry(step.GetBindings()[0])
	if builtin.IsLend(step.GetBindings()[0]) {
		whole.Provides = append(whole.Provides, strings.Trim(reference.Arguments(step)[0], `"`))
		return
	}
	known := func(key string) bool {
		return s.keys()[key] || s.takesName(key) || slices.Contains(whole.GetProvides(), key)
	}
	for _, key := range slices.Concat(named(e.GetNeeds(), step), reference.Keys(step, known)) {
		if !slices.Contains(whole.GetProvides(), key) && !slices.Contains(whole.GetNeeds(), key) {
			whole.Needs = append(whole.Needs, key)
		}
	}
	for _, key := range named(e.GetProvides(), step) {
		if !slices.Contains(whole.GetProvides(), key) {
			whole.Provides = append(whole.Provides, key)
		}
	}
}

// takesName says whether a key is one that a step provides for any name, followed by one name.
func (s *Scope) takesName(key string) bool {
	dot := strings.LastIndex(key, ".")
	return dot > 0 && s.keys()[key[:dot+1]]
}

// providedKeys returns the keys that some step provides. One that takes a name ends in a dot.
func providedKeys(c *catalog.Catalog) map[string]bool {
	keys := map[string]bool{}
	for _, e := range c.Entries() {
		for _, written := range e.GetProvides() {
			declared := registry.ParseKey(written)
			if declared.Argument > 0 {
				declared.Key += "."
			}
			keys[declared.Key] = true
		}
	}
	return keys
}

// named puts a step's arguments into the keys that are named by one.
func named(keys []string, step *recordv1.Step) []string {
	arguments := reference.Arguments(step)
	var all []string
	for _, key := range keys {
		if declared := registry.ParseKey(key); declared.Argument > 0 && declared.Argument <= len(arguments) {
			key = declared.Key + "." + reference.Unpinned(arguments[declared.Argument-1])
		}
		all = append(all, key)
	}
	return all
}
