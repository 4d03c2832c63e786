package journal

import (
	"context"
)

// Held returns, in order, up to n of a run's scenarios that are held after a failure.
func (j *Journal) Held(ctx context.Context, run int64, n int) ([]Summary, error) {
	return SelectSummaries(ctx, j.db.Reader, `FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND hold > 0 AND wake_at IS NOT NULL ORDER BY ordinal LIMIT $2`, run, n)
}

// AllHeld returns the held scenarios of all runs, in order.
func (j *Journal) AllHeld(ctx context.Context) ([]Summary, error) {
	return SelectSummaries(ctx, j.db.Reader, `FROM scenarios JOIN plans USING (run, ordinal) WHERE hold > 0 AND wake_at IS NOT NULL ORDER BY run, ordinal`)
}
