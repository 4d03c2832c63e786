package queue

import (
	"context"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxHoldups bounds those of each kind in a run's progress.
const maxHoldups = 10

// Progress is how far a run is.
type Progress struct {
	// Tallied says that the run has been closed with a Tally. The other fields are then empty.
	Tallied bool
	Tally   []byte

	// Run is the run as it was submitted.
	Run    *recordv1.Run
	Counts []Count
	// Held counts those that wait because they are held after a failure.
	Held uint32
	// NextWake is when the first wait ends, or zero.
	NextWake time.Time
	// Holdups holds a few of the reasons why the run is not going faster.
	Holdups []Holdup
}

// Count is how many scenarios are alike in all that package verdict judges. Its summary has nothing else.
type Count struct {
	journal.Summary
	N uint32
}

// Progress says how far a run is.
func (q *Queue) Progress(ctx context.Context, id int64) (Progress, error) {
	p := Progress{Run: &recordv1.Run{}}
	err := database.SelectOne(ctx, q.db.Reader, []any{&p.Tallied, &p.Tally, database.Message(p.Run)}, `SELECT tally IS NOT NULL, tally, spec FROM runs WHERE id = $1`, id)
	if err != nil {
		return Progress{}, err
	}
	if p.Tallied {
		return Progress{Tallied: true, Tally: p.Tally}, nil
	}
	p.Counts, err = q.counts(ctx, id)
	if err != nil {
		return Progress{}, err
	}
	err = database.SelectOne(ctx, q.db.Reader, []any{database.Time(&p.NextWake), &p.Held},
		`SELECT min(wake_at), (SELECT count(wake_at) FROM scenarios WHERE run = $1 AND hold > 0) FROM scenarios WHERE run = $1 AND wake_at IS NOT NULL`, id)
	if err != nil {
		return Progress{}, err
	}
	p.Holdups, err = q.holdups(ctx, id)
	if err != nil {
		return Progress{}, err
	}
	return p, nil
}

func (q *Queue) counts(ctx context.Context, run int64) ([]Count, error) {
	fields := func(n *Count) []any {
		return []any{&n.Stage, &n.Phase, &n.Status, &n.Quarantined, &n.Unsettled, &n.Continued, &n.N}
	}
	// One statement sees one moment. Its first half needs only an index.
	return database.SelectAll(ctx, q.db.Reader, fields,
		`SELECT stage, phase, 0, 0, 0, 0, count(*) FROM scenarios WHERE run = $1 AND phase < $2 GROUP BY phase, stage
		UNION ALL SELECT stage, phase, status, quarantined, unsettled, continued, count(*) FROM scenarios WHERE run = $1 AND phase = $2
		GROUP BY phase, stage, status, quarantined, unsettled, continued`, run, done)
}

func (q *Queue) holdups(ctx context.Context, run int64) ([]Holdup, error) {
	blocked, err := q.selectHoldups(ctx, `lock_queue JOIN plans USING (run, ordinal) WHERE run = $1 AND seen > $3`, run, q.db.Now().UnixNano()-placeKept)
	if err != nil {
		return nil, err
	}
	heldUp, err := q.selectHoldups(ctx, `scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase = $3 AND reason <> ''`, run, running)
	if err != nil {
		return nil, err
	}
	leftToNewer, err := q.selectHoldups(ctx, `scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase = $3 AND engine_level > 0 AND reason <> ''`, run, ready)
	if err != nil {
		return nil, err
	}
	return slices.Concat(blocked, heldUp, leftToNewer), nil
}

// selectHoldups takes a query from after its FROM, in which $1 is the run and $3 is arg.
func (q *Queue) selectHoldups(ctx context.Context, from string, run int64, arg any) ([]Holdup, error) {
	type row struct {
		recordv1.Plan
		reason string
	}
	rows, err := database.SelectAll(ctx, q.db.Reader, database.Pointers(func(r *row) []any { return []any{&r.Ordinal, &r.Uri, &r.Line, &r.Name, &r.reason} }),
		`SELECT ordinal, uri, line, name, reason FROM `+from+` ORDER BY ordinal LIMIT $2`, run, maxHoldups, arg)
	if err != nil {
		return nil, err
	}
	var holdups []Holdup
	for _, r := range rows {
		holdups = append(holdups, Holdup{Ordinal: r.GetOrdinal(), Place: plan.Place(&r.Plan), Reason: r.reason})
	}
	return holdups, nil
}

// Phases counts the scenarios of the served runs in each phase but done.
func (q *Queue) Phases(ctx context.Context) (map[recordv1.Phase]int64, error) {
	type count struct {
		phase recordv1.Phase
		n     int64
	}
	counts, err := database.SelectAll(ctx, q.db.Reader, func(c *count) []any { return []any{&c.phase, &c.n} },
		`SELECT phase, count(*) FROM scenarios WHERE `+inScope+` AND phase < $2 GROUP BY phase`, Served, done)
	phases := map[recordv1.Phase]int64{queued: 0, running: 0, waiting: 0, ready: 0}
	for _, c := range counts {
		phases[c.phase] = c.n
	}
	return phases, err
}
