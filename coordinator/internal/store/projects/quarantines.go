package projects

import (
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Quarantine excuses the failures of a scenario for a while.
type Quarantine struct {
	Key string
	// Title is the scenario's place and name, as they were then.
	Title  string
	Reason string
	Until  time.Time
	By     string
}

// Quarantines keeps those of the projects.
type Quarantines struct{ db *database.DB }

// NewQuarantines returns those in a database.
func NewQuarantines(db *database.DB) *Quarantines { return &Quarantines{db} }

// Set stores a quarantine, in place of any other of its scenario.
func (s *Quarantines) Set(project string, q Quarantine) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Do(`DELETE FROM quarantines WHERE project = $1 AND (key = $2 OR until < $3)`, project, q.Key, s.db.Now()); err != nil {
			return err
		}
		err := tx.Do(`INSERT INTO quarantines (project, key, title, reason, until, author) VALUES ($1, $2, $3, $4, $5, $6)`,
			project, q.Key, q.Title, q.Reason, q.Until, q.By)
		if err != nil {
			return err
		}
		return audit.Note(tx, q.By, "quarantined", project, q.Title+": "+q.Reason)
	})
}

// Lift ends the quarantine of the scenario with a key. The title is for the audit log.
func (s *Quarantines) Lift(project, key, title, by string) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Must(database.ErrNotFound, `DELETE FROM quarantines WHERE project = $1 AND key = $2`, project, key); err != nil {
			return err
		}
		return audit.Note(tx, by, "lifted quarantine", project, title)
	})
}

// List returns those of a project that have not ended.
func (s *Quarantines) List(ctx context.Context, project string) ([]Quarantine, error) {
	fields := func(q *Quarantine) []any { return []any{&q.Key, &q.Title, &q.Reason, database.Time(&q.Until), &q.By} }
	return database.SelectAll(ctx, s.db.Reader, fields,
		`SELECT key, title, reason, until, author FROM quarantines WHERE project = $1 AND until > $2 ORDER BY title, key`, project, s.db.Now())
}
