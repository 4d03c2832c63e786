package insight

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	defaultDepth = 20
	defaultTrend = 30
	maxDepth     = 200
	// recentRuns is how far back it looks for scenarios when none is named.
	recentRuns = 20
)

// ListHistories gives each scenario's latest results.
func (s *Service) ListHistories(ctx context.Context, r *apiv1.ListHistoriesRequest) (*apiv1.ListHistoriesResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	past := s.History(s.Rules.Name(r.GetEnvironment()), r.GetProject())
	quarantined, err := s.Quarantines.List(ctx, r.GetProject())
	if err != nil {
		return nil, err
	}
	quarantines := convert.QuarantinesByKey(quarantined)
	keys := r.GetKeys()
	if keys == nil {
		keys, err = s.recentKeys(ctx, past, r.GetOnlyFlaky())
		if err != nil {
			return nil, err
		}
	}
	keys, next, err := paging.ByPosition(r, keys)
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListHistoriesResponse{NextPageToken: next}
	depth := int(min(cmp.Or(r.GetDepth(), defaultDepth), maxDepth))
	for _, key := range keys {
		latest, err := past.Results(ctx, key, depth)
		if err != nil {
			return nil, err
		}
		h := diagnose.History(key, convert.Each(latest, convert.Summary))
		if h.GetFlaky() || !r.GetOnlyFlaky() {
			h.Quarantine = quarantines[key]
			response.Histories = append(response.Histories, h)
		}
	}
	return response, nil
}

// recentKeys returns them in the order of their files. For flaky ones it looks only at those that have had trouble.
func (s *Service) recentKeys(ctx context.Context, past history.History, onlyTroubled bool) ([]string, error) {
	ids, err := past.Runs(ctx, recentRuns)
	if err != nil {
		return nil, err
	}
	var latest []journal.Summary
	seen := map[string]bool{"": true}
	for _, id := range ids {
		err := s.Journal.EachSummary(ctx, id, 0, func(scenario journal.Summary) bool {
			troubled := scenario.Attempts > 1 || verdict.Of(scenario).Troubled()
			if !seen[scenario.Key] && !scenario.Ended.IsZero() && (troubled || !onlyTroubled) {
				seen[scenario.Key] = true
				latest = append(latest, scenario)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(latest, func(a, b journal.Summary) int {
		return cmp.Or(cmp.Compare(a.URI, b.URI), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key))
	})
	return convert.Each(latest, func(scenario journal.Summary) string { return scenario.Key }), nil
}

// GetTrends counts the runs that have not finished too, as far as they are.
func (s *Service) GetTrends(ctx context.Context, r *apiv1.GetTrendsRequest) (*apiv1.GetTrendsResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	past := s.History(s.Rules.Name(r.GetEnvironment()), r.GetProject())
	ids, err := past.Runs(ctx, int(min(cmp.Or(r.GetRuns(), defaultTrend), maxDepth)))
	if err != nil {
		return nil, err
	}
	trends := diagnose.NewTrends()
	for _, id := range slices.Backward(ids) {
		tallies, err := past.Tallies(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, t := range tallies {
			trends.Add(t.URI, t.Feature, t.Teams, &apiv1.TrendPoint{
				Run: t.Run, Time: convert.Time(t.Time), Scenarios: t.Scenarios, PassingScenarios: t.PassingScenarios, Steps: t.Steps, PassingSteps: t.PassingSteps,
			})
		}
	}
	return trends.Result(), nil
}
