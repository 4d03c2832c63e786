package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/survey"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// surveyor looks at an environment's teams: from here, or through a shared coordinator.
type surveyor interface {
	Steps(ctx context.Context, own *selection.Selection, query string) (*catalogv1.Listing, error)
	Check(ctx context.Context, chosen *selection.Selection) (*catalogv1.Findings, error)
	CheckCandidate(ctx context.Context, chosen *selection.Selection, address string) (*catalogv1.Findings, error)
	Owners(ctx context.Context, chosen *selection.Selection) (*catalogv1.Ownership, error)
}

// surveying makes a command of a function that looks at the teams, once the settings are loaded.
func surveying(f *selecting, c *console, look func(ctx context.Context, survey surveyor, args []string) error) runE {
	return func(command *cobra.Command, args []string) error {
		if err := f.load(); err != nil {
			return err
		}
		ctx, _ := interrupts(command.Context())
		if f.Server == "" && !f.stored {
			survey, err := f.surveyHere(c)
			if err != nil {
				return err
			}
			return look(ctx, survey, args)
		}
		server, err := f.client(c)
		if err != nil {
			return err
		}
		if f.stored {
			if _, err := f.project(); err != nil {
				return err
			}
		}
		return look(ctx, remoteSurvey{f, c, server, args}, args)
	}
}

func (s *settings) surveyHere(c *console) (survey.Survey, error) {
	site, err := s.siteOptions().Site(c.note)
	if err != nil {
		return survey.Survey{}, err
	}
	return wiring.Survey(s.Settings, site, c.note), nil
}

type remoteSurvey struct {
	*selecting
	console *console
	server  *api.Services
	args    []string
}

func (r remoteSurvey) Steps(ctx context.Context, own *selection.Selection, query string) (*catalogv1.Listing, error) {
	request := &apiv1.ListStepsRequest{Environment: r.environment(), OnlyTeams: r.OnlyTeams.Split(), Query: query}
	if r.stored {
		request.Project = string(r.Project)
	} else {
		request.Files = r.packed(own, nil).GetFiles()
	}
	all, err := paging.All(ctx, r.server.Catalog.ListSteps, request)
	return &catalogv1.Listing{Teams: joinTeams(all.GetListing().GetTeams()), Nearest: all.GetListing().GetNearest()}, err
}

func (r remoteSurvey) Check(ctx context.Context, chosen *selection.Selection) (*catalogv1.Findings, error) {
	return r.check(ctx, chosen, nil)
}

func (r remoteSurvey) CheckCandidate(ctx context.Context, chosen *selection.Selection, address string) (*catalogv1.Findings, error) {
	candidate, err := survey.Describe(ctx, address)
	if err != nil {
		return nil, err
	}
	return r.check(ctx, chosen, candidate.Manifest)
}

func (r remoteSurvey) check(ctx context.Context, chosen *selection.Selection, candidate *stepv1.Manifest) (*catalogv1.Findings, error) {
	response, err := r.server.Catalog.Check(ctx, &apiv1.CheckRequest{
		Environment: r.environment(), OnlyTeams: r.OnlyTeams.Split(), Project: string(r.Project), Selection: r.packed(chosen, r.args), Candidate: candidate,
	})
	r.console.touched(response.GetTouched())
	return response.GetFindings(), err
}

func (r remoteSurvey) Owners(ctx context.Context, chosen *selection.Selection) (*catalogv1.Ownership, error) {
	response, err := r.server.Catalog.GetOwners(ctx, &apiv1.GetOwnersRequest{
		Environment: r.environment(), OnlyTeams: r.OnlyTeams.Split(), Project: string(r.Project), Selection: r.packed(chosen, r.args),
	})
	r.console.touched(response.GetTouched())
	return response.GetOwnership(), err
}

// joinTeams puts the teams from several pages of steps together.
func joinTeams(teams []*catalogv1.Team) []*catalogv1.Team {
	var joined []*catalogv1.Team
	for _, team := range teams {
		if last := view.Last(joined); last.GetName() == team.GetName() {
			last.Steps = append(last.Steps, team.GetSteps()...)
		} else {
			joined = append(joined, team)
		}
	}
	return joined
}
