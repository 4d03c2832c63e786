package database

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/internal/sleep"
)

const (
	// probeEvery is the pause between two tries of a database that takes no commits.
	probeEvery = 250 * time.Millisecond
	// neededRoom is the number of bytes that must fit before a disk counts as no longer full.
	neededRoom = 1 << 20
)

// health knows whether this process can commit. After a write has failed it probes until one succeeds.
type health struct {
	db      *DB
	probing sync.WaitGroup

	mu sync.Mutex
	// trouble is nil while commits succeed.
	trouble error
	// stopProbing is nil until there has been trouble.
	stopProbing context.CancelFunc
	closed      bool
}

func (h *health) check() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.trouble
}

// note takes the outcome of a write.
func (h *health) note(err error) {
	if err == nil || !Unavailable(err) {
		return
	}
	if h.db.watchdog != nil {
		h.db.watchdog.dropIfDemoted(err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return
	}
	if h.trouble != nil {
		if Full(err) {
			h.trouble = err
		}
		return
	}
	h.trouble = err
	slog.Warn("cannot commit: "+Describe(err), "error", err)
	ctx, stop := context.WithCancel(context.Background())
	h.stopProbing = stop
	h.probing.Go(func() {
		defer stop()
		h.recover(ctx)
	})
}

func (h *health) recover(ctx context.Context) {
	for sleep.For(ctx, probeEvery) {
		if h.probe() != nil {
			continue
		}
		h.mu.Lock()
		h.trouble = nil
		h.mu.Unlock()
		slog.Info("the database takes commits again")
		return
	}
}

func (h *health) probe() error {
	db := h.db
	// A small write may still fit on a full disk.
	if Full(h.check()) {
		if err := db.dialect.checkRoom(db); err != nil {
			return err
		}
	}
	write := func(tx *Tx) error {
		if err := tx.Do(`INSERT INTO settings (name, value) VALUES ($1, $2)`, "probe "+db.id, []byte{1}); err != nil {
			return err
		}
		return tx.Do(`DELETE FROM settings WHERE name = $1`, "probe "+db.id)
	}
	if err := db.Commits.Write(write); err != nil {
		return err
	}
	return db.Decisions.Write(write)
}

func (h *health) close() {
	h.mu.Lock()
	h.closed = true
	if h.stopProbing != nil {
		h.stopProbing()
	}
	h.mu.Unlock()
	h.probing.Wait()
}

// Ready reports a database that takes no commits from this process, or does not answer.
func (db *DB) Ready(ctx context.Context) error {
	if err := db.health.check(); err != nil {
		return err
	}
	return db.Ping(ctx)
}
