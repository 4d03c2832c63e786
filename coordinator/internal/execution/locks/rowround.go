package locks

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/duration"
)

// rowRound is the part of a round that is about test data. It does no I/O.
type rowRound struct {
	*board
	Settings
	review queue.RowReview
	// reservations is what the record's are if the change is stored.
	reservations []queue.Reservation
	now          time.Time
	// size is that of the board's value, with the rows that this round has added.
	size int
	// returned holds the rows that people have given back since the record last looked.
	returned map[queue.RowID]bool
}

func newRowRound(b *board, size int, settings Settings, review queue.RowReview, now time.Time) *rowRound {
	return &rowRound{
		board: b, Settings: settings, review: review, reservations: slices.Clone(review.Reservations), now: now.UTC(), size: size,
		returned: map[queue.RowID]bool{},
	}
}

func (r *rowRound) owns(by *borrower) bool {
	return slices.ContainsFunc(r.reservations, func(own queue.Reservation) bool { return own.RunUID == by.ID })
}

func (r *rowRound) whoRuns(run int64) string { return fmt.Sprintf("run %d of %s", run, r.Who) }

// takeRoom says whether the board has room for some rows, and counts them if so.
func (r *rowRound) takeRoom(rows ...queue.RowID) bool {
	size := r.size
	for _, row := range rows {
		_, key := row.Split()
		size += len(row) + len(`"",`) + len(key) + len(`"":"a digest*",`)
	}
	if size > maxSize {
		return false
	}
	r.size = size
	return true
}

// settle puts the rows that are out or used up on the board, and lets go of those that the record's scenarios have finished with.
// Both are in one swap, so a row that goes out is never free in between.
func (r *rowRound) settle() {
	kept := rowsIn(r.Kept)
	loans := r.loans()
	r.restoreKept(kept, loans)
	for _, own := range r.review.Kept {
		if kept[own.Row] || r.returned[own.Row] {
			continue
		}
		// A row that is lent only moves. One for which there is no room is lent to nobody, as the board is full.
		if _, lent := loans[own.Row]; lent || r.takeRoom(own.Row) {
			r.keep(own.Row, queue.RowGroup{State: own.State, Who: r.whoRuns(own.Run), Reason: reasons[own.State], Since: own.Since.UTC()})
		}
	}
	for _, own := range r.reservations {
		if own.State != queue.Returned {
			continue
		}
		r.dropWish(own.ID)
		if by := r.borrower(own.RunUID); by != nil {
			by.release(own.ID)
		}
	}
}

// reasons stands in for the record's own, which may quote a step or a cell.
var reasons = map[queue.LoanState]string{queue.Out: "an outcome is unknown, or a clean-up did not pass; that run says which"}

// restoreKept decides on the rows that the record has seen out or used up, and that the board no longer has.
// Unless a person has given one back since, Consul has lost them or has gone back to a snapshot. Any record then puts them back.
func (r *rowRound) restoreKept(kept map[queue.RowID]bool, loans map[queue.RowID]loan) {
	seen := r.review.Shared
	sameLife := seen.Generation == r.Generation
	for _, group := range seen.Groups {
		if group.State == queue.Lent || group.Silent && sameLife {
			continue
		}
		for _, row := range group.Rows {
			_, lent := loans[row]
			switch {
			case kept[row], group.Silent && lent:
			case sameLife && r.Returns > seen.Returns:
				r.returned[row] = true
			case r.takeRoom(row):
				kept[row] = true
				r.keep(row, group)
			}
		}
	}
	if sameLife {
		r.Returns = max(r.Returns, seen.Returns)
	}
}

func (r *rowRound) dropWish(id string) {
	r.Wishes = slices.DeleteFunc(r.Wishes, func(w wish) bool { return w.ID == id })
}

// expire takes the places of silent runs in the queue, and has their rows count as out. Nobody takes those over.
func (r *rowRound) expire(silence func(id string) time.Duration) {
	for _, by := range r.Borrowers {
		if silence(by.ID) < r.Lease/4 || r.owns(by) {
			continue
		}
		r.Wishes = slices.DeleteFunc(r.Wishes, func(w wish) bool { return w.Borrower == by.ID })
		if silence(by.ID) >= r.Lease {
			by.Silent = true
		}
	}
}

// carryOver puts other runs' loans on a new board. They are out in a lease if their runs do not come back.
func (r *rowRound) carryOver(former []*borrower) {
	loans := r.loans()
	for _, by := range former {
		if r.borrower(by.ID) != nil || r.owns(by) {
			continue
		}
		carried := *by
		carried.Loans = map[string][]queue.RowID{}
		for id, rows := range by.Loans {
			if !slices.ContainsFunc(rows, func(row queue.RowID) bool { return loans[row].borrower != nil }) {
				carried.Loans[id] = rows
			}
		}
		r.Borrowers = append(r.Borrowers, &carried)
	}
}

// enter returns the borrower of a reservation, which it adds if the board has none.
func (r *rowRound) enter(own *queue.Reservation) *borrower {
	by := r.borrower(own.RunUID)
	if by == nil {
		by = &borrower{ID: own.RunUID, Since: r.now}
		r.Borrowers = append(r.Borrowers, by)
	}
	if by.Loans == nil {
		by.Loans = map[string][]queue.RowID{}
	}
	if by.Overruns == nil {
		by.Overruns = map[string][]queue.Handler{}
	}
	return by
}

