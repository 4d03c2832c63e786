package database

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// watchedConn is a connection to PostgreSQL that shows its [watchdog] whether it gets on.
type watchedConn struct {
	net.Conn
	watchdog *watchdog
	// begun and ended count the reads and writes.
	begun, ended atomic.Int64
	// backend is the id of the server's process, or 0 until that is known.
	backend atomic.Int32

	// Only the watchdog's goroutine uses the rest.
	seen       int64
	quietLooks int
	quietSince time.Time
}

func (c *watchedConn) Read(p []byte) (int, error) {
	c.begun.Add(1)
	defer c.ended.Add(1)
	return c.Conn.Read(p)
}

// writeAtOnce is small enough for a large write on a slow line to be seen getting on.
const writeAtOnce = 64 << 10

func (c *watchedConn) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) {
		c.begun.Add(1)
		n, err := c.Conn.Write(p[written:min(len(p), written+writeAtOnce)])
		c.ended.Add(1)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *watchedConn) Close() error {
	c.watchdog.forget(c)
	return c.Conn.Close()
}

func (c *watchedConn) waiting() bool { return c.begun.Load() > c.ended.Load() }

func (c *watchedConn) moves() int64 { return c.begun.Load() + c.ended.Load() }

// moved says whether a read or a write has begun or ended since the last look.
func (c *watchedConn) moved() bool { return c.moves() != c.seen }

// countQuietLooks takes a look, and returns how many in a row have seen no move.
func (c *watchedConn) countQuietLooks() int {
	moves := c.moves()
	if moves == c.seen && !c.quietSince.IsZero() {
		c.quietLooks++
		return c.quietLooks
	}
	c.seen = moves
	c.quietLooks = 0
	c.quietSince = time.Now()
	return 0
}

// noteBackend asks for the id of the server's process, as a pooler makes up the one that comes with the connection.
func noteBackend(ctx context.Context, conn *pgx.Conn) error {
	var backend int32
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&backend); err != nil {
		return err
	}
	line := conn.PgConn().Conn()
	if secured, ok := line.(*tls.Conn); ok {
		line = secured.NetConn()
	}
	if watched, ok := line.(*watchedConn); ok {
		watched.backend.Store(backend)
	}
	return nil
}
