package web

import (
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

func teamPages(s *site) pages {
	return pages{
		"/teams":        s.teams,
		"/teams/{team}": s.team,
		"/steps":        s.steps,
		"/conflicts":    s.conflicts,
		"/gaps":         s.gaps,
	}
}

// showCatalog draws a page about the teams. An environment that is out of reach must leave a way to choose another.
func (s *site) showCatalog(v *visit, name, title string, d data) error {
	if code, problem := refusal.Explain(v.err); code == connect.CodeFailedPrecondition {
		v.err = nil
		d["Problem"] = problem
	}
	v.Section = "teams"
	d["Page"] = name
	d["Environments"] = s.environments(v)
	return v.show(name, title, d)
}

func (s *site) ownership(v *visit) *catalogv1.Ownership {
	return ask(v, s.api.Catalog.GetOwners, &apiv1.GetOwnersRequest{Environment: v.Query("env")}).GetOwnership()
}

// team is one with the steps that nobody uses, and those that it owes.
type team struct {
	*catalogv1.Team
	Unused []*catalogv1.Step
	Owed   []*catalogv1.UndefinedStep
}

func teamsOf(o *catalogv1.Ownership) (all []team) {
	for _, t := range o.GetTeams() {
		all = append(all, team{
			t, slices.DeleteFunc(slices.Clone(t.GetSteps()), func(s *catalogv1.Step) bool { return !report.Unused(s.GetUse()) }),
			slices.DeleteFunc(slices.Clone(o.GetUndefinedSteps()), func(u *catalogv1.UndefinedStep) bool { return u.GetOwedBy() != t.GetName() }),
		})
	}
	return all
}

func (s *site) teams(v *visit) error {
	o := s.ownership(v)
	return s.showCatalog(v, "teams", "Teams", data{"Teams": teamsOf(o), "Caveat": check.Caveat(o), "Graph": newGraph(o.GetDependencies())})
}

func (s *site) team(v *visit) error {
	o := s.ownership(v)
	name := v.r.PathValue("team")
	for _, t := range teamsOf(o) {
		if t.GetName() == name {
			own := slices.DeleteFunc(o.GetDependencies(), func(d *catalogv1.Dependency) bool { return d.GetTeam() != name && d.GetOn() != name })
			return s.showCatalog(v, "team", name, data{
				"Team": t, "Caveat": check.Caveat(o), "Graph": newGraph(own), "People": askAll(v, s.api.Accounts.ListUsers, &apiv1.ListUsersRequest{Team: name}).GetUsers(),
				"Own": v.User.GetAdministrator() || slices.Contains(v.User.GetTeams(), name),
			})
		}
	}
	return errNoPage
}

func (s *site) steps(v *visit) error {
	projects := askAll(v, s.api.Projects.ListProjects, &apiv1.ListProjectsRequest{}).GetProjects()
	found := ask(v, s.api.Catalog.ListSteps, &apiv1.ListStepsRequest{
		Environment: v.Query("env"), Project: v.Query("project"), Query: v.Query("q"), PageToken: v.Query("page"),
	})
	return s.showCatalog(v, "steps", "Steps", data{"Found": found, "Projects": projects, "OwnSteps": catalog.Project, "BuiltIn": builtin.Team})
}

// findingsOnAPage keeps the page of a decayed catalog usable.
const findingsOnAPage = 300

func (s *site) conflicts(v *visit) error {
	found := ask(v, s.api.Catalog.Check, &apiv1.CheckRequest{Environment: v.Query("env")}).GetFindings()
	all := found.GetFindings()
	return s.showCatalog(v, "conflicts", "Conflicts", data{"Checked": found, "Findings": all[:min(len(all), findingsOnAPage)]})
}

func (s *site) gaps(v *visit) error {
	o := s.ownership(v)
	return s.showCatalog(v, "gaps", "Owed and unused steps", data{
		"Undefined": o.GetUndefinedSteps(), "Caveat": check.Caveat(o), "Teams": slices.DeleteFunc(teamsOf(o), func(t team) bool { return len(t.Unused) == 0 }),
	})
}