// post checks that the board still has the rows of each reservation, and renews the runs that have one.
// watchful says that this process has had the board in sight, or has kept trying, since it last renewed.
func (r *rowRound) post(renew, watchful bool) {
	loans := r.loans()
	renewed := map[string]bool{}
	for i := range r.reservations {
		own := &r.reservations[i]
		if own.State > queue.Lost {
			continue
		}
		by := r.enter(own)
		if own.State == queue.Held {
			r.confirm(own, by, loans, watchful)
		}
		delete(by.Overruns, own.ID)
		if handlers := r.review.Overruns[own.ID]; handlers != nil {
			by.Overruns[own.ID] = handlers
		}
		if !renewed[by.ID] && (renew || by.Beat == 0 || by.Silent || own.State == queue.Wanted && r.now.Sub(by.Renewed) > r.renewEvery()) {
			renewed[by.ID] = true
			by.Beat++
			by.Renewed = r.now
			by.Silent = false
			by.Who = r.whoRuns(own.Run)
		}
	}
}

// confirm keeps a reservation only if nobody else can have had its rows meanwhile.
func (r *rowRound) confirm(own *queue.Reservation, by *borrower, loans map[queue.RowID]loan, watchful bool) {
	standing := slices.Equal(by.Loans[own.ID], own.Rows)
	if standing && own.Generation == r.Generation {
		return
	}
	lentSince := slices.ContainsFunc(own.Rows, func(row queue.RowID) bool {
		l, lent := loans[row]
		return r.LentMany || slices.Contains(r.Lent, row) || lent && l.reservation != own.ID
	})
	var why string
	switch {
	case own.Generation == r.Generation:
		why = fmt.Sprintf("nothing renewed it in Consul for %s, and somebody gave it back; or Consul has gone back to a snapshot", duration.Format(r.Lease))
	case lentSince:
		why = "Consul lost its data, and another run may have taken it"
	case !standing && !watchful:
		why = "Consul lost its data while nothing renewed it, so another run may have taken it"
	default:
		by.Loans[own.ID] = own.Rows
		own.Generation = r.Generation
		return
	}
	own.State = queue.Lost
	own.Reason = "the scenario lost its test data: " + why
}

// finish returns what the record must note once the board is stored, and whether that is anything.
func (r *rowRound) finish() (note queue.RowNote, changed bool) {
	r.dropIdle()
	r.noteOrigins()
	note = queue.RowNote{Revision: r.review.Revision, Shared: r.shared()}
	for i, own := range r.reservations {
		if own.State == queue.Returned || !own.Same(r.review.Reservations[i]) {
			note.Reservations = append(note.Reservations, own)
		}
	}
	if note.Reservations != nil {
		r.Notes++
	}
	for _, own := range r.review.Kept {
		if r.returned[own.Row] {
			note.GivenBack = append(note.GivenBack, own)
		}
	}
	return note, note.Reservations != nil || note.GivenBack != nil || !reflect.DeepEqual(note.Shared, r.review.Shared)
}

// shared is the board as the record keeps it. The record knows its own loans better.
func (r *rowRound) shared() queue.SharedRows {
	own := map[string]bool{}
	for _, reservation := range r.reservations {
		own[reservation.ID] = true
	}
	groups := slices.Clone(r.Kept)
	for _, by := range r.Borrowers {
		group := r.groupOf(by)
		for id, rows := range by.Loans {
			if !own[id] {
				group.Rows = append(group.Rows, rows...)
			}
		}
		if group.Rows != nil {
			slices.Sort(group.Rows)
			groups = append(groups, group)
		}
	}
	if len(groups) == 0 {
		return queue.SharedRows{}
	}
	shared := queue.SharedRows{Generation: r.Generation, Returns: r.Returns, Groups: groups}
	for row := range rowsIn(groups) {
		shared.Origins.Add(row, r.Origins[row])
	}
	return shared
}

// noteOrigins leaves the board with those of the rows that are not free. They come in the swap that grants a row,
// so a record that is granted the same row under another name learns of it before it begins.
func (r *rowRound) noteOrigins() {
	known := queue.Origins{}
	maps.Copy(known, r.review.Shared.Origins)
	for _, own := range r.review.Kept {
		known.Add(own.Row, own.Origin)
	}
	maps.Copy(known, r.Origins)
	loans := r.loans()
	for _, own := range r.reservations {
		for _, row := range own.Rows {
			if loans[row].reservation == own.ID {
				known.Add(row, own.Origins[row])
			}
		}
	}
	r.Origins = nil
	for row := range loans {
		r.Origins.Add(row, known[row])
	}
	for row := range rowsIn(r.Kept) {
		r.Origins.Add(row, known[row])
	}
}

// groupOf says how the rows of a borrower stand.
func (r *rowRound) groupOf(by *borrower) queue.RowGroup {
	switch {
	case by.Silent:
		return queue.RowGroup{State: queue.Out, Who: by.Who, Reason: "its run has stopped answering, so its clean-up may never have run", Since: by.Renewed, Silent: true}
	case r.looksSilent(by):
		return queue.RowGroup{State: queue.Lent, Who: by.Who, Reason: "its run seems to have stopped answering", Since: by.Renewed}
	}
	return queue.RowGroup{State: queue.Lent, Who: by.Who, Since: by.Since}
}

// looksSilent compares two machines' clocks, so nothing rests on it alone.
func (r *rowRound) looksSilent(by *borrower) bool { return r.now.Sub(by.Renewed) > r.Lease }
