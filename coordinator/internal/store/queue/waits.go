package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Waits ends the waits of scenarios.
type Waits struct{ db *database.DB }

// NewWaits returns those in a database.
func NewWaits(db *database.DB) *Waits { return &Waits{db} }

// Timer is the end of one wait of one scenario.
type Timer struct {
	Run     int64
	Ordinal uint32
	// Version tells this wait from the scenario's others.
	Version int64
	At      time.Time
}

// Timer names the wait that the claim's latest commit began.
func (c *Claim) Timer(at time.Time) Timer { return Timer{c.Run, c.Ordinal, c.version, at} }

// Timers returns the timers of up to n waiting scenarios.
func (w *Waits) Timers(ctx context.Context, scope Scope, n int) ([]Timer, error) {
	return database.SelectAll(ctx, w.db.Reader, func(t *Timer) []any { return []any{&t.Run, &t.Ordinal, &t.Version, database.Time(&t.At)} },
		`SELECT run, ordinal, version, wake_at FROM scenarios WHERE `+inScope+` AND wake_at IS NOT NULL LIMIT $2`, scope, n)
}

// Wake makes the scenarios of some timers ready, and returns their runs. A timer that is out
// of date does nothing. One that is early does nothing either, and is returned with its true time.
func (w *Waits) Wake(timers []Timer, now time.Time) (woken []int64, early []Timer, err error) {
	err = w.db.Decisions.Write(func(tx *database.Tx) error {
		var err error
		woken, early, err = wake(tx, timers, now)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(woken)
	return slices.Compact(woken), early, nil
}

func wake(tx *database.Tx, timers []Timer, now time.Time) (woken []int64, early []Timer, err error) {
	for _, t := range timers {
		changed, err := tx.Exec(`UPDATE scenarios SET phase = $5, woke = wake_at, wake_at = NULL WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at <= $4`,
			t.Run, t.Ordinal, t.Version, now, ready)
		if err != nil {
			return nil, nil, err
		}
		if changed > 0 {
			woken = append(woken, t.Run)
			continue
		}
		err = database.SelectOne(context.Background(), tx, []any{database.Time(&t.At)},
			`SELECT wake_at FROM scenarios WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at IS NOT NULL`, t.Run, t.Ordinal, t.Version)
		if errors.Is(err, database.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		early = append(early, t)
	}
	return woken, early, nil
}

// WakeOverdue makes ready each scenario whose wait ended before a time, and returns the run of each.
func (w *Waits) WakeOverdue(scope Scope, before time.Time) (runs []int64, err error) {
	err = w.db.Decisions.Write(func(tx *database.Tx) (err error) {
		runs, err = database.SelectAll(context.Background(), tx, database.Column[int64],
			`UPDATE scenarios SET phase = $3, woke = wake_at, wake_at = NULL WHERE `+inScope+` AND wake_at IS NOT NULL AND wake_at <= $2 RETURNING run`, scope, before, ready)
		return err
	})
	return runs, err
}

// ErrNotWaiting says that a step does not wait, or no longer.
var ErrNotWaiting = errors.New("the step is not waiting")

// Cut ends the wait of one step now, and notes that in its scenario's journal.
func (w *Waits) Cut(ctx context.Context, run int64, ordinal uint32, step int, by string) error {
	claim := &Claim{Run: run, Ordinal: ordinal}
	if err := database.SelectOne(ctx, w.db.Reader, database.Column(&claim.plan), `SELECT plan FROM plans WHERE run = $1 AND ordinal = $2`, run, ordinal); err != nil {
		return err
	}
	state, err := replay(ctx, w.db.Reader, nil, claim)
	if err != nil {
		return err
	}
	state.CutShort(step, by, w.db.Now())
	facts, _ := state.Unsaved()
	if facts == nil {
		return ErrNotWaiting
	}
	return w.db.Decisions.Write(func(tx *database.Tx) error {
		if err := endWait(tx, claim, facts, w.db.Now(), ErrNotWaiting); err != nil {
			return err
		}
		if err := tx.Do(`UPDATE scenarios SET cut = 1 WHERE run = $1 AND ordinal = $2`, run, ordinal); err != nil {
			return err
		}
		return audit.NoteRun(tx, run, by, "cut a wait short in run")
	})
}

// endWait adds facts to the journal of a scenario that still waits at a claim's version, and makes it ready.
func endWait(tx *database.Tx, claim *Claim, facts []*recordv1.Fact, now time.Time, over error) error {
	e, err := newEntry(claim, facts)
	if err != nil {
		return err
	}
	err = tx.Must(over, `UPDATE scenarios SET phase = $4, wake_at = NULL, woke = $5, version = version + 1
		WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at IS NOT NULL`, claim.Run, claim.Ordinal, claim.version, ready, now)
	if err != nil {
		return err
	}
	return tx.Do(`INSERT INTO journal (run, ordinal, version, entry) VALUES ($1, $2, $3, $4)`, claim.Run, claim.Ordinal, claim.version+1, e.data)
}
