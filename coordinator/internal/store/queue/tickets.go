package queue

import (
	"context"
	"crypto/rand"
	"math"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// TicketState is how far a ticket is.
type TicketState int

// A ticket goes through its states in this order, and is deleted in any of them once nothing needs it.
const (
	Wanted TicketState = iota + 1
	Held
	Lost
)

// Uncontested is the horizon of a held ticket that no other record waits for.
const Uncontested = int64(math.MaxInt64)

// Ticket lets a record's scenarios with one set of locks run in an environment that other records use too.
// Those with no lock need one as well, to keep clear of @exclusive.
type Ticket struct {
	ID    string
	Locks plan.Locks
	State TicketState
	// Generation is the life of the shared board in which it was granted, and Granted is when.
	Generation string
	Granted    int64
	// Horizon is by when the waits of a new scenario must end. For a wanted ticket it is when the holders' waits do.
	Horizon int64
	// Reason says who is in the way, or why it was lost.
	Reason string

	// Run is one that uses it or asks for it, or 0. Wakes is when the last wait under it ends. Neither is stored.
	Run, Wakes int64
	// InUse says that a scenario which has begun has it. It is not stored either.
	InUse bool
}

// Handler names an overrun to other records.
type Handler struct {
	Team      string `json:"team"`
	Address   string `json:"address"`
	Execution string `json:"execution"`
	Startup   string `json:"startup"`
}

// Tickets keeps a record's side of the locks that it shares with other records.
type Tickets struct{ db *database.DB }

// NewTickets returns those in a database.
func NewTickets(db *database.DB) *Tickets { return &Tickets{db} }

func selectTickets(tx *database.Tx, scope string) ([]Ticket, error) {
	fields := func(t *Ticket) []any {
		return []any{&t.ID, &t.Locks, &t.State, &t.Generation, &t.Granted, &t.Horizon, &t.Reason}
	}
	return database.SelectAll(context.Background(), tx, fields,
		`SELECT id, locks, state, generation, granted, horizon, reason FROM tickets WHERE scope = $1 ORDER BY locks, granted`, scope)
}

// Review is the tickets of an environment, after those that nothing needs have been deleted.
type Review struct {
	Tickets []Ticket
	// Overruns holds the handlers that keep each ticket, by its id.
	Overruns map[string][]Handler
	// Dropped holds the ids of the deleted ones.
	Dropped []string
	// Woken holds the runs whose waits were ended, as their scenarios have lost their locks or must yield them.
	Woken []int64
	Rows  RowReview
}

// Review deletes the tickets that nothing needs. One that is held is first left for grace, if a scenario still asks for it.
// The one for scenarios with no lock stays until it is contested, so that they go on while Consul is away.
// A grace of zero spares neither.
func (s *Tickets) Review(scope string, grace time.Duration) (Review, error) {
	var r reviewer
	err := s.db.Decisions.Write(func(tx *database.Tx) error {
		r = reviewer{tx: tx, scope: scope, now: s.db.Now().UnixNano(), grace: int64(grace)}
		r.Overruns = map[string][]Handler{}
		if err := r.review(); err != nil {
			return err
		}
		if err := r.reviewRows(); err != nil {
			return err
		}
		return r.wakeForRows()
	})
	if err != nil {
		return Review{}, err
	}
	return r.Review, nil
}

type reviewer struct {
	Review
	tx                          *database.Tx
	scope                       string
	now, grace                  int64
	begun, overrunning, blocked []user
}

// user is some scenarios that have a ticket or ask for one.
type user struct {
	// ticket is empty if they are bound to none.
	ticket     string
	locks      plan.Locks
	run, wakes int64
	// handler is set for an overrun.
	handler Handler
}

func (u user) uses(t Ticket) bool {
	if u.ticket != "" {
		return u.ticket == t.ID
	}
	return u.locks == t.Locks && t.State != Lost
}

func (r *reviewer) review() error {
	if err := r.readParties(); err != nil {
		return err
	}
	for _, p := range r.begun {
		if p.ticket != "" {
			continue
		}
		// An earlier version has begun it.
		if err := want(r.tx, r.scope, p.locks, rand.Text()); err != nil {
			return err
		}
	}
	tickets, err := selectTickets(r.tx, r.scope)
	if err != nil {
		return err
	}
	for _, ticket := range tickets {
		if err := r.keepOrDrop(ticket); err != nil {
			return err
		}
	}
	return nil
}

// readParties reads the overruns after the scenarios: one that ends in between is then in both, and not in neither.
func (r *reviewer) readParties() (err error) {
	ctx := context.Background()
	fields := func(p *user) []any { return []any{&p.ticket, &p.locks, &p.run, &p.wakes} }
	r.begun, err = database.SelectAll(ctx, r.tx, fields, `SELECT ticket, locks, min(run), coalesce(max(wake_at), 0) FROM scenarios
		WHERE `+inEnvironment+` AND phase IN ($2, $3, $4) GROUP BY ticket, locks ORDER BY 4 DESC, 3`, r.scope, running, waiting, ready)
	if err != nil {
		return err
	}
	withHandler := func(p *user) []any {
		return append(fields(p), &p.handler.Team, &p.handler.Address, &p.handler.Execution, &p.handler.Startup)
	}
	r.overrunning, err = database.SelectAll(ctx, r.tx, withHandler, `SELECT ticket, locks, run, 0, team, address, execution, startup FROM overruns JOIN scenarios USING (run, ordinal)
		WHERE (SELECT scope FROM runs WHERE id = run) = $1 ORDER BY run, ordinal, execution`, r.scope)
	if err != nil {
		return err
	}
	r.blocked, err = database.SelectAll(ctx, r.tx, fields,
		`SELECT '', locks, run, 0 FROM lock_queue WHERE `+inEnvironment+` AND seen > $2 ORDER BY since`, r.scope, r.now-placeKept)
	return err
}

func (r *reviewer) keepOrDrop(ticket Ticket) error {
	users := r.begun
	switch ticket.State {
	case Wanted:
		users = slices.Concat(r.begun, r.blocked)
	case Held:
		users = slices.Concat(r.begun, r.overrunning)
		if r.grace > 0 && r.now-ticket.Granted < r.grace {
			users = append(users, r.blocked...)
		}
	}
	i := slices.IndexFunc(users, func(u user) bool { return u.uses(ticket) })
	if i < 0 && !r.spared(ticket) {
		r.Dropped = append(r.Dropped, ticket.ID)
		return r.tx.Do(`DELETE FROM tickets WHERE scope = $1 AND id = $2`, r.scope, ticket.ID)
	}
	if i >= 0 {
		ticket.Run = users[i].run
		ticket.Wakes = users[i].wakes
	}
	ticket.InUse = slices.ContainsFunc(r.begun, func(u user) bool { return u.uses(ticket) })
	for _, u := range r.overrunning {
		if u.uses(ticket) {
			r.Overruns[ticket.ID] = append(r.Overruns[ticket.ID], u.handler)
		}
	}
	r.Tickets = append(r.Tickets, ticket)
	if ticket.State == Held && ticket.Horizon != Uncontested {
		return r.yieldTicket(ticket)
	}
	if ticket.State != Lost {
		return nil
	}
	woken, err := database.SelectAll(context.Background(), r.tx, database.Column[int64],
		`UPDATE scenarios SET phase = $3, wake_at = NULL WHERE `+inEnvironment+` AND ticket = $2 AND wake_at IS NOT NULL RETURNING run`, r.scope, ticket.ID, ready)
	r.Woken = append(r.Woken, woken...)
	return err
}

func (r *reviewer) spared(ticket Ticket) bool {
	if ticket.State != Held || r.grace == 0 {
		return false
	}
	return ticket.Locks == "" && ticket.Horizon == Uncontested
}

// Note stores what the shared board says of some tickets. None goes back to an earlier state.
func (s *Tickets) Note(scope string, tickets []Ticket) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		for _, t := range tickets {
			err := tx.Do(`UPDATE tickets SET state = $3, generation = $4, granted = $5, horizon = $6, reason = $7 WHERE scope = $1 AND id = $2 AND state <= $3`,
				scope, t.ID, t.State, t.Generation, t.Granted, t.Horizon, t.Reason)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// HoldUp says why none of an environment's wanted tickets and reservations is granted.
func (s *Tickets) HoldUp(scope, reason string) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		const wanted = ` SET reason = $3 WHERE scope = $1 AND state = $2 AND reason <> $3`
		if err := tx.Do(`UPDATE tickets`+wanted, scope, Wanted, reason); err != nil {
			return err
		}
		return tx.Do(`UPDATE reservations`+wanted, scope, Wanted, reason)
	})
}

// TicketHolder is an open served run in an environment in which the record has tickets.
type TicketHolder struct {
	Scope string
	Run   int64
}

// Holders returns one for each such environment.
func (s *Tickets) Holders(ctx context.Context) ([]TicketHolder, error) {
	return database.SelectAll(ctx, s.db.Reader, func(h *TicketHolder) []any { return []any{&h.Scope, &h.Run} },
		`SELECT scope, min(id) FROM runs WHERE closed = 0 AND served = 1 AND scope IN (SELECT scope FROM tickets) GROUP BY scope`)
}
