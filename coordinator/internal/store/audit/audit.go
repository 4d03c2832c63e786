// Package audit logs who did what, in the transaction that does it. It touches only the table of events.
package audit

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Event is one thing that somebody did.
type Event struct {
	ID    int64
	Time  time.Time
	Actor string
	// Action is such as "started run" or "saved file".
	Action  string
	Project string
	Subject string
}

// Note logs an event.
func Note(tx *database.Tx, actor, action, project, subject string) error {
	return tx.Do(`INSERT INTO events (time, actor, action, project, subject) VALUES ($1, $2, $3, $4, $5)`, tx.Now(), actor, action, project, subject)
}

// NoteRun logs an event of a run, unless that has no project: the run itself says who started and cancelled it.
func NoteRun(tx *database.Tx, run int64, actor, action string) error {
	return tx.Do(`INSERT INTO events (time, actor, action, project, subject) SELECT $2, $3, $4, project, $5 FROM runs WHERE id = $1 AND project <> ''`,
		run, tx.Now(), actor, action, strconv.FormatInt(run, 10))
}

// Log reads the events.
type Log struct{ db *database.DB }

// New returns the log in a database.
func New(db *database.DB) *Log { return &Log{db} }

// Events returns up to n events of a project, or for "" of all, newest first. Unless before is 0 they are older than that one.
func (l *Log) Events(ctx context.Context, project string, before int64, n int) ([]Event, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	condition := `project = $1`
	if project == "" {
		condition = `$1 = ''`
	}
	fields := func(e *Event) []any {
		return []any{&e.ID, database.Time(&e.Time), &e.Actor, &e.Action, &e.Project, &e.Subject}
	}
	return database.SelectAll(ctx, l.db.Reader, fields,
		`SELECT id, time, actor, action, project, subject FROM events WHERE `+condition+` AND id < $2 ORDER BY id DESC LIMIT $3`, project, before, n)
}
