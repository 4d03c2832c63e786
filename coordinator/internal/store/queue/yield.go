package queue

import (
	"context"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A trial's hold is in nobody's way. It ends when a scenario of this record or of another needs its locks or its rows,
// when one waits for its turn at one of its teams, or when a run needs its copy of the environment.

// trialHold is a scenario of a trial that is held.
type trialHold struct {
	Claim
	teams string
}

// selectTrialHolds takes a condition on runs, in which $1 is arg.
func selectTrialHolds(tx *database.Tx, condition string, arg any) ([]*trialHold, error) {
	fields := func(h *trialHold) []any { return []any{&h.Run, &h.Ordinal, &h.version, &h.locks, &h.Ticket, &h.teams} }
	return database.SelectAll(context.Background(), tx, database.Pointers(fields),
		`SELECT run, ordinal, version, locks, ticket, teams FROM scenarios JOIN plans USING (run, ordinal) WHERE hold > 0 AND wake_at IS NOT NULL
		AND run IN (SELECT id FROM runs WHERE closed = 0 AND trial = 1 AND `+condition+`) ORDER BY run, ordinal`, arg)
}

// yield ends those of some holds that are in the way, and returns their runs.
func yield(tx *database.Tx, holds []*trialHold, now int64, reason string, inTheWay func(*trialHold) bool) (woken []int64, err error) {
	at := time.Unix(0, now)
	for _, h := range holds {
		if !inTheWay(h) {
			continue
		}
		if err := endWait(tx, &h.Claim, []*recordv1.Fact{engine.EndOfHold(reason, "", at)}, at, ErrNotHeld); err != nil {
			return nil, err
		}
		woken = append(woken, h.Run)
	}
	return slices.Compact(woken), nil
}

// yieldLocks ends the trials' holds that keep a scenario from its locks. It gets them after their clean-up.
func (a *arbiter) yieldLocks(needed plan.Locks) error {
	holds, err := selectTrialHolds(a.tx, `scope = $1`, a.scope)
	if err != nil {
		return err
	}
	woken, err := yield(a.tx, holds, a.now, "another scenario needed its locks", func(h *trialHold) bool { return needed.Conflict(h.locks) != "" })
	a.Woken = append(a.Woken, woken...)
	return err
}

// yieldRows ends the holds of those trials that have some rows.
func (a *arbiter) yieldRows(rows []*stockRow) error {
	holds, err := selectTrialHolds(a.tx, `environment = $1`, a.environment)
	if err != nil {
		return err
	}
	woken, err := yield(a.tx, holds, a.now, "another scenario needed its test data", func(h *trialHold) bool {
		return slices.ContainsFunc(rows, func(row *stockRow) bool { return row.holder == scenarioID{h.Run, h.Ordinal} })
	})
	a.Woken = append(a.Woken, woken...)
	return err
}

// yieldTurns ends the trials' holds at the teams of those that wait for their turn. The record does not say which of its teams one waits for.
func (t *claimer) yieldTurns() error {
	holds, err := selectTrialHolds(t.tx, `scope = $1`, t.scope)
	if err != nil || len(holds) == 0 {
		return err
	}
	lists, err := database.SelectAll(context.Background(), t.tx, database.Column[string],
		`SELECT teams FROM scenarios JOIN plans USING (run, ordinal) WHERE `+inEnvironment+` AND phase = $2 AND reason = $3`, t.scope, running, WaitsForTurn)
	if err != nil {
		return err
	}
	var wanted []string
	for _, teams := range lists {
		wanted = append(wanted, journal.SplitTeams(teams)...)
	}
	woken, err := yield(t.tx, holds, t.now, "another scenario waited for its turn at a team", func(h *trialHold) bool {
		return slices.ContainsFunc(journal.SplitTeams(h.teams), func(team string) bool { return slices.Contains(wanted, team) })
	})
	t.Woken = append(t.Woken, woken...)
	return err
}

// yieldTicket ends the trials' holds under a ticket that another record waits for.
func (r *reviewer) yieldTicket(ticket Ticket) error {
	holds, err := selectTrialHolds(r.tx, `scope = $1`, r.scope)
	if err != nil {
		return err
	}
	woken, err := yield(r.tx, holds, r.now, "a run elsewhere needed its locks", func(h *trialHold) bool { return h.Ticket == ticket.ID })
	r.Woken = append(r.Woken, woken...)
	return err
}

// YieldCopy ends the holds of the oldest trial that has any in an environment, and returns that run, or 0.
func (h *Holds) YieldCopy(environment string) (run int64, err error) {
	err = h.db.Decisions.Write(func(tx *database.Tx) error {
		run = 0
		holds, err := selectTrialHolds(tx, `environment = $1`, environment)
		if err != nil || len(holds) == 0 {
			return err
		}
		run = holds[0].Run
		_, err = yield(tx, holds, h.db.Now().UnixNano(), "another run needed its copy of the environment", func(h *trialHold) bool { return h.Run == run })
		return err
	})
	return run, err
}
