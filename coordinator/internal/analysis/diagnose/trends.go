package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Trends sums up runs, which must be added oldest first.
type Trends struct {
	whole           *apiv1.Trend
	features, teams map[string]*apiv1.Trend
}

// NewTrends returns those of no run.
func NewTrends() *Trends {
	return &Trends{&apiv1.Trend{}, map[string]*apiv1.Trend{}, map[string]*apiv1.Trend{}}
}

// Add counts some scenarios of one run, which have a file and teams in common.
func (t *Trends) Add(uri, feature string, teams []string, p *apiv1.TrendPoint) {
	add(t.whole, p)
	t.features[uri] = add(cmp.Or(t.features[uri], &apiv1.Trend{Uri: uri}), p)
	t.features[uri].Name = feature
	for _, team := range teams {
		t.teams[team] = add(cmp.Or(t.teams[team], &apiv1.Trend{Name: team}), p)
	}
}

func add(trend *apiv1.Trend, p *apiv1.TrendPoint) *apiv1.Trend {
	if view.Last(trend.GetPoints()).GetRun() != p.GetRun() {
		trend.Points = append(trend.Points, &apiv1.TrendPoint{Run: p.GetRun()})
	}
	sum := view.Last(trend.GetPoints())
	if p.GetTime().AsTime().After(sum.GetTime().AsTime()) {
		sum.Time = p.GetTime()
	}
	sum.Scenarios = sum.GetScenarios() + p.GetScenarios()
	sum.PassingScenarios = sum.GetPassingScenarios() + p.GetPassingScenarios()
	sum.Steps = sum.GetSteps() + p.GetSteps()
	sum.PassingSteps = sum.GetPassingSteps() + p.GetPassingSteps()
	return trend
}

// Result has the features in the order of their files, and the teams in that of their names.
func (t *Trends) Result() *apiv1.GetTrendsResponse {
	order := func(a, b *apiv1.Trend) int {
		return cmp.Or(cmp.Compare(a.GetUri(), b.GetUri()), cmp.Compare(a.GetName(), b.GetName()))
	}
	return &apiv1.GetTrendsResponse{Whole: t.whole, Features: slices.SortedFunc(maps.Values(t.features), order), Teams: slices.SortedFunc(maps.Values(t.teams), order)}
}
