package catalog

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// stored returns the files of every project that are not among those chosen. Each project keeps its composite steps to itself.
// The files of another project than own have its name and a colon in front of their paths and keys.
func (s *Service) stored(ctx context.Context, c *catalog.Catalog, own string, chosen *selection.Selection) (check.Stored, error) {
	caller := access.From(ctx)
	all, err := s.Projects.All(ctx, caller.GetName())
	if err != nil {
		return check.Stored{}, err
	}
	var stored check.Stored
	for _, project := range all {
		part, err := s.part(ctx, project.Name, own, chosen)
		if err != nil {
			return check.Stored{}, err
		}
		if project.Role >= accounts.Viewer {
			stored.Shown = append(stored.Shown, part)
			continue
		}
		shown, hidden := divide(caller, c, part)
		stored.Shown = append(stored.Shown, shown)
		stored.Hidden = append(stored.Hidden, hidden)
	}
	return stored, nil
}

func (s *Service) part(ctx context.Context, project, own string, chosen *selection.Selection) (check.Part, error) {
	if project == own {
		whole, err := s.Chooser.WholeProject(ctx, project, chosen.Files)
		if err != nil {
			return check.Part{}, err
		}
		rest := renamed(whole, "")
		// The chosen composite steps are checked with the chosen scenarios.
		part := check.Part{Selection: rest, OnlyScenarios: rest.Composites == nil}
		rest.Composites = append(notAmong(rest.Composites, chosen.Composites), chosen.Composites...)
		return part, nil
	}
	whole, err := s.Chooser.WholeProject(ctx, project, nil)
	if err != nil {
		return check.Part{}, err
	}
	return check.Part{Selection: renamed(whole, project+":"), Project: project}, nil
}

// notAmong drops the stored composite steps that have moved to a file which was sent.
func notAmong(stored, sent []*composite.Definition) []*composite.Definition {
	moved := map[string]bool{}
	for _, d := range sent {
		moved[d.Expression] = true
	}
	return slices.DeleteFunc(stored, func(d *composite.Definition) bool { return moved[d.Expression] })
}

// renamed returns the scenarios, composite steps and faults of a selection, with a prefix in front of their paths and keys.
func renamed(whole *selection.Selection, prefix string) *selection.Selection {
	part := &selection.Selection{}
	for _, fault := range whole.Faults {
		named := *fault
		named.URI = prefix + fault.URI
		part.Faults = append(part.Faults, &named)
	}
	for _, d := range whole.Composites {
		named := *d
		named.URI = prefix + d.URI
		part.Composites = append(part.Composites, &named)
	}
	for _, scenario := range whole.Scenarios {
		scenario.Plan.Uri = prefix + scenario.Plan.GetUri()
		scenario.Plan.Key = prefix + scenario.Plan.GetKey()
		part.Borrow(whole, scenario)
	}
	return part
}

// divide parts a project that the caller is not in. They see only the scenarios that concern a team of theirs.
func divide(caller access.Caller, c *catalog.Catalog, whole check.Part) (shown, hidden check.Part) {
	shown = check.Part{Selection: &selection.Selection{}, Project: whole.Project, OnlyScenarios: true}
	hidden = check.Part{Selection: &selection.Selection{Composites: whole.Composites, Faults: whole.Faults}}
	scope := composites.New(c.WithProject(whole.Composites))
	for _, scenario := range whole.Scenarios {
		if concerns(caller, scope, whole, scenario.Plan) {
			shown.Borrow(whole.Selection, scenario)
			shown.Composites = whole.Composites
		} else {
			hidden.Borrow(whole.Selection, scenario)
		}
	}
	return shown, hidden
}

// concerns says whether a team of the caller's owns or owes a step of a scenario. It goes
// by what is published, or a candidate that matches everything would show every scenario.
func concerns(caller access.Caller, scope *composites.Scope, from check.Part, p *recordv1.Plan) bool {
	if caller.GetTeams() == nil {
		return false
	}
	x := scope.Expand(p)
	return slices.ContainsFunc(composites.Steps(x.Plan), func(step *recordv1.Step) bool {
		undefined := step.GetBindings() == nil && x.Faults[step] == nil
		return caller.InTeam(plan.Owner(step).GetTeam()) || undefined && caller.InTeam(from.Debtor(scope, step))
	})
}

// projectsHistory is that of one project, and also finds the scenarios whose keys have another in front.
type projectsHistory struct {
	own string
	of  func(project string) history.History
}

func (h projectsHistory) Recent(ctx context.Context, n int) iter.Seq2[*recordv1.Scenario, error] {
	return h.of(h.own).Recent(ctx, n)
}

func (h projectsHistory) Latest(ctx context.Context, key string) (*recordv1.Scenario, error) {
	if project, key, foreign := strings.Cut(key, ":"); foreign {
		return h.of(project).Latest(ctx, key)
	}
	return h.of(h.own).Latest(ctx, key)
}
