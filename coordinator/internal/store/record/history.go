package record

import (
	"context"
	"iter"
	"math"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// History is the scenarios that have run in one environment, but for an author's trials.
type History struct {
	store       *Store
	environment string
	project     string
}

// History returns the scenarios that have run in an environment. Keys are those of a project.
func (s *Store) History(environment, project string) History { return History{s, environment, project} }

type position struct {
	run     int64
	ordinal uint32
}

// Recent yields up to n scenarios of any project, newest first.
func (h History) Recent(ctx context.Context, n int) iter.Seq2[*recordv1.Scenario, error] {
	return func(yield func(*recordv1.Scenario, error) bool) {
		positions, err := selectAll(ctx, h.store.reader, func(p *position) []any { return []any{&p.run, &p.ordinal} },
			`SELECT run, ordinal FROM scenarios JOIN runs ON id = run WHERE environment = $1 AND trial = 0 AND phase = $2 AND status <> $3
			ORDER BY run DESC, ordinal DESC LIMIT $4`, h.environment, done, recordv1.Status_STATUS_NOT_RUN, n)
		if err != nil {
			yield(nil, err)
		}
		for _, p := range positions {
			if !yield(h.store.Scenario(ctx, p.run, p.ordinal)) {
				return
			}
		}
	}
}

// Results returns the latest n results of the scenario with a key, newest first, without those that were cancelled or did not run.
func (h History) Results(ctx context.Context, key string, n int) ([]*apiv1.ScenarioSummary, error) {
	return h.results(ctx, key, math.MaxInt64, 0, n)
}

func (h History) results(ctx context.Context, key string, before int64, status recordv1.Status, n int) ([]*apiv1.ScenarioSummary, error) {
	return selectAll(ctx, h.store.reader, summaryFields, `SELECT `+summaryColumns+` FROM plans JOIN scenarios USING (run, ordinal) JOIN runs ON id = run
		WHERE key = $1 AND run < $2 AND environment = $3 AND project = $4 AND trial = 0 AND status NOT IN (0, $5, $6) AND $7 IN (0, status) ORDER BY run DESC LIMIT $8`,
		key, before, h.environment, h.project, recordv1.Status_STATUS_NOT_RUN, recordv1.Status_STATUS_CANCELLED, status, n)
}

// Latest returns the last time that the scenario with a key ran, or nil.
func (h History) Latest(ctx context.Context, key string) (*recordv1.Scenario, error) {
	found, err := h.Results(ctx, key, 1)
	if err != nil || found == nil {
		return nil, err
	}
	return h.store.Scenario(ctx, found[0].GetRun(), found[0].GetOrdinal())
}

// LastPass returns the latest pass of the scenario with a key before a run, or nil.
func (h History) LastPass(ctx context.Context, key string, before int64) (*apiv1.ScenarioSummary, error) {
	found, err := h.results(ctx, key, before, recordv1.Status_STATUS_PASSED, 1)
	return append(found, nil)[0], err
}

// Runs returns the ids of the project's latest n runs, newest first.
func (h History) Runs(ctx context.Context, n int) ([]int64, error) {
	return selectAll(ctx, h.store.reader, column[int64], `SELECT id FROM runs WHERE project = $1 AND environment = $2 AND trial = 0 ORDER BY id DESC LIMIT $3`, h.project, h.environment, n)
}

// EachTally sums up the scenarios of a run that have the same file and teams, but for those that were cancelled or did not run.
func (s *Store) EachTally(ctx context.Context, run int64, visit func(uri, feature string, teams []string, p *apiv1.TrendPoint)) error {
	type tally struct {
		uri, feature, teams string
		apiv1.TrendPoint
	}
	tallies, err := selectAll(ctx, s.reader, fresh(func(t *tally) []any {
		return []any{&t.uri, &t.feature, &t.teams, &t.Run, stamp(&t.Time), &t.Scenarios, &t.PassingScenarios, &t.Steps, &t.PassingSteps}
	}), `SELECT uri, feature, teams, run, max(ended), count(*), sum(CASE WHEN status = $3 THEN 1 ELSE 0 END), sum(steps), sum(passing)
		FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND stage = $2 AND status NOT IN (0, $4, $5) GROUP BY run, uri, feature, teams`,
		run, recordv1.Stage_STAGE_SCENARIOS, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_NOT_RUN, recordv1.Status_STATUS_CANCELLED)
	for _, t := range tallies {
		visit(t.uri, t.feature, splitTeams(t.teams), &t.TrendPoint)
	}
	return err
}
