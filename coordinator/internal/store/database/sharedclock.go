package database

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"time"
)

// sharedClock keeps the skew of a process on PostgreSQL. The record's time is the server's, less the steps that the server's
// clock has made. The first process to see a step stores their sum, so that those which start later leave it out too.
type sharedClock struct {
	db *DB
	// trustAfter is how long this process must have watched the clock to deny a step that another has stored.
	trustAfter time.Duration

	mu sync.Mutex
	// since is zero until the first reading.
	since time.Time
	// stepped is the sum of the steps, as it was last read or stored.
	stepped time.Duration
}

// serverReading says how far the server's clock is ahead of this process's. It was read between a question and its answer, so only bounds are known.
type serverReading struct {
	least, most time.Duration
	// stepped is the stored sum of the steps.
	stepped time.Duration
}

// beyond returns by how much the reading rules a lead out, or 0 if it does not.
func (r serverReading) beyond(lead time.Duration) time.Duration {
	return min(max(lead, r.least), r.most) - lead
}

func (c *sharedClock) read(ctx context.Context) (serverReading, error) {
	var r serverReading
	var nanos int64
	asked := c.db.clock.now()
	err := c.db.writes.QueryRowContext(ctx, `SELECT `+databaseNow+`, `+storedSteps).Scan(&nanos, &r.stepped)
	if err != nil {
		return r, err
	}
	r.least = time.Unix(0, nanos).Sub(c.db.clock.now())
	r.most = time.Unix(0, nanos).Sub(asked)
	return r, nil
}

func (c *sharedClock) synchronise(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, err := c.read(ctx)
	if err != nil {
		return err
	}
	skew := time.Duration(c.db.skew.Load())
	step := r.beyond(skew + c.stepped)
	jumped := step.Abs() >= leastStep
	disagrees := r.beyond(skew+r.stepped).Abs() >= leastStep
	switch {
	case c.since.IsZero():
		c.since = time.Now()
	case jumped && disagrees:
		slog.Warn("the database's clock has jumped; waits keep their length", "by", step.Round(time.Millisecond).String())
		// A slow answer leaves the size in doubt. The largest errs towards longer waits.
		return c.store(ctx, r.most-skew)
	case disagrees && c.stepped == 0 && time.Since(c.since) > c.trustAfter:
		// The process that stored this step has stood still itself, as on a paused virtual machine.
		return c.store(ctx, 0)
	}
	c.stepped = r.stepped
	c.db.skew.Store(int64(skew + r.beyond(skew+r.stepped)))
	return nil
}

func (c *sharedClock) store(ctx context.Context, stepped time.Duration) error {
	if stepped.Abs() < leastStep {
		// The clock has been set right again.
		stepped = 0
	}
	_, err := c.db.writes.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ('clock', $1) ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		[]byte(strconv.FormatInt(int64(stepped), 10)))
	if err != nil {
		return err
	}
	c.stepped = stepped
	return nil
}
