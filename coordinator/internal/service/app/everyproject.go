package app

import (
	"context"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// addProjects adds the stored scenarios and faults that the caller may read to those chosen, and returns the others.
// Those of another project than own have its name and a colon in front of their paths and keys.
func (s *Server) addProjects(ctx context.Context, c *catalog.Catalog, own string, chosen *selection.Selection) (*selection.Selection, error) {
	caller := access.From(ctx)
	hidden := &selection.Selection{}
	planner := plan.New(c)
	projects, err := s.store.AllProjects(ctx, caller.GetName())
	for _, project := range projects {
		prefix := project.GetName() + ":"
		sent := []selection.File(nil)
		if project.GetName() == own {
			prefix = ""
			sent = chosen.Files
		}
		stored, err := s.readProject(ctx, project.GetName(), sent)
		if err != nil {
			return nil, err
		}
		faulty := map[bool]*selection.Selection{true: chosen, false: hidden}[project.GetRole() >= viewer]
		for _, fault := range stored.Faults {
			named := *fault
			named.URI = prefix + fault.URI
			faulty.Faults = append(faulty.Faults, &named)
		}
		for _, scenario := range stored.Scenarios {
			scenario.Plan.Uri = prefix + scenario.Plan.GetUri()
			scenario.Plan.Key = prefix + scenario.Plan.GetKey()
			if project.GetRole() >= viewer || concerns(caller, planner, stored, scenario.Plan) {
				chosen.Borrow(stored, scenario)
			} else {
				hidden.Borrow(stored, scenario)
			}
		}
	}
	return hidden, err
}

// readProject reads a project's files but for some. In one that is past a limit, that is the fault of every file.
func (s *Server) readProject(ctx context.Context, project string, without []selection.File) (stored *selection.Selection, err error) {
	files, err := s.storedFiles(ctx, project, nil)
	files = withoutFiles(files, without)
	if err == nil {
		stored, err = selection.Select(files, selection.Filter{Mappings: s.config.Mappings.Split()})
		err = blame(err)
	}
	code, problem := Explain(err)
	if code != connect.CodeInvalidArgument {
		return stored, err
	}
	stored = &selection.Selection{}
	for _, file := range files {
		stored.Faults = append(stored.Faults, &gherkin.Error{URI: file.URI, Line: 1, Column: 1, Message: "its project is too large: " + problem})
	}
	return stored, nil
}

// concerns says whether a team of the caller's owns or owes a step of a scenario. It goes
// by what is published, or a candidate that matches everything would show every scenario.
func concerns(caller access.Caller, planner *plan.Planner, from *selection.Selection, p *recordv1.Plan) bool {
	return caller.GetTeams() != nil && slices.ContainsFunc(p.GetSteps(), func(step *recordv1.Step) bool {
		step = proto.CloneOf(step)
		return planner.Bind(step) == nil && (caller.InTeam(plan.Owner(step).GetTeam()) || step.GetBindings() == nil && caller.InTeam(from.OwedBy(step)))
	})
}

// projectsHistory also finds the scenarios whose keys have a project in front.
type projectsHistory struct {
	record.History
	store       *record.Store
	environment string
}

func (h projectsHistory) Latest(ctx context.Context, key string) (*recordv1.Scenario, error) {
	if project, key, foreign := strings.Cut(key, ":"); foreign {
		return h.store.History(h.environment, project).Latest(ctx, key)
	}
	return h.History.Latest(ctx, key)
}
