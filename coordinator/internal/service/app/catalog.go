package app

import (
	"cmp"
	"context"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/owners"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const maxQuery = 1000

// ListSteps searches the catalog. A team whose steps span two pages is on both.
func (s *Server) ListSteps(ctx context.Context, r *apiv1.ListStepsRequest) (*apiv1.ListStepsResponse, error) {
	if _, err := signedIn(ctx); err != nil {
		return nil, err
	}
	if len(r.GetQuery()) > maxQuery {
		return nil, invalid("a query has up to %d bytes", maxQuery)
	}
	c, err := s.catalog(ctx, r.GetEnvironment(), r.GetOnlyTeams())
	if err != nil {
		return nil, err
	}
	type item struct {
		team  *catalogv1.Team
		steps []*catalogv1.Step
	}
	var items []item
	listing := c.List(r.GetQuery())
	for _, team := range listing.GetTeams() {
		if team.GetSteps() == nil {
			items = append(items, item{team: team})
		}
		for one := range slices.Chunk(team.GetSteps(), 1) {
			items = append(items, item{team, one})
		}
		team.Steps = nil
	}
	items, next, err := pageOf(r, items)
	listing.Teams = nil
	for _, i := range items {
		i.team.Steps = append(i.team.Steps, i.steps...)
		listing.Teams = append(listing.Teams, i.team)
	}
	listing.Teams = slices.Compact(listing.GetTeams())
	return &apiv1.ListStepsResponse{Listing: listing, NextPageToken: next}, err
}

// JoinTeams puts the teams from several pages of steps together.
func JoinTeams(teams []*catalogv1.Team) (joined []*catalogv1.Team) {
	for _, team := range teams {
		if last := view.Last(joined); last.GetName() == team.GetName() {
			last.Steps = append(last.Steps, team.GetSteps()...)
		} else {
			joined = append(joined, team)
		}
	}
	return joined
}

type surveyRequest interface {
	GetEnvironment() string
	GetOnlyTeams() []string
	GetProject() string
	GetSelection() *apiv1.Selection
}

// survey calls look with the catalog and the scenarios that a request is about.
func (s *Server) survey(ctx context.Context, r surveyRequest, look func(*catalog.Catalog, *selection.Selection) error) error {
	if err := s.allowIfNamed(ctx, r.GetProject()); err != nil {
		return err
	}
	c, err := s.catalog(ctx, r.GetEnvironment(), r.GetOnlyTeams())
	if err != nil {
		return err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	chosen, err := s.read(ctx, r.GetProject(), r.GetSelection())
	if err != nil {
		return err
	}
	return look(c, chosen)
}

// Check finds what is wrong, or what a candidate would break.
func (s *Server) Check(ctx context.Context, r *apiv1.CheckRequest) (*apiv1.CheckResponse, error) {
	response := &apiv1.CheckResponse{}
	return response, s.survey(ctx, r, func(c *catalog.Catalog, chosen *selection.Selection) error {
		if r.GetCandidate() == nil {
			response.Findings = check.Check(c, chosen)
			return nil
		}
		candidate, err := registry.NewManifest(r.GetCandidate())
		if err != nil {
			return blame(err)
		}
		hidden, err := s.addProjects(ctx, c, r.GetProject(), chosen)
		if caller := access.From(ctx); err == nil {
			response.Findings = check.Candidate(c, chosen, check.Hidden{Selection: hidden, Probed: caller.GetAdministrator() || caller.InTeam(candidate.GetTeam())}, candidate)
		}
		return err
	})
}

// ReviewFile still finds the faults of a text when the teams are out of reach.
func (s *Server) ReviewFile(ctx context.Context, r *apiv1.ReviewFileRequest) (*apiv1.ReviewFileResponse, error) {
	if _, err := signedIn(ctx); err != nil {
		return nil, err
	}
	response := &apiv1.ReviewFileResponse{}
	c, err := s.catalog(ctx, r.GetEnvironment(), nil)
	if code, problem := Explain(err); code == connect.CodeFailedPrecondition {
		c = catalog.New(nil, nil)
		response.Problem = problem
	} else if err != nil {
		return nil, err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.read(ctx, "", &apiv1.Selection{Files: []*apiv1.File{r.GetFile()}, Mappings: r.GetMappings()})
	if err != nil {
		return nil, err
	}
	response.Scenarios = uint32(len(chosen.Scenarios))
	if response.GetProblem() != "" {
		chosen.Scenarios = nil
	}
	response.Lines = check.Lines(c, chosen)
	response.Gherkin = cmp.Or(chosen.Sources...).GetGherkin()
	response.Mappings = chosen.Filter.Mappings
	response.Suite, err = suiteOf(chosen)
	return response, err
}

// GetOwners says who owns and uses what.
func (s *Server) GetOwners(ctx context.Context, r *apiv1.GetOwnersRequest) (*apiv1.GetOwnersResponse, error) {
	response := &apiv1.GetOwnersResponse{}
	return response, s.survey(ctx, r, func(c *catalog.Catalog, chosen *selection.Selection) error {
		hidden, err := s.addProjects(ctx, c, r.GetProject(), chosen)
		if err == nil {
			environment := s.environmentName(r.GetEnvironment())
			response.Ownership, err = owners.Report(ctx, c, chosen, hidden, projectsHistory{s.store.History(environment, r.GetProject()), s.store, environment})
		}
		return err
	})
}
