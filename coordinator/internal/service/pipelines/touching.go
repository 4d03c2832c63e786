package pipelines

import (
	"context"
	"errors"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/touch"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// FindTouching leaves it to the job to choose among the scenarios that it may run, as only the job has its build's steps.
func (s *Service) FindTouching(ctx context.Context, r *apiv1.FindTouchingRequest) (*apiv1.FindTouchingResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	wanted := r.GetSelection()
	if len(wanted.GetTouching()) == 0 || len(wanted.GetFiles())+len(wanted.GetPaths()) > 0 {
		return nil, refusal.Invalid("a search of every project needs a name that scenarios touch, and takes no files or paths")
	}
	if err := s.Chooser.Check(ctx, "", wanted); err != nil {
		return nil, err
	}
	if err := s.Chooser.Check(ctx, "", &apiv1.Selection{Tags: []string{r.GetConfiguredTags()}}); err != nil {
		return nil, err
	}
	all, err := s.Projects.All(ctx, caller.GetName())
	if err != nil {
		return nil, err
	}
	response := &apiv1.FindTouchingResponse{}
	var hidden missed
	for _, project := range all {
		obstacle := s.obstacle(project, r.GetEnvironment())
		if obstacle != notIn {
			filtered, err := s.filteredForJob(ctx, project.Name, r, obstacle == "")
			if err != nil {
				return nil, err
			}
			response.NotChecked = append(response.NotChecked, filtered...)
		}
		if obstacle == "" {
			response.Projects = append(response.Projects, project.Name)
			continue
		}
		found, err := s.count(ctx, project, r)
		if err != nil {
			return nil, err
		}
		if obstacle == notIn {
			hidden.scenarios += found.scenarios
			hidden.faulty = hidden.faulty || found.faulty
			continue
		}
		response.NotChecked = append(response.NotChecked, found.describe(obstacle)...)
	}
	response.NotChecked = append(response.NotChecked, hidden.describe(notIn)...)
	return response, nil
}

const notIn = "of projects that you are not in"

// obstacle says why the caller may not run a project's scenarios, in words that follow their count, or is empty.
func (s *Service) obstacle(project projects.Project, environment string) string {
	switch {
	case project.Role < accounts.Viewer:
		return notIn
	case project.Role < accounts.Member:
		return "of project " + project.Name + ", where you are only a viewer"
	case errors.Is(s.Rules.CheckUse(project.Name, environment), environments.ErrReserved):
		return "of project " + project.Name + ", which may not use environment " + s.Rules.Name(environment)
	}
	return ""
}

// missed counts the scenarios that a job cannot check.
type missed struct {
	scenarios uint32
	// faulty says that some files cannot be read, so there may be more.
	faulty bool
}

func (m missed) describe(obstacle string) []*recordv1.NotChecked {
	var all []*recordv1.NotChecked
	if m.scenarios > 0 {
		all = append(all, &recordv1.NotChecked{Scenarios: m.scenarios, Reason: obstacle})
	}
	if m.faulty {
		all = append(all, &recordv1.NotChecked{Reason: "in files with faults, " + obstacle})
	}
	return all
}

// count takes no filter into a project that the caller is not in. Counts under filters would spell its names and tags out.
func (s *Service) count(ctx context.Context, project projects.Project, r *apiv1.FindTouchingRequest) (missed, error) {
	asked := r.GetSelection()
	wanted := &apiv1.Selection{Touching: asked.GetTouching()}
	if project.Role >= accounts.Viewer {
		wanted = &apiv1.Selection{Touching: asked.GetTouching(), Tags: asked.GetTags(), Names: asked.GetNames(), Mappings: asked.GetMappings()}
	}
	teams, err := s.Chooser.Teams(ctx, project.Name, r.GetEnvironment())
	if err != nil {
		return missed{}, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return missed{}, err
	}
	defer release()
	chosen, err := s.Chooser.Read(ctx, project.Name, wanted)
	if refusal.Code(err) == connect.CodeInvalidArgument {
		return missed{faulty: true}, nil
	}
	if err != nil {
		return missed{}, err
	}
	return missed{scenarios: uint32(chosen.CountTouching(teams)), faulty: chosen.Faults != nil}, nil
}

// FetchProject returns the files as they are at one moment.
func (s *Service) FetchProject(ctx context.Context, r *apiv1.FetchProjectRequest) (*apiv1.FetchProjectResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	files, err := s.Chooser.Sources(ctx, r.GetProject())
	if err != nil {
		return nil, err
	}
	response := &apiv1.FetchProjectResponse{Mappings: s.Chooser.Mappings.Split()}
	for _, file := range files {
		response.Files = append(response.Files, &apiv1.File{Path: file.URI, Text: file.Text})
	}
	return response, nil
}

// GetSightings lets a job that publishes its runs choose by the traces of the project, and not by its own.
func (s *Service) GetSightings(ctx context.Context, r *apiv1.GetSightingsRequest) (*apiv1.GetSightingsResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	if err := touch.CheckNames(r.GetComponents()); err != nil {
		return nil, refusal.Blame(err)
	}
	if len(r.GetKeys()) > selection.MaxScenarios {
		return nil, refusal.Invalid("a request has the keys of up to %d scenarios", selection.MaxScenarios)
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	sightings, err := s.Chooser.Traces.Sightings(ctx, r.GetProject(), r.GetComponents(), r.GetKeys())
	if err != nil {
		return nil, err
	}
	return &apiv1.GetSightingsResponse{Sightings: sightings}, nil
}
