package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// setUpPrints selects the sealed fingerprints of the before-run hooks of the runs that are unfinished.
var setUpPrints = fmt.Sprintf(`SELECT run, data FROM prints JOIN scenarios USING (run, ordinal)
	WHERE stage = %d AND run IN (SELECT id FROM runs WHERE closed = 0 AND finished IS NULL)`, recordv1.Stage_STAGE_SET_UP)

// WithLostKey returns the unfinished runs with secrets that this process's key does not open.
func (r *Runs) WithLostKey(ctx context.Context) ([]int64, error) {
	return r.unreadable(ctx, `SELECT id, secrets FROM runs WHERE closed = 0 AND secrets IS NOT NULL
		UNION ALL SELECT run, secrets FROM scenarios WHERE run IN (SELECT id FROM runs WHERE closed = 0) AND secrets IS NOT NULL
		UNION ALL `+setUpPrints)
}

// unreadable takes a query for runs with something sealed, and returns those for which it does not open.
func (r *Runs) unreadable(ctx context.Context, query string, args ...any) ([]int64, error) {
	type sample struct {
		run    int64
		sealed []byte
	}
	samples, err := database.SelectAll(ctx, r.db.Reader, func(s *sample) []any { return []any{&s.run, &s.sealed} }, query, args...)
	if err != nil {
		return nil, err
	}
	var ids []int64
	for _, s := range samples {
		if r.db.Vault.Open(s.sealed, new(any)) != nil {
			ids = append(ids, s.run)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// ForExecution is [Runs.Unseal], but also returns a cancelled run whose key is lost.
// That run lacks the values of its secret parameters, so nothing of it may be sent to a team.
func (r *Runs) ForExecution(ctx context.Context, id int64) (run *recordv1.Run, keyLost bool, err error) {
	unreadable, err := r.unreadable(ctx, setUpPrints+` AND run = $1`, id)
	if err != nil {
		return nil, false, err
	}
	if len(unreadable) == 0 {
		run, err = r.Unseal(ctx, id)
		if !errors.Is(err, vault.ErrOtherKey) {
			return run, false, err
		}
	}
	run, err = r.Get(ctx, id)
	if err != nil {
		return nil, false, err
	}
	if !run.GetCancelled() {
		return nil, false, vault.ErrOtherKey
	}
	return run, true, nil
}
