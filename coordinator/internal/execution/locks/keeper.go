package locks

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// Lease is how long a record's tickets outlast its last process, once another record waits for them.
const Lease = time.Minute

// Key holds an environment's board.
type Key interface {
	Read(ctx context.Context) (value []byte, version uint64, err error)
	Swap(ctx context.Context, value []byte, version uint64) (swapped bool, err error)
}

// Tickets is the record's side.
type Tickets interface {
	Review(scope string, grace time.Duration) (queue.Review, error)
	Note(scope string, tickets []queue.Ticket) error
	HoldUp(scope, reason string) error
	NoteRows(scope string, note queue.RowNote) (noted bool, err error)
}

// RowRecord is the record's side for one who only looks at the test data, or gives a row back.
type RowRecord interface {
	ReviewRows(scope string, grace time.Duration) (queue.RowReview, error)
	NoteRows(scope string, note queue.RowNote) (noted bool, err error)
}

// Settings says where an environment's locks are shared.
type Settings struct {
	Key Key
	// Who names this record to the people who wait for it.
	Who string
	// Lease must be the same for all records.
	Lease time.Duration
	// MayBeRunning asks an instance about a handler. It is nil for a keeper that only gives tickets back.
	MayBeRunning func(ctx context.Context, address string, execution *stepv1.Execution) bool
}

func (s Settings) mayBeRunning(ctx context.Context, h queue.Handler) bool {
	return s.MayBeRunning(ctx, h.Address, &stepv1.Execution{Id: h.Execution, StartupId: h.Startup})
}

// Poll is the pause between two looks at the board.
func (s Settings) Poll() time.Duration { return s.Lease / 60 }

func (s Settings) grace() time.Duration      { return s.Lease / 12 }
func (s Settings) renewEvery() time.Duration { return s.Lease / 6 }

// lifeOf is how long an entry may be silent. One that only waits protects nothing, and loses no more than its place.
func (s Settings) lifeOf(e entry) time.Duration {
	if e.Held {
		return s.Lease
	}
	return s.Lease / 4
}

// trustFor is how long after a renewal steps are sent. The rest of the lease is for their handlers.
func (s Settings) trustFor() time.Duration { return s.Lease / 2 }

// Keeper tends one record's tickets in one environment. Each process of the record that works there has its own.
type Keeper struct {
	settings Settings
	scope    string
	record   Tickets
	now      func() time.Time
	woken    func(run int64)
	known    atomic.Pointer[knowledge]

	// turn is a lock on what follows. It is held across calls, and testing/synctest cannot see a goroutine wait for a mutex.
	turn    chan struct{}
	dropped []string
	watch   watch
}

// knowledge is the outcome of the latest look at the board.
type knowledge struct {
	tickets      []queue.Ticket
	reservations []queue.Reservation
	stalls       map[plan.Locks]string
	// renewed is when the latest renewal began, and looked when the latest look ended.
	renewed, looked time.Time
	err             error
	// away says that Consul has stopped answering while this process was watching.
	away bool
}

// NewKeeper returns a keeper that has not yet looked. It tells woken of the runs that have work because a ticket is lost, or rows have come free.
func NewKeeper(settings Settings, scope string, record Tickets, now func() time.Time, woken func(run int64)) *Keeper {
	k := &Keeper{settings: settings, scope: scope, record: record, now: now, woken: woken, turn: make(chan struct{}, 1)}
	k.known.Store(&knowledge{})
	return k
}

// Keep tends the tickets until ctx ends.
func (k *Keeper) Keep(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(k.settings.Poll()):
			k.Tend(ctx)
		}
	}
}

// Tend brings the tickets and the board in step once.
func (k *Keeper) Tend(ctx context.Context) { k.tend(ctx, k.settings.grace()) }

// Leave gives back every ticket that no scenario has.
func (k *Keeper) Leave(ctx context.Context) { k.tend(ctx, 0) }

// Refresh is Tend if the last look was long ago, as after a pause of the process.
func (k *Keeper) Refresh(ctx context.Context) {
	if age(k.known.Load().looked) > k.settings.renewEvery() {
		k.Tend(ctx)
	}
}

// Standing is whether a scenario that has begun may go on. It may if both fields are empty.
type Standing struct {
	// Lost says why it never may again, and Doubt why it may not for now.
	Lost, Doubt string
}

// Confirm returns the standing of a scenario that began under a ticket, and under a reservation unless that is empty.
// While those are being renewed it calls nothing.
func (k *Keeper) Confirm(ctx context.Context, ticket, reservation string) Standing {
	if standing := k.standing(ticket, reservation); standing == (Standing{}) {
		return standing
	}
	k.Tend(ctx)
	return k.standing(ticket, reservation)
}

func (k *Keeper) standing(ticket, reservation string) Standing {
	known := k.known.Load()
	if standing := k.standingOfTicket(known, ticket); standing != (Standing{}) || reservation == "" {
		return standing
	}
	return k.standingOfRows(known, reservation)
}

func (k *Keeper) standingOfRows(known *knowledge, id string) Standing {
	var reservation queue.Reservation
	if i := slices.IndexFunc(known.reservations, func(r queue.Reservation) bool { return r.ID == id }); i >= 0 {
		reservation = known.reservations[i]
	}
	switch {
	case reservation.State == queue.Held && age(known.renewed) < k.settings.trustFor():
		return Standing{}
	case reservation.State == queue.Lost:
		return Standing{Lost: reservation.Reason}
	case known.err != nil:
		return Standing{Doubt: known.err.Error()}
	case reservation.ID == "":
		return Standing{Lost: "the scenario lost its test data: the record no longer has it"}
	}
	return Standing{Doubt: "waits until its test data is renewed in Consul"}
}

