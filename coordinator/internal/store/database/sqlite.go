package database

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	// The SQLite driver, with no cgo.
	_ "modernc.org/sqlite"
)

const databaseFile = "stepmesh.db"

// busyTimeout is how long a statement waits for another process.
const busyTimeout = "busy_timeout(60000)"

var writerPragmas = []string{
	// Waits end in no order, so each touches pages of its own, and small ones are less to write.
	// The driver sorts pragmas, and the quotes put this one before the file is first written.
	"'main'.page_size(2048)", "cache_size(-4000)",
	"journal_mode(WAL)", "secure_delete(FAST)",
	// Only with fullfsync does macOS keep a commit through a power cut.
	"synchronous(FULL)", "fullfsync(1)",
}

// statistics tells SQLite's planner, once and for all, what a large record looks like. Without
// them it takes a run to have ten scenarios, and reads them all at each claim.
const statistics = `ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 (tbl, idx, stat) VALUES
	('runs', NULL, '100000'), ('runs', 'open_runs', '20 10 1'), ('runs', 'runs_by_project', '100000 1000 1'),
	('plans', 'sqlite_autoindex_plans_1', '10000000 10000 1'), ('plans', 'plans_by_key', '10000000 100 1'),
	('scenarios', 'scenarios', '10000000 10000 1'), ('scenarios', 'scenarios_by_phase', '10000000 10000 100 100 100 1'),
	('scenarios', 'ready_scenarios', '100 10 1 1'), ('scenarios', 'scenarios_by_wake', '1000 100 1'), ('scenarios', 'scenarios_by_deadline', '100 10 10 1');
ANALYZE sqlite_schema;`

// Exists says whether there is a record to read. It takes one in PostgreSQL for granted.
func (at Location) Exists() bool {
	_, err := os.Stat(filepath.Join(at.Dir, databaseFile))
	return err == nil || at.Database != ""
}

func (db *DB) useSQLite(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := PrepareFolder(dir); err != nil {
		return err
	}
	if err := createFile(filepath.Join(dir, databaseFile)); err != nil {
		return err
	}
	db.writes, err = sql.Open("sqlite", dataSource(dir, writerPragmas...)+"&_txlock=immediate")
	if err != nil {
		return err
	}
	db.writes.SetMaxOpenConns(1)
	db.reads, err = sql.Open("sqlite", dataSource(dir, "query_only(1)"))
	if err != nil {
		_ = db.writes.Close()
		return err
	}
	db.reads.SetMaxOpenConns(4)
	db.reads.SetMaxIdleConns(4)

	db.dialect = sqliteDialect(dir)
	db.presence = &fileLocks{dir: filepath.Join(dir, "locks"), id: db.id}
	db.Reader = &readers{pool: db.reads}
	lane := newWriter(db, "BEGIN IMMEDIATE")
	db.Commits = lane
	db.Decisions = lane
	db.General = lane
	return nil
}

func sqliteDialect(dir string) dialect {
	return dialect{
		goose: goose.DialectSQLite3,
		schema: strings.NewReplacer(
			"{{serial}}", "INTEGER PRIMARY KEY AUTOINCREMENT",
			"{{bytes}}", "BLOB",
			"{{clustered}}", "WITHOUT ROWID",
			"{{statistics}}", statistics,
		),
		among:     "IN (%s)",
		batch:     1,
		checkRoom: func(*DB) error { return checkRoomInFolder(dir) },
		lockSchema: func(context.Context) (func(), error) {
			lock := flock.New(filepath.Join(dir, "locks", "migrate"))
			if err := lock.Lock(); err != nil {
				return nil, err
			}
			return func() { _ = lock.Close() }, nil
		},
	}
}

func checkRoomInFolder(dir string) error {
	file, err := os.CreateTemp(dir, "room-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	// Zeros would take no room on a disk that compresses.
	if _, err := io.CopyN(file, rand.Reader, neededRoom); err != nil {
		return err
	}
	return file.Sync()
}

// PrepareFolder makes a data folder, which it keeps from other users of the machine, and out of git.
func PrepareFolder(dir string) error {
	_, err := os.Stat(dir)
	existed := err == nil
	if err := os.MkdirAll(filepath.Join(dir, "locks"), 0o700); err != nil {
		return err
	}
	if existed {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// createFile gives the database, and so the files beside it, a mode that SQLite would not.
func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func dataSource(dir string, pragmas ...string) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(dir, databaseFile)), "/")
	query := url.Values{"_pragma": append([]string{busyTimeout}, pragmas...)}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}
