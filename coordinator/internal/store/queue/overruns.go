package queue

import (
	"context"
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Overrun is a handler that may still be running after its step has ended. It keeps its
// scenario's locks and its place under its team's cap, also after its run has finished.
type Overrun struct {
	Run     int64
	Ordinal uint32
	// Place is where its scenario is written. It is only for the people of Project.
	Project, Place string
	Team, Address  string
	Execution      *stepv1.Execution
}

// Describe names an overrun to a project. It gives away nothing of another but the number of its run.
func (o Overrun) Describe(project string) string {
	if o.Project != project {
		return fmt.Sprintf("a handler of team %s, in run %d of another project", o.Team, o.Run)
	}
	return fmt.Sprintf("a handler of team %s at %s, for %s of run %d", o.Team, o.Address, o.Place, o.Run)
}

// Overruns keeps the handlers that may still be running.
type Overruns struct{ db *database.DB }

// NewOverruns returns those in a database.
func NewOverruns(db *database.DB) *Overruns { return &Overruns{db} }

func selectOverruns(ctx context.Context, from database.Source, condition string, args ...any) ([]Overrun, error) {
	type row struct {
		Overrun
		plan *recordv1.Plan
	}
	rows, err := database.SelectAll(ctx, from, func(r *row) []any {
		r.Execution = &stepv1.Execution{}
		r.plan = &recordv1.Plan{}
		return []any{&r.Run, &r.Ordinal, &r.Project, &r.Team, &r.Address, &r.Execution.Id, &r.Execution.StartupId, &r.plan.Uri, &r.plan.Line, &r.plan.Name}
	}, `SELECT run, ordinal, project, team, address, execution, startup, uri, line, name
		FROM overruns JOIN plans USING (run, ordinal) JOIN runs ON id = run WHERE `+condition+` ORDER BY run, ordinal, execution`, args...)
	if err != nil {
		return nil, err
	}
	var overruns []Overrun
	for _, r := range rows {
		r.Place = plan.Place(r.plan)
		overruns = append(overruns, r.Overrun)
	}
	return overruns, nil
}

// OfRun returns those of a run.
func (s *Overruns) OfRun(ctx context.Context, run int64) ([]Overrun, error) {
	return selectOverruns(ctx, s.db.Reader, `run = $1`, run)
}

// All returns those of every run.
func (s *Overruns) All(ctx context.Context) ([]Overrun, error) {
	return selectOverruns(ctx, s.db.Reader, `run > 0`)
}

// End frees what a handler has kept, once it has returned or its instance is gone.
func (s *Overruns) End(o Overrun) error {
	return s.db.Decisions.Exec(`DELETE FROM overruns WHERE run = $1 AND ordinal = $2 AND execution = $3 AND startup = $4`,
		o.Run, o.Ordinal, o.Execution.GetId(), o.Execution.GetStartupId())
}

// Release frees what the handlers of a run have kept, on a person's word, and returns them.
func (s *Overruns) Release(run int64, by string) ([]Overrun, error) {
	var released []Overrun
	err := s.db.Decisions.Write(func(tx *database.Tx) error {
		var err error
		released, err = selectOverruns(context.Background(), tx, `run = $1`, run)
		if err != nil || released == nil {
			return err
		}
		if err := tx.Do(`DELETE FROM overruns WHERE run = $1`, run); err != nil {
			return err
		}
		return audit.NoteRun(tx, run, by, "released the handlers that overran in run")
	})
	return released, err
}

// Overrunning is an execution whose handler may still be running.
type Overrunning struct {
	Team string
	Sent *recordv1.Sent
}

func insertOverrun(tx *database.Tx, claim *Claim, queue string, o Overrunning) error {
	execution := o.Sent.GetExecution()
	return tx.Do(`INSERT INTO overruns (run, ordinal, execution, startup, address, team, queue) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		claim.Run, claim.Ordinal, execution.GetId(), execution.GetStartupId(), o.Sent.GetAddress(), o.Team, queue)
}

// Stall is the scenarios of a run with one set of locks, which an overrun keeps from beginning.
type Stall struct {
	Locks plan.Locks
	// borrows, unless it is 0, narrows them to those with the same requests for test data.
	borrows uint32
	By      Overrun
	// Row says that the overrun keeps a row that they need, and not a lock.
	Row bool
	// Avoidable says that another copy of the environment may still take them, or other rows may come back.
	Avoidable bool
	// Elsewhere says that the overrun is another record's. By is then empty.
	Elsewhere bool
}

// markAvoidableStalls finds the sets of locks that are stalled in only some of a run's copies.
func (t *claimer) markAvoidableStalls() {
	copies := map[kind]int{}
	for _, stall := range t.Stalls {
		if !stall.Avoidable {
			copies[kind{stall.Locks, stall.borrows}]++
		}
	}
	for i, stall := range t.Stalls {
		t.Stalls[i].Avoidable = copies[kind{stall.Locks, stall.borrows}] < t.copies
	}
}

// DropStalled ends the scenarios of a stall as not run, unless its overrun has ended.
func (s *Overruns) DropStalled(run int64, stall Stall, reason string) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		stands, err := tx.Exists(`SELECT 1 FROM overruns WHERE run = $1 AND ordinal = $2`, stall.By.Run, stall.By.Ordinal)
		if err != nil || !stands && !stall.Elsewhere {
			return err
		}
		return dropKind(tx, run, kind{stall.Locks, stall.borrows}, reason)
	})
}
