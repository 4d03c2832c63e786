package record

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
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
		early, woken = nil, map[int64]bool{}
		for _, t := range timers {
			n, err := c.exec(`UPDATE scenarios SET phase = $5, wake_at = NULL WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at <= $4`,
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
			`UPDATE scenarios SET phase = $3, wake_at = NULL WHERE `+inScope+` AND wake_at IS NOT NULL AND wake_at <= $2 RETURNING run`, scope, before, ready)
		return err
	})
	return runs, err
}
