package queue

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// The heads of a run are its first queued scenario of each kind. A turn asks for them in the run's order.

// Thousands of kinds may all wait for a few rows. Only the first maxBlockedKinds of a turn get places in the queue.
// A turn that asks for more than those is followed by turns that do not, for restPerKind for each further one.
const (
	maxBlockedKinds = 50
	restPerKind     = int64(time.Millisecond)
)

// queuedHere takes the run, the phase and the stage.
const queuedHere = `FROM scenarios WHERE run = $1 AND phase = $2 AND stage = $3`

// readHeads returns those that borrow no test data, in order.
func (a *arbiter) readHeads() ([]party, error) {
	const own = queuedHere + ` AND borrows = 0`
	fields := func(p *party) []any {
		p.run = a.run
		return []any{&p.locks, &p.ordinal}
	}
	return database.SelectAll(context.Background(), a.tx, fields,
		`WITH RECURSIVE sets (name) AS (SELECT min(locks) `+own+`
			UNION ALL SELECT (SELECT min(locks) `+own+` AND locks > name) FROM sets WHERE name IS NOT NULL)
		SELECT name, (SELECT min(ordinal) `+own+` AND locks = name) FROM sets WHERE name IS NOT NULL ORDER BY 2`, a.run, queued, a.stage)
}

// nextInOrder adds the heads that borrow, for as long as one of them may come before the first.
// No scenario of a later kind comes before the number of the last, so a run of 10,000 kinds reads only a few in each turn.
func (a *arbiter) nextInOrder(heads []party) ([]party, error) {
	for a.lastKind < math.MaxUint32 && (len(heads) == 0 || a.lastKind < heads[0].ordinal) {
		if a.blockedKinds >= maxBlockedKinds && a.now < a.stock.restsUntil {
			a.Partial = true
			break
		}
		p := party{run: a.run}
		err := database.SelectOne(context.Background(), a.tx, []any{&p.borrows, &p.locks, &p.ordinal},
			`SELECT borrows, locks, ordinal `+queuedHere+` AND borrows > $4 ORDER BY borrows, locks, ordinal LIMIT 1`, a.run, queued, a.stage, a.lastKind)
		if errors.Is(err, database.ErrNotFound) {
			a.lastKind = math.MaxUint32
			break
		}
		if err != nil {
			return nil, err
		}
		a.lastKind = p.borrows
		heads = insertHead(heads, p)
	}
	return heads, nil
}

func insertHead(heads []party, p party) []party {
	i, _ := slices.BinarySearchFunc(heads, p, func(a, b party) int { return cmp.Compare(a.ordinal, b.ordinal) })
	return slices.Insert(heads, i, p)
}

// mayQueue counts a head that is blocked, and says whether it gets a place.
func (a *arbiter) mayQueue(p party) bool {
	if p.borrows == 0 {
		return true
	}
	a.blockedKinds++
	if a.blockedKinds <= maxBlockedKinds {
		return true
	}
	a.rest += restPerKind
	// A ticket is kept only for locks that have a place.
	return !slices.ContainsFunc(a.queue, func(q party) bool { return q.run == p.run && q.locks == p.locks })
}

// advance drops the first head. If that has been claimed, the next scenario of its kind becomes one.
func (a *arbiter) advance(heads []party, claimed bool) ([]party, error) {
	if !claimed {
		return a.nextInOrder(heads[1:])
	}
	next := heads[0]
	err := database.SelectOne(context.Background(), a.tx, database.Column(&next.ordinal),
		`SELECT ordinal `+queuedHere+` AND borrows = $4 AND locks = $5 ORDER BY ordinal LIMIT 1`, a.run, queued, a.stage, next.borrows, next.locks)
	if errors.Is(err, database.ErrNotFound) {
		return a.nextInOrder(heads[1:])
	}
	if err != nil {
		return nil, err
	}
	return a.nextInOrder(insertHead(heads[1:], next))
}
