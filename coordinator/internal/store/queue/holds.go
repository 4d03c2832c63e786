package queue

import (
	"context"
	"errors"
	"math"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A scenario that is held after a failure waits, so nobody has a claim on it. What a person decides goes straight into its journal,
// if that is still at the version that was judged. So of two decisions, or of one and the end of the hold, only one counts.

// ErrNotHeld says that the hold which a decision is about has ended.
var ErrNotHeld = errors.New("the scenario is not held")

// ErrOverrunning says that a handler of a scenario may still be running, beside which no step of it is tried again.
var ErrOverrunning = errors.New("a handler of the scenario may still be running")

// Holds takes the decisions on scenarios that are held after a failure.
type Holds struct{ db *database.DB }

// NewHolds returns those in a database.
func NewHolds(db *database.DB) *Holds { return &Holds{db} }

// Snapshot is a scenario at one version of its journal, without its secrets.
type Snapshot struct {
	*engine.State
	Run   *recordv1.Run
	claim *Claim
}

// Read returns a scenario to decide on, whether or not it is held.
func (h *Holds) Read(ctx context.Context, id int64, ordinal uint32) (Snapshot, error) {
	run, err := runs.Read(ctx, h.db.Reader, id)
	if err != nil {
		return Snapshot{}, err
	}
	claim := &Claim{Run: id, Ordinal: min(ordinal, math.MaxInt32)}
	err = database.SelectOne(ctx, h.db.Reader, []any{&claim.plan, &claim.Copy},
		`SELECT plan, copy FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND ordinal = $2`, id, claim.Ordinal)
	if err != nil {
		return Snapshot{}, err
	}
	state, err := replay(ctx, h.db.Reader, run, claim)
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{State: state, Run: run, claim: claim}, nil
}

// Continue makes a held scenario ready to go on with new steps. It uses the snapshot up.
func (h *Holds) Continue(s Snapshot, to *recordv1.Continued) error {
	hold := s.Scenario().GetHold()
	now := h.db.Now()
	if hold == nil || !now.Before(hold.GetUntil().AsTime()) {
		return ErrNotHeld
	}
	s.Continue(to, now)
	facts, _ := s.Unsaved()
	claim := s.claim
	return h.db.Decisions.Write(func(tx *database.Tx) error {
		if err := endWait(tx, claim, facts, now, ErrNotHeld); err != nil {
			return err
		}
		if err := tx.Require(ErrNotHeld, `SELECT 1 FROM runs WHERE id = $1 AND cancelled IS NULL`, claim.Run); err != nil {
			return err
		}
		if err := tx.Require(ErrOverrunning, `SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM overruns WHERE run = $1 AND ordinal = $2)`, claim.Run, claim.Ordinal); err != nil {
			return err
		}
		if err := tx.Do(`UPDATE scenarios SET hold = 0, continued = 1 WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal); err != nil {
			return err
		}
		if err := addTeams(tx, claim, facts); err != nil {
			return err
		}
		if err := countStepsAgain(tx, claim, s.Scenario()); err != nil {
			return err
		}
		return audit.NoteRun(tx, claim.Run, to.GetBy(), "continued a scenario in run")
	})
}

// End makes a held scenario ready to clean up.
func (h *Holds) End(s Snapshot, by string) error {
	if s.Scenario().GetHold() == nil {
		return ErrNotHeld
	}
	now := h.db.Now()
	return h.db.Decisions.Write(func(tx *database.Tx) error {
		if err := endWait(tx, s.claim, []*recordv1.Fact{engine.EndOfHold("it was given up", by, now)}, now, ErrNotHeld); err != nil {
			return err
		}
		return audit.NoteRun(tx, s.claim.Run, by, "ended a hold in run")
	})
}

// readHolds follows readRun. With --fail-fast nothing begins while a scenario is held or cleans up after that, as the run may yet stop.
func (t *claimer) readHolds() error {
	if !t.Holding {
		return nil
	}
	run, err := runs.Read(context.Background(), t.tx, t.run)
	if err != nil {
		return err
	}
	t.trial = run.GetTrial()
	if !run.GetFailFast() {
		return nil
	}
	t.paused, err = t.tx.Exists(`SELECT 1 FROM scenarios WHERE run = $1 AND hold > 0 AND quarantined = 0`, t.run)
	return err
}
