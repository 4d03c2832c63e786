package record

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
)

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
func (s *Store) Timers(ctx context.Context, scope Scope, n int) ([]Timer, error) {
	return selectAll(ctx, s.reader, func(t *Timer) []any { return []any{&t.Run, &t.Ordinal, &t.Version, moment(&t.At)} },
		`SELECT run, ordinal, version, wake_at FROM scenarios WHERE `+inScope+` AND wake_at IS NOT NULL LIMIT $2`, scope, n)
}

// Wake makes the scenarios of some timers ready, and returns their runs. A timer that is out
// of date does nothing. One that is early does nothing either, and is returned with its true time.
func (s *Store) Wake(timers []Timer, now time.Time) (runs []int64, early []Timer, err error) {
	var woken map[int64]bool
	err = s.decisions.write(func(c *connection) error {
		early = nil
		woken = map[int64]bool{}
		for _, t := range timers {
			n, err := c.exec(`UPDATE scenarios SET phase = $5, woke = wake_at, wake_at = NULL WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at <= $4`,
				t.Run, t.Ordinal, t.Version, now, ready)
			if n > 0 {
				woken[t.Run] = true
			} else if err == nil {
				err = selectOne(context.Background(), c, []any{moment(&t.At)},
					`SELECT wake_at FROM scenarios WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at IS NOT NULL`, t.Run, t.Ordinal, t.Version)
				if err == nil {
					early = append(early, t)
				}
			}
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return nil
	})
	return slices.Collect(maps.Keys(woken)), early, err
}

// WakeOverdue makes ready each scenario whose wait ended before a time, and returns the run of each.
func (s *Store) WakeOverdue(scope Scope, before time.Time) (runs []int64, err error) {
	err = s.decisions.write(func(c *connection) (err error) {
		runs, err = selectAll(context.Background(), c, column[int64],
			`UPDATE scenarios SET phase = $3, woke = wake_at, wake_at = NULL WHERE `+inScope+` AND wake_at IS NOT NULL AND wake_at <= $2 RETURNING run`, scope, before, ready)
		return err
	})
	return runs, err
}

// ErrNotWaiting says that a step does not wait, or no longer.
var ErrNotWaiting = errors.New("the step is not waiting")

// CutWait ends the wait of one step now, and notes that in its scenario's journal.
func (s *Store) CutWait(ctx context.Context, run int64, ordinal uint32, step int, by string) error {
	claim := &Claim{Run: run, Ordinal: ordinal}
	err := selectOne(ctx, s.reader, column(&claim.plan), `SELECT plan FROM plans WHERE run = $1 AND ordinal = $2`, run, ordinal)
	err = cmp.Or(err, s.readJournals(ctx, run, claim))
	if err != nil {
		return err
	}
	p, facts, _, err := s.Load(claim)
	if err != nil {
		return err
	}
	state, err := engine.Restore(nil, p, facts, engine.Secrets{})
	if err != nil {
		return err
	}
	state.CutShort(step, by, s.Now())
	facts, _ = state.Unsaved()
	if facts == nil {
		return ErrNotWaiting
	}
	entry, _, err := encode(facts)
	return s.decisions.write(func(c *connection) error {
		return firstError(
			func() error { return err },
			func() error {
				return c.must(ErrNotWaiting, `UPDATE scenarios SET phase = $4, wake_at = NULL, version = version + 1, cut = 1
					WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at IS NOT NULL`, run, ordinal, claim.version, ready)
			},
			func() error {
				return c.do(`INSERT INTO journal (run, ordinal, version, entry) VALUES ($1, $2, $3, $4)`, run, ordinal, claim.version+1, entry)
			},
			func() error { return s.noteRun(c, run, by, "cut a wait short in run") })
	})
}
