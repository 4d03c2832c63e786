// Package record is the SQL record of runs. It decides who runs what, and every view is drawn from it.
package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	// The SQLite driver, with no cgo.
	_ "modernc.org/sqlite"
)

// Store is an open record. It is safe for concurrent use.
type Store struct {
	dir    string
	reader *statements
	writer *writer
	vault  vault

	mu   sync.Mutex
	held map[int64]*flock.Flock
}

const databaseFile = "stepmesh.db"

// Exists says whether a data folder holds a record.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseFile))
	return err == nil
}

// Open opens the record in a data folder, and makes both if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	s, err := open(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("opening the record in %s: %w", dir, err)
	}
	return s, nil
}

func open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := prepareFolder(dir); err != nil {
		return nil, err
	}
	// Several commands may find the folder empty at the same moment.
	setUp := flock.New(filepath.Join(dir, "locks", "migrate"))
	if err := setUp.Lock(); err != nil {
		return nil, err
	}
	defer setUp.Close()

	writes, err := sql.Open("sqlite", dataSource(dir, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(FAST)"))
	if err != nil {
		return nil, err
	}
	writes.SetMaxOpenConns(1)
	if err := migrate(ctx, writes); err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	reads, err := sql.Open("sqlite", dataSource(dir, "_pragma=query_only(1)"))
	if err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	reads.SetMaxOpenConns(4)
	reads.SetMaxIdleConns(4)
	return &Store{dir: dir, reader: &statements{db: reads}, writer: newWriter(writes), held: map[int64]*flock.Flock{}}, nil
}

// prepareFolder keeps what steps recorded from other users of the machine, and out of git.
func prepareFolder(dir string) error {
	_, statErr := os.Stat(dir)
	if err := os.MkdirAll(filepath.Join(dir, "locks"), 0o700); err != nil {
		return err
	}
	if statErr != nil {
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(filepath.Join(dir, databaseFile), os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func dataSource(dir, query string) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(dir, databaseFile)), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(60000)&" + query}).String()
}

// Dir returns the data folder.
func (s *Store) Dir() string { return s.dir }

// Close closes the record, and lets go of the runs that this process holds.
func (s *Store) Close() error {
	err := errors.Join(s.reader.db.Close(), s.writer.close())
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lock := range s.held {
		err = errors.Join(err, lock.Close())
	}
	return err
}
