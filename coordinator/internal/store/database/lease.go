package database

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/internal/sleep"
)

const databaseNow = `(extract(epoch FROM clock_timestamp()) * 1000000000)::bigint`

// storedSteps is the sum of the steps that the database's clock has made. Leases leave them out.
const storedSteps = `COALESCE((SELECT convert_from(value, 'UTF8')::bigint FROM settings WHERE name = 'clock'), 0)`

const recordNow = `(` + databaseNow + ` - ` + storedSteps + `)`

// lease shows that a process is alive by a row that it keeps renewing. Only the
// database's clock says whether that has run out.
type lease struct {
	db      *DB
	length  time.Duration
	clock   sharedClock
	serving atomic.Bool
	peers   atomic.Int32

	mu       sync.Mutex
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

func (l *lease) enter(serving bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasServing := l.serving.Swap(serving)
	entered := l.stop != nil
	if entered && wasServing == serving {
		return nil
	}
	if err := l.renew(context.Background()); err != nil {
		return err
	}
	if entered {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	l.stop = stop
	l.renewing.Go(func() { l.keep(ctx) })
	return nil
}

// keep renews the lease for as long as this process can commit. Otherwise it lets it run out, so that others take over.
func (l *lease) keep(ctx context.Context) {
	failing := false
	for sleep.For(ctx, l.length/5) {
		if l.db.Commits.busyFor() > l.length {
			l.db.health.note(errStuck)
		}
		err := l.db.health.check()
		if err == nil {
			err = l.renew(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("the lease is not renewed; other coordinators may take over", "error", err)
		}
		failing = err != nil
	}
}

// renew also brings back a lease that ran out. Claims that were taken over meanwhile fail by their epochs.
func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, max(l.length, 5*time.Second))
	defer cancel()
	err := l.extend(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.Join(errStuck, err)
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		l.db.health.note(err)
	}
	return err
}

func (l *lease) extend(ctx context.Context) error {
	if err := l.clock.synchronise(ctx); err != nil {
		return err
	}
	var others int32
	err := l.db.writes.QueryRowContext(ctx, `INSERT INTO coordinators (id, serving, expires) VALUES ($1, $2, `+recordNow+` + $3)
		ON CONFLICT (id) DO UPDATE SET serving = excluded.serving, expires = excluded.expires
		RETURNING (SELECT count(*) FROM coordinators WHERE serving = 1 AND id <> $1 AND expires > `+recordNow+`)`,
		plain([]any{l.db.id, l.serving.Load(), l.length})...).Scan(&others)
	if err != nil {
		return err
	}
	l.peers.Store(others)
	return nil
}

func (*lease) alive(ctx context.Context, from Source, id string) (bool, error) {
	var alive bool
	err := SelectOne(ctx, from, Column(&alive), `SELECT EXISTS (SELECT 1 FROM coordinators WHERE id = $1 AND expires > `+recordNow+`)`, id)
	return alive, err
}

func (l *lease) deathDelay() time.Duration { return l.length + time.Second }

func (l *lease) servers() int { return 1 + int(l.peers.Load()) }

func (l *lease) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stop == nil {
		return
	}
	l.stop()
	l.renewing.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// A lease that stays behind runs out.
	_, _ = l.db.writes.ExecContext(ctx, `DELETE FROM coordinators WHERE id = $1 OR expires < `+recordNow, l.db.id)
}
