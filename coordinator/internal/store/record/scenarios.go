package record

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Scenario returns all that has happened to one scenario of a run.
func (s *Store) Scenario(ctx context.Context, run int64, ordinal uint32) (*recordv1.Scenario, error) {
	var row recordv1.Scenario
	p := &recordv1.Plan{}
	err := selectOne(ctx, s.reader, []any{message{p}, &row.Phase, &row.Status, &row.Reason, &p.Copy},
		`SELECT plan, phase, status, reason, copy FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND ordinal = $2`, run, min(ordinal, math.MaxInt32))
	if err != nil {
		return nil, err
	}
	p.Ordinal = ordinal
	facts, err := s.facts(ctx, run, ordinal)
	if err != nil {
		return nil, err
	}
	scenario, err := engine.Fold(p, facts)
	if err != nil {
		return nil, fmt.Errorf("scenario %d of run %d: %w", ordinal, run, err)
	}
	// The journal was read later than the row, so it may know more.
	if scenario.GetPhase() != done {
		scenario.Phase = row.GetPhase()
		scenario.Status = row.GetStatus()
		scenario.Reason = row.GetReason()
	}
	return scenario, nil
}

// Ordinals returns, in order, those of a run's scenarios that are in a phase, starting at one.
func (s *Store) Ordinals(ctx context.Context, run int64, phase recordv1.Phase, from uint32) ([]uint32, error) {
	return selectAll(ctx, s.reader, column[uint32], `SELECT ordinal FROM scenarios WHERE run = $1 AND phase = $2 AND ordinal >= $3 ORDER BY ordinal`, run, phase, min(from, math.MaxInt32))
}

const summaryColumns = `run, ordinal, scenarios.stage, key, uri, line, feature, name, teams, phase, status, reason, wake_at,
	steps, passing, attempts, took, unsettled, ended, build, quarantined, cut, deadline`

var summaryFields = fresh(func(s *apiv1.ScenarioSummary) []any {
	return []any{
		&s.Run, &s.Ordinal, &s.Stage, &s.Key, &s.Uri, &s.Line, &s.Feature, &s.Name,
		scanner[string](func(teams string) { s.Teams = splitTeams(teams) }),
		&s.Phase, &s.Status, &s.Reason, stamp(&s.Wakes), &s.Steps, &s.PassingSteps, &s.Attempts,
		scanner[int64](func(took int64) { s.Duration = durationpb.New(time.Duration(took)) }), &s.Unsettled, stamp(&s.Ended), &s.Build, &s.Quarantined, &s.CutShort, stamp(&s.Deadline),
	}
})

// Summaries returns up to n of a run's scenarios in order, starting at one.
func (s *Store) Summaries(ctx context.Context, run int64, from uint32, n int) ([]*apiv1.ScenarioSummary, error) {
	return selectSummaries(ctx, s.reader, run, from, n)
}

func selectSummaries(ctx context.Context, in source, run int64, from uint32, n int) ([]*apiv1.ScenarioSummary, error) {
	return selectAll(ctx, in, summaryFields, `SELECT `+summaryColumns+` FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND ordinal >= $2 ORDER BY ordinal LIMIT $3`, run, min(from, math.MaxInt32), n)
}

const summaryPage = 5000

// EachSummary visits a run's scenarios in order, starting at one, for as long as visit returns true.
func (s *Store) EachSummary(ctx context.Context, run int64, from uint32, visit func(*apiv1.ScenarioSummary) bool) error {
	for n := 200; ; n = summaryPage {
		page, err := s.Summaries(ctx, run, from, n)
		for _, summary := range page {
			from = summary.GetOrdinal() + 1
			if !visit(summary) {
				return nil
			}
		}
		if err != nil || len(page) < n {
			return err
		}
	}
}

func splitTeams(teams string) []string {
	return strings.FieldsFunc(teams, func(r rune) bool { return r == ',' })
}
