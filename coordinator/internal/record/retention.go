package record

import (
	"context"
	"time"
)

// runTables holds the tables with rows that belong to a run.
var runTables = []string{"marks", "sources", "plans", "scenarios", "journal", "evidence", "spans", "prints", "failures", "lock_queue", "seats", "notices", "overruns"}

// deleteBatch keeps one transaction of deletions short.
const deleteBatch = 10

// Expire deletes the runs that finished before a time, but none that is pinned or still open.
func (s *Store) Expire(ctx context.Context, before time.Time) error {
	for more, deleted := true, false; more && ctx.Err() == nil; deleted = true {
		err := s.library.write(func(c *connection) (err error) {
			if more, err = deleteRuns(c, `finished < $2`, before); err != nil || more || !deleted {
				return err
			}
			return deleteOrphans(c)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteRuns deletes a few runs that meet a condition on $2, and says whether there were any.
func deleteRuns(c *connection, condition string, arg any) (bool, error) {
	runs, err := selectAll(context.Background(), c, column[int64],
		`DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE closed = 1 AND pinned = 0 AND `+condition+` ORDER BY id LIMIT $1) RETURNING id`, deleteBatch, arg)
	for _, run := range runs {
		for i := 0; err == nil && i < len(runTables); i++ {
			err = c.do(`DELETE FROM `+runTables[i]+` WHERE run = $1`, run)
		}
	}
	return len(runs) > 0, err
}

// deleteOrphans deletes the texts and manifests that nothing refers to.
func deleteOrphans(c *connection) error {
	return c.do(`DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM sources WHERE sources.hash = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM sources WHERE sources.gherkin = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM revisions WHERE revisions.hash = blobs.hash)
		AND NOT EXISTS (SELECT 1 FROM marks WHERE mark = 'manifest:' || blobs.hash)
		AND hash NOT IN (SELECT hash FROM addresses)`)
}