func (k *Keeper) standingOfTicket(known *knowledge, id string) Standing {
	var ticket queue.Ticket
	if i := slices.IndexFunc(known.tickets, func(t queue.Ticket) bool { return t.ID == id }); i >= 0 {
		ticket = known.tickets[i]
	}
	if ticket.State == queue.Held && age(known.renewed) < k.settings.trustFor() {
		return Standing{}
	}
	// While Consul is away no ticket is granted or taken, and scenarios with no lock go on.
	away := known.away && age(known.looked) < k.settings.renewEvery()
	switch {
	case away && ticket.Locks == "" && ticket.State == queue.Held:
		return Standing{}
	case ticket.State == queue.Lost:
		return Standing{Lost: ticket.Reason}
	case known.err != nil:
		return Standing{Doubt: known.err.Error()}
	case ticket.ID == "":
		return Standing{Lost: "the scenario lost its locks: the record no longer has them"}
	case ticket.State == queue.Wanted:
		return Standing{Doubt: ticket.Reason}
	}
	return Standing{Doubt: "waits until its locks are renewed in Consul"}
}

// boardError is a failure of Consul, and not of the record.
type boardError struct{ error }

func (e boardError) Error() string {
	return "waits for Consul, which keeps the locks: " + e.error.Error()
}

func (e boardError) Unwrap() error { return e.error }

// ConsulFailure returns what Consul has answered, or nil if an error has another cause.
func ConsulFailure(err error) error {
	var failure boardError
	if errors.As(err, &failure) {
		return failure.error
	}
	return nil
}

func (k *Keeper) tend(ctx context.Context, grace time.Duration) {
	k.turn <- struct{}{}
	defer func() { <-k.turn }()
	next := *k.known.Load()
	if age(next.looked) > k.settings.trustFor() {
		k.watch.doze()
	}
	next.err = untilSwapped(func() (bool, error) { return k.try(ctx, grace, &next) })
	if ctx.Err() != nil {
		return
	}
	if next.err != nil {
		next.stalls = nil
		k.watch.interrupt()
		// The next look says it again.
		_ = k.record.HoldUp(k.scope, next.err.Error())
	}
	next.away = k.watch.watchful && ConsulFailure(next.err) != nil && !errors.Is(next.err, consul.ErrDenied)
	next.looked = time.Now()
	k.known.Store(&next)
}

// try reads the board before the record, and believes nothing new until its swap has shown that board to be the latest.
func (k *Keeper) try(ctx context.Context, grace time.Duration, next *knowledge) (done bool, err error) {
	began := time.Now()
	read, err := readBoard(ctx, k.settings.Key)
	if err != nil {
		return false, err
	}
	b := read.board
	k.watch.see(b)
	review, err := k.review(grace)
	if err != nil {
		return false, err
	}
	b.Entries = slices.DeleteFunc(b.Entries, func(e entry) bool { return slices.Contains(k.dropped, e.ID) })
	r := &round{
		board: b, Settings: k.settings, tickets: slices.Clone(review.Tickets), overruns: review.Overruns, now: k.now(),
		renew: age(next.renewed) >= k.settings.renewEvery(), watchful: k.watch.watchful, former: k.watch.formerWithin(k.settings.Lease),
	}
	found := k.askAboutOverruns(ctx, b, review.Tickets)
	r.expire(func(e entry) bool { return k.watch.silence(e.ID) >= k.settings.lifeOf(e) && !found.running[e.ID] })
	r.play()
	rows := newRowRound(b, len(read.value), k.settings, review.Rows, r.now)
	rows.carryOver(k.watch.formerBorrowers(b))
	rows.settle()
	rows.expire(k.watch.silence)
	rows.post(r.renew, r.watchful)
	rows.serve(r.tickets)
	note, rowsChanged := rows.finish()
	ticketsChanged := !slices.Equal(r.tickets, review.Tickets)
	swapped, err := read.swap(ctx, k.settings.Key, ticketsChanged || rowsChanged)
	if err != nil || !swapped {
		return false, err
	}
	k.watch.remember(b)
	k.dropped = nil
	if ticketsChanged {
		if err := k.record.Note(k.scope, r.tickets); err != nil {
			return false, err
		}
	}
	if rowsChanged {
		noted, err := k.record.NoteRows(k.scope, note)
		if err != nil || !noted {
			return false, err
		}
	}
	for _, run := range rows.woken() {
		k.woken(run)
	}
	next.tickets = r.tickets
	next.reservations = rows.reservations
	next.stalls = found.stalls
	if r.renew {
		next.renewed = began
		k.watch.watchful = true
	}
	return true, nil
}

func (k *Keeper) review(grace time.Duration) (queue.Review, error) {
	review, err := k.record.Review(k.scope, grace)
	if err != nil {
		return queue.Review{}, err
	}
	k.dropped = append(k.dropped, review.Dropped...)
	for _, run := range review.Woken {
		k.woken(run)
	}
	return review, nil
}

// age also goes by the wall clock, as the monotonic one stands still in a laptop that is closed.
func age(t time.Time) time.Duration { return max(time.Since(t), time.Since(t.Round(0))) }
