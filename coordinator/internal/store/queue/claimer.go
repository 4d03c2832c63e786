package queue

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxSlotless bounds the claims with no slot that one turn gives out.
const maxSlotless = 64

// WaitsForTurn is the holdup of a scenario that a host holds back until another has ended. That other one may need
// a slot after a wait, so the slot of this one goes to scenarios that have begun, and to no others.
const WaitsForTurn = "waits for its turn, as a team has all the scenarios open that it can"

// claimer works out one turn of one run, in one transaction.
type claimer struct {
	Turn
	tx       *database.Tx
	vault    *vault.Vault
	stock    *Stock
	owner    string
	run, now int64
	most     int

	stage            recordv1.Stage
	parallel, copies int
	project          string
	// scope names the runs that share its locks. Those of its environment share its rows of test data.
	scope, environment string
	// copy is the one whose slots are being filled.
	copy int
	// locking says that some open run in the environment has locks, or borrows test data.
	locking bool
	load    loadRun
	// sharing says that other records use the environment's locks too.
	sharing bool
	tickets map[plan.Locks]Ticket
	// rest is for how long the next turns ask only for the first kinds of scenario that are blocked.
	rest int64
	// These are set only while the run is holding. paused says that no scenario may begin.
	trial, paused bool
}

func (t *claimer) take() error {
	if err := t.readRun(); err != nil {
		return err
	}
	if err := t.readTickets(); err != nil {
		return err
	}
	if err := t.readHolds(); err != nil {
		return err
	}
	if t.Cancelled {
		if err := t.cancel(); err != nil {
			return err
		}
	}
	for !t.Finished {
		stageOver, err := t.takeFromStage()
		if err != nil || !stageOver {
			return err
		}
		if err := t.nextStage(); err != nil {
			return err
		}
	}
	return nil
}

// readRun fails with [ErrHeld] if the run is another process's.
func (t *claimer) readRun() error {
	var allowed bool
	fields := []any{
		&t.stage, &t.parallel, &t.copies, &t.project, &t.scope, &t.environment, &t.Cancelled, &t.Finished, &allowed, &t.locking,
		database.Message(&t.load.Load), database.Scanner[int64](func(at int64) { t.load.began = at }), &t.load.spawned, &t.Holding,
	}
	err := database.SelectOne(context.Background(), t.tx, fields,
		`SELECT stage, parallel, copies, project, scope, environment, cancelled IS NOT NULL, finished IS NOT NULL, served = 1 OR holder = $2,
			EXISTS (SELECT 1 FROM runs other WHERE closed = 0 AND scope = runs.scope AND locking = 1)
			OR EXISTS (SELECT 1 FROM lock_queue WHERE run = $1)
			OR EXISTS (SELECT 1 FROM overruns WHERE (SELECT scope FROM runs other WHERE other.id = overruns.run) = runs.scope
				AND (SELECT locks FROM scenarios WHERE scenarios.run = overruns.run AND scenarios.ordinal = overruns.ordinal) > ''),
		load, load_began, load_spawned, EXISTS (SELECT 1 FROM scenarios WHERE run = $1 AND hold > 0) FROM runs WHERE id = $1`, t.run, t.owner)
	if err != nil {
		return err
	}
	if !allowed {
		return ErrHeld
	}
	return nil
}

// takeFromStage claims what it can in the run's present stage, and says whether that stage is over.
func (t *claimer) takeFromStage() (bool, error) {
	moreToSpawn, err := t.spawn()
	if err != nil {
		return false, err
	}
	if err := t.fillCopies(); err != nil {
		return false, err
	}
	if moreToSpawn || len(t.Claims) > 0 {
		return false, nil
	}
	busy, err := t.stageBusy()
	if err != nil {
		return false, err
	}
	return !busy, nil
}

// fillCopies gives a scenario that has not begun to whichever copy has a free slot first.
func (t *claimer) fillCopies() error {
	if t.copies < 2 {
		return t.fillSlots()
	}
	for i := range t.copies {
		t.copy = i + 1
		if err := t.fillSlots(); err != nil {
			return err
		}
	}
	// A scenario that was blocked in one copy may have been claimed in another.
	t.Blocked = slices.DeleteFunc(t.Blocked, func(h Holdup) bool {
		return slices.ContainsFunc(t.Claims, func(claim *Claim) bool { return claim.Ordinal == h.Ordinal })
	})
	t.markAvoidableStalls()
	t.keepShortagesOfAllCopies()
	return nil
}

