package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A scenario takes all of its locks with its first claim, and has them until it is
// done. So there is no deadlock. A handler of it that has overrun keeps them for longer.
//
// Those that are blocked are served in the order in which they asked. A run has one
// place in that queue for each kind of scenario, so runs take turns whatever their size.
// A scenario may pass one in the queue if its own waits end before that one could begin.

// placeKept is how long a blocked scenario keeps its place without asking again.
const placeKept = int64(30 * time.Second)

// kind is what the scenarios of a run have in common if they share a place in the queue.
type kind struct {
	locks plan.Locks
	// borrows is 0, or 1 more than the ordinal of the first plan with these locks and the same requests for test data.
	borrows uint32
}

// party is a scenario that has locks or asks for them.
type party struct {
	run     int64
	ordinal uint32
	kind
	// wakes is for one that has begun, and the rest for one in the queue.
	wakes       int64
	since, seen int64
	reason      string
	// rowsAt is a time before which it cannot take its rows, or 0.
	rowsAt int64
	// apart says that it is in the queue of another scope. It shares only rows with this run, and no lock.
	apart bool
	// held says that it has failed, and waits for somebody to continue it.
	held bool
}

// arbiter decides which scenarios of a turn get their locks.
type arbiter struct {
	*claimer
	holders, queue []party
	// overrunners holds the scenarios that are done, and have a handler that may still be running.
	overrunners []party
	// allBegun says that the holders stand for those with no lock too.
	allBegun bool
	// lastKind is the latest kind of borrower that has been added to the heads.
	lastKind uint32
	// blockedKinds counts those that it has asked for in vain.
	blockedKinds int
	// borrowers is nil until the waits of those who have rows are needed.
	borrowers map[scenarioID]borrower
	// reserved counts the scenarios that have asked the board for rows in this turn. Each will soon need a slot.
	reserved int
}

const inEnvironment = `run IN (SELECT id FROM runs WHERE closed = 0 AND scope = $1)`

// sharesRows takes the name of an environment. It is also true for the runs that have started all of their teams.
const sharesRows = `run IN (SELECT id FROM runs WHERE closed = 0 AND environment = $1)`

// arbitrate claims up to n scenarios that have not begun, and whose locks and rows are free.
func (t *claimer) arbitrate(n int) error {
	a := &arbiter{claimer: t}
	heads, err := a.readHeads()
	if err != nil {
		return err
	}
	heads, err = a.nextInOrder(heads)
	if err != nil || len(heads) == 0 {
		return err
	}
	if err := a.readOthers(); err != nil {
		return err
	}
	for n > a.reserved && len(heads) > 0 {
		granted, err := a.ask(heads[0])
		// A run that was in its way may have been deleted just now. The next turn asks again.
		if err != nil && !errors.Is(err, database.ErrNotFound) {
			return err
		}
		if granted {
			n--
		}
		heads, err = a.advance(heads, granted)
		if err != nil {
			return err
		}
	}
	return nil
}

// readOthers reads who may be in the way: the queue, the holders and the overruns.
func (a *arbiter) readOthers() error {
	var err error
	fields := func(p *party) []any {
		return []any{&p.run, &p.ordinal, &p.locks, &p.borrows, &p.since, &p.seen, &p.reason, &p.rowsAt, &p.apart}
	}
	a.queue, err = database.SelectAll(context.Background(), a.tx, fields,
		`SELECT run, ordinal, locks, borrows, since, seen, reason, rows_at, scope <> $1 FROM lock_queue JOIN runs ON id = run
		WHERE closed = 0 AND (scope = $1 OR borrows > 0 AND environment = $3) AND seen > $2 ORDER BY since`, a.scope, a.now-placeKept, a.environment)
	if err != nil {
		return err
	}
	if err := a.addHolders(`phase IN ($2, $3, $4) AND stage = $5 AND locks > ''`, running, waiting, ready, recordv1.Stage_STAGE_SCENARIOS); err != nil {
		return err
	}
	if slices.ContainsFunc(a.queue, isExclusive) {
		if err := a.addAllBegun(); err != nil {
			return err
		}
	}
	return a.readOverrunners()
}

// addAllBegun adds two holders that stand for every scenario that has begun, as all are in the way of an exclusive one.
func (a *arbiter) addAllBegun() error {
	a.allBegun = true
	if err := a.addHolders(`wake_at IS NOT NULL ORDER BY wake_at DESC LIMIT 1`); err != nil {
		return err
	}
	return a.addHolders(`phase IN ($2, $3, $4) LIMIT 1`, running, waiting, ready)
}

func isExclusive(p party) bool { return p.locks == plan.Exclusive && !p.apart }

