// Package owners works out who owns each step, who uses it, and who depends on whom.
// It reads stored runs only through the history that it is given.
package owners

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// History is the scenarios that have run in the environment.
type History interface {
	Recent(ctx context.Context, n int) iter.Seq2[*recordv1.Scenario, error]
	Latest(ctx context.Context, key string) (*recordv1.Scenario, error)
}

// usage gathers what the scenarios and their history say of each pattern.
type usage struct {
	catalog   *catalog.Catalog
	chosen    *selection.Selection
	uses      map[*catalog.Entry]*catalogv1.Use
	features  []*catalogv1.Feature
	undefined map[string]*catalogv1.UndefinedStep
	// links holds each key that a step sets and another team reads.
	links   map[link]bool
	keys    registry.NamedKeys
	results map[*catalog.Entry]*results
}

// Report returns the ownership of a catalog and some scenarios. Those that are hidden from the reader
// are only counted. The history may be nil.
func Report(ctx context.Context, c *catalog.Catalog, chosen, hidden *selection.Selection, history History) (*catalogv1.Ownership, error) {
	u := &usage{
		catalog: c, chosen: chosen, uses: map[*catalog.Entry]*catalogv1.Use{}, undefined: map[string]*catalogv1.UndefinedStep{},
		links: map[link]bool{}, keys: registry.NamedKeysOf(c.Manifests()), results: map[*catalog.Entry]*results{},
	}
	for _, e := range c.Entries() {
		u.uses[e] = &catalogv1.Use{}
	}
	u.declaredLinks()
	planner := plan.New(c)
	for _, scenario := range hidden.Scenarios {
		u.countHidden(planner, proto.CloneOf(scenario.Plan))
	}
	for _, scenario := range chosen.Scenarios {
		feature := u.count(planner, proto.CloneOf(scenario.Plan))
		if history != nil {
			latest, err := history.Latest(ctx, scenario.Plan.GetKey())
			if err != nil {
				return nil, err
			}
			feature.PassingSteps += passing(scenario.Plan, latest)
		}
	}
	if history != nil {
		if err := u.readHistory(ctx, history); err != nil {
			return nil, err
		}
	}
	o := u.report()
	o.UnreadableFiles = check.FaultyFiles(chosen)
	o.OtherUnreadableFiles = uint32(len(check.FaultyFiles(hidden)))
	return o, nil
}

// count notes which patterns a scenario uses, and returns its feature.
func (u *usage) count(planner *plan.Planner, p *recordv1.Plan) *catalogv1.Feature {
	if last := len(u.features) - 1; last < 0 || u.features[last].GetFile() != p.GetUri() {
		u.features = append(u.features, &catalogv1.Feature{File: p.GetUri(), Name: p.GetFeature()})
	}
	feature := u.features[len(u.features)-1]
	feature.Scenarios++
	for _, step := range p.GetSteps() {
		feature.Steps++
		readable := planner.Bind(step) == nil
		if readable && step.GetBindings() == nil && !plan.Unfilled(step) {
			u.countUndefined(p, step)
		}
		if plan.Owner(step) != nil {
			feature.OwnedSteps++
		}
		for _, b := range step.GetBindings() {
			use := u.uses[u.catalog.Entry(b)]
			use.Scenarios = appendOnce(use.GetScenarios(), fmt.Sprintf("%s:%d", p.GetUri(), p.GetLine()))
			use.Files = appendOnce(use.GetFiles(), p.GetUri())
			feature.Teams = sortedSet(append(feature.Teams, b.GetTeam()))
		}
	}
	return feature
}

func (u *usage) countHidden(planner *plan.Planner, p *recordv1.Plan) {
	used := map[*catalog.Entry]bool{}
	for _, step := range p.GetSteps() {
		_ = planner.Bind(step)
		for _, b := range step.GetBindings() {
			used[u.catalog.Entry(b)] = true
		}
	}
	for e := range used {
		u.uses[e].OtherScenarios++
	}
}

func (u *usage) countUndefined(p *recordv1.Plan, step *recordv1.Step) {
	if u.undefined[step.GetText()] == nil {
		u.undefined[step.GetText()] = &catalogv1.UndefinedStep{Text: step.GetText(), OwedBy: u.chosen.OwedBy(step)}
	}
	undefined := u.undefined[step.GetText()]
	undefined.Places = appendOnce(undefined.GetPlaces(), fmt.Sprintf("%s:%d", p.GetUri(), step.GetLine()))
}

// appendOnce adds an item unless it is the last one already.
func appendOnce(items []string, item string) []string {
	if len(items) > 0 && items[len(items)-1] == item {
		return items
	}
	return append(items, item)
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func (u *usage) report() *catalogv1.Ownership {
	o := &catalogv1.Ownership{Features: u.features, Dependencies: u.dependencies()}
	totals := map[string]*results{}
	o.Teams = u.catalog.Describe(u.catalog.Entries(), func(e *catalog.Entry) *catalogv1.Step {
		step := e.Describe()
		step.Use = u.uses[e]
		step.Use.Results = u.results[e].summary()
		totals[e.Team()] = totals[e.Team()].plus(u.results[e])
		return step
	})
	for _, team := range o.GetTeams() {
		team.Results = totals[team.GetName()].summary()
	}
	o.UndefinedSteps = slices.SortedFunc(maps.Values(u.undefined), func(a, b *catalogv1.UndefinedStep) int {
		return cmp.Or(cmp.Compare(a.GetOwedBy(), b.GetOwedBy()), cmp.Compare(a.GetText(), b.GetText()))
	})
	return o
}
