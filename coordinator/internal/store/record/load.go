package record

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// The scenarios of a load run's selection are only plans, and no scenario has their ordinals. The run makes its scenarios from them, in turn, as it goes.

// maxSpawned is the most scenarios of a run, and spawnAtOnce keeps one turn short.
const (
	maxSpawned  = 500_000
	spawnAtOnce = 1000
)

// loading is how far a load run is.
type loading struct {
	recordv1.Load
	began   int64
	spawned int
}

// templates notes in a load run's settings which of its plans are the selection, and returns the scenarios of the others.
func (f *frozen) templates(l *recordv1.Load) (hooks [][]any) {
	l.First = uint32(len(f.Plans))
	l.Template = 0
	l.Locks = nil
	for i, p := range f.Plans {
		if p.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
			hooks = append(hooks, f.scenarios[i])
		} else {
			l.Locks = append(l.Locks, string(plan.LocksOf(p)))
			if len(l.GetLocks()) == 1 {
				l.Template = p.GetOrdinal()
			}
		}
	}
	return hooks
}

// spawn queues the scenarios that are due, and says whether more will be.
func (t *claimer) spawn() (more bool, err error) {
	l := &t.load
	if l.GetDuration() == nil || t.stage != recordv1.Stage_STAGE_SCENARIOS || t.Cancelled {
		return false, nil
	}
	if l.began == 0 {
		unprepared, err := t.c.exists(`SELECT 1 FROM scenarios WHERE run = $1 AND phase = $2 AND status NOT IN ($3, $4)`, t.run, done, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_SKIPPED)
		if unprepared || err != nil {
			return false, err
		}
		l.began = t.now
	}
	due, next, err := t.due()
	for due = min(due, maxSpawned, l.spawned+spawnAtOnce); err == nil && l.spawned < due; l.spawned++ {
		ordinal := l.GetFirst() + uint32(l.spawned)
		i := l.spawned % len(l.GetLocks())
		err = cmp.Or(t.c.do(`INSERT INTO plans (run, ordinal, key, uri, line, feature, name, teams, steps, waits, plan)
			SELECT run, $3, '', uri, line, feature, name, teams, steps, waits, plan FROM plans WHERE run = $1 AND ordinal = $2`, t.run, l.GetTemplate()+uint32(i), ordinal),
			t.c.do(`INSERT INTO scenarios (run, ordinal, stage, phase, locks, quarantined) VALUES ($1, $2, $3, $4, $5, 0)`, t.run, ordinal, t.stage, queued, l.GetLocks()[i]))
	}
	more = next(l.spawned) != 0 && l.spawned < maxSpawned
	if more {
		t.again(next(l.spawned))
	}
	return more, cmp.Or(err, t.c.do(`UPDATE runs SET load_began = $2, load_spawned = $3 WHERE id = $1`, t.run, l.began, l.spawned))
}

// maxBehind is how far a run at a set rate may fall behind and still catch up. After an outage, starting all that was missed would be a flood.
const maxBehind = time.Minute

// due returns how many scenarios there should be by now, and a function that gives the time to look again, or 0 for never.
func (t *claimer) due() (n int, next func(spawned int) int64, err error) {
	l := &t.load
	end := l.began + int64(l.GetDuration().AsDuration())
	if l.GetRate() > 0 {
		next = func(spawned int) int64 {
			if at := l.began + int64(math.Ceil(float64(spawned)/l.GetRate()*1e9)); at < end && t.now-at < int64(maxBehind) {
				return at
			}
			return 0
		}
		for n = l.spawned; next(n) != 0 && next(n) <= t.now; {
			n++
		}
		return n, next, nil
	}
	if t.now >= end {
		return 0, func(int) int64 { return 0 }, nil
	}
	var open int
	err = selectOne(context.Background(), t.c, column(&open), `SELECT count(*) FROM scenarios WHERE run = $1 AND phase IN ($3, $4, $5, $6) AND stage = $2`, t.run, t.stage, queued, running, waiting, ready)
	n = l.spawned + int(l.GetConcurrency()) - open
	return n, func(spawned int) int64 { return map[bool]int64{true: t.now, false: end}[spawned < n] }, err
}
