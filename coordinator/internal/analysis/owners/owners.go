// Package owners works out who owns each step, who uses it, and who depends on whom.
// It reads stored runs only through the history that it is given.
package owners

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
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
	catalog *catalog.Catalog
	// own holds the composite steps of the project that the report is for. It lists no others.
	own       map[*composite.Definition]*catalog.Entry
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
func Report(ctx context.Context, c *catalog.Catalog, chosen *selection.Selection, stored check.Stored, history History) (*catalogv1.Ownership, error) {
	u := &usage{
		catalog: c.WithProject(chosen.Composites), own: map[*composite.Definition]*catalog.Entry{},
		uses: map[*catalog.Entry]*catalogv1.Use{}, undefined: map[string]*catalogv1.UndefinedStep{},
		links: map[link]bool{}, keys: registry.NamedKeysOf(c.Manifests()), results: map[*catalog.Entry]*results{},
	}
	for _, e := range u.catalog.Entries() {
		u.uses[e] = &catalogv1.Use{}
		if e.Team() == catalog.Project {
			u.own[e.Composite] = e
		}
	}
	u.declaredLinks()
	teams := composites.New(c)
	u.countComposites(check.Part{Selection: chosen}, teams, teams.Entries)
	for _, part := range stored.Hidden {
		u.countHidden(part, composites.New(c.WithProject(part.Composites)))
	}
	for _, part := range stored.ShownWith(chosen) {
		if err := u.countShown(ctx, part, composites.New(c.WithProject(part.Composites)), history); err != nil {
			return nil, err
		}
	}
	if history != nil {
		if err := u.readHistory(ctx, history); err != nil {
			return nil, err
		}
	}
	o := u.report()
	o.UnreadableFiles = check.FaultyFiles(stored.ShownWith(chosen))
	o.OtherUnreadableFiles = uint32(len(check.FaultyFiles(stored.Hidden)))
	return o, nil
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func (u *usage) report() *catalogv1.Ownership {
	o := &catalogv1.Ownership{Features: u.features, Dependencies: u.dependencies()}
	totals := map[string]*results{}
	scope := composites.New(u.catalog)
	o.Teams = u.catalog.Describe(u.catalog.Entries(), func(e *catalog.Entry) *catalogv1.Step {
		step := scope.Describe(e)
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
