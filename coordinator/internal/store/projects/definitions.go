package projects

import (
	"context"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// MaxDefinitions bounds those of one project.
const MaxDefinitions = 1000

// Definition is a named way to run a project's scenarios.
type Definition struct {
	Name string
	// Revision is 0 for one that has not been saved.
	Revision uint32
	// Spec says what to run, how and when. It is opaque to the store.
	Spec []byte
	// NextTime is zero for one that never runs by itself.
	NextTime time.Time
	// Problem says why the latest occurrence started no run.
	Problem string
}

const definitionColumns = `name, revision, spec, next_time, problem`

func definitionFields(d *Definition) []any {
	return []any{&d.Name, &d.Revision, &d.Spec, database.Time(&d.NextTime), &d.Problem}
}

// Definitions keeps the run definitions, and when each is due.
type Definitions struct{ db *database.DB }

// NewDefinitions returns those in a database.
func NewDefinitions(db *database.DB) *Definitions { return &Definitions{db} }

// Get returns one of a project's run definitions.
func (s *Definitions) Get(ctx context.Context, project, name string) (Definition, error) {
	var d Definition
	err := database.SelectOne(ctx, s.db.Reader, definitionFields(&d), `SELECT `+definitionColumns+` FROM definitions WHERE project = $1 AND name = $2`, project, name)
	return d, err
}

// List returns up to n of a project's run definitions, whose names come after one.
func (s *Definitions) List(ctx context.Context, project, after string, n int) ([]Definition, error) {
	return database.SelectAll(ctx, s.db.Reader, definitionFields,
		`SELECT `+definitionColumns+` FROM definitions WHERE project = $1 AND name > $2 ORDER BY name LIMIT $3`, project, after, n)
}

// Save stores the revision after d's own, with no problem.
func (s *Definitions) Save(project string, d Definition, by string) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := Check(tx, project); err != nil {
			return err
		}
		if err := saveRevision(tx, project, d); err != nil {
			return err
		}
		if err := tx.Require(database.ErrTooMany, `SELECT 1 WHERE (SELECT count(*) FROM definitions WHERE project = $1) <= $2`, project, MaxDefinitions); err != nil {
			return err
		}
		return audit.Note(tx, by, "saved definition", project, d.Name)
	})
}

func saveRevision(tx *database.Tx, project string, d Definition) error {
	if d.Revision == 0 {
		return tx.Must(database.ErrTaken, `INSERT INTO definitions (project, name, revision, spec, next_time) VALUES ($1, $2, 1, $3, $4) ON CONFLICT DO NOTHING`,
			project, d.Name, d.Spec, d.NextTime)
	}
	return tx.Must(database.ErrMovedOn, `UPDATE definitions SET revision = revision + 1, spec = $3, next_time = $4, problem = ''
		WHERE project = $1 AND name = $2 AND revision = CAST($5 AS BIGINT)`, project, d.Name, d.Spec, d.NextTime, d.Revision)
}

// Delete leaves the definition's runs as they are.
func (s *Definitions) Delete(project, name, by string) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Must(database.ErrNotFound, `DELETE FROM definitions WHERE project = $1 AND name = $2`, project, name); err != nil {
			return err
		}
		return audit.Note(tx, by, "deleted definition", project, name)
	})
}

// Occurrence is a time at which a definition is due. It can be used once.
type Occurrence struct {
	Project    string
	Definition Definition
	// Next is when the definition is due after this.
	Next time.Time
	// Overlap lets it start a run though the definition's last one is unfinished.
	Overlap bool
}

// Due returns the occurrences whose time has come. The caller sets their Next and Overlap, from the Spec.
func (s *Definitions) Due(ctx context.Context, now time.Time) ([]*Occurrence, error) {
	fields := func(o *Occurrence) []any { return append(definitionFields(&o.Definition), &o.Project) }
	return database.SelectAll(ctx, s.db.Reader, database.Pointers(fields), `SELECT `+definitionColumns+`, project FROM definitions WHERE next_time <= $1 ORDER BY next_time`, now)
}

// ErrOverlap says that a definition's last run has not finished.
var ErrOverlap = errors.New("the definition's previous run had not finished")

// Use uses an occurrence up, in the transaction that submits its run. It fails with [database.ErrMovedOn] if it has been used.
func (o *Occurrence) Use(tx *database.Tx) error {
	if err := o.advance(tx, ""); err != nil {
		return err
	}
	if o.Overlap {
		return nil
	}
	return tx.Require(ErrOverlap, `SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM runs WHERE closed = 0 AND finished IS NULL AND project = $1 AND definition = $2)`,
		o.Project, o.Definition.Name)
}

func (o *Occurrence) advance(tx *database.Tx, problem string) error {
	d := o.Definition
	return tx.Must(database.ErrMovedOn, `UPDATE definitions SET next_time = $5, problem = $6 WHERE project = $1 AND name = $2 AND revision = $3 AND next_time = $4`,
		o.Project, d.Name, d.Revision, d.NextTime, o.Next, problem)
}

// Skip uses an occurrence up without a run.
func (s *Definitions) Skip(o *Occurrence, problem, by string) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		if err := o.advance(tx, problem); err != nil {
			return err
		}
		return audit.Note(tx, by, "skipped definition", o.Project, o.Definition.Name+": "+problem)
	})
}

// Delayed says why an occurrence, which stays due, has not started its run yet.
func (s *Definitions) Delayed(o *Occurrence, problem string) error {
	return s.db.General.Exec(`UPDATE definitions SET problem = $4 WHERE project = $1 AND name = $2 AND next_time = $3`,
		o.Project, o.Definition.Name, o.Definition.NextTime, problem)
}
