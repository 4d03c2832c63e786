package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	defaultDepth = 20
	maxDepth     = 200
	// recentRuns is how far back it looks for scenarios when none is named.
	recentRuns = 20
)

// ListHistories gives each scenario's latest results.
func (a *App) ListHistories(ctx context.Context, r *apiv1.ListHistoriesRequest) (*apiv1.ListHistoriesResponse, error) {
	if _, err := a.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	history := a.store.History(cmp.Or(r.GetEnvironment(), string(a.config.Env)), r.GetProject())
	keys := r.GetKeys()
	quarantines, err := a.quarantines(ctx, r.GetProject())
	if err == nil && keys == nil {
		keys, err = a.recentKeys(ctx, history, r.GetOnlyFlaky())
	}
	if err != nil {
		return nil, err
	}
	keys, next, err := pageOf(r, keys)
	response := &apiv1.ListHistoriesResponse{NextPageToken: next}
	for i := 0; err == nil && i < len(keys); i++ {
		var results []*apiv1.ScenarioSummary
		results, err = history.Results(ctx, keys[i], int(min(cmp.Or(r.GetDepth(), defaultDepth), maxDepth)))
		if h := diagnose.History(keys[i], results); h.GetFlaky() || !r.GetOnlyFlaky() {
			h.Quarantine = quarantines[keys[i]]
			response.Histories = append(response.Histories, h)
		}
	}
	return response, err
}

const defaultTrend = 30

// GetTrends counts the runs that have not finished too, as far as they are.
func (a *App) GetTrends(ctx context.Context, r *apiv1.GetTrendsRequest) (*apiv1.GetTrendsResponse, error) {
	if _, err := a.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	history := a.store.History(cmp.Or(r.GetEnvironment(), string(a.config.Env)), r.GetProject())
	runs, err := history.Runs(ctx, int(min(cmp.Or(r.GetRuns(), defaultTrend), maxDepth)))
	trends := diagnose.NewTrends()
	for i := len(runs) - 1; err == nil && i >= 0; i-- {
		err = a.store.EachTally(ctx, runs[i], trends.Add)
	}
	return trends.Result(), err
}

// recentKeys returns them in the order of their files. For flaky ones it looks only at those that have had trouble.
func (a *App) recentKeys(ctx context.Context, history record.History, troubled bool) ([]string, error) {
	runs, err := history.Runs(ctx, recentRuns)
	var latest []*apiv1.ScenarioSummary
	seen := map[string]bool{"": true}
	for i := 0; err == nil && i < len(runs); i++ {
		err = a.store.EachSummary(ctx, runs[i], 0, func(s *apiv1.ScenarioSummary) bool {
			if !seen[s.GetKey()] && s.GetEnded() != nil && (!troubled || s.GetAttempts() > 1 || verdict.Of(s).Troubled()) {
				seen[s.GetKey()] = true
				latest = append(latest, s)
			}
			return true
		})
	}
	slices.SortFunc(latest, func(a, b *apiv1.ScenarioSummary) int {
		return cmp.Or(cmp.Compare(a.GetUri(), b.GetUri()), cmp.Compare(a.GetLine(), b.GetLine()), cmp.Compare(a.GetKey(), b.GetKey()))
	})
	var keys []string
	for _, s := range latest {
		keys = append(keys, s.GetKey())
	}
	return keys, err
}

const maxQuarantine = 366 * duration.Day

// SetQuarantine keeps a scenario from failing the runs that start before a date.
func (a *App) SetQuarantine(ctx context.Context, r *apiv1.SetQuarantineRequest) (*apiv1.SetQuarantineResponse, error) {
	caller, err := a.allow(ctx, r.GetProject(), member)
	left := r.GetUntil().AsTime().Sub(a.store.Now())
	switch {
	case err != nil:
		return nil, err
	case r.GetKey() == "" || len(r.GetKey()) > 100 || len(r.GetTitle()) > 1000 || len(r.GetReason()) > 1000:
		return nil, invalid("a quarantine needs a scenario's key, and its title and reason have up to 1,000 bytes")
	case r.GetUntil() != nil && strings.TrimSpace(r.GetReason()) == "":
		return nil, invalid("a quarantine needs a reason")
	case r.GetUntil() != nil && (left <= 0 || left > maxQuarantine):
		return nil, invalid("a quarantine ends within the coming year")
	}
	return &apiv1.SetQuarantineResponse{}, about(a.store.SetQuarantine(r, caller.GetName()), "the quarantine of", cmp.Or(r.GetTitle(), r.GetKey()))
}

// ListQuarantines lists those that have not ended.
func (a *App) ListQuarantines(ctx context.Context, r *apiv1.ListQuarantinesRequest) (*apiv1.ListQuarantinesResponse, error) {
	if _, err := a.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	all, err := a.store.Quarantines(ctx, r.GetProject())
	if err != nil {
		return nil, err
	}
	scenarios, next, err := pageOf(r, all)
	return &apiv1.ListQuarantinesResponse{Scenarios: scenarios, NextPageToken: next}, err
}

func (a *App) quarantines(ctx context.Context, project string) (map[string]*recordv1.Quarantine, error) {
	all, err := a.store.Quarantines(ctx, project)
	byKey := map[string]*recordv1.Quarantine{}
	for _, q := range all {
		byKey[q.GetKey()] = q.GetQuarantine()
	}
	return byKey, err
}

// submit freezes the quarantines with the rest of a run, and stores it.
func (a *App) submit(ctx context.Context, submission record.Submission, more ...*apiv1.QuarantinedScenario) error {
	quarantines, err := a.quarantines(ctx, submission.Run.GetProject())
	if err != nil {
		return err
	}
	for _, q := range more {
		quarantines[q.GetKey()] = q.GetQuarantine()
	}
	if submission.Run.GetLoad() != nil {
		clear(quarantines)
	}
	for _, p := range submission.Plans {
		p.Quarantine = quarantines[p.GetKey()]
	}
	return a.store.Submit(submission)
}
