package locks

import (
	"context"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// A handler that has overrun may outlive every process of its record. So the board names it,
// and a record that waits for its ticket asks its instance before it takes the ticket away.

// overruns is what one look has found out about the handlers in this record's way.
type overruns struct {
	// running holds the ids of the entries with a handler that may still be running.
	running map[string]bool
	// stalls says, for each set of locks that only such handlers are in the way of, whose they are.
	stalls map[plan.Locks]string
}

func (k *Keeper) askAboutOverruns(ctx context.Context, b *board, tickets []queue.Ticket) overruns {
	found := overruns{running: map[string]bool{}, stalls: map[plan.Locks]string{}}
	if k.settings.MayBeRunning == nil {
		return found
	}
	for _, e := range b.Entries {
		own := slices.ContainsFunc(tickets, func(t queue.Ticket) bool { return t.ID == e.ID })
		inTheWay := slices.ContainsFunc(tickets, func(t queue.Ticket) bool { return t.State != queue.Lost && conflict(t.Locks, e.Locks) })
		if own || !inTheWay {
			continue
		}
		i := slices.IndexFunc(e.Overruns, func(h queue.Handler) bool { return k.settings.mayBeRunning(ctx, h) })
		if i < 0 {
			continue
		}
		found.running[e.ID] = true
		for _, t := range tickets {
			if e.Ended && t.State == queue.Wanted && conflict(t.Locks, e.Locks) {
				found.stalls[t.Locks] = fmt.Sprintf("a handler of team %s, for %s", e.Overruns[i].Team, e.Who)
			}
		}
	}
	return found
}

// Stalls names, for each set of locks that this record waits for, a handler of another record that has overrun and keeps it.
func (k *Keeper) Stalls() map[plan.Locks]string { return k.known.Load().stalls }
