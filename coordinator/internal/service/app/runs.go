package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// GetRun says how far a run is.
func (a *App) GetRun(ctx context.Context, r *apiv1.GetRunRequest) (*apiv1.GetRunResponse, error) {
	v, err := a.see(ctx, r.GetRun(), ownScenarios)
	if err != nil {
		return nil, err
	}
	summary, err := a.summary(ctx, v)
	if err != nil || v.partial() {
		return &apiv1.GetRunResponse{Summary: summary}, err
	}
	overruns, err := a.store.Overruns(ctx, r.GetRun())
	return &apiv1.GetRunResponse{Summary: summary, Overruns: summaries(overruns)}, err
}

// progress judges a load run by its thresholds from the moment that it has finished.
func (a *App) progress(ctx context.Context, run *recordv1.Run) (*apiv1.Progress, error) {
	if run.GetLoad() == nil || run.GetFinished() == nil {
		return a.store.Progress(ctx, run.GetId())
	}
	tallied, err := a.store.Tallied(ctx, run.GetId())
	if err != nil {
		return nil, err
	}
	progress, err := a.store.Progress(ctx, run.GetId())
	if err != nil || tallied {
		return progress, err
	}
	tally, err := a.tally(ctx, run)
	if err != nil {
		return nil, err
	}
	progress.Breaches = tally.Report(nil).GetBreaches()
	progress.Failed = len(progress.GetBreaches()) > 0
	return progress, nil
}

func (a *App) summary(ctx context.Context, v runView) (summary *apiv1.RunSummary, err error) {
	summary = &apiv1.RunSummary{Run: v.run, Partial: v.partial(), Progress: &apiv1.Progress{}}
	if a.url != "" {
		summary.Url = fmt.Sprintf("%s/runs/%d", a.url, v.run.GetId())
	}
	if !v.partial() {
		summary.Progress, err = a.progress(ctx, v.run)
		return summary, err
	}
	return summary, a.store.EachSummary(ctx, v.run.GetId(), 0, func(s *apiv1.ScenarioSummary) bool {
		if v.shows(s) {
			verdict.Count(summary.GetProgress(), s, 1)
		}
		return true
	})
}

// ListRuns lists runs, newest first.
func (a *App) ListRuns(ctx context.Context, r *apiv1.ListRunsRequest) (*apiv1.ListRunsResponse, error) {
	filter, err := a.runFilter(ctx, r)
	if err != nil {
		return nil, err
	}
	ids, next, err := page(r, func(before int64, n int) ([]int64, error) { return a.store.Runs(ctx, filter, before, n) }, func(id int64) int64 { return id })
	response := &apiv1.ListRunsResponse{NextPageToken: next}
	for i := 0; err == nil && i < len(ids); i++ {
		var found *apiv1.GetRunResponse
		found, err = a.GetRun(ctx, &apiv1.GetRunRequest{Run: ids[i]})
		if err == nil {
			response.Runs = append(response.Runs, found.GetSummary())
		} else if code, _ := Explain(err); code == connect.CodeNotFound {
			// It has been deleted just now.
			err = nil
		}
	}
	return response, err
}

func (a *App) runFilter(ctx context.Context, r *apiv1.ListRunsRequest) (record.RunFilter, error) {
	filter := record.RunFilter{Team: r.GetTeam(), Label: r.GetLabel(), Definition: r.GetDefinition(), Unfinished: r.GetUnfinished(), NoTrials: r.GetWithoutTrials()}
	caller, err := signedIn(ctx)
	switch {
	case err != nil:
	case r.GetProject() != "":
		filter.Project = new(r.GetProject())
		_, err = a.allow(ctx, r.GetProject(), viewer)
	case caller.Direct:
	// The labels and definitions of other projects are not for a team's people to probe.
	case !caller.InTeam(r.GetTeam()) || r.GetLabel()+r.GetDefinition() != "":
		filter.Person = caller.GetName()
	}
	return filter, err
}

// ListFeatures lists a run's files in the order of their first scenarios.
func (a *App) ListFeatures(ctx context.Context, r *apiv1.ListFeaturesRequest) (*apiv1.ListFeaturesResponse, error) {
	v, err := a.see(ctx, r.GetRun(), ownScenarios)
	if err != nil {
		return nil, err
	}
	var all []*apiv1.FeatureProgress
	byURI := map[string]*apiv1.FeatureProgress{}
	troubled := map[string]bool{}
	err = a.store.EachSummary(ctx, r.GetRun(), 0, func(s *apiv1.ScenarioSummary) bool {
		if !v.shows(s) {
			return true
		}
		if byURI[s.GetUri()] == nil {
			byURI[s.GetUri()] = &apiv1.FeatureProgress{Uri: s.GetUri(), Name: s.GetFeature(), Progress: &apiv1.Progress{}}
			all = append(all, byURI[s.GetUri()])
		}
		// The run-level hooks count as the scenarios of a feature with no file.
		s.Stage, troubled[s.GetUri()] = recordv1.Stage_STAGE_SCENARIOS, troubled[s.GetUri()] || notPassed(s)
		verdict.Count(byURI[s.GetUri()].GetProgress(), s, 1)
		return true
	})
	features, next, pageErr := pageOf(r, slices.DeleteFunc(all, func(f *apiv1.FeatureProgress) bool { return r.GetNotPassed() && !troubled[f.GetUri()] }))
	return &apiv1.ListFeaturesResponse{Features: features, NextPageToken: next}, errors.Join(err, pageErr)
}

func notPassed(s *apiv1.ScenarioSummary) bool {
	return verdict.Of(s).Troubled()
}

// ListScenarios lists a run's scenarios in order, with its run-level hooks.
func (a *App) ListScenarios(ctx context.Context, r *apiv1.ListScenariosRequest) (*apiv1.ListScenariosResponse, error) {
	v, err := a.see(ctx, r.GetRun(), ownScenarios)
	if err != nil {
		return nil, err
	}
	scenarios, next, err := page(r, func(from uint32, n int) (found []*apiv1.ScenarioSummary, err error) {
		err = a.store.EachSummary(ctx, r.GetRun(), from, func(s *apiv1.ScenarioSummary) bool {
			if v.shows(s) && (notPassed(s) || !r.GetNotPassed()) && (s.GetWakes() != nil || !r.GetWaiting()) && slices.Contains([]string{"", s.GetUri()}, r.GetUri()) {
				found = append(found, s)
			}
			return len(found) < n
		})
		return found, err
	}, func(s *apiv1.ScenarioSummary) uint32 { return s.GetOrdinal() + 1 })
	return &apiv1.ListScenariosResponse{Scenarios: scenarios, NextPageToken: next}, err
}

// GetScenario returns all that has happened to a scenario.
func (a *App) GetScenario(ctx context.Context, r *apiv1.GetScenarioRequest) (*apiv1.GetScenarioResponse, error) {
	if _, err := a.seeScenario(ctx, r.GetRun(), r.GetOrdinal()); err != nil {
		return nil, err
	}
	scenario, err := a.store.Scenario(ctx, r.GetRun(), r.GetOrdinal())
	return &apiv1.GetScenarioResponse{Scenario: scenario}, err
}

// PinRun keeps a run from being deleted, or lets it be.
func (a *App) PinRun(ctx context.Context, r *apiv1.PinRunRequest) (*apiv1.PinRunResponse, error) {
	v, err := a.see(ctx, r.GetRun(), member)
	if err != nil {
		return nil, err
	}
	return &apiv1.PinRunResponse{}, a.store.Pin(r.GetRun(), !r.GetUnpin(), v.caller.GetName())
}
