package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/sleep"
)

// keepers holds a process's keeper for each environment whose locks are shared. They outlive the jobs, as locks are held through waits.
type keepers struct {
	ctx     context.Context
	stop    context.CancelFunc
	record  Record
	woken   func(run int64)
	running sync.WaitGroup
	// byScope maps the name of an environment to its *locks.Keeper.
	byScope sync.Map
}

func newKeepers(ctx context.Context, record Record, woken func(run int64)) *keepers {
	k := &keepers{record: record, woken: woken}
	k.ctx, k.stop = context.WithCancel(ctx)
	return k
}

// of returns nil for a job whose locks are only the record's.
func (k *keepers) of(j *Job) *locks.Keeper {
	shared := j.Copies[0].Locks
	if shared == nil {
		return nil
	}
	scope := j.Run.GetEnvironment()
	settings := *shared
	settings.MayBeRunning = j.Copies[0].Mesh.MayBeRunning
	found, known := k.byScope.LoadOrStore(scope, locks.NewKeeper(settings, scope, k.record.Tickets, k.record.Now, k.woken))
	keeper := found.(*locks.Keeper)
	if !known {
		k.running.Go(func() { keeper.Keep(k.ctx) })
	}
	return keeper
}

func (k *keepers) close() {
	k.stop()
	k.running.Wait()
}

// adoptTickets opens a run in each environment whose tickets this process does not renew yet, though all of its runs may only wait.
func (p *Pool) adoptTickets() error {
	holders, err := p.Record.Tickets.Holders(p.ctx)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if _, kept := p.keepers.byScope.Load(holder.Scope); !kept {
			p.Nudge(holder.Run)
		}
	}
	return nil
}

// dropStalledElsewhere gives up the scenarios that another record's overrun has kept from their locks for too long.
func (j *Job) dropStalledElsewhere(turn queue.Turn) error {
	if j.keeper == nil || len(turn.Blocked) == 0 {
		j.stalledSince = nil
		return nil
	}
	patience := j.Run.GetTeamWait().AsDuration()
	stalls := j.keeper.Stalls()
	since := map[plan.Locks]time.Time{}
	for _, kept := range slices.Sorted(maps.Keys(stalls)) {
		since[kept] = cmp.Or(j.stalledSince[kept], time.Now())
		if time.Since(since[kept]) < patience {
			continue
		}
		reason := fmt.Sprintf("for %s, a lock was kept by %s, which has overrun and may still be running. "+
			"If it does nothing more, restart that team, or use 'stepmesh release' on the machine of that run", duration.Format(patience), stalls[kept])
		if err := j.record.Overruns.DropStalled(j.Run.GetId(), queue.Stall{Locks: kept, Elsewhere: true}, reason); err != nil {
			return err
		}
	}
	j.stalledSince = since
	return nil
}

// confirmLocks waits until the scenario is known to have its locks, or to have lost them. It returns false if ctx ends first.
func (w *worker) confirmLocks(ctx context.Context) (bool, error) {
	if w.keeper == nil || w.locksLost {
		return true, nil
	}
	told := false
	for {
		standing := w.keeper.Confirm(ctx, w.claim.Ticket, w.claim.Reservation)
		switch {
		case ctx.Err() != nil:
			return false, nil
		case standing.Lost != "":
			w.loseLocks(standing.Lost)
			return true, nil
		case standing.Doubt == "":
			return true, nil
		case w.cancelled.Err() != nil:
			w.loseLocks("the run was cancelled, and the scenario " + standing.Doubt)
			return true, nil
		}
		if !told {
			told = true
			if err := w.tellHoldup(standing.Doubt); err != nil {
				return false, err
			}
		}
		if !sleep.For(ctx, w.Locks.Poll()) {
			return false, nil
		}
	}
}

func (w *worker) loseLocks(reason string) {
	w.locksLost = true
	w.state.LoseLocks(reason)
}
