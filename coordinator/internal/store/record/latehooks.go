package record

import (
	"context"
	"errors"
	"slices"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A team may join a run late, when a step is handed on to it or moves to it. Its run-level
// hooks are then added to the run, and its before-run hooks get the next slot.

// JoinTeam adds a team's run-level hooks to the run and the copy of a claim, unless they are there.
// It returns the team's before-run hooks as they stand, or nil if it has none.
func (s *Store) JoinTeam(claim *Claim, team string, hooks []*recordv1.Plan) (*apiv1.ScenarioSummary, error) {
	var planned []*apiv1.ScenarioSummary
	err := s.decisions.write(func(c *connection) error {
		var err error
		planned, err = selectRunHooks(c, claim, team)
		if err != nil || planned != nil {
			return err
		}
		if err := s.planLate(c, claim, hooks); err != nil {
			return err
		}
		planned, err = selectRunHooks(c, claim, team)
		return err
	})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(planned, func(hooks *apiv1.ScenarioSummary) bool { return hooks.GetStage() == recordv1.Stage_STAGE_SET_UP })
	if i < 0 {
		return nil, nil
	}
	return planned[i], nil
}

func selectRunHooks(c *connection, claim *Claim, team string) ([]*apiv1.ScenarioSummary, error) {
	return selectAll(context.Background(), c, summaryFields, `SELECT `+summaryColumns+` FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND phase IN ($4, $5, $6, $7) AND scenarios.stage IN ($8, $9) AND name = $2 AND copy = $3`,
		claim.Run, team, claim.Copy, queued, running, ready, done, recordv1.Stage_STAGE_SET_UP, recordv1.Stage_STAGE_TEAR_DOWN)
}

func (s *Store) planLate(c *connection, claim *Claim, hooks []*recordv1.Plan) error {
	if err := checkClaim(c, claim); err != nil {
		return err
	}
	run, err := selectRun(context.Background(), c, claim.Run)
	if err != nil {
		return err
	}
	var next uint32
	if err := selectOne(context.Background(), c, column(&next), `SELECT max(ordinal) + 1 FROM plans WHERE run = $1`, claim.Run); err != nil {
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
		if p.GetStage() == recordv1.Stage_STAGE_SET_UP {
			phase = ready
		}
		if err := s.insertHooks(c, run, p, phase); err != nil {
			return err
		}
	}
	return nil
}

// insertHooks lets them have woken before any scenario has.
func (s *Store) insertHooks(c *connection, run *recordv1.Run, p *recordv1.Plan, phase recordv1.Phase) error {
	if err := s.insertPlans(c, run, []*recordv1.Plan{p}); err != nil {
		return err
	}
	return c.do(`INSERT INTO scenarios (run, ordinal, stage, phase, locks, quarantined, copy, woke) VALUES ($1, $2, $3, $4, '', 0, $5, -1)`,
		run.GetId(), p.GetOrdinal(), p.GetStage(), phase, p.GetCopy())
}

// AddPublishedHooks adds run-level hooks to a published run, unless their ordinal has a plan.
func (s *Store) AddPublishedHooks(run *recordv1.Run, p *recordv1.Plan) error {
	return s.decisions.write(func(c *connection) error {
		err := c.require(ErrNotFound, `SELECT 1 FROM plans WHERE run = $1 AND ordinal = $2`, run.GetId(), p.GetOrdinal())
		if errors.Is(err, ErrNotFound) {
			return s.insertHooks(c, run, p, queued)
		}
		return err
	})
}
