package locks

import (
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/duration"
)

// round works out one change to the board, and what the record's tickets are if that change is stored. It does no I/O.
type round struct {
	*board
	Settings
	tickets []queue.Ticket
	// overruns holds the handlers that keep each of them, by its id.
	overruns map[string][]queue.Handler
	// now is by the record's clock.
	now   time.Time
	renew bool
	// watchful says that this process has had the board in sight, or has kept trying, since it last renewed.
	watchful bool
	// former holds the entries of a board that Consul has lost, while their holders may still come back.
	former []entry
	// grantedBefore is what had been granted when the board was read.
	grantedBefore []plan.Locks
}

func (r *round) own(e entry) bool {
	return slices.ContainsFunc(r.tickets, func(t queue.Ticket) bool { return t.ID == e.ID })
}

// others leaves out this record's entries, whose conflicts the record settles itself.
func (r *round) others(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), r.own)
}

// forgetAfter is when a ticket that is in nobody's way is cleared off the board.
const forgetAfter = 30 * 24 * time.Hour

// expire removes the silent entries that are in this record's way. Until one is, its holder may come back and go on.
func (r *round) expire(silent func(entry) bool) {
	r.Entries = slices.DeleteFunc(r.Entries, func(e entry) bool {
		if r.own(e) || !silent(e) {
			return false
		}
		inTheWay := slices.ContainsFunc(r.tickets, func(t queue.Ticket) bool { return t.State != queue.Lost && conflict(t.Locks, e.Locks) })
		return inTheWay || r.now.Sub(e.Renewed) > forgetAfter
	})
}

func (r *round) play() {
	r.grantedBefore = slices.Clone(r.Granted)
	for i := range r.tickets {
		r.post(&r.tickets[i])
	}
	for i := range r.tickets {
		t := &r.tickets[i]
		if t.State == queue.Wanted {
			r.grantIfFree(t)
		}
		if t.State == queue.Held {
			r.limit(t)
		}
	}
}

// post puts a ticket on the board, or finds that it is lost.
func (r *round) post(t *queue.Ticket) {
	i := r.find(t.ID)
	standing := i >= 0 && r.Entries[i].Held
	if t.State == queue.Held && !standing {
		r.restoreOrLose(t)
	}
	if t.State == queue.Lost {
		r.Entries = slices.DeleteFunc(r.Entries, func(e entry) bool { return e.ID == t.ID })
		return
	}
	if i < 0 {
		i = len(r.Entries)
		r.Entries = append(r.Entries, entry{ID: t.ID, Locks: t.Locks})
	}
	e := &r.Entries[i]
	if t.State == queue.Held {
		e.Held = true
		t.Generation = r.Generation
	}
	e.Wakes = t.Wakes
	e.Overruns = r.overruns[t.ID]
	e.Ended = len(e.Overruns) > 0 && !t.InUse
	if !r.renew && e.Beat > 0 {
		return
	}
	e.Beat++
	e.Renewed = r.now
	e.Who = r.Who
	if t.Run != 0 {
		e.Who = fmt.Sprintf("run %d of %s", t.Run, r.Who)
	}
}

// restoreOrLose decides on a held ticket that the board does not have. It is kept only if nobody can have had its locks meanwhile.
func (r *round) restoreOrLose(t *queue.Ticket) {
	var why string
	switch {
	case t.Generation == r.Generation:
		why = fmt.Sprintf("nothing renewed it in Consul for %s, and another run took it; or Consul has gone back to a snapshot", duration.Format(r.Lease))
	case slices.ContainsFunc(r.grantedBefore, func(granted plan.Locks) bool { return conflict(t.Locks, granted) }):
		why = "Consul lost its data, and another run may have taken it"
	case t.Locks != "" && !r.watchful:
		why = "Consul lost its data while nothing renewed it, so another run may have taken it"
	default:
		r.noteGrant(t.Locks)
		return
	}
	t.State = queue.Lost
	t.Reason = fmt.Sprintf("the scenario lost %s: %s", named(t.Locks), why)
}

func (r *round) grantIfFree(t *queue.Ticket) {
	i := r.find(t.ID)
	if !r.Entries[i].Held {
		if holder := lastHolder(r.others(slices.Concat(r.Entries, r.former)), t.Locks); holder != nil {
			t.Horizon = holder.Wakes
			t.Reason = queue.BlockedBy(t.Locks, holder.Locks, holder.Who, true)
			return
		}
		if at, reason := r.horizon(t.Locks, r.others(r.Entries[:i])); at <= r.now.UnixNano() {
			t.Horizon = 0
			t.Reason = reason
			return
		}
	}
	r.Entries[i].Held = true
	r.noteGrant(t.Locks)
	t.State = queue.Held
	t.Generation = r.Generation
	t.Granted = r.now.UnixNano()
}

// limit keeps new scenarios from starving the other records. Those that asked later count only once the ticket has had its turn, or has nobody to use it.
func (r *round) limit(t *queue.Ticket) {
	rivals := r.Entries
	if t.Run != 0 && r.now.UnixNano()-t.Granted < int64(r.grace()) {
		rivals = r.Entries[:r.find(t.ID)]
	}
	t.Horizon, t.Reason = r.horizon(t.Locks, r.others(rivals))
}
