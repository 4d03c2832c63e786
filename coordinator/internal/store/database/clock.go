package database

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// leastStep is the smallest change of a clock that counts as a step. A smaller one is drift, and is followed.
const leastStep = 250 * time.Millisecond

// reading is what the machine's clocks show at one moment.
type reading struct {
	wall time.Time
	// awake is a monotonic clock, which may stand still while the machine is suspended.
	awake time.Duration
}

// steadyClock is the machine's clock without the steps that it has made while this process ran.
// Time in which the machine was suspended has really passed, and counts.
type steadyClock struct {
	read func() reading
	// uptime is a monotonic clock that goes on during a suspend. It costs more to read.
	uptime func() time.Duration

	mu   sync.Mutex
	last reading
	// asleep is how far uptime was ahead of awake at the last step or suspend.
	asleep time.Duration
	// stepped is how far the machine's clock is ahead of this one.
	stepped time.Duration
}

func newMachineClock() *steadyClock {
	start := time.Now()
	read := func() reading {
		now := time.Now()
		return reading{wall: now.Round(0), awake: now.Sub(start)}
	}
	return newSteadyClock(read, uptime)
}

func newSteadyClock(read func() reading, uptime func() time.Duration) *steadyClock {
	first := read()
	return &steadyClock{read: read, uptime: uptime, last: first, asleep: uptime() - first.awake}
}

func (c *steadyClock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.read()
	if c.jump(now).Abs() >= leastStep {
		// The process may have been held up in the middle of a reading.
		now = c.read()
		c.leaveOutStep(now)
	}
	c.last = now
	return now.wall.Add(-c.stepped)
}

func (c *steadyClock) jump(now reading) time.Duration {
	return now.wall.Sub(c.last.wall) - (now.awake - c.last.awake)
}

func (c *steadyClock) leaveOutStep(now reading) {
	asleep := c.uptime() - now.awake
	step := c.jump(now) - (asleep - c.asleep)
	c.asleep = asleep
	if step.Abs() < leastStep {
		return
	}
	c.stepped += step
	slog.Warn("this machine's clock has jumped; waits keep their length", "by", step.Round(time.Millisecond).String())
}

func (c *steadyClock) followSteps() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stepped = 0
}

// Now is the record's time, which all of its coordinators share. It is that of
// the database's clock, without the steps that a coordinator has seen it make.
func (db *DB) Now() time.Time { return db.clock.now().Add(time.Duration(db.skew.Load())) }

// settleAfter keeps the record's time from jumping between two runs of a pipeline.
const settleAfter = time.Minute

// SettleClock lets the record's time follow the steps of the database's clock, if no run can be harmed by that.
func (db *DB) SettleClock(context.Context) error {
	return db.General.Write(func(tx *Tx) error {
		busy, err := tx.Exists(`SELECT 1 FROM runs WHERE closed = 0`)
		if err != nil || busy {
			return err
		}
		busy, err = tx.Exists(`SELECT 1 FROM runs WHERE id = (SELECT max(id) FROM runs) AND finished > $1`, db.Now().Add(-settleAfter))
		if err != nil || busy {
			return err
		}
		if db.Shared() {
			return tx.Do(`DELETE FROM settings WHERE name = 'clock'`)
		}
		db.clock.followSteps()
		return nil
	})
}
