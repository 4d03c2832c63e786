// Package database connects to the record, on SQLite or PostgreSQL. It has the migrations, the
// lanes that writes go in, the helpers for queries, and the signs of life of the processes.
//
// It touches the database and the data folder, and knows nothing of runs or people.
package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
)

// Location says where a record is.
type Location struct {
	// Dir is the data folder. It holds the record unless there is a Database.
	Dir string
	// Database is the URL of PostgreSQL.
	Database string
	// TakeOver lets a migration of PostgreSQL stop the older processes that are using it. It is for one that serves.
	TakeOver bool
	// Lease is how long the claims of a process on PostgreSQL outlast its last sign of life.
	Lease time.Duration
}

func (at Location) explain(err error) error {
	if at.Database != "" {
		return fmt.Errorf("opening the record in PostgreSQL: %w", err)
	}
	return fmt.Errorf("opening the record in %s: %w", at.Dir, err)
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	// Reader is for queries outside a write.
	Reader Source
	// Writes go in three lanes: commits to claimed scenarios, decisions on who runs what,
	// and all else. Those of the last two take turns with their own lane's in every process,
	// so each sees a record that stands still. On SQLite the lanes are one.
	Commits, Decisions, General *Writer
	// Vault encrypts the secrets that are stored.
	Vault vault.Vault

	dialect dialect
	// id names this process as the owner of claims and the holder of runs.
	id            string
	reads, writes *sql.DB
	presence      presence
	serving       atomic.Bool
	health        health
	// watchdog is nil on SQLite.
	watchdog *watchdog
	clock    *steadyClock
	// skew is how far the record's time is ahead of clock.
	skew atomic.Int64
}

// dialect is all in which the databases differ.
type dialect struct {
	goose  goose.Dialect
	schema *strings.Replacer
	// among tests a value against a query that is run once.
	among string
	// batch is the number of rows in one INSERT.
	batch int
	// snapshot makes a transaction see one moment.
	snapshot *sql.TxOptions
	// lockSchema keeps other processes from migrating, until unlock is called.
	lockSchema func(context.Context) (unlock func(), err error)
	// checkRoom fails unless the disk takes [neededRoom] more bytes.
	checkRoom func(*DB) error
}

// Open opens a database, and makes it or brings its format up to date if need be.
func Open(ctx context.Context, at Location) (*DB, error) {
	db, err := OpenForRestore(ctx, at, LatestFormat)
	if err != nil {
		return nil, err
	}
	if err := db.checkRestored(ctx); err != nil {
		_ = db.Close()
		return nil, at.explain(err)
	}
	return db, nil
}

// OpenForRestore brings a database up to a format, and opens it even if a restore into it has not finished.
func OpenForRestore(ctx context.Context, at Location, format int64) (*DB, error) {
	db := &DB{id: strings.ToLower(rand.Text()[:12]), clock: newMachineClock()}
	db.health.db = db
	if err := db.connect(at); err != nil {
		return nil, at.explain(err)
	}
	if err := db.migrate(ctx, at, format); err != nil {
		_ = db.Close()
		return nil, at.explain(err)
	}
	return db, nil
}

func (db *DB) connect(at Location) error {
	if at.Database != "" {
		return db.usePostgreSQL(at)
	}
	return db.useSQLite(at.Dir)
}

// checkRestored keeps coordinators from the unfinished runs of a restore that was cut short.
func (db *DB) checkRestored(ctx context.Context) error {
	err := SelectOne(ctx, db.Reader, Column(new(int)), `SELECT 1 FROM settings WHERE name = 'restoring'`)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.New("a restore into it has not finished; restore again, into an empty one")
}

// Shared says whether other machines may use the database too, which means that it is PostgreSQL.
func (db *DB) Shared() bool { return db.dialect.goose == goose.DialectPostgres }

// ID names this process among the coordinators of the record.
func (db *DB) ID() string { return db.id }

// Ping reports a database that does not answer.
func (db *DB) Ping(ctx context.Context) error {
	return SelectOne(ctx, db.Reader, Column(new(int)), `SELECT 1`)
}

// Snapshot begins a transaction that reads the database as it is at one moment.
func (db *DB) Snapshot(ctx context.Context) (*sql.Tx, error) {
	return db.reads.BeginTx(ctx, db.dialect.snapshot)
}

// CutOff makes every use of PostgreSQL fail from now on, also those that wait for an answer. The record is then as after a crash.
func (db *DB) CutOff() {
	if db.watchdog != nil {
		db.watchdog.close()
	}
}

// closePatience is how long closing waits for the statements in flight.
const closePatience = 3 * time.Second

// Close closes the database. Other processes may then take over what this one held.
func (db *DB) Close() error {
	defer db.CutOff()
	impatient := time.AfterFunc(closePatience, db.CutOff)
	defer impatient.Stop()
	db.health.close()
	db.Commits.close()
	db.Decisions.close()
	db.General.close()
	db.Leave()
	readsErr := db.reads.Close()
	writesErr := db.writes.Close()
	return errors.Join(readsErr, writesErr)
}
