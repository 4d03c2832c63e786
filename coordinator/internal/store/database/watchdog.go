package database

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stepmesh/stepmesh/internal/sleep"
)

const (
	// patientLooks is the number of looks for which a connection may wait before the server is asked about it.
	patientLooks = 8
	// longestStatement is the deadline of a statement that the server is working on.
	longestStatement = time.Hour
)

// watchdog gives every use of PostgreSQL a deadline, by closing the connections that have gone silent.
//
// A fixed deadline would also end a large statement. So it asks the server, on a new
// connection, whether it is working on the statement, and waits on only if it is.
type watchdog struct {
	// config is for the watchdog's own connections, which it does not watch.
	config *pgx.ConnConfig
	// every is the pause between two looks.
	every    time.Duration
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu     sync.Mutex
	conns  map[*watchedConn]struct{}
	cutOff bool
}

// startWatchdog watches all connections that are made with config from now on.
func startWatchdog(config *pgx.ConnConfig, patience time.Duration) *watchdog {
	w := &watchdog{config: config.Copy(), every: patience / patientLooks, conns: map[*watchedConn]struct{}{}}
	config.DialFunc = w.dial
	ctx, stop := context.WithCancel(context.Background())
	w.stop = stop
	w.watching.Go(func() {
		for sleep.For(ctx, w.every) {
			w.look(ctx)
		}
	})
	return w
}

func (w *watchdog) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if w.isCutOff() {
		return nil, errClosed
	}
	conn, err := w.config.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	watched := &watchedConn{Conn: conn, watchdog: w}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cutOff {
		_ = conn.Close()
		return nil, errClosed
	}
	w.conns[watched] = struct{}{}
	return watched, nil
}

func (w *watchdog) isCutOff() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cutOff
}

func (w *watchdog) forget(conn *watchedConn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.conns, conn)
}

func (w *watchdog) all() []*watchedConn {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.conns))
}

func (w *watchdog) look(ctx context.Context) {
	var overdue, quiet []*watchedConn
	for _, conn := range w.all() {
		looks := conn.countQuietLooks()
		if looks >= patientLooks/2 {
			quiet = append(quiet, conn)
		}
		// The server is asked about a long statement again at every other look.
		if looks >= patientLooks && looks%2 == 0 && conn.waiting() {
			overdue = append(overdue, conn)
		}
	}
	if len(overdue) > 0 {
		w.dropSilent(ctx, overdue, quiet)
	}
}

// dropSilent closes the quiet connections if one that is overdue is silent. What has
// silenced one has most likely silenced all, and finding that out one by one takes too long.
func (w *watchdog) dropSilent(ctx context.Context, overdue, quiet []*watchedConn) {
	ctx, cancel := context.WithTimeout(ctx, w.config.ConnectTimeout)
	defer cancel()
	var working []int32
	server, err := pgx.ConnectConfig(ctx, w.config)
	if err == nil {
		defer server.Close(ctx)
		w.endSilentBlockers(ctx, server)
		working, err = workingBackends(ctx, server)
	}
	// The answer of a statement that has just ended may be on its way.
	sleep.For(ctx, w.every)
	silent := func(conn *watchedConn) bool {
		if conn.moved() {
			return false
		}
		return !slices.Contains(working, conn.backend.Load()) || time.Since(conn.quietSince) > longestStatement
	}
	if !slices.ContainsFunc(overdue, silent) || w.isCutOff() {
		return
	}
	var backends []int32
	for _, conn := range quiet {
		if silent(conn) {
			backends = append(backends, conn.backend.Load())
			_ = conn.Close()
		}
	}
	slog.Warn("the database has gone silent; its connections are dropped", "connections", len(backends))
	if err == nil {
		// Their transactions hold locks. If this fails, the server ends them when they have been idle for long enough.
		_, _ = server.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ANY ($1) AND `+ownBackend, backends)
	}
}

// ownBackend is true for the server's processes that work for this one, other than the one that is asked.
const ownBackend = `application_name = current_setting('application_name') AND pid <> pg_backend_pid()`

// workingBackends returns those that are inside a statement, and do not wait for this process.
func workingBackends(ctx context.Context, server *pgx.Conn) ([]int32, error) {
	rows, err := server.Query(ctx, `SELECT pid FROM pg_stat_activity
		WHERE state IN ('active', 'disabled') AND wait_event_type IS DISTINCT FROM 'Client' AND `+ownBackend)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[int32])
}

// endSilentBlockers ends another coordinator's transaction that holds up this one's, and went silent in the
// middle of a statement. The server's own timeout covers only the time between statements.
func (w *watchdog) endSilentBlockers(ctx context.Context, server *pgx.Conn) {
	lease := 2 * patientLooks * w.every
	// A role may not be allowed to end those of another.
	_, _ = server.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name LIKE 'stepmesh %' AND state = 'active' AND wait_event_type = 'Client' AND query_start < now() - make_interval(secs => $1)
		AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event IN ('advisory', 'transactionid') AND `+ownBackend+`)`, lease.Seconds())
}

// dropIfDemoted closes all connections if an error says that their server is now read-only. New ones find the primary.
func (w *watchdog) dropIfDemoted(err error) {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && refusal.Code == readOnlyTransaction {
		w.dropAll()
	}
}

func (w *watchdog) dropAll() {
	for _, conn := range w.all() {
		_ = conn.Close()
	}
}

// close ends all connections, and refuses new ones.
func (w *watchdog) close() {
	w.mu.Lock()
	w.cutOff = true
	w.mu.Unlock()
	w.dropAll()
	w.stop()
	w.watching.Wait()
}