// isolated says that the run has started all of its teams.
func (t *claimer) isolated() bool { return strings.HasPrefix(t.scope, runs.IsolatedScope) }

// inCopy limits a condition to the copy whose slots are being filled, if each copy has locks of its own.
func (a *arbiter) inCopy(condition string) string {
	if a.copy > 0 && a.isolated() {
		return fmt.Sprintf("copy = %d AND %s", a.copy, condition)
	}
	return condition
}

// readOverrunners comes after the holders are read: a scenario that ends in between is then in both, and not in neither.
func (a *arbiter) readOverrunners() (err error) {
	a.overrunners, err = database.SelectAll(context.Background(), a.tx, func(p *party) []any { return []any{&p.run, &p.ordinal, &p.locks} },
		`SELECT run, ordinal, locks FROM overruns JOIN scenarios USING (run, ordinal)
		WHERE (SELECT scope FROM runs WHERE id = run) = $1 AND `+a.inCopy(`phase = $2`), a.scope, done)
	return err
}

func (a *arbiter) addHolders(condition string, args ...any) error {
	holders, err := database.SelectAll(context.Background(), a.tx, func(p *party) []any { return []any{&p.run, &p.ordinal, &p.locks, &p.wakes, &p.held} },
		`SELECT run, ordinal, locks, coalesce(wake_at, 0), hold > 0 AND wake_at IS NOT NULL FROM scenarios WHERE `+inEnvironment+` AND `+a.inCopy(condition), append([]any{a.scope}, args...)...)
	a.holders = append(a.holders, holders...)
	return err
}

// holder returns the one in a scenario's way that will be there longest, as far as its wait tells.
func (a *arbiter) holder(locks plan.Locks) (last *party) {
	for i, h := range a.holders {
		if locks.Conflict(h.locks) != "" && (last == nil || h.wakes > last.wakes) {
			last = &a.holders[i]
		}
	}
	return last
}

// ask claims a scenario, or puts it in the queue.
func (a *arbiter) ask(p party) (granted bool, err error) {
	if err := a.readInTheWayOf(p); err != nil {
		return false, err
	}
	place := slices.IndexFunc(a.queue, func(q party) bool { return q.run == p.run && q.kind == p.kind })
	ahead := a.queue
	if place >= 0 {
		ahead = a.queue[:place]
	}
	choice, err := a.chooseRows(p, ahead)
	if err != nil {
		return false, err
	}
	p.rowsAt = choice.at
	if choice.at == never {
		// It ends no trial's hold for locks that it could not use.
		return false, a.block(p, place, choice.reason)
	}
	blocked, err := a.blockOnLocks(p, place, ahead)
	if err != nil || blocked {
		return false, err
	}
	if choice.reason == "" {
		choice, err = a.askOtherRecords(p, choice)
	}
	if err != nil {
		return false, err
	}
	if choice.reason != "" {
		return false, a.block(p, place, choice.reason)
	}
	if err := a.grant(p, place); err != nil {
		return false, err
	}
	if err := a.lend(a.Claims[len(a.Claims)-1], choice.rows); err != nil {
		return false, err
	}
	return true, nil
}

// blockOnLocks puts a scenario in the queue if another of the record has its locks, or has asked for them first.
func (a *arbiter) blockOnLocks(p party, place int, ahead []party) (blocked bool, err error) {
	for _, overrunner := range a.overrunners {
		if p.locks.Conflict(overrunner.locks) != "" {
			return true, a.stall(p, place, overrunner)
		}
	}
	if h := a.holder(p.locks); h != nil {
		if err := a.yieldLocks(p.locks); err != nil {
			return false, err
		}
		if p.borrows > 0 {
			// Runs in other scopes do not see the holder, and may use the rows until it wakes.
			p.rowsAt = max(p.rowsAt, h.wakes)
		}
		return true, a.blockBehind(p, place, *h, true)
	}
	first, err := a.firstInTheWay(p, ahead)
	if err != nil || first == nil {
		return false, err
	}
	return true, a.blockBehind(p, place, *first, false)
}

// readInTheWayOf adds the holders that only an exclusive scenario waits for.
func (a *arbiter) readInTheWayOf(p party) error {
	if !isExclusive(p) || a.allBegun {
		return nil
	}
	if err := a.addAllBegun(); err != nil {
		return err
	}
	return a.readOverrunners()
}

// firstInTheWay returns one that has asked for a scenario's locks before it, and that it may not pass, or nil.
func (a *arbiter) firstInTheWay(p party, ahead []party) (*party, error) {
	for _, q := range ahead {
		if q.apart || p.locks.Conflict(q.locks) == "" {
			continue
		}
		mayPass, err := a.endsBefore(p, q)
		if err != nil {
			return nil, err
		}
		if !mayPass {
			return &q, nil
		}
	}
	return nil, nil
}

