package queue

import (
	"context"
	"math"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Published takes the results of runs that are executed elsewhere, and reads those that go to another record.
type Published struct{ db *database.DB }

// NewPublished returns those runs in a database.
func NewPublished(db *database.DB) *Published { return &Published{db} }

// Outcome is a scenario that has ended, as one record hands it to another.
type Outcome struct {
	Ordinal, Copy uint32
	// Facts is empty for a scenario that did not run, which has a Reason.
	Facts  []*recordv1.Fact
	Reason string
	Spans  []*recordv1.ComponentSpan
	// Plan is for run-level hooks, which may have been planned after the run was announced.
	Plan *recordv1.Plan
}

// Outcome returns a scenario that has ended, as another record takes it.
func (s *Published) Outcome(ctx context.Context, run int64, ordinal uint32) (Outcome, error) {
	o := Outcome{Ordinal: ordinal}
	p := &recordv1.Plan{}
	err := database.SelectOne(ctx, s.db.Reader, []any{&o.Reason, &o.Copy, database.Message(p)},
		`SELECT reason, copy, plan FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND ordinal = $2`, run, ordinal)
	if err != nil {
		return Outcome{}, err
	}
	if p.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		o.Plan = p
	}
	o.Facts, err = journal.Facts(ctx, s.db.Reader, run, ordinal)
	if err != nil {
		return Outcome{}, err
	}
	o.Spans, err = traces.NewSpans(s.db).List(ctx, run, ordinal)
	if err != nil {
		return Outcome{}, err
	}
	return o, nil
}

// AddHooks adds run-level hooks to a published run, unless their ordinal has a plan.
func (s *Published) AddHooks(run *recordv1.Run, p *recordv1.Plan) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		planned, err := tx.Exists(`SELECT 1 FROM plans WHERE run = $1 AND ordinal = $2`, run.GetId(), p.GetOrdinal())
		if err != nil || planned {
			return err
		}
		return insertHooks(tx, run, p, queued, "")
	})
}

// AddOutcome ends a scenario of a published run, unless it has ended. ended is what its facts come to.
func (s *Published) AddOutcome(run int64, o Outcome, ended *recordv1.Scenario) error {
	claim := &Claim{Run: run, Ordinal: o.Ordinal, version: 1}
	e, err := newEntry(claim, o.Facts)
	if err != nil {
		return err
	}
	err = s.db.Decisions.Write(func(tx *database.Tx) error {
		changed, err := tx.Exec(`UPDATE scenarios SET copy = $3 WHERE run = $1 AND ordinal = $2 AND phase = $4`, run, o.Ordinal, min(o.Copy, math.MaxInt32), queued)
		if err != nil || changed == 0 {
			return err
		}
		if err := updateScenario(tx, claim, Change{Phase: done, Ended: ended, HeldUp: o.Reason}); err != nil {
			return err
		}
		if err := e.write(tx); err != nil {
			return err
		}
		if err := countStepsAgain(tx, claim, ended); err != nil {
			return err
		}
		return addTeams(tx, claim, o.Facts)
	})
	if err != nil || o.Spans == nil {
		return err
	}
	return traces.NewSpans(s.db).Add(run, o.Ordinal, o.Spans)
}

// End finishes a published run. The scenarios of which nothing has come get a reason.
func (s *Published) End(run int64, at time.Time, reason string) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		err := tx.Do(`UPDATE scenarios SET phase = $3, status = $4, reason = $5 WHERE run = $1 AND phase = $2`,
			run, queued, done, recordv1.Status_STATUS_NOT_RUN, reason)
		if err != nil {
			return err
		}
		return tx.Do(`UPDATE runs SET finished = $2, locking = 0 WHERE id = $1 AND finished IS NULL`, run, at)
	})
}

// OpenRuns returns the published runs that have not been closed.
func (s *Published) OpenRuns(ctx context.Context) ([]int64, error) {
	return database.SelectAll(ctx, s.db.Reader, database.Column[int64], `SELECT id FROM runs WHERE closed = 0 AND published = 1 ORDER BY id`)
}
