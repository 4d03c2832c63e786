// Package catalog is the API's CatalogService: the environments, their teams' steps, and what is wrong with them or owed by them.
package catalog

import (
	"cmp"
	"context"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/owners"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/turns"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const maxQuery = 1000

// Service answers the calls of CatalogService.
type Service struct {
	Guard        *access.Guard
	Rules        *environments.Rules
	Environments *environments.Shared
	Chooser      *choose.Chooser
	Projects     *projects.Projects
	Heavy        turns.Turns
	History      func(environment, project string) history.History
	Loans        environments.ListLoans
}

// ListEnvironments lists those that the operator has named.
func (s *Service) ListEnvironments(ctx context.Context, r *apiv1.ListEnvironmentsRequest) (*apiv1.ListEnvironmentsResponse, error) {
	if err := s.Guard.ProjectIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	var all []*apiv1.Environment
	for _, name := range s.Rules.Names() {
		if r.GetProject() == "" || s.Rules.CheckUse(r.GetProject(), name) == nil {
			all = append(all, &apiv1.Environment{Name: name, Default: name == s.Rules.Name(""), Reserved: s.Rules.ReservedFor(name) != nil})
		}
	}
	page, next, err := paging.ByPosition(r, all)
	if err != nil {
		return nil, err
	}
	return &apiv1.ListEnvironmentsResponse{Environments: page, NextPageToken: next}, nil
}

// ListSteps searches the catalog. A team whose steps span two pages is on both.
func (s *Service) ListSteps(ctx context.Context, r *apiv1.ListStepsRequest) (*apiv1.ListStepsResponse, error) {
	if err := s.Guard.ProjectIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	if len(r.GetQuery()) > maxQuery {
		return nil, refusal.Invalid("a query has up to %d bytes", maxQuery)
	}
	c, err := s.Environments.Catalog(ctx, r.GetEnvironment(), r.GetOnlyTeams())
	if err != nil {
		return nil, err
	}
	listing, err := s.list(ctx, c, r)
	if err != nil {
		return nil, err
	}
	teams, next, err := pageOfSteps(r, listing.GetTeams())
	if err != nil {
		return nil, err
	}
	listing.Teams = teams
	return &apiv1.ListStepsResponse{Listing: listing, NextPageToken: next, Calendar: s.Rules.Clock(r.GetEnvironment()).Calendar}, nil
}

func (s *Service) list(ctx context.Context, c *catalog.Catalog, r *apiv1.ListStepsRequest) (*catalogv1.Listing, error) {
	own, err := s.Chooser.Composites(ctx, r.GetProject(), r.GetFiles())
	if err != nil {
		return nil, err
	}
	if len(own) > 0 {
		release, err := s.Heavy.Take(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	chosen, err := selection.Select(own, selection.Filter{})
	if err != nil {
		return nil, refusal.Blame(err)
	}
	return composites.List(c.WithProject(chosen.Composites), r.GetQuery()), nil
}

// pageOfSteps returns the teams that have steps on a page, with only those. A team with no step counts as one.
func pageOfSteps(r paging.Request, teams []*catalogv1.Team) ([]*catalogv1.Team, string, error) {
	type item struct {
		team *catalogv1.Team
		step *catalogv1.Step
	}
	var items []item
	for _, team := range teams {
		if team.GetSteps() == nil {
			items = append(items, item{team: team})
		}
		for _, step := range team.GetSteps() {
			items = append(items, item{team, step})
		}
		team.Steps = nil
	}
	items, next, err := paging.ByPosition(r, items)
	if err != nil {
		return nil, "", err
	}
	var page []*catalogv1.Team
	for _, i := range items {
		if i.step != nil {
			i.team.Steps = append(i.team.Steps, i.step)
		}
		page = append(page, i.team)
	}
	return slices.Compact(page), next, nil
}

type surveyRequest interface {
	GetEnvironment() string
	GetOnlyTeams() []string
	GetProject() string
	GetSelection() *apiv1.Selection
}

// survey calls look with the catalog and the scenarios that a request is about.
func (s *Service) survey(ctx context.Context, r surveyRequest, look func(*catalog.Catalog, *selection.Selection) error) error {
	c, err := s.Environments.Catalog(ctx, r.GetEnvironment(), r.GetOnlyTeams())
	if err != nil {
		return err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	chosen, err := s.Chooser.Read(ctx, r.GetProject(), r.GetSelection())
	if err != nil {
		return err
	}
	chosen, err = chosen.Touching(c)
	if err != nil {
		return refusal.Blame(err)
	}
	return look(c, chosen)
}

// Check finds what is wrong, or what a candidate would break.
func (s *Service) Check(ctx context.Context, r *apiv1.CheckRequest) (*apiv1.CheckResponse, error) {
	if err := s.Guard.ProjectIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	response := &apiv1.CheckResponse{}
	err := s.survey(ctx, r, func(c *catalog.Catalog, chosen *selection.Selection) error {
		response.Touched = chosen.Touched()
		if r.GetCandidate() == nil {
			site := s.Environments.SiteOf(s.Rules.Name(r.GetEnvironment()))
			data := environments.CheckedData(ctx, s.Rules.TestDataFor(r.GetProject(), r.GetEnvironment()), site, s.Loans)
			response.Findings = check.Check(c, chosen, data)
			return nil
		}
		candidate, err := registry.NewManifest(r.GetCandidate())
		if err != nil {
			return refusal.Blame(err)
		}
		stored, err := s.stored(ctx, c, r.GetProject(), chosen)
		if err != nil {
			return err
		}
		caller := access.From(ctx)
		stored.Probed = caller.GetAdministrator() || caller.InTeam(candidate.GetTeam())
		response.Findings = check.Candidate(c, chosen, stored, candidate)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// GetOwners says who owns and uses what.
func (s *Service) GetOwners(ctx context.Context, r *apiv1.GetOwnersRequest) (*apiv1.GetOwnersResponse, error) {
	if err := s.Guard.ProjectIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	environment := s.Rules.Name(r.GetEnvironment())
	past := projectsHistory{own: r.GetProject(), of: func(project string) history.History { return s.History(environment, project) }}
	response := &apiv1.GetOwnersResponse{}
	err := s.survey(ctx, r, func(c *catalog.Catalog, chosen *selection.Selection) error {
		stored, err := s.stored(ctx, c, r.GetProject(), chosen)
		if err != nil {
			return err
		}
		response.Touched = chosen.Touched()
		response.Ownership, err = owners.Report(ctx, c, chosen, stored, past)
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// ReviewFile still finds the faults of a text when the teams are out of reach.
func (s *Service) ReviewFile(ctx context.Context, r *apiv1.ReviewFileRequest) (*apiv1.ReviewFileResponse, error) {
	if err := s.Guard.ProjectIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	response := &apiv1.ReviewFileResponse{}
	c, err := s.Environments.Catalog(ctx, r.GetEnvironment(), nil)
	if code, problem := refusal.Explain(err); code == connect.CodeFailedPrecondition {
		c = catalog.New(nil, nil)
		response.Problem = problem
	} else if err != nil {
		return nil, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.Chooser.Read(ctx, r.GetProject(), &apiv1.Selection{Files: []*apiv1.File{r.GetFile()}, Mappings: r.GetMappings()})
	if err != nil {
		return nil, err
	}
	response.Scenarios = uint32(len(chosen.Scenarios))
	if response.GetProblem() != "" {
		chosen.Scenarios = nil
		chosen.Composites = nil
	}
	response.Lines = check.Lines(c, chosen, s.Rules.TestDataFor(r.GetProject(), r.GetEnvironment()))
	response.Gherkin = cmp.Or(chosen.Sources...).GetGherkin()
	response.Mappings = chosen.Filter.Mappings
	response.Suite, err = suiteOf(chosen)
	if err != nil {
		return nil, err
	}
	return response, nil
}
