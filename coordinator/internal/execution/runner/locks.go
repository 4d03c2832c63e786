package runner

import (
	"context"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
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
	found, known := k.byScope.LoadOrStore(scope, locks.NewKeeper(*shared, scope, k.record.Tickets, k.record.Now, k.woken))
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

// confirmLocks waits until the scenario is known to have its locks, or to have lost them. It returns false if ctx ends first.
func (w *worker) confirmLocks(ctx context.Context) (bool, error) {
	if w.keeper == nil || w.locksLost {
		return true, nil
	}
	told := false
	for {
		standing := w.keeper.Confirm(ctx, w.claim.Ticket)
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
		if !sleep(ctx, w.Locks.Poll()) {
			return false, nil
		}
	}
}

func (w *worker) loseLocks(reason string) {
	w.locksLost = true
	w.state.LoseLocks(reason)
}
