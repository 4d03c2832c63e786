// Package runs is the API's RunService: starting, steering, reading and following runs.
// Package submit has the way of a submission, and package served executes the runs.
package runs

import (
	"context"
	"slices"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/holds"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/published"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/turns"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Service answers the calls of RunService.
type Service struct {
	Guard     *access.Guard
	Runs      *stored.Runs
	Journal   *journal.Journal
	Waits     *queue.Waits
	Overruns  *queue.Overruns
	Tickets   *queue.Tickets
	Now       func() time.Time
	Results   *results.Reader
	Submitter *submit.Served
	Published *published.Runs
	Holds     *holds.Holds
	Chooser   *choose.Chooser
	Rules     *environments.Rules
	Executor  interface {
		Wake(run int64)
		Listen(run int64) (changes <-chan struct{}, stop func())
	}
	// Reporting is apart from Heavy, so that reports hold up no run.
	Heavy, Reporting turns.Turns
	// Draining closes when the coordinator begins to stop.
	Draining <-chan struct{}
}

// GetRun says how far a run is.
func (s *Service) GetRun(ctx context.Context, r *apiv1.GetRunRequest) (*apiv1.GetRunResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.OwnScenarios)
	if err != nil {
		return nil, err
	}
	summary, err := s.summary(ctx, v)
	if err != nil {
		return nil, err
	}
	if v.Partial {
		return &apiv1.GetRunResponse{Summary: summary}, nil
	}
	overruns, err := s.Overruns.OfRun(ctx, r.GetRun())
	if err != nil {
		return nil, err
	}
	return &apiv1.GetRunResponse{Summary: summary, Overruns: convert.Each(overruns, convert.Overrun)}, nil
}

// summary counts only the scenarios that the caller may see.
func (s *Service) summary(ctx context.Context, v access.RunView) (*apiv1.RunSummary, error) {
	if !v.Partial {
		return s.Results.Summary(ctx, v.Run)
	}
	progress := &apiv1.Progress{}
	err := s.Journal.EachSummary(ctx, v.Run.GetId(), 0, func(scenario journal.Summary) bool {
		if v.Shows(scenario.Teams) {
			verdict.Count(progress, scenario, 1)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	return &apiv1.RunSummary{Run: v.Run, Partial: true, Progress: progress, Url: s.Results.Link(v.Run.GetId())}, nil
}

// ListRuns lists runs, newest first.
func (s *Service) ListRuns(ctx context.Context, r *apiv1.ListRunsRequest) (*apiv1.ListRunsResponse, error) {
	if err := s.Guard.ProjectIfNamed(ctx, r.GetProject()); err != nil {
		return nil, err
	}
	filter := filterFor(access.From(ctx), r)
	list := func(before int64, n int) ([]int64, error) { return s.Runs.List(ctx, filter, before, n) }
	ids, next, err := paging.ByKey(r, list, func(id int64) int64 { return id })
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListRunsResponse{NextPageToken: next}
	for _, id := range ids {
		found, err := s.GetRun(ctx, &apiv1.GetRunRequest{Run: id})
		if refusal.Code(err) == connect.CodeNotFound {
			// It has been deleted just now.
			continue
		}
		if err != nil {
			return nil, err
		}
		response.Runs = append(response.Runs, found.GetSummary())
	}
	return response, nil
}

// filterFor keeps a list that names no project to the caller's projects, or to a team of theirs.
func filterFor(caller access.Caller, r *apiv1.ListRunsRequest) stored.Filter {
	filter := stored.Filter{Team: r.GetTeam(), Label: r.GetLabel(), Definition: r.GetDefinition(), Unfinished: r.GetUnfinished(), NoTrials: r.GetWithoutTrials()}
	if r.GetProject() != "" {
		filter.Project = new(r.GetProject())
		return filter
	}
	// The labels and definitions of other projects are not for a team's people to probe.
	ofOwnTeam := caller.InTeam(r.GetTeam()) && r.GetLabel() == "" && r.GetDefinition() == ""
	if !caller.Direct && !ofOwnTeam {
		filter.Person = caller.GetName()
	}
	return filter
}

// ListFeatures lists a run's files in the order of their first scenarios.
func (s *Service) ListFeatures(ctx context.Context, r *apiv1.ListFeaturesRequest) (*apiv1.ListFeaturesResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.OwnScenarios)
	if err != nil {
		return nil, err
	}
	var all []*apiv1.FeatureProgress
	byURI := map[string]*apiv1.FeatureProgress{}
	troubled := map[string]bool{}
	err = s.Journal.EachSummary(ctx, r.GetRun(), 0, func(scenario journal.Summary) bool {
		if !v.Shows(scenario.Teams) {
			return true
		}
		feature := byURI[scenario.URI]
		if feature == nil {
			feature = &apiv1.FeatureProgress{Uri: scenario.URI, Name: scenario.Feature, Progress: &apiv1.Progress{}}
			byURI[scenario.URI] = feature
			all = append(all, feature)
		}
		if verdict.NotPassed(scenario) {
			troubled[scenario.URI] = true
		}
		// The run-level hooks count as the scenarios of a feature with no file.
		scenario.Stage = recordv1.Stage_STAGE_SCENARIOS
		verdict.Count(feature.GetProgress(), scenario, 1)
		return true
	})
	if err != nil {
		return nil, err
	}
	if r.GetNotPassed() {
		all = slices.DeleteFunc(all, func(f *apiv1.FeatureProgress) bool { return !troubled[f.GetUri()] })
	}
	features, next, err := paging.ByPosition(r, all)
	if err != nil {
		return nil, err
	}
	return &apiv1.ListFeaturesResponse{Features: features, NextPageToken: next}, nil
}

// ListScenarios lists a run's scenarios in order, with its run-level hooks.
func (s *Service) ListScenarios(ctx context.Context, r *apiv1.ListScenariosRequest) (*apiv1.ListScenariosResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.OwnScenarios)
	if err != nil {
		return nil, err
	}
	list := func(from uint32, n int) ([]journal.Summary, error) {
		var found []journal.Summary
		err := s.Journal.EachSummary(ctx, r.GetRun(), from, func(scenario journal.Summary) bool {
			if v.Shows(scenario.Teams) && asksFor(r, scenario) {
				found = append(found, scenario)
			}
			return len(found) < n
		})
		return found, err
	}
	scenarios, next, err := paging.ByKey(r, list, func(scenario journal.Summary) uint32 { return scenario.Ordinal + 1 })
	if err != nil {
		return nil, err
	}
	return &apiv1.ListScenariosResponse{Scenarios: convert.Each(scenarios, convert.Summary), NextPageToken: next}, nil
}

func asksFor(r *apiv1.ListScenariosRequest, scenario journal.Summary) bool {
	if r.GetNotPassed() && !verdict.NotPassed(scenario) {
		return false
	}
	if r.GetHeld() && scenario.Hold == 0 {
		return false
	}
	if r.GetWaiting() && scenario.Wakes.IsZero() {
		return false
	}
	return r.GetUri() == "" || r.GetUri() == scenario.URI
}

// GetScenario returns all that has happened to a scenario.
func (s *Service) GetScenario(ctx context.Context, r *apiv1.GetScenarioRequest) (*apiv1.GetScenarioResponse, error) {
	if _, err := s.Guard.Scenario(ctx, r.GetRun(), r.GetOrdinal()); err != nil {
		return nil, err
	}
	scenario, err := s.Journal.Scenario(ctx, r.GetRun(), r.GetOrdinal())
	if err != nil {
		return nil, err
	}
	return &apiv1.GetScenarioResponse{Scenario: scenario}, nil
}
