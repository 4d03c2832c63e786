// Package pipelines is the API's PipelineService: the scenarios that jobs fetch, the runs that they publish,
// the release gate, and the reports of load runs.
package pipelines

import (
	"cmp"
	"context"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/load"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/published"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/turns"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Service answers the calls of PipelineService.
type Service struct {
	Guard        *access.Guard
	Environments *environments.Shared
	Rules        *environments.Rules
	Projects     *projects.Projects
	Gatekeeper   *Gatekeeper
	Published    *published.Runs
	Results      *results.Reader
	Definitions  *projects.Definitions
	Chooser      *choose.Chooser
	Heavy        turns.Turns
}

// PublishRun announces a run that is executed elsewhere.
func (s *Service) PublishRun(ctx context.Context, r *apiv1.PublishRunRequest) (*apiv1.PublishRunResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	id, err := s.Published.Begin(ctx, r, caller.GetName())
	if err != nil {
		return nil, err
	}
	summary, err := s.Results.SummaryOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return &apiv1.PublishRunResponse{Summary: summary}, nil
}

// PublishResults is for whoever has announced the run.
func (s *Service) PublishResults(ctx context.Context, r *apiv1.PublishResultsRequest) (*apiv1.PublishResultsResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	if !v.Run.GetPublished() || v.Run.GetStartedBy() != v.Caller.GetName() {
		return nil, refusal.New(connect.CodeFailedPrecondition, "run %d is not one that you are publishing", r.GetRun())
	}
	if err := s.Published.Add(ctx, v.Run, r); err != nil {
		return nil, err
	}
	return &apiv1.PublishResultsResponse{}, nil
}

// CheckGate judges the scenarios that a selection or a definition has now.
func (s *Service) CheckGate(ctx context.Context, r *apiv1.CheckGateRequest) (*apiv1.CheckGateResponse, error) {
	if r.GetEveryProject() {
		r.Selection = touchingTested(r.GetSelection(), r.GetTested())
		return s.checkEveryProject(ctx, r)
	}
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	order := submit.Order{Project: r.GetProject(), Definition: r.GetDefinition(), Selection: r.GetSelection()}
	order, err := order.WithDefinition(ctx, s.Definitions)
	if err != nil {
		return nil, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.Chooser.ToRun(ctx, r.GetProject(), touchingTested(order.Selection, r.GetTested()))
	if err != nil {
		return nil, err
	}
	r.Environment = cmp.Or(r.GetEnvironment(), order.Settings.GetEnvironment())
	return s.Gatekeeper.Judge(ctx, r, chosen, s.presentTeams)
}

func (s *Service) presentTeams(ctx context.Context, run *recordv1.Run, _ []string) (*catalog.Catalog, error) {
	return s.Environments.Catalog(ctx, run.GetEnvironment(), nil)
}

// GetLoadReport refuses a comparison that could find nothing, which would pass for a clean one.
func (s *Service) GetLoadReport(ctx context.Context, r *apiv1.GetLoadReportRequest) (*apiv1.GetLoadReportResponse, error) {
	tally, err := s.loadTally(ctx, r.GetRun())
	if err != nil {
		return nil, err
	}
	if r.GetBaseline() == 0 {
		return &apiv1.GetLoadReportResponse{Report: tally.Report(nil)}, nil
	}
	baseline, err := s.loadTally(ctx, r.GetBaseline())
	if err != nil {
		return nil, err
	}
	if !load.Comparable(baseline, tally) {
		return nil, refusal.New(connect.CodeFailedPrecondition, "runs %d and %d have too few executions of any step in common to compare", r.GetBaseline(), r.GetRun())
	}
	return &apiv1.GetLoadReportResponse{Report: tally.Report(baseline)}, nil
}

// loadTally sums up a load run, if the caller may see it.
func (s *Service) loadTally(ctx context.Context, id int64) (*load.Tally, error) {
	v, err := s.Guard.Run(ctx, id, access.Viewer)
	if err != nil {
		return nil, err
	}
	if v.Run.GetLoad() == nil || v.Run.GetFinished() == nil {
		return nil, refusal.New(connect.CodeFailedPrecondition, "run %d is not a load run that has finished", id)
	}
	return s.Results.LoadTally(ctx, v.Run)
}
