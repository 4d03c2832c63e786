// Package retention deletes old runs and whole projects. Of a deleted run it keeps what the release gate must still know.
package retention

import (
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
)

// RunTables holds the tables with rows that belong to a run.
var RunTables = []string{"marks", "sources", "plans", "scenarios", "journal", "evidence", "spans", "components", "gaps", "inbox", "arrivals", "senders", "adoptions", "prints", "failures", "lock_queue", "seats", "notices", "overruns"}

// deleteBatch keeps one transaction of deletions short.
const deleteBatch = 10

// Retention deletes from the record.
type Retention struct{ db *database.DB }

// New returns the retention of a database.
func New(db *database.DB) *Retention { return &Retention{db} }

// Expire deletes the runs that finished before a time, but none that is pinned, is still open or has an overrun.
// The gate still knows their failures. Their room goes back to the system.
func (s *Retention) Expire(ctx context.Context, before time.Time) error {
	if err := s.deleteExpired(ctx, before); err != nil {
		return err
	}
	return s.db.Shrink(ctx)
}

func (s *Retention) deleteExpired(ctx context.Context, before time.Time) error {
	deletedAny := false
	for ctx.Err() == nil {
		deleted, err := s.expireBatch(before)
		if err != nil {
			return err
		}
		if deleted > 0 {
			deletedAny = true
			continue
		}
		if deletedAny {
			return s.db.General.Write(blobs.DeleteOrphans)
		}
		break
	}
	return nil
}

func (s *Retention) expireBatch(before time.Time) (int, error) {
	var ids []int64
	err := s.db.General.Write(func(tx *database.Tx) error {
		var err error
		ids, err = deletable(tx, `finished < $2 AND id NOT IN (SELECT run FROM overruns)`, before)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := keepForGate(tx, id); err != nil {
				return err
			}
		}
		return deleteRuns(tx, ids)
	})
	return len(ids), err
}

// deletable returns a few closed runs that are not pinned, and meet a condition on $2.
func deletable(tx *database.Tx, condition string, arg any) ([]int64, error) {
	return database.SelectAll(context.Background(), tx, database.Column[int64],
		`SELECT id FROM runs WHERE closed = 1 AND pinned = 0 AND `+condition+` ORDER BY id LIMIT $1`, deleteBatch, arg)
}

func deleteRuns(tx *database.Tx, ids []int64) error {
	for _, run := range ids {
		// The loans of an environment outlive its runs. Those of sets that are per copy are of no use to any other.
		if err := tx.Do(`DELETE FROM loans WHERE scope = (SELECT $2 || uid FROM runs WHERE id = $1)`, run, runs.IsolatedScope); err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM runs WHERE id = $1`, run); err != nil {
			return err
		}
		for _, table := range RunTables {
			if err := tx.Do(`DELETE FROM `+table+` WHERE run = $1`, run); err != nil {
				return err
			}
		}
	}
	return nil
}
