package database

import (
	"context"
	"maps"
	"slices"
)

// Statements returns all that the connection has run.
func (tx *Tx) Statements() []string { return slices.Collect(maps.Keys(tx.prepared)) }

// Pending counts the writes that wait for the writer.
func (w *Writer) Pending() int { return len(w.requests) }

// StopRenewing lets the lease run out, as that of a paused process does.
func (db *DB) StopRenewing() { db.presence.(*lease).stop() }

// Renew renews the lease now, and so reads the database's clock.
func (db *DB) Renew() error { return db.presence.(*lease).renew(context.Background()) }

// TrustClock makes this process one that has watched the database's clock for long.
func (db *DB) TrustClock() { db.presence.(*lease).clock.trustAfter = 0 }

// DecisionsLock is the statement that takes the lock of that lane.
var DecisionsLock = advisoryLock(decisionsLock)
