package database

import (
	"context"
	"time"
)

// presence tells a live process from a dead one.
type presence interface {
	// enter makes this process count as alive. It comes before the record names the process.
	enter(serving bool) error
	alive(ctx context.Context, from Source, id string) (bool, error)
	// deathDelay is how long a process that has died may still count as alive.
	deathDelay() time.Duration
	// servers counts the live processes that serve, with this one.
	servers() int
	leave()
}

// Enter makes this process count as alive. It must come before the record names the process.
func (db *DB) Enter() error { return db.presence.enter(db.serving.Load()) }

// Serve is [DB.Enter], and also says whether this process takes a share of the served runs.
func (db *DB) Serve(serving bool) error {
	db.serving.Store(serving)
	return db.presence.enter(serving)
}

// Leave makes this process count as dead.
func (db *DB) Leave() { db.presence.leave() }

// Alive says whether the process with an id counts as alive.
func (db *DB) Alive(ctx context.Context, from Source, id string) (bool, error) {
	return db.presence.alive(ctx, from, id)
}

// DeathDelay is how long a process that has died may still count as alive.
func (db *DB) DeathDelay() time.Duration { return db.presence.deathDelay() }

// Servers counts the live processes that serve, with this one.
func (db *DB) Servers() int { return db.presence.servers() }
