package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// lockLease is shorter than the longest pause.
const lockLease = 30 * time.Second

// lockKey is the key in Consul that holds the environment's locks.
type lockKey struct {
	value   []byte
	version uint64
}

// keyClient reaches the key through a function that has the scheduler play each call.
type keyClient struct {
	key  *lockKey
	call func(what string, do func() error) error
}

func (c keyClient) Read(context.Context) ([]byte, uint64, error) {
	var read lockKey
	err := c.call("read the locks", func() error {
		read = *c.key
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return read.value, read.version, nil
}

func (c keyClient) Swap(_ context.Context, value []byte, version uint64) (bool, error) {
	swapped := false
	err := c.call("swap the locks", func() error {
		swapped = c.key.version == version
		if swapped {
			*c.key = lockKey{value, version + 1}
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	return swapped, nil
}

// sharedLocks returns nil in a world with one record.
func (c *coordinator) sharedLocks() *locks.Settings {
	if c.world.lockKey == nil {
		return nil
	}
	call := func(what string, do func() error) error { return c.query(what, atPoll, do) }
	return &locks.Settings{Key: keyClient{c.world.lockKey, call}, Who: c.name, Lease: lockLease}
}

// rival is another record, which wants some locks for a while. It has the real keeper, and no fault strikes it.
type rival struct {
	scenario *scenario
	ticket   queue.Ticket
	// from is zero until it has the locks.
	from, until time.Time
}

func (w *world) planRivals() {
	if w.chance(0.6) {
		return
	}
	w.lockKey = &lockKey{}
	for i := range 3 {
		tag := pick(w.scheduler, "@lock:a", "@exclusive", "")
		r := &rival{scenario: &scenario{tags: []string{tag}}, ticket: queue.Ticket{ID: fmt.Sprint("rival", i+1), Locks: plan.Locks(tag), State: queue.Wanted}}
		w.rivals = append(w.rivals, r)
		holds := w.between(time.Second, 10*time.Second)
		w.after(w.outage(), func() { go r.live(w.newProcess(r.ticket.ID), holds) })
	}
}

func (r *rival) live(p *process, holds time.Duration) {
	call := func(what string, do func() error) error {
		return p.await(p.life, what, func(finish func(error)) { finish(do()) })
	}
	settings := locks.Settings{Key: keyClient{p.world.lockKey, call}, Who: p.name, Lease: lockLease}
	keeper := locks.NewKeeper(settings, "", r, time.Now, nil)
	for !p.dead() && !r.done() {
		keeper.Tend(p.life)
		if r.ticket.State == queue.Held && r.from.IsZero() {
			r.from = time.Now()
			r.until = r.from.Add(holds)
		}
		time.Sleep(settings.Poll())
	}
	keeper.Leave(p.life)
}

func (r *rival) done() bool { return !r.from.IsZero() && time.Now().After(r.until) }

func (r *rival) Review(string, time.Duration) (queue.Review, error) {
	if r.done() {
		return queue.Review{Dropped: []string{r.ticket.ID}}, nil
	}
	return queue.Review{Tickets: []queue.Ticket{r.ticket}}, nil
}

func (r *rival) Note(_ string, tickets []queue.Ticket) error {
	r.ticket = tickets[0]
	return nil
}

func (*rival) NoteRows(string, queue.RowNote) (bool, error) { return true, nil }

func (*rival) HoldUp(string, string) error { return nil }

// keptOtherRecordsOut lets a rival have a scenario's locks in the middle of it only after a fault, and only if the scenario does not pass.
func keptOtherRecordsOut(w *world, e ending) string {
	answered := w.account.where(func(h *handler) bool {
		_, tries := triesOf(e.recorded, h)
		return h.place == e.place && len(tries) > 0 && tries[len(tries)-1].GetResult() != nil
	})
	for _, r := range w.rivals {
		if r.from.IsZero() || !w.scenarioAt(e.place).excludes(r.scenario) {
			continue
		}
		w.reach("another record has a lock")
		beganBefore := slices.ContainsFunc(answered, func(h *handler) bool { return h.began.Before(r.until) })
		endedAfter := slices.ContainsFunc(answered, func(h *handler) bool { return h.ended.After(r.from) })
		if beganBefore && endedAfter && (e.passed || w.calm) {
			return fmt.Sprintf("%s had %q meanwhile", r.ticket.ID, r.ticket.Locks)
		}
	}
	return ""
}

func (r record) Review(scope string, grace time.Duration) (queue.Review, error) {
	return ask(r.coordinator, "review tickets", atPoll, func() (queue.Review, error) { return r.store.Tickets.Review(scope, grace) })
}

func (r record) Note(scope string, tickets []queue.Ticket) error {
	return r.query("note tickets", atRareChange, func() error {
		for _, ticket := range tickets {
			r.log("notes ticket %q in state %d: %s", ticket.Locks, ticket.State, ticket.Reason)
			if ticket.State == queue.Lost {
				r.world.reach("lock is lost to another record")
			}
		}
		return r.store.Tickets.Note(scope, tickets)
	})
}

func (r record) HoldUp(scope, reason string) error {
	return r.query("hold up tickets", atPoll, func() error { return r.store.Tickets.HoldUp(scope, reason) })
}

func (r record) Holders(ctx context.Context) ([]queue.TicketHolder, error) {
	if r.world.lockKey == nil {
		return nil, nil
	}
	return ask(r.coordinator, "list ticket holders", atPoll, func() ([]queue.TicketHolder, error) {
		return r.store.Tickets.Holders(context.WithoutCancel(ctx))
	})
}
