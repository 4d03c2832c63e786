package simulation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// rivalPatience is how long another record waits for a row, which may be out.
const rivalPatience = 3 * lockLease

// rivalBorrower is another record, which wants a row for a while. It has the real keeper. It may die with the row.
type rivalBorrower struct {
	world       *world
	ticket      queue.Ticket
	reservation queue.Reservation
	holds       time.Duration
	dies        bool
	// from is zero until it has the row, and until is zero for as long as it has.
	from, until time.Time
	// returned holds when a person gave back each row that it died with.
	returned map[queue.RowID]time.Time
}

func (w *world) planRivalBorrowers() {
	if w.lockKey == nil {
		return
	}
	a1 := queue.IDOfRow(accounts, "a1")
	a2 := queue.IDOfRow(accounts, "a2")
	a3 := queue.IDOfRow(accounts, "a3")
	for i := range 3 {
		name := fmt.Sprint("borrower", i+1)
		candidates := pick(w.scheduler, [][]queue.RowID{{a1, a2}}, [][]queue.RowID{{a3}}, [][]queue.RowID{{a1, a2}, {a3}})
		r := &rivalBorrower{
			world: w, returned: map[queue.RowID]time.Time{}, ticket: queue.Ticket{ID: name, State: queue.Wanted},
			reservation: queue.Reservation{ID: name, RunUID: name, State: queue.Wanted, Candidates: candidates},
			holds:       w.between(time.Second, 10*time.Second), dies: !w.calm && w.chance(0.15),
		}
		w.borrowers = append(w.borrowers, r)
		w.after(w.outage(), func() { go r.live(w.newProcess(name)) })
	}
}

func (r *rivalBorrower) live(p *process) {
	call := func(what string, do func() error) error {
		return p.await(p.life, what, func(finish func(error)) { finish(do()) })
	}
	settings := locks.Settings{Key: keyClient{p.world.lockKey, call}, Who: p.name, Lease: lockLease}
	keeper := locks.NewKeeper(settings, "", r, time.Now, func(int64) {})
	end := time.Now().Add(rivalPatience)
	for !p.dead() && time.Now().Before(end) {
		keeper.Tend(p.life)
		if r.reservation.State == queue.Held && r.from.IsZero() {
			r.from = time.Now()
			end = r.from.Add(r.holds)
			_ = call("takes its rows", r.noteTaken)
		}
		time.Sleep(settings.Poll())
	}
	if r.dies {
		return
	}
	r.until = time.Now()
	r.reservation.State = queue.Returned
	keeper.Leave(p.life)
}

func (r *rivalBorrower) noteTaken() error {
	w := r.world
	w.log(r.ticket.ID, "has %v", r.reservation.Rows)
	w.reach("another record has a row")
	for _, row := range r.reservation.Rows {
		if by, kept := w.data.kept[row]; kept && !w.data.revoked[row] {
			w.violate("out stays out", "%s got %s, which nobody has given back since %s had it", r.ticket.ID, row, by)
		}
	}
	return nil
}

func (r *rivalBorrower) Review(string, time.Duration) (queue.Review, error) {
	rows := queue.RowReview{Reservations: []queue.Reservation{r.reservation}}
	if r.reservation.State == queue.Returned {
		return queue.Review{Dropped: []string{r.ticket.ID}, Rows: rows}, nil
	}
	return queue.Review{Tickets: []queue.Ticket{r.ticket}, Rows: rows}, nil
}

func (r *rivalBorrower) Note(_ string, tickets []queue.Ticket) error {
	r.ticket = tickets[0]
	return nil
}

func (r *rivalBorrower) NoteRows(_ string, note queue.RowNote) (bool, error) {
	if note.Reservations != nil {
		r.reservation = note.Reservations[0]
	}
	return true, nil
}

func (*rivalBorrower) HoldUp(string, string) error { return nil }

// emptyRecord is that of a person on another machine.
type emptyRecord struct{}

func (emptyRecord) ReviewRows(string, time.Duration) (queue.RowReview, error) {
	return queue.RowReview{}, nil
}

func (emptyRecord) NoteRows(string, queue.RowNote) (bool, error) { return true, nil }

// giveBackOnBoard is one event. Its person does not wait to see whether a run that looks dead is.
func (w *world) giveBackOnBoard(row queue.RowID) error {
	atOnce := func(_ string, do func() error) error { return do() }
	settings := locks.Settings{Key: keyClient{w.lockKey, atOnce}, Who: "user", Lease: lockLease, MayBeRunning: w.mayBeRunning}
	rows := locks.Rows{Settings: settings, Scope: environment, Record: pick[locks.RowRecord](w.scheduler, w.admin.Tickets, emptyRecord{}), Now: time.Now}
	before, err := w.admin.Loans.List(context.Background(), environment, "")
	if err != nil {
		return err
	}
	impatient, cancel := context.WithCancel(context.Background())
	cancel()
	if err := rows.GiveBack(impatient, row); err != nil {
		return err
	}
	if slices.ContainsFunc(before, func(l queue.Loan) bool {
		return queue.IDOfRow(l.Set, l.Key) == row && l.State == queue.Lent && !l.Elsewhere
	}) {
		w.data.revoked[row] = true
	}
	for _, r := range w.borrowers {
		if r.dies && r.until.IsZero() && slices.Contains(r.reservation.Rows, row) {
			w.reach("a dead record's row is given back")
			r.givenBack(row)
		}
	}
	return nil
}

func (r *rivalBorrower) givenBack(row queue.RowID) {
	if _, known := r.returned[row]; !known {
		r.returned[row] = time.Now()
	}
}

func (w *world) mayBeRunning(_ context.Context, _ string, execution *stepv1.Execution) bool {
	return w.account.where(func(h *handler) bool { return h.request.GetExecution().GetId() == execution.GetId() && h.running() }) != nil
}

// keptItsRowsFromOtherRecords lets a rival have a scenario's row in the middle of it only after a person has taken that away, and only if the scenario does not pass.
func keptItsRowsFromOtherRecords(w *world, e ending) string {
	for _, r := range w.borrowers {
		for _, row := range r.reservation.Rows {
			until := cmp.Or(r.until, r.returned[row], time.Now())
			users := w.account.where(func(h *handler) bool {
				_, tries := triesOf(e.recorded, h)
				return h.place == e.place && slices.Contains(h.rows, row) && len(tries) > 0 && view.Last(tries).GetResult() != nil
			})
			beganBefore := slices.ContainsFunc(users, func(h *handler) bool { return h.began.Before(until) })
			endedAfter := slices.ContainsFunc(users, func(h *handler) bool { return h.ended.After(r.from) })
			if beganBefore && endedAfter && (e.passed || !w.data.revoked[row]) {
				return fmt.Sprintf("%s had %s meanwhile", r.ticket.ID, row)
			}
		}
	}
	return ""
}

func (r record) NoteRows(scope string, note queue.RowNote) (bool, error) {
	return ask(r.coordinator, "note rows", atChange, func() (bool, error) {
		noted, err := r.store.Tickets.NoteRows(scope, note)
		if !noted {
			return false, err
		}
		for _, reservation := range note.Reservations {
			r.log("notes the reservation of %s in state %d: %v %s", place{reservation.Run, reservation.Ordinal}, reservation.State, reservation.Rows, reservation.Reason)
		}
		return true, nil
	})
}