func (t *claimer) fillSlots() error {
	free, lent, err := t.freeSlots()
	if err != nil {
		return err
	}
	if lent > 0 || t.trial {
		if err := t.yieldTurns(); err != nil {
			return err
		}
	}
	before := len(t.Claims)
	if room := min(free+lent, t.most); room > 0 {
		if err := t.claimReady(room); err != nil {
			return err
		}
	}
	free = min(free, t.most) - (len(t.Claims) - before)
	if free <= 0 {
		return t.claimPastDeadline()
	}
	if t.paused {
		return nil
	}
	if t.locking && (t.copies < 2 || t.stage == recordv1.Stage_STAGE_SCENARIOS) {
		return t.arbitrate(free)
	}
	return t.claimQueued(free)
}

// freeSlots counts the slots that no scenario has, which is below zero while lent ones are in use, and those that are lent.
func (t *claimer) freeSlots() (free, lent int, err error) {
	var busy int
	err = database.SelectOne(context.Background(), t.tx, []any{&busy, &lent},
		`SELECT count(*), count(CASE WHEN reason = $4 THEN 1 END) FROM scenarios WHERE run = $1 AND phase = $2 AND ($3 = 0 OR copy = $3)`,
		t.run, running, t.copy, WaitsForTurn)
	if err != nil {
		return 0, 0, err
	}
	slots := t.parallel
	if t.stage != recordv1.Stage_STAGE_SCENARIOS {
		// Run-level hooks keep their order across teams.
		slots = 1
	}
	return slots - busy, lent, nil
}

// claimable is the query for the ordinals in a phase that this engine and this copy may take.
func claimable(phase recordv1.Phase) string {
	return fmt.Sprintf(`SELECT ordinal FROM scenarios WHERE run = $1 AND phase = %d AND engine_level <= %d AND ($2 = 0 OR copy IN (0, $2))`, phase, engine.Level)
}

// claimReady claims up to n scenarios that have begun, in the order in which their waits ended.
func (t *claimer) claimReady(n int) error {
	return t.claimWhere(resumed, claimable(ready)+` ORDER BY woke, ordinal LIMIT 0 + $3`, n)
}

// claimQueued claims up to n scenarios that have not begun.
func (t *claimer) claimQueued(n int) error {
	return t.claimWhere(first, fmt.Sprintf(`%s AND stage = %d AND borrows = 0 ORDER BY locks, ordinal LIMIT 0 + $3`, claimable(queued), t.stage), n)
}

// claimPastDeadline claims, though no slot is free, the scenarios whose "within" is due for its last try.
func (t *claimer) claimPastDeadline() error {
	var next sql.NullInt64
	err := database.SelectOne(context.Background(), t.tx, database.Column(&next),
		`SELECT min(deadline) FROM scenarios WHERE run = $1 AND phase = $2 AND deadline IS NOT NULL`, t.run, ready)
	if err != nil || !next.Valid {
		return err
	}
	// Asking again at once finds the deadline after this one.
	t.askAgain(next.Int64)
	if next.Int64 > t.now {
		return nil
	}
	return t.claimWhere(slotless, claimable(ready)+` AND deadline <= $4 ORDER BY deadline LIMIT $3`, maxSlotless, t.now)
}

func (t *claimer) askAgain(at int64) {
	if t.Again.IsZero() || at < t.Again.UnixNano() {
		t.Again = time.Unix(0, at)
	}
}

type claimKind int

const (
	first claimKind = iota
	resumed
	slotless
)

// claimWhere claims the scenarios whose ordinals a query gives. Its arguments start at $3, and $2 is the copy.
//
// SQLite would compile the statement again at each use if the phases, the owner or a bare limit were arguments.
func (t *claimer) claimWhere(kind claimKind, ordinals string, args ...any) error {
	fields := func(into **Claim) []any {
		claim := &Claim{Run: t.run, Copy: uint32(t.copy), Slotless: kind == slotless, fresh: kind == first, scope: t.scope}
		*into = claim
		return []any{&claim.Ordinal, &claim.locks, &claim.borrows, &claim.Ticket, &claim.epoch, &claim.version, &claim.sealed, &claim.plan, &claim.seated}
	}
	query := fmt.Sprintf(`UPDATE scenarios SET phase = %d, owner = '%s', epoch = epoch + 1, deadline = NULL, copy = $2 WHERE run = $1 AND ordinal %s
		RETURNING ordinal, locks, borrows, ticket, epoch, version, secrets, (SELECT plan FROM plans WHERE plans.run = $1 AND plans.ordinal = scenarios.ordinal),
			EXISTS (SELECT 1 FROM seats WHERE seats.run = $1 AND seats.ordinal = scenarios.ordinal)`, running, t.owner, t.tx.Among(ordinals))
	claims, err := database.SelectAll(context.Background(), t.tx, fields, query, append([]any{t.run, t.copy}, args...)...)
	if err != nil {
		return err
	}
	t.Claims = append(t.Claims, claims...)
	return nil
}
