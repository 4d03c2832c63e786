package record

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// MaxDefinitions bounds those of one project.
const MaxDefinitions = 1000

const definitionColumns = `spec, revision, next_time, problem`

func definitionFields(d *apiv1.Definition) []any {
	return []any{message{d}, &d.Revision, stamp(&d.NextTime), &d.Problem}
}

// Definition returns one of a project's run definitions.
func (s *Store) Definition(ctx context.Context, project, name string) (*apiv1.Definition, error) {
	d := &apiv1.Definition{}
	return d, selectOne(ctx, s.reader, definitionFields(d), `SELECT `+definitionColumns+` FROM definitions WHERE project = $1 AND name = $2`, project, name)
}

// Definitions returns up to n of a project's run definitions, whose names come after one.
func (s *Store) Definitions(ctx context.Context, project, after string, n int) ([]*apiv1.Definition, error) {
	return selectAll(ctx, s.reader, fresh(definitionFields),
		`SELECT `+definitionColumns+` FROM definitions WHERE project = $1 AND name > $2 ORDER BY name LIMIT $3`, project, after, n)
}

// SaveDefinition stores the revision after d's own. next is zero for one that never runs by itself.
func (s *Store) SaveDefinition(project string, d *apiv1.Definition, next time.Time, by string) error {
	spec, err := proto.Marshal(&apiv1.Definition{Name: d.GetName(), Selection: d.GetSelection(), Settings: d.GetSettings(), Schedule: d.GetSchedule()})
	if err != nil {
		return err
	}
	return s.library.write(func(c *connection) error {
		return firstError(
			func() error { return checkProject(c, project) },
			func() error {
				if d.GetRevision() == 0 {
					return c.must(ErrTaken, `INSERT INTO definitions (project, name, revision, spec, next_time) VALUES ($1, $2, 1, $3, $4) ON CONFLICT DO NOTHING`,
						project, d.GetName(), spec, next)
				}
				return c.must(ErrMovedOn, `UPDATE definitions SET revision = revision + 1, spec = $3, next_time = $4, problem = ''
					WHERE project = $1 AND name = $2 AND revision = CAST($5 AS BIGINT)`, project, d.GetName(), spec, next, d.GetRevision())
			},
			func() error {
				return c.require(ErrTooMany, `SELECT 1 WHERE (SELECT count(*) FROM definitions WHERE project = $1) <= $2`, project, MaxDefinitions)
			},
			func() error { return s.note(c, by, "saved definition", project, d.GetName()) })
	})
}

// DeleteDefinition leaves the definition's runs as they are.
func (s *Store) DeleteDefinition(project, name, by string) error {
	return s.library.write(func(c *connection) error {
		if err := c.must(ErrNotFound, `DELETE FROM definitions WHERE project = $1 AND name = $2`, project, name); err != nil {
			return err
		}
		return s.note(c, by, "deleted definition", project, name)
	})
}

// Occurrence is a time at which a definition is due. It can be used once.
type Occurrence struct {
	Project    string
	Definition *apiv1.Definition
	// Next is when the definition is due after this.
	Next time.Time
}

// Due returns the occurrences whose time has come, without their Next.
func (s *Store) Due(ctx context.Context, now time.Time) ([]*Occurrence, error) {
	return selectAll(ctx, s.reader, fresh(func(o *Occurrence) []any {
		o.Definition = &apiv1.Definition{}
		return append(definitionFields(o.Definition), &o.Project)
	}), `SELECT `+definitionColumns+`, project FROM definitions WHERE next_time <= $1 ORDER BY next_time`, now)
}

// ErrOverlap says that a definition's last run has not finished.
var ErrOverlap = errors.New("the definition's previous run had not finished")

// use fails with [ErrMovedOn] if the occurrence has been used. With no problem, it is for starting a run.
func (o *Occurrence) use(c *connection, problem string) error {
	d := o.Definition
	err := c.must(ErrMovedOn, `UPDATE definitions SET next_time = $5, problem = $6 WHERE project = $1 AND name = $2 AND revision = $3 AND next_time = $4`,
		o.Project, d.GetName(), d.GetRevision(), d.GetNextTime().AsTime(), o.Next, problem)
	if err != nil || problem != "" || d.GetSchedule().GetOverlap() {
		return err
	}
	return c.require(ErrOverlap, `SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM runs WHERE closed = 0 AND finished IS NULL AND project = $1 AND definition = $2)`,
		o.Project, d.GetName())
}

// Skip uses an occurrence up without a run.
func (s *Store) Skip(o *Occurrence, problem, by string) error {
	return s.library.write(func(c *connection) error {
		if err := o.use(c, problem); err != nil {
			return err
		}
		return s.note(c, by, "skipped definition", o.Project, o.Definition.GetName()+": "+problem)
	})
}

// Delayed says why an occurrence, which stays due, has not started its run yet.
func (s *Store) Delayed(o *Occurrence, problem string) error {
	return s.library.exec(`UPDATE definitions SET problem = $4 WHERE project = $1 AND name = $2 AND next_time = $3`,
		o.Project, o.Definition.GetName(), o.Definition.GetNextTime().AsTime(), problem)
}
