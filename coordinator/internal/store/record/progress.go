package record

import (
	"context"
	"errors"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxHoldups bounds those of each kind in a run's progress.
const maxHoldups = 10

// Progress says how far a run is.
func (s *Store) Progress(ctx context.Context, id int64) (*apiv1.Progress, error) {
	run := &recordv1.Run{}
	tally := &apiv1.Progress{}
	var tallied bool
	err := selectOne(ctx, s.reader, []any{&tallied, message{tally}, message{run}}, `SELECT tally IS NOT NULL, tally, spec FROM runs WHERE id = $1`, id)
	if err != nil || tallied {
		return tally, err
	}
	p, err := s.count(ctx, id)
	verdict.Conclude(run, p)
	return p, err
}

// Tallied says whether a run has been closed with its progress, which for a load run has its breaches.
func (s *Store) Tallied(ctx context.Context, run int64) (bool, error) {
	var tallied bool
	err := selectOne(ctx, s.reader, column(&tallied), `SELECT tally IS NOT NULL FROM runs WHERE id = $1`, run)
	return tallied, err
}

func (s *Store) count(ctx context.Context, run int64) (*apiv1.Progress, error) {
	p := &apiv1.Progress{}
	type count struct {
		apiv1.ScenarioSummary
		n uint32
	}
	// One statement sees one moment. Its first half needs only an index.
	counts, err := selectAll(ctx, s.reader, fresh(func(c *count) []any { return []any{&c.Stage, &c.Phase, &c.Status, &c.Quarantined, &c.Unsettled, &c.n} }),
		`SELECT stage, phase, 0, 0, 0, count(*) FROM scenarios WHERE run = $1 AND phase < $2 GROUP BY phase, stage
		UNION ALL SELECT stage, phase, status, quarantined, unsettled, count(*) FROM scenarios WHERE run = $1 AND phase = $2 GROUP BY phase, stage, status, quarantined, unsettled`, run, done)
	for _, c := range counts {
		verdict.Count(p, &c.ScenarioSummary, c.n)
	}
	err = errors.Join(err, selectOne(ctx, s.reader, []any{stamp(&p.NextWake)}, `SELECT min(wake_at) FROM scenarios WHERE run = $1 AND wake_at IS NOT NULL`, run))
	return p, errors.Join(err,
		s.addHoldups(ctx, p, `lock_queue JOIN plans USING (run, ordinal) WHERE run = $1 AND seen > $3`, run, s.Now().UnixNano()-placeKept),
		s.addHoldups(ctx, p, `scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase = $3 AND reason <> ''`, run, running),
		s.addHoldups(ctx, p, `scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase = $3 AND engine_level > 0 AND reason <> ''`, run, ready))
}

func (s *Store) addHoldups(ctx context.Context, p *apiv1.Progress, from string, run int64, arg any) error {
	type holdup struct {
		recordv1.Plan
		reason string
	}
	all, err := selectAll(ctx, s.reader, fresh(func(h *holdup) []any { return []any{&h.Ordinal, &h.Uri, &h.Line, &h.Name, &h.reason} }),
		`SELECT ordinal, uri, line, name, reason FROM `+from+` ORDER BY ordinal LIMIT $2`, run, maxHoldups, arg)
	for _, h := range all {
		p.Holdups = append(p.Holdups, &apiv1.Holdup{Ordinal: h.GetOrdinal(), Place: plan.Place(&h.Plan), Reason: h.reason})
	}
	return err
}

// Phases counts the scenarios of the served runs in each phase but done.
func (s *Store) Phases(ctx context.Context) (map[recordv1.Phase]int64, error) {
	type count struct {
		phase recordv1.Phase
		n     int64
	}
	counts, err := selectAll(ctx, s.reader, func(c *count) []any { return []any{&c.phase, &c.n} },
		`SELECT phase, count(*) FROM scenarios WHERE `+inScope+` AND phase < $2 GROUP BY phase`, Served, done)
	phases := map[recordv1.Phase]int64{queued: 0, running: 0, waiting: 0, ready: 0}
	for _, c := range counts {
		phases[c.phase] = c.n
	}
	return phases, err
}
