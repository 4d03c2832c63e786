package owners

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// usesOf returns the use of each listed pattern that some steps have, once.
func (u *usage) usesOf(scope *composites.Scope, x composites.Expansion, steps []*recordv1.Step) []*catalogv1.Use {
	var uses []*catalogv1.Use
	for _, step := range steps {
		for _, e := range claimants(scope, x, step) {
			if e.Team() == catalog.Project {
				e = u.own[e.Composite]
			}
			if use := u.uses[e]; use != nil && !slices.Contains(uses, use) {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// claimants returns the patterns that match a step, even if a fault keeps it from running.
func claimants(scope *composites.Scope, x composites.Expansion, step *recordv1.Step) []*catalog.Entry {
	if x.Faults[step] != nil {
		return scope.Claimants(step)
	}
	var entries []*catalog.Entry
	for _, b := range step.GetBindings() {
		entries = append(entries, scope.Catalog.Entry(b))
	}
	return entries
}

func (u *usage) countShown(ctx context.Context, part check.Part, scope *composites.Scope, history History) error {
	if !part.OnlyScenarios {
		u.countComposites(part, scope, ofProject(scope))
	}
	for _, scenario := range part.Scenarios {
		x := scope.Expand(scenario.Plan)
		feature := u.count(part, scope, x)
		if history == nil {
			continue
		}
		latest, err := history.Latest(ctx, scenario.Plan.GetKey())
		if err != nil {
			return err
		}
		feature.PassingSteps += passing(x.Plan, latest)
	}
	return nil
}

func ofProject(scope *composites.Scope) []*catalog.Entry {
	return slices.DeleteFunc(slices.Clone(scope.Entries), func(e *catalog.Entry) bool { return e.Team() != catalog.Project })
}

// count notes which patterns a scenario uses, and returns its feature. A composite step counts as one step, as in a run.
func (u *usage) count(part check.Part, scope *composites.Scope, x composites.Expansion) *catalogv1.Feature {
	p := x.Plan
	if last := len(u.features) - 1; last < 0 || u.features[last].GetFile() != p.GetUri() {
		u.features = append(u.features, &catalogv1.Feature{File: p.GetUri(), Name: p.GetFeature()})
	}
	feature := u.features[len(u.features)-1]
	feature.Scenarios++
	for _, written := range view.Written(view.Planned(p)) {
		feature.Steps++
		if !slices.ContainsFunc(written.Leaves(), func(leaf *view.Node) bool { return plan.Owner(leaf.GetStep()) == nil }) {
			feature.OwnedSteps++
		}
	}
	for _, step := range p.GetSteps() {
		u.countUndefined(part, scope, x, step)
	}
	steps := composites.Steps(p)
	for _, step := range steps {
		for _, b := range step.GetBindings() {
			if b.GetTeam() != catalog.Project {
				feature.Teams = sortedSet(append(feature.Teams, b.GetTeam()))
			}
		}
	}
	for _, use := range u.usesOf(scope, x, steps) {
		use.Scenarios = appendOnce(use.GetScenarios(), plan.Place(p))
		use.Files = appendOnce(use.GetFiles(), p.GetUri())
	}
	return feature
}

// countComposites notes which patterns are written in some composite steps, whether or not a scenario uses those.
func (u *usage) countComposites(part check.Part, scope *composites.Scope, entries []*catalog.Entry) {
	for _, e := range entries {
		trial := scope.Try(e)
		user := &catalogv1.Step{Team: part.TeamName(e.Team()), Pattern: e.GetSource(), Place: registry.Place(e.GetLocation())}
		for _, use := range u.usesOf(scope, trial.Expansion, trial.Own) {
			if !slices.ContainsFunc(use.GetComposites(), func(other *catalogv1.Step) bool { return proto.Equal(user, other) }) {
				use.Composites = append(use.Composites, user)
			}
		}
		for _, step := range trial.Own {
			u.countUndefined(part, scope, trial.Expansion, step)
		}
	}
}

func (u *usage) countHidden(part check.Part, scope *composites.Scope) {
	for _, scenario := range part.Scenarios {
		x := scope.Expand(scenario.Plan)
		for _, use := range u.usesOf(scope, x, composites.Steps(x.Plan)) {
			use.OtherScenarios++
		}
	}
	for _, e := range ofProject(scope) {
		trial := scope.Try(e)
		for _, use := range u.usesOf(scope, trial.Expansion, trial.Own) {
			use.OtherComposites++
		}
	}
}

// countUndefined notes where a step is written, if it is undefined.
func (u *usage) countUndefined(part check.Part, scope *composites.Scope, x composites.Expansion, step *recordv1.Step) {
	if x.Faults[step] != nil || step.GetBindings() != nil || plan.Unfilled(step) {
		return
	}
	text := scope.Text(step)
	if u.undefined[text] == nil {
		u.undefined[text] = &catalogv1.UndefinedStep{Text: text}
	}
	undefined := u.undefined[text]
	if undefined.GetOwedBy() == "" {
		undefined.OwedBy = part.Debtor(scope, step)
		undefined.Snippets = part.Snippets(scope, x.Plan, step)
	}
	if step.GetInner() == nil {
		undefined.Places = appendOnce(undefined.GetPlaces(), fmt.Sprintf("%s:%d", x.Plan.GetUri(), step.GetLine()))
	} else if place := registry.Place(step.GetInner().GetLocation()); !slices.Contains(undefined.GetPlaces(), place) {
		undefined.Places = append(undefined.Places, place)
	}
}

// appendOnce adds an item unless it is the last one already.
func appendOnce(items []string, item string) []string {
	if len(items) > 0 && items[len(items)-1] == item {
		return items
	}
	return append(items, item)
}
