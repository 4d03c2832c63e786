package record

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Scenario returns all that has happened to one scenario of a run.
func (s *Store) Scenario(ctx context.Context, run int64, ordinal uint32) (*recordv1.Scenario, error) {
	var encoded []byte
	var row recordv1.Scenario
	p := &recordv1.Plan{}
	err := selectOne(ctx, s.reader, []any{&encoded, &row.Phase, &row.Status, &row.Reason},
		`SELECT plan, phase, status, reason FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND ordinal = $2`, run, ordinal)
	if err = errors.Join(err, proto.Unmarshal(encoded, p)); err != nil {
		return nil, err
	}
	facts, err := s.facts(ctx, run, ordinal)
	if err != nil {
		return nil, err
	}
	scenario := engine.View(p, facts)
	// The journal was read later than the row, so it may know more.
	if scenario.GetPhase() != done {
		scenario.Phase, scenario.Status, scenario.Reason = row.GetPhase(), row.GetStatus(), row.GetReason()
	}
	return scenario, nil
}

// Ordinals returns, in order, those of a run's scenarios that are in a phase.
func (s *Store) Ordinals(ctx context.Context, run int64, phase recordv1.Phase) ([]uint32, error) {
	return selectAll(ctx, s.reader, column[uint32], `SELECT ordinal FROM scenarios WHERE run = $1 AND phase = $2 ORDER BY ordinal`, run, phase)
}

// Progress counts a run's scenarios.
type Progress struct {
	Total, Done, Running, Waiting int
	// NextWake is when the first wait ends. It is zero if nothing waits.
	NextWake time.Time
}

// Progress says how far a run is.
func (s *Store) Progress(ctx context.Context, run int64) (Progress, error) {
	type count struct {
		phase recordv1.Phase
		n     int
	}
	counts, err := selectAll(ctx, s.reader, func(c *count) []any { return []any{&c.phase, &c.n} },
		`SELECT phase, count(*) FROM scenarios WHERE run = $1 AND stage = $2 GROUP BY phase`, run, recordv1.Stage_STAGE_SCENARIOS)
	var p Progress
	in := map[recordv1.Phase]int{}
	for _, c := range counts {
		in[c.phase], p.Total = c.n, p.Total+c.n
	}
	p.Done, p.Running, p.Waiting = in[done], in[running], in[waiting]
	err = errors.Join(err, selectOne(ctx, s.reader, column((*nanoTime)(&p.NextWake)),
		`SELECT min(wake_at) FROM scenarios WHERE run = $1 AND wake_at IS NOT NULL`, run))
	return p, err
}
