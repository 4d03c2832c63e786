// Package history compares a scenario with its earlier runs: its results, its trends and the causes of its failures.
// It writes only the explanations of failures, which can always be made again.
package history

import (
	"context"
	"iter"
	"math"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// History is the scenarios that have run in one environment, but for an author's trials and those whose waits were cut short.
type History struct {
	db          *database.DB
	scenarios   *journal.Journal
	environment string
	project     string
}

// New returns the scenarios that have run in an environment. Keys are those of a project.
func New(db *database.DB, environment, project string) History {
	return History{db: db, scenarios: journal.New(db), environment: environment, project: project}
}

type position struct {
	run     int64
	ordinal uint32
}

// Recent yields up to n scenarios of any project, newest first.
func (h History) Recent(ctx context.Context, n int) iter.Seq2[*recordv1.Scenario, error] {
	return func(yield func(*recordv1.Scenario, error) bool) {
		positions, err := database.SelectAll(ctx, h.db.Reader, func(p *position) []any { return []any{&p.run, &p.ordinal} },
			`SELECT run, ordinal FROM scenarios JOIN runs ON id = run WHERE environment = $1 AND trial = 0 AND phase = $2 AND status <> $3
			ORDER BY run DESC, ordinal DESC LIMIT $4`, h.environment, recordv1.Phase_PHASE_DONE, recordv1.Status_STATUS_NOT_RUN, n)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, p := range positions {
			if !yield(h.scenarios.Scenario(ctx, p.run, p.ordinal)) {
				return
			}
		}
	}
}

// Results returns the latest n results of the scenario with a key, newest first, without those that were cancelled or did not run.
func (h History) Results(ctx context.Context, key string, n int) ([]journal.Summary, error) {
	return h.results(ctx, key, math.MaxInt64, 0, n)
}

func (h History) results(ctx context.Context, key string, before int64, status recordv1.Status, n int) ([]journal.Summary, error) {
	return journal.SelectSummaries(ctx, h.db.Reader, `FROM plans JOIN scenarios USING (run, ordinal) JOIN runs ON id = run
		WHERE key = $1 AND run < $2 AND environment = $3 AND project = $4 AND trial = 0 AND cut = 0 AND status NOT IN (0, $5, $6) AND ($7 = 0 OR status = $7 AND continued = 0) ORDER BY run DESC LIMIT $8`,
		key, before, h.environment, h.project, recordv1.Status_STATUS_NOT_RUN, recordv1.Status_STATUS_CANCELLED, status, n)
}

// Latest returns the last time that the scenario with a key ran, or nil.
func (h History) Latest(ctx context.Context, key string) (*recordv1.Scenario, error) {
	found, err := h.Results(ctx, key, 1)
	if err != nil || found == nil {
		return nil, err
	}
	return h.scenarios.Scenario(ctx, found[0].Run, found[0].Ordinal)
}

// LastPass returns the latest pass of the scenario with a key before a run, or nil. One that somebody has continued does not count.
func (h History) LastPass(ctx context.Context, key string, before int64) (*journal.Summary, error) {
	found, err := h.results(ctx, key, before, recordv1.Status_STATUS_PASSED, 1)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Runs returns the ids of the project's latest n runs, newest first.
func (h History) Runs(ctx context.Context, n int) ([]int64, error) {
	return database.SelectAll(ctx, h.db.Reader, database.Column[int64], `SELECT id FROM runs WHERE project = $1 AND environment = $2 AND trial = 0 ORDER BY id DESC LIMIT $3`, h.project, h.environment, n)
}

// Tally sums up the scenarios of one run that have the same file and teams.
type Tally struct {
	URI, Feature string
	Teams        []string
	Run          int64
	// Time is when the last of them ended.
	Time                        time.Time
	Scenarios, PassingScenarios uint32
	Steps, PassingSteps         uint32
}

func tallyFields(t *Tally) []any {
	teams := database.Scanner[string](func(teams string) { t.Teams = journal.SplitTeams(teams) })
	return []any{&t.URI, &t.Feature, teams, &t.Run, database.Time(&t.Time), &t.Scenarios, &t.PassingScenarios, &t.Steps, &t.PassingSteps}
}

// Tallies sums up the scenarios of a run, but for those that were cancelled or did not run. A continued one is not passing.
func (h History) Tallies(ctx context.Context, run int64) ([]Tally, error) {
	return database.SelectAll(ctx, h.db.Reader, tallyFields,
		`SELECT uri, feature, teams, run, max(ended), count(*), sum(CASE WHEN status = $3 AND continued = 0 THEN 1 ELSE 0 END), sum(steps), sum(passing)
		FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND stage = $2 AND cut = 0 AND status NOT IN (0, $4, $5) GROUP BY run, uri, feature, teams`,
		run, recordv1.Stage_STAGE_SCENARIOS, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_NOT_RUN, recordv1.Status_STATUS_CANCELLED)
}
