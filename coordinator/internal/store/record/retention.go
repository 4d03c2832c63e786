package record

import (
	"context"
	"time"
)

// runTables holds the tables with rows that belong to a run.
var runTables = []string{"marks", "sources", "plans", "scenarios", "journal", "evidence", "spans", "prints", "failures", "lock_queue", "seats", "notices", "overruns"}

// deleteBatch keeps one transaction of deletions short.
const deleteBatch = 10

// Expire deletes the runs that finished before a time, but none that is pinned, is still open or has an overrun.
// The gate still knows their failures.
func (s *Store) Expire(ctx context.Context, before time.Time) error {
	for more, deleted := true, false; more && ctx.Err() == nil; deleted = true {
		err := s.library.write(func(c *connection) error {
			runs, err := deletable(c, `finished < $2 AND id NOT IN (SELECT run FROM overruns)`, before)
			if err != nil {
				return err
			}
			more = len(runs) > 0
			if !more && deleted {
				return deleteOrphans(c)
			}
			for _, run := range runs {
				if err := keepForGate(c, run); err != nil {
					return err
				}
			}
			return deleteRuns(c, runs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deletable returns a few closed runs that are not pinned, and meet a condition on $2.
func deletable(c *connection, condition string, arg any) ([]int64, error) {
	return selectAll(context.Background(), c, column[int64],
		`SELECT id FROM runs WHERE closed = 1 AND pinned = 0 AND `+condition+` ORDER BY id LIMIT $1`, deleteBatch, arg)
}

func deleteRuns(c *connection, runs []int64) error {
	for _, run := range runs {
		if err := c.do(`DELETE FROM runs WHERE id = $1`, run); err != nil {
			return err
		}
		for _, table := range runTables {
			if err := c.do(`DELETE FROM `+table+` WHERE run = $1`, run); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteOrphans deletes the texts and manifests that nothing refers to.
func deleteOrphans(c *connection) error {
	return c.do(`DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM sources WHERE sources.hash = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM sources WHERE sources.gherkin = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM revisions WHERE revisions.hash = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM marks WHERE mark = 'manifest:' || blobs.hash)
		AND hash NOT IN (SELECT hash FROM addresses)`)
}
