package queue

import (
	"context"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A team may join a run late, when a step is handed on to it or moves to it. Its run-level
// hooks are then added to the run, and its before-run hooks get the next slot.

// JoinTeam adds a team's run-level hooks to the run and the copy of a claim, unless they are there.
// It returns the team's before-run hooks as they stand, or nil if it has none.
func (q *Queue) JoinTeam(claim *Claim, team string, hooks []*recordv1.Plan) (*journal.Summary, error) {
	var planned []journal.Summary
	err := q.db.Decisions.Write(func(tx *database.Tx) error {
		var err error
		planned, err = selectRunHooks(tx, claim, team)
		if err != nil || planned != nil {
			return err
		}
		if err := planLate(tx, claim, hooks); err != nil {
			return err
		}
		planned, err = selectRunHooks(tx, claim, team)
		return err
	})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(planned, func(hooks journal.Summary) bool { return hooks.Stage == recordv1.Stage_STAGE_SET_UP })
	if i < 0 {
		return nil, nil
	}
	return &planned[i], nil
}

func selectRunHooks(tx *database.Tx, claim *Claim, team string) ([]journal.Summary, error) {
	return journal.SelectSummaries(context.Background(), tx, `FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND phase IN ($4, $5, $6, $7) AND scenarios.stage IN ($8, $9) AND name = $2 AND copy = $3`,
		claim.Run, team, claim.Copy, queued, running, ready, done, recordv1.Stage_STAGE_SET_UP, recordv1.Stage_STAGE_TEAR_DOWN)
}

func planLate(tx *database.Tx, claim *Claim, hooks []*recordv1.Plan) error {
	if err := checkClaim(tx, claim); err != nil {
		return err
	}
	run, err := runs.Read(context.Background(), tx, claim.Run)
	if err != nil {
		return err
	}
	var next uint32
	if err := database.SelectOne(context.Background(), tx, database.Column(&next), `SELECT max(ordinal) + 1 FROM plans WHERE run = $1`, claim.Run); err != nil {
		return err
	}
	if run.GetLoad() != nil {
		// The scenarios that it has yet to make have their ordinals already.
		next = max(next, run.GetLoad().GetFirst()+maxSpawned)
	}
	for i, p := range hooks {
		p.Ordinal = next + uint32(i)
		p.Copy = claim.Copy
		phase := queued
		ticket := ""
		if p.GetStage() == recordv1.Stage_STAGE_SET_UP {
			phase = ready
			// A ticket of their own could stand behind another record's, which waits for the scenario that waits for them.
			ticket = claim.Ticket
		}
		if err := insertHooks(tx, run, p, phase, ticket); err != nil {
			return err
		}
	}
	return nil
}

// insertHooks stores them as having woken before any scenario, so that they get the next slot.
func insertHooks(tx *database.Tx, run *recordv1.Run, p *recordv1.Plan, phase recordv1.Phase, ticket string) error {
	if err := runs.InsertPlans(tx, run, []*recordv1.Plan{p}); err != nil {
		return err
	}
	return tx.Do(`INSERT INTO scenarios (run, ordinal, stage, phase, locks, quarantined, copy, woke, ticket) VALUES ($1, $2, $3, $4, '', 0, $5, -1, $6)`,
		run.GetId(), p.GetOrdinal(), p.GetStage(), phase, p.GetCopy(), ticket)
}