func (a *arbiter) grant(p party, place int) error {
	a.holders = append(a.holders, p)
	if place >= 0 {
		a.queue = slices.Delete(a.queue, place, place+1)
	}
	if err := a.tx.Do(`DELETE FROM lock_queue WHERE run = $1 AND locks = $2 AND borrows = $3`, p.run, p.locks, p.borrows); err != nil {
		return err
	}
	return a.claimWhere(first, `SELECT CAST($3 AS INTEGER)`, p.ordinal)
}

// endsBefore says whether a scenario's waits end before one that is blocked could begin.
func (a *arbiter) endsBefore(p, blocked party) (bool, error) {
	begins := blocked.rowsAt
	if h := a.holder(blocked.locks); h != nil && !blocked.apart {
		begins = max(begins, h.wakes)
	}
	if ticket := a.tickets[blocked.locks]; ticket.State == Wanted && !blocked.apart {
		begins = max(begins, ticket.Horizon)
	}
	if begins == 0 {
		return false, nil
	}
	return a.waitsEndBefore(p, begins)
}

func (a *arbiter) stall(p party, place int, by party) error {
	overruns, err := selectOverruns(context.Background(), a.tx, `run = $1 AND ordinal = $2`, by.run, by.ordinal)
	if err != nil || overruns == nil {
		// Its run has been deleted just now.
		return err
	}
	a.Stalls = append(a.Stalls, Stall{Locks: p.locks, borrows: p.borrows, By: overruns[0]})
	return a.block(p, place, a.waitsForOverrun(overruns[0]))
}

func (a *arbiter) waitsForOverrun(o Overrun) string {
	return fmt.Sprintf("waits for %s, which has overrun and may still be running", o.Describe(a.project))
}

func (a *arbiter) blockBehind(p party, place int, by party, holds bool) error {
	other, err := a.name(by)
	if err != nil {
		return err
	}
	reason := BlockedBy(p.locks, by.locks, other, holds)
	if by.held {
		reason += "; that one is held after a failure"
	}
	return a.block(p, place, reason)
}

func (a *arbiter) block(p party, place int, reason string) error {
	if !a.mayQueue(p) && place < 0 {
		return nil
	}
	own, err := a.name(p)
	if err != nil {
		return err
	}
	a.Blocked = append(a.Blocked, Holdup{Ordinal: p.ordinal, Place: own, Reason: reason})
	if place < 0 {
		p.since = a.now + int64(len(a.queue))
		place = len(a.queue)
		a.queue = append(a.queue, p)
	}
	known := &a.queue[place]
	if known.reason == reason && known.rowsAt == p.rowsAt && a.now-known.seen < placeKept/3 {
		return nil
	}
	known.rowsAt = p.rowsAt
	return a.tx.Do(`INSERT INTO lock_queue (run, locks, borrows, ordinal, since, seen, reason, rows_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (run, locks, borrows)
		DO UPDATE SET ordinal = excluded.ordinal, since = excluded.since, seen = excluded.seen, reason = excluded.reason, rows_at = excluded.rows_at`,
		p.run, p.locks, p.borrows, p.ordinal, known.since, a.now, reason, p.rowsAt)
}

// BlockedBy words why a scenario waits for another that holds some locks, or has asked for them.
func BlockedBy(own, theirs plan.Locks, other string, holds bool) string {
	switch {
	case !holds:
		return fmt.Sprintf("waits behind %s, which asked for %s first", other, cmp.Or(theirs, "the environment"))
	case theirs == plan.Exclusive:
		return fmt.Sprintf("waits for %s, which has the whole environment", other)
	case own == plan.Exclusive:
		return fmt.Sprintf("needs the whole environment, and waits for %s", other)
	}
	return fmt.Sprintf("waits for %s, which %s holds", own.Conflict(theirs), other)
}

// name gives away nothing of another project but the number of its run.
func (a *arbiter) name(p party) (string, error) {
	var project string
	at := &recordv1.Plan{}
	err := database.SelectOne(context.Background(), a.tx, []any{&project, &at.Uri, &at.Line, &at.Name},
		`SELECT project, uri, line, name FROM plans JOIN runs ON id = run WHERE run = $1 AND ordinal = $2`, p.run, p.ordinal)
	switch {
	case p.run == a.run:
		return plan.Place(at), err
	case project == a.project:
		return fmt.Sprintf("%s of run %d", plan.Place(at), p.run), err
	}
	return fmt.Sprintf("run %d of another project", p.run), err
}
