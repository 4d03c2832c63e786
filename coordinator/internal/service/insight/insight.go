// Package insight is the API's InsightService: why scenarios fail, how they have done over time, and their quarantines.
package insight

import (
	"context"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Service answers the calls of InsightService.
type Service struct {
	Guard       *access.Guard
	Results     *results.Reader
	Runs        *runs.Runs
	Journal     *journal.Journal
	Manifests   *blobs.Manifests
	Quarantines *projects.Quarantines
	Rules       *environments.Rules
	History     func(environment, project string) history.History
	Now         func() time.Time
}

// ListErrorGroups groups the scenarios that are held, and those that have ended so far and did not pass.
func (s *Service) ListErrorGroups(ctx context.Context, r *apiv1.ListErrorGroupsRequest) (*apiv1.ListErrorGroupsResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.OwnScenarios)
	if err != nil {
		return nil, err
	}
	if r.GetSort() != "" && !slices.Contains(diagnose.Sorts, r.GetSort()) {
		return nil, refusal.Invalid("groups are sorted by %s", strings.Join(diagnose.Sorts, ", "))
	}
	failures, err := s.Results.Failures(ctx, r.GetRun())
	if err != nil {
		return nil, err
	}
	held, err := s.Results.HeldFailures(ctx, r.GetRun())
	if err != nil {
		return nil, err
	}
	// A group lists only its first failures, and somebody can still act on these.
	failures = slices.DeleteFunc(slices.Concat(held, failures), func(f *apiv1.Failure) bool { return !v.Shows(f.GetTeams()) })
	groups, next, err := paging.ByPosition(r, diagnose.Group(failures, r.GetSort()))
	if err != nil {
		return nil, err
	}
	if err := s.Results.MarkSeen(ctx, v.Run, groups); err != nil {
		return nil, err
	}
	return &apiv1.ListErrorGroupsResponse{Groups: groups, NextPageToken: next}, nil
}

// CompareRuns goes by the scenarios' keys, so the runs may be of different environments and projects.
func (s *Service) CompareRuns(ctx context.Context, r *apiv1.CompareRunsRequest) (*apiv1.CompareRunsResponse, error) {
	first, err := s.side(ctx, r.GetFirst())
	if err != nil {
		return nil, err
	}
	second, err := s.side(ctx, r.GetSecond())
	if err != nil {
		return nil, err
	}
	all, alike := diagnose.Compare(first, second)
	differences, next, err := paging.ByPosition(r, all)
	if err != nil {
		return nil, err
	}
	return &apiv1.CompareRunsResponse{Differences: differences, Alike: alike, NextPageToken: next}, nil
}

// side reads one run of a comparison, if the caller may.
func (s *Service) side(ctx context.Context, id int64) (diagnose.Side, error) {
	v, err := s.Guard.Run(ctx, id, access.Viewer)
	if err != nil {
		return diagnose.Side{}, err
	}
	if v.Run.GetFinished() == nil {
		return diagnose.Side{}, refusal.New(connect.CodeFailedPrecondition, "run %d has not finished", id)
	}
	failures, err := s.Results.Failures(ctx, id)
	if err != nil {
		return diagnose.Side{}, err
	}
	side := diagnose.Side{Failures: map[uint32]*apiv1.Failure{}}
	for _, f := range failures {
		side.Failures[f.GetOrdinal()] = f
	}
	err = s.Journal.EachSummary(ctx, id, 0, func(scenario journal.Summary) bool {
		if scenario.Stage == recordv1.Stage_STAGE_SCENARIOS {
			side.Scenarios = append(side.Scenarios, convert.Summary(scenario))
		}
		return true
	})
	return side, err
}
