package pipelines

import (
	"context"
	"fmt"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// filteredForJob counts what a job's filters leave out of a project that the caller is in.
func (s *Service) filteredForJob(ctx context.Context, project string, r *apiv1.FindTouchingRequest, mayRun bool) ([]*recordv1.NotChecked, error) {
	// Where the job may not run, what the configuration's tags leave out is counted with the rest.
	configuredTags := ""
	if mayRun {
		configuredTags = r.GetConfiguredTags()
	}
	wanted := r.GetSelection()
	if len(wanted.GetTags())+len(wanted.GetNames()) == 0 && configuredTags == "" {
		return nil, nil
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.Chooser.Read(ctx, project, wanted)
	if refusal.Code(err) == connect.CodeInvalidArgument {
		// The job meets this fault itself, or is told of it with the project's count.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.filtered(ctx, project, r.GetEnvironment(), chosen, configuredTags)
}

// filtered counts the touching scenarios that a selection's filter leaves out, and then those that only the configuration's tags do.
// Nobody has asked for the latter, so they are not allowed.
func (s *Service) filtered(ctx context.Context, project, environment string, chosen *selection.Selection, configuredTags string) ([]*recordv1.NotChecked, error) {
	if len(chosen.Filter.Tags)+len(chosen.Filter.Names) == 0 && configuredTags == "" {
		return nil, nil
	}
	teams, err := s.Chooser.Teams(ctx, project, environment)
	if err != nil {
		return nil, err
	}
	var all []*recordv1.NotChecked
	asked := chosen.Filtered(teams)
	if asked != nil {
		asked.Reason = "of project " + project + ", " + asked.GetReason()
		all = append(all, asked)
	}
	if configuredTags == "" {
		return all, nil
	}
	narrower := *chosen
	narrower.Filter.Tags = append([]string{configuredTags}, chosen.Filter.Tags...)
	if n := narrower.Filtered(teams).GetScenarios() - asked.GetScenarios(); n > 0 {
		reason := fmt.Sprintf("of project %s, left out by the configuration's tags %q", project, configuredTags)
		all = append(all, &recordv1.NotChecked{Scenarios: n, Reason: reason})
	}
	return all, nil
}
