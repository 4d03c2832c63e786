package queue

import (
	"context"
	"crypto/rand"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// readTickets gives the turn the tickets of its environment, if its run shares locks with other records.
func (t *claimer) readTickets() error {
	if !t.sharing {
		return nil
	}
	tickets, err := selectTickets(t.tx, t.scope)
	if err != nil {
		return err
	}
	t.tickets = map[plan.Locks]Ticket{}
	for _, ticket := range tickets {
		if ticket.State != Lost {
			t.tickets[ticket.Locks] = ticket
		}
	}
	plain := t.tickets[""]
	if plain.State != Held || plain.Horizon != Uncontested {
		t.locking = true
	}
	return nil
}

// askOtherRecords is for a scenario that nothing in its own record keeps from beginning.
func (a *arbiter) askOtherRecords(p party, c choice) (choice, error) {
	if a.sharing && p.borrows > 0 {
		return a.chooseOnBoard(p, c)
	}
	var err error
	c.reason, err = a.otherRecordsObject(p)
	return c, err
}

// otherRecordsObject says why the other records keep a scenario from beginning, or is empty. It asks for a ticket if there is none.
func (a *arbiter) otherRecordsObject(p party) (reason string, err error) {
	if !a.sharing {
		return "", nil
	}
	ticket, exists := a.tickets[p.locks]
	if !exists {
		return asking, a.askForTicket(p.locks)
	}
	if ticket.State != Held {
		return ticket.Reason, nil
	}
	if ticket.Horizon == Uncontested {
		return "", nil
	}
	inTime, err := a.waitsEndBefore(p, ticket.Horizon)
	if err != nil || inTime {
		return "", err
	}
	return ticket.Reason, nil
}

const asking = "asks Consul whether another run is in its way"

func (t *claimer) askForTicket(locks plan.Locks) error {
	id := rand.Text()
	t.tickets[locks] = Ticket{ID: id, Locks: locks, State: Wanted, Reason: asking}
	t.Asked = true
	return want(t.tx, t.scope, locks, id)
}

// assignTickets binds each claimed scenario to a ticket for good. One that began with none, as under an earlier version, waits for it before it sends more.
func (t *claimer) assignTickets() error {
	for _, claim := range t.Claims {
		if !t.sharing || claim.Ticket != "" {
			continue
		}
		if _, exists := t.tickets[claim.locks]; !exists {
			if err := t.askForTicket(claim.locks); err != nil {
				return err
			}
		}
		claim.Ticket = t.tickets[claim.locks].ID
		if err := t.tx.Do(`UPDATE scenarios SET ticket = $3 WHERE run = $1 AND ordinal = $2`, t.run, claim.Ordinal, claim.Ticket); err != nil {
			return err
		}
	}
	return nil
}

// want does nothing if the locks have a ticket that is not lost.
func want(tx *database.Tx, scope string, locks plan.Locks, id string) error {
	return tx.Do(`INSERT INTO tickets (scope, locks, id, state, reason) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		scope, locks, id, Wanted, asking)
}

// waitsEndBefore trusts the length that was worked out at the start of the run only for a no. A wait on the clock or the calendar may be days longer by now.
func (a *arbiter) waitsEndBefore(p party, at int64) (bool, error) {
	var waits int64
	if err := database.SelectOne(context.Background(), a.tx, database.Column(&waits), `SELECT waits FROM plans WHERE run = $1 AND ordinal = $2`, p.run, p.ordinal); err != nil {
		return false, err
	}
	if waits == 0 || waits >= at-a.now {
		return waits < at-a.now, nil
	}
	run := &recordv1.Run{}
	planned := &recordv1.Plan{}
	err := database.SelectOne(context.Background(), a.tx, []any{database.Message(run), database.Message(planned)},
		`SELECT runs.spec, plans.plan FROM runs JOIN plans ON plans.run = runs.id WHERE runs.id = $1 AND plans.ordinal = $2`, p.run, p.ordinal)
	if err != nil {
		return false, err
	}
	run.Submitted = timestamppb.New(time.Unix(0, a.now))
	fromNow, unknown := plan.Waiting(planned, run)
	return unknown == nil && int64(fromNow) < at-a.now, nil
}
