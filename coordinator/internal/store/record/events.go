package record

import (
	"context"
	"math"
	"strconv"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// note logs who did what, in the transaction that does it.
func (s *Store) note(c *connection, actor, action, project, subject string) error {
	return c.do(`INSERT INTO events (time, actor, action, project, subject) VALUES ($1, $2, $3, $4, $5)`, s.Now(), actor, action, project, subject)
}

// noteRun logs nothing of a run that has no project: the run itself says who started and cancelled it.
func (s *Store) noteRun(c *connection, run int64, actor, action string) error {
	return c.do(`INSERT INTO events (time, actor, action, project, subject) SELECT $2, $3, $4, project, $5 FROM runs WHERE id = $1 AND project <> ''`,
		run, s.Now(), actor, action, strconv.FormatInt(run, 10))
}

// Events returns up to n events of a project, or for "" of all, newest first. Unless before is 0 they are older than that one.
func (s *Store) Events(ctx context.Context, project string, before int64, n int) ([]*apiv1.Event, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	condition := `project = $1`
	if project == "" {
		condition = `$1 = ''`
	}
	return selectAll(ctx, s.reader, fresh(func(e *apiv1.Event) []any {
		return []any{&e.Id, stamp(&e.Time), &e.Actor, &e.Action, &e.Project, &e.Subject}
	}),
		`SELECT id, time, actor, action, project, subject FROM events WHERE `+condition+` AND id < $2 ORDER BY id DESC LIMIT $3`, project, before, n)
}
