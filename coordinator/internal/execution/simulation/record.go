package simulation

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// query has the scheduler make one call to the real store. A fault can strike before it, and between it and its answer.
func (c *coordinator) query(what string, weight float64, do func() error) error {
	w := c.world
	return c.await(context.Background(), what, func(finish func(error)) {
		c.mayFail(weight, "before "+what)
		c.whenAwake(func() {
			if w.strikes(queryLost, weight, c.name, what) {
				finish(driver.ErrBadConn)
				return
			}
			err := do()
			if !expected(err) {
				w.ok(fmt.Errorf("%s: %w", what, err))
			}
			if w.strikes(answerLost, weight, c.name, what) {
				err = driver.ErrBadConn
			}
			c.mayFail(weight, "after "+what)
			c.soon(func() { finish(err) })
		})
	})
}

// expected says whether an error is none, a fault, or one of the store's refusals.
func expected(err error) bool {
	return err == nil || database.Unavailable(err) || errors.Is(err, queue.ErrClaimLost) ||
		errors.Is(err, queue.ErrSeatLost) || errors.Is(err, queue.ErrHeld) || errors.Is(err, database.ErrNotFound)
}

// ask is query for a call that has a result.
func ask[T any](c *coordinator, what string, weight float64, do func() (T, error)) (T, error) {
	var result, none T
	err := c.query(what, weight, func() error {
		var err error
		result, err = do()
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// record passes each call on to a coordinator's store, through query.
type record struct{ *coordinator }

func (c *coordinator) record() runner.Record {
	r := record{c}
	return runner.Record{Queue: r, Waits: r, Seats: r, Overruns: r, Tickets: r, Coordinators: r, Journal: r, Spans: r, Runs: r, Now: c.store.Now}
}

func placeOf(claim *queue.Claim) place { return place{claim.Run, claim.Ordinal} }

func (r record) RunsWithWork(ctx context.Context) ([]int64, error) {
	return ask(r.coordinator, "look for work", atPoll, func() ([]int64, error) {
		return r.store.Queue.RunsWithWork(context.WithoutCancel(ctx))
	})
}

func (r record) DropShort(run int64, shortage queue.Shortage) error {
	return r.query(fmt.Sprint("drop those with no rows in run ", run), atChange, func() error { return r.store.Queue.DropShort(run, shortage) })
}

func (r record) ClaimIn(environment queue.Environment, run int64, most int, now time.Time) (queue.Turn, error) {
	r.mergeNudges(run)
	return ask(r.coordinator, fmt.Sprint("claim in run ", run), 4*atPoll, func() (queue.Turn, error) {
		turn, err := r.store.Queue.ClaimIn(environment, run, most, now)
		if err != nil {
			return turn, err
		}
		for _, claim := range turn.Claims {
			r.log("claims %s", placeOf(claim))
			r.world.noteClaim(claim)
		}
		return turn, nil
	})
}

// Load reads nothing. It goes through query so that the workers of one turn start one by one.
func (r record) Load(claim *queue.Claim) (*recordv1.Plan, []*recordv1.Fact, engine.Secrets, error) {
	err := r.query(fmt.Sprint("load ", placeOf(claim)), atChange, func() error { return nil })
	if err != nil {
		return nil, nil, engine.Secrets{}, err
	}
	return r.store.Queue.Load(claim)
}

// Expect does nothing, as there is one write at a time.
func (record) Expect() func() { return func() {} }

func (r record) Commit(claim *queue.Claim, change queue.Change) error {
	return r.query(fmt.Sprint("commit ", placeOf(claim)), atChange, func() error {
		err := r.store.Queue.Commit(claim, change)
		if err != nil {
			r.log("cannot commit %s: %v", placeOf(claim), err)
			r.world.reach("commit is refused")
			return err
		}
		r.log("commits %s: %s", placeOf(claim), describeChange(change))
		r.world.noteCommit(claim, change)
		return nil
	})
}

func (r record) JoinTeam(claim *queue.Claim, team string, hooks []*recordv1.Plan) (*journal.Summary, error) {
	return ask(r.coordinator, fmt.Sprint("join ", team, " for ", placeOf(claim)), atChange, func() (*journal.Summary, error) {
		r.world.reach("team joins late")
		return r.store.Queue.JoinTeam(claim, team, hooks)
	})
}

func (r record) LeaveToNewer(claim *queue.Claim) error {
	return r.query(fmt.Sprint("leave ", placeOf(claim)), atChange, func() error { return r.store.Queue.LeaveToNewer(claim) })
}

func (r record) Timers(ctx context.Context, scope queue.Scope, n int) ([]queue.Timer, error) {
	return ask(r.coordinator, "list timers", atPoll, func() ([]queue.Timer, error) {
		return r.store.Waits.Timers(context.WithoutCancel(ctx), scope, n)
	})
}

func (r record) Wake(timers []queue.Timer, now time.Time) ([]int64, []queue.Timer, error) {
	var early []queue.Timer
	runs, err := ask(r.coordinator, "wake", atChange, func() (runs []int64, err error) {
		runs, early, err = r.store.Waits.Wake(timers, now)
		return runs, err
	})
	if err != nil {
		return nil, nil, err
	}
	return runs, early, nil
}

func (r record) WakeOverdue(scope queue.Scope, before time.Time) ([]int64, error) {
	return ask(r.coordinator, "sweep", atPoll, func() ([]int64, error) { return r.store.Waits.WakeOverdue(scope, before) })
}

func (r record) Enqueue(claim *queue.Claim, team string, keep time.Duration) (queue.Seat, error) {
	return ask(r.coordinator, fmt.Sprint("queue ", placeOf(claim), " for ", team), atChange, func() (queue.Seat, error) {
		seat, err := r.store.Seats.Enqueue(claim, team, keep)
		if err != nil {
			return seat, err
		}
		r.log("queues %s for seat %v", placeOf(claim), seat)
		return seat, nil
	})
}

func (r record) Ahead(ctx context.Context, seat queue.Seat) (queue.Ahead, error) {
	return ask(r.coordinator, fmt.Sprint("look ahead of seat ", seat), atPoll, func() (queue.Ahead, error) {
		return r.store.Seats.Ahead(context.WithoutCancel(ctx), seat)
	})
}

func (r record) Keep(seat queue.Seat, keep time.Duration) error {
	return r.query(fmt.Sprint("keep seat ", seat), atRareChange, func() error {
		if err := r.store.Seats.Keep(seat, keep); err != nil {
			r.log("has lost seat %v", seat)
			r.world.reach("seat is lost")
			return err
		}
		r.log("keeps seat %v for %s", seat, keep)
		return nil
	})
}

func (r record) End(overrun queue.Overrun) error {
	what := fmt.Sprintf("end overrun %s on %s", overrun.Execution.GetId(), overrun.Execution.GetStartupId())
	end := func() error {
		r.log("frees what %s has kept", overrun.Execution.GetId())
		r.world.reach("overrun ends")
		return r.store.Overruns.End(overrun)
	}
	return r.share(context.Background(), what, func() error { return r.query(what, atChange, end) })
}

func (r record) DropStalled(run int64, stall queue.Stall, reason string) error {
	return r.query(fmt.Sprint("drop stalled in run ", run), atChange, func() error {
		r.log("drops the scenarios of run %d with locks %q", run, stall.Locks)
		return r.store.Overruns.DropStalled(run, stall, reason)
	})
}

// Servers is always 1 on SQLite. This counts as PostgreSQL does, so that the servers share a run.
func (r record) Servers() int { return r.world.servers }

func (r record) Void(scope queue.Scope) error {
	return r.query(fmt.Sprint("void claims in run ", scope), atChange, func() error { return r.store.Coordinators.Void(scope) })
}

func (r record) Reap(ctx context.Context) (int64, error) {
	return ask(r.coordinator, "reap", atPoll, func() (int64, error) {
		reaped, err := r.store.Coordinators.Reap(context.WithoutCancel(ctx))
		if reaped > 0 {
			r.log("takes over %d scenarios", reaped)
			r.world.reach("takeover")
		}
		return reaped, err
	})
}

func (r record) Scenario(ctx context.Context, run int64, ordinal uint32) (*recordv1.Scenario, error) {
	return ask(r.coordinator, fmt.Sprint("read ", place{run, ordinal}), atPoll, func() (*recordv1.Scenario, error) {
		return r.store.Journal.Scenario(context.WithoutCancel(ctx), run, ordinal)
	})
}

func (r record) HoldingInstances(ctx context.Context, run int64, copyNumber uint32, team string) ([]*recordv1.Instance, error) {
	return ask(r.coordinator, fmt.Sprint("find who holds run ", run), atPoll, func() ([]*recordv1.Instance, error) {
		return r.store.Journal.HoldingInstances(context.WithoutCancel(ctx), run, copyNumber, team)
	})
}

func (r record) Sources(ctx context.Context, run int64) ([]*recordv1.Source, error) {
	return ask(r.coordinator, fmt.Sprint("read sources of run ", run), atPoll, func() ([]*recordv1.Source, error) {
		return r.store.Runs.Sources(context.WithoutCancel(ctx), run)
	})
}

func (r record) SetUpFingerprints(ctx context.Context, run int64) (mask.Prints, error) {
	return ask(r.coordinator, fmt.Sprint("read fingerprints of run ", run), atChange, func() (mask.Prints, error) {
		return r.store.Spans.SetUpFingerprints(ctx, run)
	})
}
