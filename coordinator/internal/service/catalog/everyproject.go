package catalog

import (
	"context"
	"iter"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// addProjects adds the stored scenarios and faults that the caller may read to those chosen, and returns the others.
// Those of another project than own have its name and a colon in front of their paths and keys.
func (s *Service) addProjects(ctx context.Context, c *catalog.Catalog, own string, chosen *selection.Selection) (*selection.Selection, error) {
	caller := access.From(ctx)
	all, err := s.Projects.All(ctx, caller.GetName())
	if err != nil {
		return nil, err
	}
	hidden := &selection.Selection{}
	planner := plan.New(c)
	for _, project := range all {
		prefix := project.Name + ":"
		var sent []selection.File
		if project.Name == own {
			prefix = ""
			sent = chosen.Files
		}
		whole, err := s.Chooser.WholeProject(ctx, project.Name, sent)
		if err != nil {
			return nil, err
		}
		into := hidden
		if project.Role >= accounts.Viewer {
			into = chosen
		}
		for _, fault := range whole.Faults {
			named := *fault
			named.URI = prefix + fault.URI
			into.Faults = append(into.Faults, &named)
		}
		for _, scenario := range whole.Scenarios {
			scenario.Plan.Uri = prefix + scenario.Plan.GetUri()
			scenario.Plan.Key = prefix + scenario.Plan.GetKey()
			if into == chosen || concerns(caller, planner, whole, scenario.Plan) {
				chosen.Borrow(whole, scenario)
			} else {
				hidden.Borrow(whole, scenario)
			}
		}
	}
	return hidden, nil
}

// concerns says whether a team of the caller's owns or owes a step of a scenario. It goes
// by what is published, or a candidate that matches everything would show every scenario.
func concerns(caller access.Caller, planner *plan.Planner, from *selection.Selection, p *recordv1.Plan) bool {
	if caller.GetTeams() == nil {
		return false
	}
	for _, step := range p.GetSteps() {
		step = proto.CloneOf(step)
		if err := planner.Bind(step); err != nil {
			continue
		}
		if caller.InTeam(plan.Owner(step).GetTeam()) || step.GetBindings() == nil && caller.InTeam(from.OwedBy(step)) {
			return true
		}
	}
	return false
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
