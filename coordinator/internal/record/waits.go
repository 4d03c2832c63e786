package record

import (
	"context"
	"errors"
	"time"
)

// Timer is the end of one wait of one scenario.
type Timer struct {
	Ordinal uint32
	// Version tells this wait from the scenario's others.
	Version int64
	At      time.Time
}

// Timer names the wait that the claim's latest commit began.
func (c *Claim) Timer(at time.Time) Timer { return Timer{c.Ordinal, c.version, at} }

// Timers returns the timers of a run's waiting scenarios.
func (s *Store) Timers(ctx context.Context, run int64) ([]Timer, error) {
	return selectAll(ctx, s.reader, func(t *Timer) []any { return []any{&t.Ordinal, &t.Version, (*nanoTime)(&t.At)} },
		`SELECT ordinal, version, wake_at FROM scenarios WHERE run = $1 AND wake_at IS NOT NULL`, run)
}

// nanoTime reads a column of nanoseconds. NULL is the zero time.
type nanoTime time.Time

func (t *nanoTime) Scan(value any) error {
	if n, ok := value.(int64); ok {
		*t = nanoTime(time.Unix(0, n))
	}
	return nil
}

// Wake makes the scenarios of some timers ready. A timer that is out of date does
// nothing. One that is early does nothing either, and is returned with its true time.
func (s *Store) Wake(run int64, timers []Timer, now time.Time) (early []Timer, err error) {
	err = s.write(func(c *connection) error {
		early = nil
		for _, t := range timers {
			n, err := c.exec(`UPDATE scenarios SET phase = $5, wake_at = NULL WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at <= $4`,
				run, t.Ordinal, t.Version, now.UnixNano(), ready)
			if err == nil && n == 0 {
				err = selectOne(context.Background(), c, column((*nanoTime)(&t.At)),
					`SELECT wake_at FROM scenarios WHERE run = $1 AND ordinal = $2 AND version = $3 AND wake_at IS NOT NULL`, run, t.Ordinal, t.Version)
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
	return early, err
}

// WakeOverdue makes ready each scenario whose wait ended before a time, and counts them.
func (s *Store) WakeOverdue(run int64, before time.Time) (woken int64, err error) {
	err = s.write(func(c *connection) (err error) {
		woken, err = c.exec(`UPDATE scenarios SET phase = $3, wake_at = NULL WHERE run = $1 AND wake_at IS NOT NULL AND wake_at <= $2`,
			run, before.UnixNano(), ready)
		return err
	})
	return woken, err
}
