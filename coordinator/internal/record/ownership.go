package record

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A process holds a file lock on each of its runs. The system lets go of it when
// the process dies, so another can take over at once, and never from a live one.

// ErrHeld says that a live process is executing the run.
var ErrHeld = errors.New("another process is executing the run")

func (s *Store) lock(uid string) (*flock.Flock, error) {
	// The lock of a process that was just killed, or that only looks at it, comes free in a moment.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	lock := flock.New(s.lockPath(uid))
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrHeld
	}
	return lock, err
}

func (s *Store) lockPath(uid string) string { return filepath.Join(s.dir, "locks", "run-"+uid) }

// Abandoned counts the open runs that no process holds.
func (s *Store) Abandoned(ctx context.Context) (int, error) {
	uids, err := selectAll(ctx, s.reader, column[string], `SELECT uid FROM runs WHERE closed = 0`)
	n := 0
	for _, uid := range uids {
		lock := flock.New(s.lockPath(uid))
		if free, _ := lock.TryRLock(); free {
			n++
		}
		_ = lock.Close()
	}
	return n, err
}

func (s *Store) hold(run int64, lock *flock.Flock) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[run] = lock
}

// OpenRuns returns the ids of the runs that have not been closed, oldest first.
func (s *Store) OpenRuns(ctx context.Context) ([]int64, error) {
	return selectAll(ctx, s.reader, column[int64], `SELECT id FROM runs WHERE closed = 0 ORDER BY id`)
}

// Adopt takes over an open run whose process is gone, and voids that process's claims.
func (s *Store) Adopt(run *recordv1.Run) error {
	lock, err := s.lock(run.GetUid())
	if err != nil {
		return err
	}
	err = s.write(func(c *connection) error {
		// Its process may have closed it just before the lock came free.
		err := selectOne(context.Background(), c, column(new(int)), `SELECT 1 FROM runs WHERE id = $1 AND closed = 0`, run.GetId())
		if errors.Is(err, ErrNotFound) {
			return ErrHeld
		} else if err != nil {
			return err
		}
		_, err = c.exec(`UPDATE scenarios SET phase = $3, epoch = epoch + 1 WHERE run = $1 AND phase = $2`, run.GetId(), running, ready)
		return err
	})
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	s.hold(run.GetId(), lock)
	return nil
}

// CloseRun notes that nothing is left to do for a finished run, and lets go of it.
func (s *Store) CloseRun(run int64) error {
	err := s.write(func(c *connection) error {
		_, err := c.exec(`UPDATE runs SET closed = 1 WHERE id = $1`, run)
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if lock := s.held[run]; lock != nil && err == nil {
		delete(s.held, run)
		err = lock.Close()
		// A lock file that stays behind is empty, and does no harm.
		_ = os.Remove(lock.Path())
	}
	return err
}
