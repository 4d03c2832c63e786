package record

import (
	"context"
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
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

// Summary returns what the API shows of an overrun.
func (o Overrun) Summary() *apiv1.Overrun {
	return &apiv1.Overrun{Run: o.Run, Ordinal: o.Ordinal, Place: o.Place, Team: o.Team, Address: o.Address}
}

// Describe names an overrun to a project. It gives away nothing of another but the number of its run.
func (o Overrun) Describe(project string) string {
	if o.Project != project {
		return fmt.Sprintf("a handler of team %s, in run %d of another project", o.Team, o.Run)
	}
	return fmt.Sprintf("a handler of team %s at %s, for %s of run %d", o.Team, o.Address, o.Place, o.Run)
}

func selectOverruns(ctx context.Context, from source, condition string, args ...any) ([]Overrun, error) {
	type row struct {
		Overrun
		plan *recordv1.Plan
	}
	rows, err := selectAll(ctx, from, func(r *row) []any {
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

// Overruns returns those of a run.
func (s *Store) Overruns(ctx context.Context, run int64) ([]Overrun, error) {
	return selectOverruns(ctx, s.reader, `run = $1`, run)
}

// AllOverruns returns those of every run.
func (s *Store) AllOverruns(ctx context.Context) ([]Overrun, error) {
	return selectOverruns(ctx, s.reader, `run > 0`)
}

// EndOverrun frees what a handler has kept, once it has returned or its instance is gone.
func (s *Store) EndOverrun(o Overrun) error {
	return s.decisions.exec(`DELETE FROM overruns WHERE run = $1 AND ordinal = $2 AND execution = $3 AND startup = $4`,
		o.Run, o.Ordinal, o.Execution.GetId(), o.Execution.GetStartupId())
}

// ReleaseOverruns frees what the handlers of a run have kept, on a person's word, and returns them.
func (s *Store) ReleaseOverruns(run int64, by string) ([]Overrun, error) {
	var released []Overrun
	err := s.decisions.write(func(c *connection) error {
		var err error
		released, err = selectOverruns(context.Background(), c, `run = $1`, run)
		if err != nil || released == nil {
			return err
		}
		if err := c.do(`DELETE FROM overruns WHERE run = $1`, run); err != nil {
			return err
		}
		return s.noteRun(c, run, by, "released the handlers that overran in run")
	})
	return released, err
}

// Overrunning is an execution whose handler may still be running.
type Overrunning struct {
	Team string
	Sent *recordv1.Sent
}

func insertOverrun(c *connection, claim *Claim, queue string, o Overrunning) error {
	execution := o.Sent.GetExecution()
	return c.do(`INSERT INTO overruns (run, ordinal, execution, startup, address, team, queue) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		claim.Run, claim.Ordinal, execution.GetId(), execution.GetStartupId(), o.Sent.GetAddress(), o.Team, queue)
}

// Stall is the scenarios of a run with one set of locks, which an overrun keeps from beginning.
type Stall struct {
	Locks plan.Locks
	By    Overrun
	// Avoidable says that another copy of the environment may still take them.
	Avoidable bool
}

// markAvoidableStalls finds the sets of locks that are stalled in only some of a run's copies.
func (t *claimer) markAvoidableStalls() {
	copies := map[plan.Locks]int{}
	for _, stall := range t.Stalls {
		copies[stall.Locks]++
	}
	for i, stall := range t.Stalls {
		t.Stalls[i].Avoidable = copies[stall.Locks] < t.copies
	}
}

// DropStalled ends the scenarios of a stall as not run, unless its overrun has ended.
func (s *Store) DropStalled(run int64, stall Stall, reason string) error {
	return s.decisions.write(func(c *connection) error {
		stands, err := c.exists(`SELECT 1 FROM overruns WHERE run = $1 AND ordinal = $2`, stall.By.Run, stall.By.Ordinal)
		if err != nil || !stands {
			return err
		}
		err = c.do(`UPDATE scenarios SET phase = $4, status = $5, reason = $6
			WHERE run = $1 AND phase = $2 AND locks = $3 AND stage = (SELECT stage FROM runs WHERE id = $1)`,
			run, queued, stall.Locks, done, recordv1.Status_STATUS_NOT_RUN, reason)
		if err != nil {
			return err
		}
		return c.do(`DELETE FROM lock_queue WHERE run = $1 AND locks = $2`, run, stall.Locks)
	})
}
