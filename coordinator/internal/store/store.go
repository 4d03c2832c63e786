// Package store opens the SQL record, on SQLite or PostgreSQL, and hands out its parts.
// The record decides who runs what, and every view is drawn from it.
//
// No package here knows the API. A column that holds one of its messages is only bytes to them.
package store

import (
	"context"
	"io"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/backup"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/notices"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/retention"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

// Store is an open record. All of its parts are safe for concurrent use.
type Store struct {
	// Who runs what.
	Queue        *queue.Queue
	Waits        *queue.Waits
	Holds        *queue.Holds
	Seats        *queue.Seats
	Overruns     *queue.Overruns
	Tickets      *queue.Tickets
	Loans        *queue.Loans
	Coordinators *queue.Coordinators
	Published    *queue.Published

	// What was asked for, and what has happened.
	Runs      *runs.Runs
	Journal   *journal.Journal
	Manifests *blobs.Manifests
	Spans     *traces.Spans
	Inbox     *traces.Inbox
	Receivers *traces.Receivers
	Exports   *traces.Exports
	Failures  *history.Failures
	Traces    *history.Traces
	Notices   *notices.Notices
	Retention *retention.Retention

	// What people keep on a server.
	Projects    *projects.Projects
	Files       *projects.Files
	Definitions *projects.Definitions
	Quarantines *projects.Quarantines
	Users       *accounts.Users
	Tokens      *accounts.Tokens
	Audit       *audit.Log

	db *database.DB
}

// Open opens a record, and makes it or brings its format up to date if need be.
func Open(ctx context.Context, at database.Location) (*Store, error) {
	db, err := database.Open(ctx, at)
	if err != nil {
		return nil, err
	}
	return New(db), nil
}

// New returns the store in an open database.
func New(db *database.DB) *Store {
	return &Store{
		Queue:        queue.New(db),
		Waits:        queue.NewWaits(db),
		Holds:        queue.NewHolds(db),
		Seats:        queue.NewSeats(db),
		Overruns:     queue.NewOverruns(db),
		Tickets:      queue.NewTickets(db),
		Loans:        queue.NewLoans(db),
		Coordinators: queue.NewCoordinators(db),
		Published:    queue.NewPublished(db),
		Runs:         runs.New(db),
		Journal:      journal.New(db),
		Manifests:    blobs.NewManifests(db),
		Spans:        traces.NewSpans(db),
		Inbox:        traces.NewInbox(db),
		Receivers:    traces.NewReceivers(db),
		Exports:      traces.NewExports(db),
		Failures:     history.NewFailures(db),
		Traces:       history.NewTraces(db),
		Notices:      notices.New(db),
		Retention:    retention.New(db),
		Projects:     projects.New(db),
		Files:        projects.NewFiles(db),
		Definitions:  projects.NewDefinitions(db),
		Quarantines:  projects.NewQuarantines(db),
		Users:        accounts.NewUsers(db),
		Tokens:       accounts.NewTokens(db),
		Audit:        audit.New(db),
		db:           db,
	}
}

// History returns the scenarios that have run in an environment. Keys are those of a project.
func (s *Store) History(environment, project string) history.History {
	return history.New(s.db, environment, project)
}

// Backup writes the record as it is at one moment, while coordinators go on.
func (s *Store) Backup(ctx context.Context, w io.Writer) error { return backup.Write(ctx, s.db, w) }

// Now is the record's time, which all of its coordinators share.
func (s *Store) Now() time.Time { return s.db.Now() }

// Shared says whether other machines may use the record too.
func (s *Store) Shared() bool { return s.db.Shared() }

// ID names this process among the coordinators of the record.
func (s *Store) ID() string { return s.db.ID() }

// Ping reports a database that does not answer.
func (s *Store) Ping(ctx context.Context) error { return s.db.Ping(ctx) }

// Ready reports a database that takes no commits from this process, or does not answer.
func (s *Store) Ready(ctx context.Context) error { return s.db.Ready(ctx) }

// SettleClock lets the record's time follow a clock that has jumped, if no run can be harmed by that.
func (s *Store) SettleClock(ctx context.Context) error { return s.db.SettleClock(ctx) }

// CutOff ends every use of a shared database, as a crash would.
func (s *Store) CutOff() { s.db.CutOff() }

// Close closes the record. Other processes may then take over what this one held.
func (s *Store) Close() error { return s.db.Close() }
