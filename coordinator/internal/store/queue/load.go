package queue

import (
	"context"
	"math"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// The scenarios of a load run's selection are only plans, and no scenario has their ordinals.
// The run makes its scenarios from them, in turn, as it goes.

// maxSpawned is the most scenarios of a run, and spawnAtOnce keeps one turn short.
const (
	maxSpawned  = 500_000
	spawnAtOnce = 1000
)

// maxBehind is how far a run at a set rate may fall behind and still catch up. After an outage, starting all that was missed would be a flood.
const maxBehind = time.Minute

// loadRun is how far a load run is.
type loadRun struct {
	recordv1.Load
	began   int64
	spawned int
}

func (l *loadRun) end() int64 { return l.began + int64(l.GetDuration().AsDuration()) }

// startOf returns when a run at a set rate starts the scenario after n others, or 0 if it never does.
func (l *loadRun) startOf(n int, now int64) int64 {
	at := l.began + int64(math.Ceil(float64(n)/l.GetRate()*1e9))
	if at >= l.end() || now-at >= int64(maxBehind) {
		return 0
	}
	return at
}

// nextLook returns when to spawn again, or 0 for never. due is how many scenarios there should be by now.
func (l *loadRun) nextLook(due int, now int64) int64 {
	switch {
	case l.spawned >= maxSpawned:
		return 0
	case l.GetRate() > 0:
		return l.startOf(l.spawned, now)
	case now >= l.end():
		return 0
	case l.spawned < due:
		return now
	}
	return l.end()
}

// spawn queues the scenarios that are due, and says whether more will be.
func (t *claimer) spawn() (more bool, err error) {
	l := &t.load
	if l.GetDuration() == nil || t.stage != recordv1.Stage_STAGE_SCENARIOS || t.Cancelled {
		return false, nil
	}
	if l.began == 0 {
		setUpFailed, err := t.tx.Exists(`SELECT 1 FROM scenarios WHERE run = $1 AND phase = $2 AND status NOT IN ($3, $4)`,
			t.run, done, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_SKIPPED)
		if err != nil || setUpFailed {
			return false, err
		}
		l.began = t.now
	}
	due, err := t.due()
	if err != nil {
		return false, err
	}
	limit := min(due, maxSpawned, l.spawned+spawnAtOnce)
	for l.spawned < limit {
		if err := t.spawnOne(); err != nil {
			return false, err
		}
		l.spawned++
	}
	if err := t.tx.Do(`UPDATE runs SET load_began = $2, load_spawned = $3 WHERE id = $1`, t.run, l.began, l.spawned); err != nil {
		return false, err
	}
	next := l.nextLook(due, t.now)
	if next == 0 {
		return false, nil
	}
	t.askAgain(next)
	return true, nil
}

func (t *claimer) spawnOne() error {
	l := &t.load
	ordinal := l.GetFirst() + uint32(l.spawned)
	i := l.spawned % len(l.GetLocks())
	err := t.tx.Do(`INSERT INTO plans (run, ordinal, key, uri, line, feature, name, teams, steps, waits, plan)
			SELECT run, $3, '', uri, line, feature, name, teams, steps, waits, plan FROM plans WHERE run = $1 AND ordinal = $2`, t.run, l.GetTemplate()+uint32(i), ordinal)
	if err != nil {
		return err
	}
	var borrows uint32
	if len(l.GetBorrows()) > 0 {
		borrows = l.GetBorrows()[i]
	}
	return t.tx.Do(`INSERT INTO scenarios (run, ordinal, stage, phase, locks, quarantined, borrows) VALUES ($1, $2, $3, $4, $5, 0, $6)`,
		t.run, ordinal, t.stage, queued, l.GetLocks()[i], borrows)
}

// due returns how many scenarios there should be by now.
func (t *claimer) due() (int, error) {
	l := &t.load
	if l.GetRate() > 0 {
		return l.dueAtRate(t.now), nil
	}
	if t.now >= l.end() {
		return 0, nil
	}
	var open int
	err := database.SelectOne(context.Background(), t.tx, database.Column(&open),
		`SELECT count(*) FROM scenarios WHERE run = $1 AND phase IN ($3, $4, $5, $6) AND stage = $2`, t.run, t.stage, queued, running, waiting, ready)
	if err != nil {
		return 0, err
	}
	return l.spawned + int(l.GetConcurrency()) - open, nil
}

func (l *loadRun) dueAtRate(now int64) int {
	n := l.spawned
	for {
		at := l.startOf(n, now)
		if at == 0 || at > now {
			return n
		}
		n++
	}
}
