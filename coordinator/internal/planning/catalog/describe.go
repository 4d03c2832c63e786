package catalog

import (
	"slices"

	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Describe returns what people are told of a pattern.
func (e *Entry) Describe() *catalogv1.Step {
	step := &catalogv1.Step{
		Team: e.Team(), Pattern: e.GetSource(), RegularExpression: e.GetKind() == stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION,
		Keyword: KeywordName(e.GetKeywordType()), Place: registry.Place(e.GetLocation()), Description: e.GetDescription(), Examples: e.GetExamples(),
		Repeatable: e.GetRepeatable(), Table: e.GetTable() == stepv1.Need_NEED_REQUIRED, DocString: e.GetDocString() == stepv1.Need_NEED_REQUIRED,
		Needs: e.GetNeeds(), Provides: e.GetProvides(), YieldsTo: e.GetYieldsTo(), Template: e.template(),
		Deprecated: e.GetDeprecation() != nil, Replacement: e.GetDeprecation().GetReplacement(), Composite: e.Composite != nil, Shared: e.GetShared(),
	}
	if e.Err != nil {
		step.Fault = e.Fault()
	}
	return step
}

// Describe returns every team, each with those of the entries that are its own. A project with composite steps counts as the last team.
func (c *Catalog) Describe(entries []*Entry, describe func(*Entry) *catalogv1.Step) []*catalogv1.Team {
	return c.describe(c.teams, entries, describe)
}

func (c *Catalog) describe(listed []registry.Team, entries []*Entry, describe func(*Entry) *catalogv1.Step) []*catalogv1.Team {
	steps := map[string][]*catalogv1.Step{}
	for _, e := range entries {
		steps[e.Team()] = append(steps[e.Team()], describe(e))
	}
	var teams []*catalogv1.Team
	for _, t := range listed {
		team := &catalogv1.Team{Name: t.Name, Contact: t.Manifests[0].GetContact(), Instances: uint32(len(t.Instances)), Steps: steps[t.Name]}
		for _, m := range t.Manifests {
			if m.GetVersion() != "" && !slices.Contains(team.GetVersions(), m.GetVersion()) {
				team.Versions = append(team.Versions, m.GetVersion())
			}
		}
		for _, instance := range t.Instances {
			if instance.Healthy {
				team.HealthyInstances++
			}
		}
		teams = append(teams, team)
	}
	if c.project != nil {
		teams = append(teams, &catalogv1.Team{Name: Project, Steps: steps[Project]})
	}
	return teams
}

// List returns the teams that have steps for a query, or failing that the nearest steps.
func (c *Catalog) List(query string, describe func(*Entry) *catalogv1.Step) *catalogv1.Listing {
	listing := &catalogv1.Listing{}
	entries := c.Search(query)
	listing.Nearest = len(entries) == 0 && query != ""
	if listing.GetNearest() {
		entries = c.Nearest(query, 5)
	}
	listing.Teams = slices.DeleteFunc(c.describe(c.listedTeams(), entries, describe), func(t *catalogv1.Team) bool { return t.GetSteps() == nil && query != "" })
	return listing
}
