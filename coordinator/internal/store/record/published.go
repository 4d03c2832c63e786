package record

import (
	"cmp"
	"context"
	"math"
	"time"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Outcome returns a scenario that has ended, as another record takes it.
func (s *Store) Outcome(ctx context.Context, run int64, ordinal uint32) (*apiv1.Outcome, error) {
	o := &apiv1.Outcome{Ordinal: ordinal}
	p := &recordv1.Plan{}
	err := selectOne(ctx, s.reader, []any{&o.Reason, &o.Copy, message{p}},
		`SELECT reason, copy, plan FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND ordinal = $2`, run, ordinal)
	if p.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		o.Plan = p
	}
	if err == nil {
		o.Facts, err = s.facts(ctx, run, ordinal)
	}
	if err == nil {
		o.Spans, err = s.Spans(ctx, run, ordinal)
	}
	return o, err
}

// Plans returns all of a run's, in order.
func (s *Store) Plans(ctx context.Context, run int64) ([]*recordv1.Plan, error) {
	return selectAll(ctx, s.reader, fresh(func(p *recordv1.Plan) []any { return []any{message{p}} }), `SELECT plan FROM plans WHERE run = $1 ORDER BY ordinal`, run)
}

// Plan returns one scenario's.
func (s *Store) Plan(ctx context.Context, run int64, ordinal uint32) (*recordv1.Plan, error) {
	p := &recordv1.Plan{}
	return p, selectOne(ctx, s.reader, []any{message{p}}, `SELECT plan FROM plans WHERE run = $1 AND ordinal = $2`, run, min(ordinal, math.MaxInt32))
}

// AddOutcome ends a scenario of a published run, unless it has ended. ended is what its facts come to.
func (s *Store) AddOutcome(run int64, o *apiv1.Outcome, ended *recordv1.Scenario) error {
	entry, apart, err := encode(o.GetFacts())
	if err != nil {
		return err
	}
	claim := &Claim{Run: run, Ordinal: o.GetOrdinal(), version: 1}
	err = s.decisions.write(func(c *connection) error {
		changed, err := c.exec(`UPDATE scenarios SET copy = $3 WHERE run = $1 AND ordinal = $2 AND phase = $4`, run, o.GetOrdinal(), min(o.GetCopy(), math.MaxInt32), queued)
		if err != nil || changed == 0 {
			return err
		}
		return firstError(
			func() error {
				return updateScenario(c, claim, Change{Phase: done, Ended: ended, HeldUp: o.GetReason()})
			},
			func() error { return s.append(c, claim, entry, apart) },
			func() error { return addTeams(c, claim, o.GetFacts()) })
	})
	if err == nil && o.GetSpans() != nil {
		err = s.AddSpans(run, o.GetOrdinal(), o.GetSpans())
	}
	return err
}

// EndPublished finishes a published run. The scenarios of which nothing has come get a reason.
func (s *Store) EndPublished(run int64, at time.Time, reason string) error {
	return s.decisions.write(func(c *connection) error {
		return cmp.Or(
			c.do(`UPDATE scenarios SET phase = $3, status = $4, reason = $5 WHERE run = $1 AND phase = $2`, run, queued, done, recordv1.Status_STATUS_NOT_RUN, reason),
			c.do(`UPDATE runs SET finished = $2, locking = 0 WHERE id = $1 AND finished IS NULL`, run, at))
	})
}

// Publishing returns the published runs that have not been closed.
func (s *Store) Publishing(ctx context.Context) ([]int64, error) {
	return selectAll(ctx, s.reader, column[int64], `SELECT id FROM runs WHERE closed = 0 AND published = 1 ORDER BY id`)
}

// Waits returns how long the longest scenario of a run may wait.
func (s *Store) Waits(ctx context.Context, run int64) (longest time.Duration, err error) {
	err = selectOne(ctx, s.reader, column(&longest), `SELECT coalesce(max(waits), 0) FROM plans WHERE run = $1`, run)
	return longest, err
}
