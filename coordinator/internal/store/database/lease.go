package database

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const databaseNow = `(extract(epoch FROM clock_timestamp()) * 1000000000)::bigint`

// lease shows that a process is alive by a row that it keeps renewing. Only the
// database's clock says whether that has run out.
type lease struct {
	db      *DB
	length  time.Duration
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

func (l *lease) keep(ctx context.Context) {
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(l.length / 5):
		}
		err := l.renew(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("cannot renew the lease; other coordinators may take over", "error", err)
		}
		failing = err != nil
	}
}

// renew also brings back a lease that ran out. Claims that were taken over meanwhile fail by their epochs.
func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, max(l.length, 5*time.Second))
	defer cancel()
	var expires int64
	var others int32
	asked := time.Now()
	err := l.db.writes.QueryRowContext(ctx, `INSERT INTO coordinators (id, serving, expires) VALUES ($1, $2, `+databaseNow+` + $3)
		ON CONFLICT (id) DO UPDATE SET serving = excluded.serving, expires = excluded.expires
		RETURNING expires, (SELECT count(*) FROM coordinators WHERE serving = 1 AND id <> $1 AND expires > `+databaseNow+`)`,
		plain([]any{l.db.id, l.serving.Load(), l.length})...).Scan(&expires, &others)
	if err != nil {
		return err
	}
	l.peers.Store(others)
	// The database read its clock between the question and the answer. The skew moves only if that rules it out.
	read := time.Unix(0, expires).Add(-l.length)
	least := int64(time.Until(read))
	most := int64(read.Sub(asked))
	l.db.skew.Store(min(max(l.db.skew.Load(), least), most))
	return nil
}

func (*lease) alive(ctx context.Context, from Source, id string) (bool, error) {
	var alive bool
	err := SelectOne(ctx, from, Column(&alive), `SELECT EXISTS (SELECT 1 FROM coordinators WHERE id = $1 AND expires > `+databaseNow+`)`, id)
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
	_, _ = l.db.writes.ExecContext(ctx, `DELETE FROM coordinators WHERE id = $1 OR expires < `+databaseNow, l.db.id)
}
