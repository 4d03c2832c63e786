package queue

import (
	"context"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

// Coordinators says which process holds which run, and hands on what a dead one held.
type Coordinators struct{ db *database.DB }

// NewCoordinators returns those of a database.
func NewCoordinators(db *database.DB) *Coordinators { return &Coordinators{db} }

// ErrHeld says that a live process is executing the run.
var ErrHeld = errors.New("another process is executing the run")

// Serve says whether this process takes a share of the served runs.
func (s *Coordinators) Serve(serving bool) error { return s.db.Serve(serving) }

// Servers counts the processes that take a share of the served runs.
func (s *Coordinators) Servers() int { return s.db.Servers() }

// OpenRuns returns the ids of the runs that have not been closed, oldest first.
func (s *Coordinators) OpenRuns(ctx context.Context, served bool) ([]int64, error) {
	return database.SelectAll(ctx, s.db.Reader, database.Column[int64], `SELECT id FROM runs WHERE closed = 0 AND served = $1 AND published = 0 ORDER BY id`, served)
}

// Abandoned returns the open runs that are not served, and that no live process holds.
// A holder whose life cannot be told is reported, and does not hide the other runs.
func (s *Coordinators) Abandoned(ctx context.Context) ([]int64, error) {
	type held struct {
		run    int64
		holder string
	}
	all, err := database.SelectAll(ctx, s.db.Reader, func(h *held) []any { return []any{&h.run, &h.holder} },
		`SELECT id, holder FROM runs WHERE closed = 0 AND served = 0 AND published = 0 ORDER BY id`)
	if err != nil {
		return nil, err
	}
	var abandoned []int64
	var problems []error
	for _, h := range all {
		alive, err := s.db.Alive(ctx, s.db.Reader, h.holder)
		problems = append(problems, err)
		if !alive {
			abandoned = append(abandoned, h.run)
		}
	}
	return abandoned, errors.Join(problems...)
}

// Adopt is [Coordinators.Hold] for a run whose process may have died just now.
func (s *Coordinators) Adopt(ctx context.Context, run int64) error {
	patience := s.db.DeathDelay()
	deadline := time.Now().Add(patience)
	for {
		err := s.Hold(run)
		if !errors.Is(err, ErrHeld) || time.Now().After(deadline) || ctx.Err() != nil {
			return err
		}
		time.Sleep(patience / 30)
	}
}

// Hold makes this process the holder of an open run that no live one holds, and voids the claims of the last.
func (s *Coordinators) Hold(run int64) error {
	if err := s.db.Enter(); err != nil {
		return err
	}
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		var holder string
		err := database.SelectOne(context.Background(), tx, database.Column(&holder), `SELECT holder FROM runs WHERE id = $1 AND closed = 0`, run)
		if errors.Is(err, database.ErrNotFound) {
			// Its process has closed it just now.
			return ErrHeld
		}
		if err != nil || holder == s.db.ID() {
			return err
		}
		alive, err := s.db.Alive(context.Background(), tx, holder)
		if err != nil {
			// A holder that may be alive keeps its run.
			return errors.Join(err, ErrHeld)
		}
		if alive {
			return ErrHeld
		}
		if err := tx.Do(`UPDATE runs SET holder = $2 WHERE id = $1`, run, s.db.ID()); err != nil {
			return err
		}
		return tx.Do(`UPDATE scenarios SET phase = $3, epoch = epoch + 1, reason = '' WHERE run = $1 AND phase = $2`, run, running, ready)
	})
}

// LetGo gives up a run that this process holds.
func (s *Coordinators) LetGo(run int64) error {
	return s.db.Decisions.Exec(`UPDATE runs SET holder = '' WHERE id = $1 AND holder = $2`, run, s.db.ID())
}

// CloseRun notes that nothing is left to do for a finished run that this process holds.
// The tally is its final progress, which is opaque to the store. [Queue.Progress] gives it back.
func (s *Coordinators) CloseRun(run int64, tally []byte) error {
	if tally == nil {
		// NULL would say that the run has no tally.
		tally = []byte{}
	}
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		if err := tx.Must(ErrHeld, `UPDATE runs SET closed = 1, tally = $3 WHERE id = $1 AND holder = $2`, run, s.db.ID(), tally); err != nil {
			return err
		}
		// Nobody takes spans for it any more, unless it is served.
		if err := traces.CloseInbox(tx, run); err != nil {
			return err
		}
		return tx.Do(`DELETE FROM prints WHERE run IN (SELECT id FROM runs WHERE id = $1 AND served = 0)`, run)
	})
}

// Void gives up this process's claims, also those that an answer which was lost gave it.
func (s *Coordinators) Void(scope Scope) error {
	_, err := s.void(scope, s.db.ID())
	return err
}

func (s *Coordinators) void(scope Scope, owner string) (int64, error) {
	var voided int64
	err := s.db.Decisions.Write(func(tx *database.Tx) error {
		var err error
		voided, err = tx.Exec(`UPDATE scenarios SET phase = $4, epoch = epoch + 1, reason = '' WHERE `+inScope+` AND phase = $2 AND owner = $3`, scope, running, owner, ready)
		return err
	})
	return voided, err
}

// Reap voids the claims that dead processes have on served runs, and counts them. A problem with one does not spare the others.
func (s *Coordinators) Reap(ctx context.Context) (int64, error) {
	owners, err := database.SelectAll(ctx, s.db.Reader, database.Column[string], `SELECT DISTINCT owner FROM scenarios WHERE `+inScope+` AND phase = $2 AND owner <> $3`, Served, running, s.db.ID())
	if err != nil {
		return 0, err
	}
	var total int64
	var problems []error
	for _, owner := range owners {
		voided, err := s.voidIfDead(ctx, owner)
		total += voided
		problems = append(problems, err)
	}
	return total, errors.Join(problems...)
}

func (s *Coordinators) voidIfDead(ctx context.Context, owner string) (int64, error) {
	alive, err := s.db.Alive(ctx, s.db.Reader, owner)
	if err != nil || alive {
		return 0, err
	}
	return s.void(Served, owner)
}
