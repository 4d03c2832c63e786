package record

import (
	"context"
	"errors"
	"time"
)

// presence tells a live process from a dead one.
type presence interface {
	// enter makes this process count as alive. It comes before the record names the process.
	enter(serving bool) error
	alive(ctx context.Context, from source, id string) (bool, error)
	// doubt is how long a process that has died may still count as alive.
	doubt() time.Duration
	// servers counts the live processes that serve, with this one.
	servers() int
	leave()
}

// Scope is the runs that a question is about: the one with this id, or [Served].
type Scope int64

// Served is the open runs that any coordinator which serves may execute.
const Served Scope = 0

// inScope is true for the rows of the scope in $1.
const inScope = `run IN (SELECT id FROM runs WHERE closed = 0 AND (id = $1 OR $1 = 0 AND served = 1))`

// ErrHeld says that a live process is executing the run.
var ErrHeld = errors.New("another process is executing the run")

// Serve says whether this process takes a share of the served runs.
func (s *Store) Serve(serving bool) error {
	s.serving.Store(serving)
	return s.presence.enter(serving)
}

// Servers counts the processes that take a share of the served runs.
func (s *Store) Servers() int { return s.presence.servers() }

// OpenRuns returns the ids of the runs that have not been closed, oldest first.
func (s *Store) OpenRuns(ctx context.Context, served bool) ([]int64, error) {
	return selectAll(ctx, s.reader, column[int64], `SELECT id FROM runs WHERE closed = 0 AND served = $1 AND published = 0 ORDER BY id`, served)
}

// Abandoned returns the open runs that are not served, and that no live process holds.
func (s *Store) Abandoned(ctx context.Context) ([]int64, error) {
	type held struct {
		run    int64
		holder string
	}
	all, err := selectAll(ctx, s.reader, func(h *held) []any { return []any{&h.run, &h.holder} },
		`SELECT id, holder FROM runs WHERE closed = 0 AND served = 0 AND published = 0 ORDER BY id`)
	var runs []int64
	for _, h := range all {
		alive, aliveErr := s.presence.alive(ctx, s.reader, h.holder)
		err = errors.Join(err, aliveErr)
		if !alive {
			runs = append(runs, h.run)
		}
	}
	return runs, err
}

// Adopt is [Store.Hold] for a run whose process may have died just now.
func (s *Store) Adopt(ctx context.Context, run int64) error {
	for deadline := time.Now().Add(s.presence.doubt()); ; time.Sleep(s.presence.doubt() / 30) {
		if err := s.Hold(run); !errors.Is(err, ErrHeld) || time.Now().After(deadline) || ctx.Err() != nil {
			return err
		}
	}
}

// Hold makes this process the holder of an open run that no live one holds, and voids the claims of the last.
func (s *Store) Hold(run int64) error {
	if err := s.presence.enter(s.serving.Load()); err != nil {
		return err
	}
	return s.decisions.write(func(c *connection) error {
		var holder string
		err := selectOne(context.Background(), c, column(&holder), `SELECT holder FROM runs WHERE id = $1 AND closed = 0`, run)
		if errors.Is(err, ErrNotFound) {
			// Its process has closed it just now.
			return ErrHeld
		}
		if err != nil || holder == s.id {
			return err
		}
		if alive, err := s.presence.alive(context.Background(), c, holder); alive || err != nil {
			return errors.Join(err, ErrHeld)
		}
		if _, err := c.exec(`UPDATE runs SET holder = $2 WHERE id = $1`, run, s.id); err != nil {
			return err
		}
		_, err = c.exec(`UPDATE scenarios SET phase = $3, epoch = epoch + 1, reason = '' WHERE run = $1 AND phase = $2`, run, running, ready)
		return err
	})
}

// LetGo gives up a run that this process holds.
func (s *Store) LetGo(run int64) error {
	return s.decisions.exec(`UPDATE runs SET holder = '' WHERE id = $1 AND holder = $2`, run, s.id)
}

func void(c *connection, scope Scope, owner string) (int64, error) {
	return c.exec(`UPDATE scenarios SET phase = $4, epoch = epoch + 1, reason = '' WHERE `+inScope+` AND phase = $2 AND owner = $3`, scope, running, owner, ready)
}

// Void gives up this process's claims, also those that an answer which was lost gave it.
func (s *Store) Void(scope Scope) error {
	return s.decisions.write(func(c *connection) error {
		_, err := void(c, scope, s.id)
		return err
	})
}

// Reap voids the claims that dead processes have on served runs, and counts them.
func (s *Store) Reap(ctx context.Context) (int64, error) {
	owners, err := selectAll(ctx, s.reader, column[string], `SELECT DISTINCT owner FROM scenarios WHERE `+inScope+` AND phase = $2 AND owner <> $3`, Served, running, s.id)
	var total int64
	for _, owner := range owners {
		alive, reapErr := s.presence.alive(ctx, s.reader, owner)
		if !alive && reapErr == nil {
			var voided int64
			reapErr = s.decisions.write(func(c *connection) (err error) {
				voided, err = void(c, Served, owner)
				return err
			})
			total += voided
		}
		err = errors.Join(err, reapErr)
	}
	return total, err
}

// Restless returns the served runs that are not simply waiting for a timer or for a coordinator's step.
func (s *Store) Restless(ctx context.Context) ([]int64, error) {
	return selectAll(ctx, s.reader, column[int64], `SELECT id FROM runs WHERE closed = 0 AND served = 1 AND (cancelled IS NOT NULL OR load IS NOT NULL
		OR EXISTS (SELECT 1 FROM scenarios WHERE run = id AND phase IN ($1, $2) AND scenarios.stage = runs.stage)
		OR NOT EXISTS (SELECT 1 FROM scenarios WHERE run = id AND phase IN ($3, $4)))`, queued, ready, running, waiting)
}
