// Package journal reads what has happened to the scenarios of a run: their plans, their facts and their summaries.
// It writes nothing; package queue does that, under a claim.
package journal

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Journal reads the scenarios.
type Journal struct{ db *database.DB }

// New returns the journal in a database.
func New(db *database.DB) *Journal { return &Journal{db} }

// Scenario returns all that has happened to one scenario of a run.
func (j *Journal) Scenario(ctx context.Context, run int64, ordinal uint32) (*recordv1.Scenario, error) {
	var row recordv1.Scenario
	p := &recordv1.Plan{}
	err := database.SelectOne(ctx, j.db.Reader, []any{database.Message(p), &row.Phase, &row.Status, &row.Reason, &p.Copy},
		`SELECT plan, phase, status, reason, copy FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND ordinal = $2`, run, min(ordinal, math.MaxInt32))
	if err != nil {
		return nil, err
	}
	p.Ordinal = ordinal
	facts, err := Facts(ctx, j.db.Reader, run, ordinal)
	if err != nil {
		return nil, err
	}
	scenario, err := engine.Fold(p, facts)
	if err != nil {
		return nil, fmt.Errorf("scenario %d of run %d: %w", ordinal, run, err)
	}
	// The journal was read later than the row, so it may know more.
	if scenario.GetPhase() != recordv1.Phase_PHASE_DONE {
		scenario.Phase = row.GetPhase()
		scenario.Status = row.GetStatus()
		scenario.Reason = row.GetReason()
	}
	return scenario, nil
}

// Ordinals returns, in order, those of a run's scenarios that are in a phase, starting at one.
func (j *Journal) Ordinals(ctx context.Context, run int64, phase recordv1.Phase, from uint32) ([]uint32, error) {
	return database.SelectAll(ctx, j.db.Reader, database.Column[uint32], `SELECT ordinal FROM scenarios WHERE run = $1 AND phase = $2 AND ordinal >= $3 ORDER BY ordinal`, run, phase, min(from, math.MaxInt32))
}

// Plans returns all of a run's, in order.
func (j *Journal) Plans(ctx context.Context, run int64) ([]*recordv1.Plan, error) {
	return database.SelectAll(ctx, j.db.Reader, database.Pointers(func(p *recordv1.Plan) []any { return []any{database.Message(p)} }), `SELECT plan FROM plans WHERE run = $1 ORDER BY ordinal`, run)
}

// Plan returns one scenario's.
func (j *Journal) Plan(ctx context.Context, run int64, ordinal uint32) (*recordv1.Plan, error) {
	p := &recordv1.Plan{}
	if err := database.SelectOne(ctx, j.db.Reader, []any{database.Message(p)}, `SELECT plan FROM plans WHERE run = $1 AND ordinal = $2`, run, min(ordinal, math.MaxInt32)); err != nil {
		return nil, err
	}
	return p, nil
}

// LongestWait returns how long the longest scenario of a run may wait.
func (j *Journal) LongestWait(ctx context.Context, run int64) (longest time.Duration, err error) {
	err = database.SelectOne(ctx, j.db.Reader, database.Column(&longest), `SELECT coalesce(max(waits), 0) FROM plans WHERE run = $1`, run)
	return longest, err
}
