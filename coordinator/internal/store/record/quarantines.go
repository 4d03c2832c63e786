package record

import (
	"context"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// SetQuarantine stores one, or lifts it if it has no end.
func (s *Store) SetQuarantine(r *apiv1.SetQuarantineRequest, by string) error {
	return s.library.write(func(c *connection) error {
		if r.GetUntil() == nil {
			return firstError(
				func() error {
					return c.must(ErrNotFound, `DELETE FROM quarantines WHERE project = $1 AND key = $2`, r.GetProject(), r.GetKey())
				},
				func() error { return s.note(c, by, "lifted quarantine", r.GetProject(), r.GetTitle()) })
		}
		return firstError(
			func() error {
				return c.do(`DELETE FROM quarantines WHERE project = $1 AND (key = $2 OR until < $3)`, r.GetProject(), r.GetKey(), s.Now())
			},
			func() error {
				return c.do(`INSERT INTO quarantines (project, key, title, reason, until, author) VALUES ($1, $2, $3, $4, $5, $6)`,
					r.GetProject(), r.GetKey(), r.GetTitle(), r.GetReason(), r.GetUntil().AsTime(), by)
			},
			func() error { return s.note(c, by, "quarantined", r.GetProject(), r.GetTitle()+": "+r.GetReason()) })
	})
}

// Quarantines returns those of a project that have not ended.
func (s *Store) Quarantines(ctx context.Context, project string) ([]*apiv1.QuarantinedScenario, error) {
	return selectAll(ctx, s.reader, fresh(func(q *apiv1.QuarantinedScenario) []any {
		q.Quarantine = &recordv1.Quarantine{}
		return []any{&q.Key, &q.Title, &q.Quarantine.Reason, stamp(&q.Quarantine.Until), &q.Quarantine.By}
	}), `SELECT key, title, reason, until, author FROM quarantines WHERE project = $1 AND until > $2 ORDER BY title, key`, project, s.Now())
}
