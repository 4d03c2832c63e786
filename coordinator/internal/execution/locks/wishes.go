package locks

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// A wish gets all of its rows in a swap in which its record has the ticket for its locks, or it gets none.
// While it waits, one free row for each of its roles is set aside from later wishes. So it is not starved,
// and as nobody waits for a later wish there is no deadlock.

// serving goes through the wishes in order.
type serving struct {
	*rowRound
	loans map[queue.RowID]loan
	kept  map[queue.RowID]bool
	// aside holds who waits for each row that is set aside.
	aside map[queue.RowID]string
	// contested holds the ids of the reservations whose rows are waited for.
	contested map[string]bool
}

// serve grants the record's wishes whose turn it is. It returns with the others on the board, and their reasons noted.
func (r *rowRound) serve(tickets []queue.Ticket) {
	wanted := r.postWishes()
	s := &serving{rowRound: r, aside: map[queue.RowID]string{}, contested: map[string]bool{}}
	if len(r.Wishes) > 0 {
		s.loans = r.loans()
		s.kept = rowsIn(r.Kept)
	}
	for _, w := range slices.Clone(r.Wishes) {
		rows, due := dataset.Assign(s.free(w))
		own := wanted[w.ID]
		if own != nil && due && holds(tickets, w.Locks) {
			s.grant(own, rows)
			continue
		}
		if own != nil {
			own.Due = due
			own.Reason = s.obstacle(w, own.Names, due)
		}
		s.wait(w, rows)
	}
	for i := range r.reservations {
		own := &r.reservations[i]
		own.Contested = s.contested[own.ID]
	}
}

func holds(tickets []queue.Ticket, locks plan.Locks) bool {
	return slices.ContainsFunc(tickets, func(t queue.Ticket) bool { return t.Locks == locks && t.State == queue.Held })
}

// postWishes returns the record's reservations that wait on the board, by id.
func (r *rowRound) postWishes() map[string]*queue.Reservation {
	wanted := map[string]*queue.Reservation{}
	for i := range r.reservations {
		own := &r.reservations[i]
		if own.State != queue.Wanted {
			continue
		}
		by := r.enter(own)
		if rows := by.Loans[own.ID]; len(rows) == len(own.Candidates) {
			// A process has stored the grant, and has not noted it.
			r.noteGranted(own, rows)
			continue
		}
		by.release(own.ID)
		w := wish{ID: own.ID, Borrower: own.RunUID, Locks: own.Locks, Candidates: own.Candidates}
		place := slices.IndexFunc(r.Wishes, func(other wish) bool { return other.ID == own.ID })
		switch {
		case place >= 0:
			r.Wishes[place] = w
		case r.takeRoom(slices.Concat(own.Candidates...)...):
			r.Wishes = append(r.Wishes, w)
		default:
			r.refuse(own)
			continue
		}
		wanted[own.ID] = own
	}
	return wanted
}

// refuse has a reservation wait for room on the board, unless only a person can make some.
func (r *rowRound) refuse(own *queue.Reservation) {
	own.Due = false
	if slices.ContainsFunc(r.Borrowers, func(by *borrower) bool { return len(by.Loans) > 0 && !by.Silent }) {
		own.Reason = "waits for other scenarios to end, as Consul has no room for more rows of test data"
		return
	}
	if r.shrinks() {
		return
	}
	own.State = queue.Refused
	own.Reason = fmt.Sprintf("Consul has no room for more rows of test data: the names of those that are out or used up take %d KiB. Give some of them back", maxSize>>10)
}

// shrinks says whether the next look may find more room than this one did.
func (r *rowRound) shrinks() bool {
	return len(r.Wishes) > 0 || slices.ContainsFunc(r.reservations, func(own queue.Reservation) bool { return own.State == queue.Returned })
}

func (r *rowRound) noteGranted(own *queue.Reservation, rows []queue.RowID) {
	own.State = queue.Held
	own.Rows = rows
	own.Generation = r.Generation
	own.Reason = ""
	own.Due = false
}

func (s *serving) grant(own *queue.Reservation, rows []queue.RowID) {
	by := s.enter(own)
	by.Loans[own.ID] = rows
	for _, row := range rows {
		s.loans[row] = loan{by, own.ID}
	}
	s.noteLent(rows)
	s.dropWish(own.ID)
	s.noteGranted(own, rows)
}

func (s *serving) taken(row queue.RowID) bool {
	_, lent := s.loans[row]
	_, aside := s.aside[row]
	return lent || aside || s.kept[row]
}

func (s *serving) free(w wish) [][]queue.RowID {
	var free [][]queue.RowID
	for _, candidates := range w.Candidates {
		free = append(free, slices.DeleteFunc(slices.Clone(candidates), s.taken))
	}
	return free
}

// wait keeps the place of a wish. due holds its rows, if it lacks none.
func (s *serving) wait(w wish, due []queue.RowID) {
	by := s.borrower(w.Borrower)
	holder := lastHolder(s.Entries, w.Locks)
	if by == nil || holder != nil && holder.Wakes > s.now.Add(s.Lease).UnixNano() {
		// It will not get its locks soon, so others may use the rows meanwhile.
		return
	}
	for _, row := range due {
		s.aside[row] = by.Who
	}
	if due != nil {
		return
	}
	for _, candidates := range w.Candidates {
		if i := slices.IndexFunc(candidates, func(row queue.RowID) bool { return !s.taken(row) }); i >= 0 {
			s.aside[candidates[i]] = by.Who
			continue
		}
		for _, row := range candidates {
			s.contested[s.loans[row].reservation] = true
		}
	}
}

// obstacle words what a wish waits for. It looks first at the role with the fewest free rows.
func (s *serving) obstacle(w wish, names map[queue.RowID]string, due bool) string {
	if due {
		return queue.AskingForRows
	}
	free := s.free(w)
	scarcest := 0
	for role := range free {
		if len(free[role]) < len(free[scarcest]) {
			scarcest = role
		}
	}
	for _, row := range slices.Concat(w.Candidates[scarcest], slices.Concat(w.Candidates...)) {
		set, _ := row.Split()
		if l, lent := s.loans[row]; lent {
			return fmt.Sprintf("waits for a row of %s, such as %s, which is lent to %s", set, names[row], l.Who)
		}
		if who, aside := s.aside[row]; aside {
			return fmt.Sprintf("waits behind %s, which asked for a row of %s first", who, set)
		}
	}
	return queue.AskingForRows
}

// woken returns the runs that have waited for another's rows, and need not wait for their next look at the record.
func (r *rowRound) woken() []int64 {
	var runs []int64
	for i, own := range r.reservations {
		was := r.review.Reservations[i]
		waited := was.State == queue.Wanted && was.Reason != queue.AskingForRows
		if waited && (own.State == queue.Held || own.Due) {
			runs = append(runs, own.Run)
		}
	}
	return slices.Compact(runs)
}
