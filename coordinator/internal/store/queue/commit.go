package queue

import (
	"errors"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ErrClaimLost says that another coordinator has taken the scenario over.
var ErrClaimLost = errors.New("the claim on the scenario has passed to another coordinator")

// ErrSeatLost says that an execution was not committed, as its place under its team's cap has run out. The claim stands.
var ErrSeatLost = errors.New("the place under the team's cap has run out")

// Change is one commit to a scenario.
type Change struct {
	Facts []*recordv1.Fact
	// Secrets replaces the scenario's secrets, unless it is nil.
	Secrets *engine.Secrets
	// Phase is running to keep the claim. Any other gives it up.
	Phase recordv1.Phase
	// Ended is the scenario, if the phase is done. Fingerprints are those of its secrets.
	Ended        *recordv1.Scenario
	Fingerprints mask.Prints
	// SecretsLost says that the secrets of a scenario that has ended could not be read.
	SecretsLost bool
	// RowsInDoubt, unless empty, is why all rows of a scenario that has ended stay out, whatever its journal says.
	RowsInDoubt string
	// WakeAt and Deadline are for a scenario that waits.
	WakeAt, Deadline time.Time
	// Hold is the number of the hold that the scenario is in, or cleans up after, or 0.
	Hold uint32
	// HeldUp says why a scenario that stays running does not get on.
	HeldUp string
	// Seated keeps the scenario's place in a team's queue.
	Seated bool
	// Overruns holds the executions that the facts end, and whose handlers may still be running.
	Overruns []Overrunning
	// StopRun, unless empty, is the reason to drop the scenarios that have not begun.
	StopRun string
}

// Expect says that a goroutine will commit step after step, until it calls done. Other commits then wait a moment for its own.
func (q *Queue) Expect() (done func()) { return q.db.Commits.Expect() }

// Commit makes a change durable, if the claim still stands.
func (q *Queue) Commit(claim *Claim, change Change) error {
	next, err := q.prepare(claim, change)
	if err != nil {
		return err
	}
	switch {
	case change.StopRun != "" || next.returnsRows:
		return q.db.Decisions.Write(next.write)
	case q.db.Shared() && next.onlyAppends():
		return q.db.Commits.WriteBatchable(next.write, &next.entry)
	}
	return q.db.Commits.Write(next.write)
}

// commit is a change that is ready to be written. Most often that takes only its entry.
type commit struct {
	change Change
	entry  entry
	// sealedFingerprints is nil unless the change has some.
	sealedFingerprints []byte

	updatesScenario, replans, leavesSeat, needsSeat, returnsRows bool
}

// prepare moves a claim on to its next version, and returns what must be written for that.
func (q *Queue) prepare(claim *Claim, change Change) (*commit, error) {
	e, err := newEntry(claim, change.Facts)
	if err != nil {
		return nil, err
	}
	next := &commit{
		change:          change,
		entry:           e,
		updatesScenario: change.Phase != running || change.Secrets != nil || change.HeldUp != "" || claim.heldUp,
		replans:         slices.ContainsFunc(change.Facts, func(fact *recordv1.Fact) bool { return fact.GetReplanned() != nil }),
		leavesSeat:      claim.seated && !change.Seated,
		returnsRows:     change.Phase == done && claim.borrows > 0,
		needsSeat:       change.Seated && slices.ContainsFunc(change.Facts, func(fact *recordv1.Fact) bool { return fact.GetSent() != nil }),
	}
	if change.Fingerprints != nil {
		next.sealedFingerprints, err = q.db.Vault.Seal(change.Fingerprints)
		if err != nil {
			return nil, err
		}
	}
	if change.SecretsLost {
		// No key opens this, so spans that come late are refused. They could not be masked.
		next.sealedFingerprints = []byte("lost")
	}
	if change.Phase == done {
		claim.sealed = nil
	} else if change.Secrets != nil {
		claim.sealed, err = q.db.Vault.Seal(change.Secrets)
		if err != nil {
			return nil, err
		}
	}
	claim.version++
	claim.heldUp = change.HeldUp != ""
	claim.seated = claim.seated && change.Seated
	return next, nil
}

// onlyAppends says that write would add one row to the journal, and do nothing else.
func (c *commit) onlyAppends() bool {
	return !c.updatesScenario && !c.replans && !c.leavesSeat && !c.needsSeat && c.entry.largeEvidence == nil &&
		c.sealedFingerprints == nil && len(c.change.Overruns) == 0 && c.change.StopRun == ""
}

func (c *commit) write(tx *database.Tx) error {
	claim := c.entry.claim
	if c.updatesScenario {
		if err := updateScenario(tx, claim, c.change); err != nil {
			return err
		}
	}
	if err := c.entry.write(tx); err != nil {
		return err
	}
	if c.needsSeat {
		// Whoever takes the execution over sends it without asking for a seat.
		if err := tx.Require(ErrSeatLost, `SELECT 1 FROM seats WHERE run = $1 AND ordinal = $2 AND expires > $3`, claim.Run, claim.Ordinal, tx.Now()); err != nil {
			return err
		}
	}
	if c.replans {
		if err := addTeams(tx, claim, c.change.Facts); err != nil {
			return err
		}
	}
	if c.sealedFingerprints != nil {
		err := tx.Do(`INSERT INTO prints (run, ordinal, taken, data) VALUES ($1, $2, $3, $4)`, claim.Run, claim.Ordinal, tx.Now(), c.sealedFingerprints)
		if err != nil {
			return err
		}
	}
	for _, overrun := range c.change.Overruns {
		if err := insertOverrun(tx, claim, claim.queue(overrun.Team), overrun); err != nil {
			return err
		}
	}
	if c.returnsRows {
		if err := returnRows(tx, claim, c.change); err != nil {
			return err
		}
	}
	if c.leavesSeat {
		if err := leaveSeat(tx, claim); err != nil {
			return err
		}
	}
	if c.change.StopRun != "" {
		return dropQueue(tx, claim.Run, c.change.StopRun)
	}
	return nil
}

func updateScenario(tx *database.Tx, claim *Claim, change Change) error {
	var ended time.Time
	var took time.Duration
	attempts := change.Ended.GetAttempts()
	last := view.Last(attempts)
	if last != nil {
		ended = last.GetEnded().AsTime()
		took = ended.Sub(attempts[0].GetStarted().AsTime())
	}
	return tx.Must(ErrClaimLost, `UPDATE scenarios SET phase = $4, status = $5, version = $6, wake_at = $7, deadline = $8, secrets = $9, reason = $10,
		ended = $11, took = $12, attempts = $13, passing = $14, unsettled = $15, build = $16, cut = CASE WHEN $17 = 1 THEN 1 ELSE cut END,
		hold = $18, continued = CASE WHEN $19 = 1 THEN 1 ELSE continued END WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
		claim.Run, claim.Ordinal, claim.epoch, change.Phase, change.Ended.GetStatus(), claim.version, change.WakeAt, change.Deadline, claim.sealed, change.HeldUp,
		ended, took, len(attempts), view.Passing(last), view.Unsettled(last), view.Build(last), view.CutShort(change.Ended), change.Hold, view.Continued(change.Ended))
}

// addTeams lets a team that has taken a step over, or that an edit has brought in, find the scenario.
func addTeams(tx *database.Tx, claim *Claim, facts []*recordv1.Fact) error {
	for _, fact := range facts {
		for _, team := range plan.Teams(slices.Concat(fact.GetReplanned().GetSteps(), fact.GetContinued().GetSteps())) {
			if err := tx.Do(`INSERT INTO marks (run, mark) VALUES ($1, $2) ON CONFLICT DO NOTHING`, claim.Run, runs.TeamMark(team)); err != nil {
				return err
			}
			err := tx.Do(`UPDATE plans SET teams = teams || $3 WHERE run = $1 AND ordinal = $2 AND teams NOT LIKE $4`,
				claim.Run, claim.Ordinal, team+",", "%,"+team+",%")
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// countStepsAgain keeps the length of a scenario true after an edit.
func countStepsAgain(tx *database.Tx, claim *Claim, s *recordv1.Scenario) error {
	if !view.Continued(s) {
		return nil
	}
	length := len(view.Written(view.Last(s.GetAttempts()).GetSteps()))
	return tx.Do(`UPDATE plans SET steps = $3 WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal, length)
}
