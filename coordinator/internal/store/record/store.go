// Package record is the SQL record, on SQLite or PostgreSQL. It decides who runs
// what, and every view is drawn from it.
package record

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
	// Lease is how long the claims of a process on PostgreSQL outlast its last sign of life.
	Lease time.Duration
}

// Store is an open record. It is safe for concurrent use.
type Store struct {
	dialect
	// id names this process as the owner of claims and the holder of runs.
	id     string
	reader *statements
	writes *sql.DB
	// Writes go in three lanes: commits to claimed scenarios, decisions on who runs what,
	// and all else. Those of the last two take turns with their own lane's in every process,
	// so each sees a record that stands still. On SQLite the lanes are one.
	commits, decisions, library *writer
	presence                    presence
	vault                       vault.Vault
	// skew is how far the database's clock is ahead of this machine's.
	skew    atomic.Int64
	serving atomic.Bool
}

// dialect is all in which the databases differ.
type dialect struct {
	goose  goose.Dialect
	schema *strings.Replacer
	// appendEntry adds to a journal if the claim stands, and keeps it standing until the commit.
	appendEntry string
	// among tests a value against a query that is run once.
	among string
	// batch is the number of rows in one INSERT.
	batch int
	// snapshot makes a transaction see one moment.
	snapshot *sql.TxOptions
	// setUp keeps other processes from migrating, until its function is called.
	setUp func(context.Context) (func(), error)
}

const appendEntryQuery = `INSERT INTO journal (run, ordinal, version, entry)
	SELECT run, ordinal, $4, $5 FROM scenarios WHERE run = $1 AND ordinal = $2 AND epoch = $3`

// Open opens a record, and makes it or brings its format up to date if need be.
func Open(ctx context.Context, at Location) (*Store, error) {
	s, err := connectTo(at)
	if err != nil {
		return nil, at.explain(err)
	}
	err = s.migrate(ctx, latest)
	if err == nil {
		err = s.checkRestored(ctx)
	}
	if err != nil {
		return nil, at.explain(errors.Join(err, s.Close()))
	}
	return s, nil
}

func connectTo(at Location) (*Store, error) {
	s := &Store{id: strings.ToLower(rand.Text()[:12])}
	if at.Database != "" {
		return s, s.usePostgreSQL(at)
	}
	return s, s.useSQLite(at.Dir)
}

func (at Location) explain(err error) error {
	if at.Database != "" {
		return fmt.Errorf("opening the record in PostgreSQL: %w", err)
	}
	return fmt.Errorf("opening the record in %s: %w", at.Dir, err)
}

// Now is the time on the database's clock, which is the one that all of its coordinators share.
func (s *Store) Now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

// Shared says whether other machines may use the record too.
func (s *Store) Shared() bool { return s.goose == goose.DialectPostgres }

// ID names this process among the coordinators of the record.
func (s *Store) ID() string { return s.id }

// Ping reports a database that does not answer.
func (s *Store) Ping(ctx context.Context) error {
	return selectOne(ctx, s.reader, column(new(int)), `SELECT 1`)
}

// Close closes the record. Other processes may then take over what this one held.
func (s *Store) Close() error {
	for _, lane := range []*writer{s.commits, s.decisions, s.library} {
		lane.close()
	}
	s.presence.leave()
	return errors.Join(s.reader.db.Close(), s.writes.Close())
}
