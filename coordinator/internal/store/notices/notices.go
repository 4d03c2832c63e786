// Package notices keeps the messages about runs until they are delivered or given up. It sends nothing itself.
package notices

import (
	"context"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Notice is a message about a run, on its way to one of the operator's targets.
type Notice struct {
	Run    int64
	Target string
	// ID is the same for every try.
	ID    string
	Body  []byte
	Made  time.Time
	Tries int
}

// Notices is the outbox.
type Notices struct{ db *database.DB }

// New returns the outbox in a database.
func New(db *database.DB) *Notices { return &Notices{db} }

// Add stores each unless its run has had one with that id for that target.
func (s *Notices) Add(all []Notice) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		for _, n := range all {
			err := tx.Do(`INSERT INTO notices (run, target, id, body, made, due) VALUES ($1, $2, $3, $4, $5, $5) ON CONFLICT DO NOTHING`,
				n.Run, n.Target, n.ID, n.Body, s.db.Now())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Due returns the targets that have notices on their way, each with the time of its next try.
func (s *Notices) Due(ctx context.Context) (map[string]time.Time, error) {
	type nextTry struct {
		target string
		at     time.Time
	}
	tries, err := database.SelectAll(ctx, s.db.Reader, func(t *nextTry) []any { return []any{&t.target, database.Time(&t.at)} },
		`SELECT target, max(due) FROM notices WHERE due IS NOT NULL GROUP BY target`)
	if err != nil {
		return nil, err
	}
	due := map[string]time.Time{}
	for _, t := range tries {
		due[t.target] = t.at
	}
	return due, nil
}

// Take returns a target's oldest notice, and keeps others from the target for a while. A target
// is as late as its latest notice, so a pause that one of them was told to keep holds for all.
func (s *Notices) Take(target string, lease time.Duration) (n Notice, err error) {
	err = s.db.General.Write(func(tx *database.Tx) error {
		return database.SelectOne(context.Background(), tx, []any{&n.Run, &n.Target, &n.ID, &n.Body, database.Time(&n.Made), &n.Tries},
			`UPDATE notices SET due = $3, tries = tries + 1 WHERE target = $1 AND (SELECT max(due) FROM notices WHERE target = $1 AND due IS NOT NULL) <= $2
			AND (run, id) = (SELECT run, id FROM notices WHERE target = $1 AND due IS NOT NULL ORDER BY run, made, id LIMIT 1)
			RETURNING run, target, id, body, made, tries`, target, s.db.Now(), s.db.Now().Add(lease))
	})
	return n, err
}

// Settle sets a notice's next try, or with a zero time ends it. The target's other notices then wait for a pause.
func (s *Notices) Settle(n Notice, next time.Time, pause time.Duration, problem string) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Do(`UPDATE notices SET due = $3 WHERE run = $1 AND target = $2 AND id = $4`, n.Run, n.Target, next, n.ID); err != nil {
			return err
		}
		if err := tx.Do(`UPDATE notices SET due = $2 WHERE target = $1 AND due < $2`, n.Target, s.db.Now().Add(pause)); err != nil {
			return err
		}
		givenUp := next.IsZero() && problem != ""
		if !givenUp {
			return nil
		}
		return audit.NoteRun(tx, n.Run, "(notifications)", fmt.Sprintf("could not tell %s (%s) of run", n.Target, problem))
	})
}
