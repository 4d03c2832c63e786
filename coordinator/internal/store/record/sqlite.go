package record

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	// The SQLite driver, with no cgo.
	_ "modernc.org/sqlite"
)

const databaseFile = "stepmesh.db"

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

func (s *Store) useSQLite(dir string) error {
	dir, err := filepath.Abs(dir)
	err = errors.Join(err, PrepareFolder(dir))
	if err == nil {
		err = createFile(filepath.Join(dir, databaseFile))
	}
	if err != nil {
		return err
	}
	s.dialect = dialect{
		goose: goose.DialectSQLite3, appendEntry: appendEntryQuery, among: "IN (%s)", batch: 1,
		schema: strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{{bytes}}", "BLOB", "{{clustered}}", "WITHOUT ROWID", "{{statistics}}", statistics),
		setUp: func(context.Context) (func(), error) {
			lock := flock.New(filepath.Join(dir, "locks", "migrate"))
			return func() { _ = lock.Close() }, lock.Lock()
		},
	}
	writes, writesErr := sql.Open("sqlite", dataSource(dir, writerPragmas...)+"&_txlock=immediate")
	reads, err := sql.Open("sqlite", dataSource(dir, "query_only(1)"))
	err = errors.Join(err, writesErr)
	if err != nil {
		return err
	}
	writes.SetMaxOpenConns(1)
	reads.SetMaxOpenConns(4)
	reads.SetMaxIdleConns(4)
	lane := newWriter(writes, "BEGIN IMMEDIATE")
	s.reader = &statements{db: reads}
	s.writes = writes
	s.commits = lane
	s.decisions = lane
	s.library = lane
	s.presence = &fileLocks{dir: filepath.Join(dir, "locks"), id: s.id}
	return nil
}

// PrepareFolder makes a data folder, which it keeps from other users of the machine, and out of git.
func PrepareFolder(dir string) error {
	_, statErr := os.Stat(dir)
	if err := os.MkdirAll(filepath.Join(dir, "locks"), 0o700); err != nil || statErr == nil {
		return err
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
	query := url.Values{"_pragma": append([]string{"busy_timeout(60000)"}, pragmas...)}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}

// fileLocks shows that a process is alive by a lock on a file. The system lets go of
// it when the process dies, so another can take over at once, and never from a live one.
type fileLocks struct {
	dir, id string

	mu  sync.Mutex
	own *flock.Flock
}

func (f *fileLocks) path(id string) string { return filepath.Join(f.dir, "process-"+id) }

func (f *fileLocks) enter(bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.own == nil {
		f.own = flock.New(f.path(f.id))
	}
	return f.own.Lock()
}

func (f *fileLocks) alive(_ context.Context, _ source, id string) (bool, error) {
	lock := flock.New(f.path(id), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	if free {
		_ = os.Remove(lock.Path())
	}
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

// doubt covers a process that was killed a moment ago.
func (*fileLocks) doubt() time.Duration { return 300 * time.Millisecond }

func (*fileLocks) servers() int { return 1 }

func (f *fileLocks) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.own != nil {
		_ = f.own.Close()
		_ = os.Remove(f.own.Path())
	}
}
