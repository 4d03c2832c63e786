package database

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// fileLocks shows that a process is alive by a lock on a file. The system lets go of
// it when the process dies, so another can take over at once, and never from a live one.
type fileLocks struct {
	dir, id string

	mu  sync.Mutex
	own *flock.Flock
}

func (f *fileLocks) path(id string) string { return filepath.Join(f.dir, "process-"+id) }

func (f *fileLocks) enter(bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.own == nil {
		f.own = flock.New(f.path(f.id))
	}
	return f.own.Lock()
}

func (f *fileLocks) alive(_ context.Context, _ Source, id string) (bool, error) {
	lock := flock.New(f.path(id), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	if free {
		_ = os.Remove(lock.Path())
	}
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

// deathDelay covers a process that was killed a moment ago.
func (*fileLocks) deathDelay() time.Duration { return 300 * time.Millisecond }

func (*fileLocks) servers() int { return 1 }

func (f *fileLocks) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.own != nil {
		_ = f.own.Close()
		_ = os.Remove(f.own.Path())
	}
}
