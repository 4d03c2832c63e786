package locks

import (
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// rowBoard is the board's part on test data. It has the names and the origins of rows, and never another cell.
type rowBoard struct {
	Borrowers []*borrower `json:"borrowers,omitempty"`
	// Wishes is in the order in which they were made.
	Wishes []wish `json:"wishes,omitempty"`
	// Kept holds the rows that are out or used up. Only a person takes one off, and Returns counts how often.
	Kept    []queue.RowGroup `json:"kept,omitempty"`
	Returns int64            `json:"returns,omitempty"`
	// Origins holds those of the rows that are lent or kept.
	Origins queue.Origins `json:"origins,omitempty"`
	// Lent holds the rows that were lent in this generation. Past maxLent it is empty, and LentMany stands for them all.
	Lent     []queue.RowID `json:"lent,omitempty"`
	LentMany bool          `json:"lentMany,omitempty"`
	// Notes goes up whenever a record is about to note a change to its reservations, so that the swap of a slower process fails.
	Notes int64 `json:"notes,omitempty"`
}

const (
	maxLent = 300
	// maxGroups bounds the causes that the board tells apart.
	maxGroups = 100
	// maxSize is the size of the board past which it takes no more rows. Consul takes 512 KiB, and locks need the rest.
	maxSize = 440 << 10
)

// borrower is a run that has rows, or waits for some.
type borrower struct {
	// ID is the run's uid.
	ID    string    `json:"id"`
	Who   string    `json:"who"`
	Since time.Time `json:"since"`
	// Beat goes up with each renewal, and Renewed is when that was by its own clock.
	Beat    int64     `json:"beat"`
	Renewed time.Time `json:"renewed"`
	// Silent says that another record has seen no renewal for a whole lease. Its rows count as out until there is one.
	Silent bool `json:"silent,omitempty"`
	// Loans and Overruns go by the id of a reservation.
	Loans    map[string][]queue.RowID   `json:"loans,omitempty"`
	Overruns map[string][]queue.Handler `json:"overruns,omitempty"`
}

// wish is a reservation that waits.
type wish struct {
	ID         string          `json:"id"`
	Borrower   string          `json:"borrower"`
	Locks      plan.Locks      `json:"locks,omitempty"`
	Candidates [][]queue.RowID `json:"candidates"`
}

func (b *rowBoard) borrower(id string) *borrower {
	i := slices.IndexFunc(b.Borrowers, func(other *borrower) bool { return other.ID == id })
	if i < 0 {
		return nil
	}
	return b.Borrowers[i]
}

// loan is where the board has a row as lent.
type loan struct {
	*borrower
	reservation string
}

func (b *rowBoard) loans() map[queue.RowID]loan {
	loans := map[queue.RowID]loan{}
	for _, by := range b.Borrowers {
		for id, rows := range by.Loans {
			for _, row := range rows {
				loans[row] = loan{by, id}
			}
		}
	}
	return loans
}

func rowsIn(groups []queue.RowGroup) map[queue.RowID]bool {
	rows := map[queue.RowID]bool{}
	for _, group := range groups {
		for _, row := range group.Rows {
			rows[row] = true
		}
	}
	return rows
}

func (b *rowBoard) noteLent(rows []queue.RowID) {
	for _, row := range rows {
		if !b.LentMany && !slices.Contains(b.Lent, row) {
			b.Lent = append(b.Lent, row)
		}
	}
	if len(b.Lent) > maxLent {
		b.Lent = nil
		b.LentMany = true
	}
}

// keep adds a row to the group with its cause.
func (b *rowBoard) keep(row queue.RowID, cause queue.RowGroup) {
	i := slices.IndexFunc(b.Kept, func(g queue.RowGroup) bool {
		return g.State == cause.State && g.Who == cause.Who && g.Reason == cause.Reason
	})
	if i >= 0 {
		b.Kept[i].Rows = append(b.Kept[i].Rows, row)
		return
	}
	cause.Rows = []queue.RowID{row}
	cause.Silent = false
	b.Kept = append(b.Kept, cause)
	if len(b.Kept) > maxGroups {
		b.mergeOldest()
	}
}

// mergeOldest makes one of the two oldest groups in a state. It spares those that are out, whose reasons people need, for as long as it can.
func (b *rowBoard) mergeOldest() {
	for _, state := range []queue.LoanState{queue.UsedUp, queue.Out} {
		var same []int
		for i, group := range b.Kept {
			if group.State == state {
				same = append(same, i)
			}
		}
		if len(same) < 2 {
			continue
		}
		first := b.Kept[same[0]]
		b.Kept[same[0]] = queue.RowGroup{State: state, Who: "an earlier run", Reason: reasons[state], Since: first.Since, Rows: slices.Concat(first.Rows, b.Kept[same[1]].Rows)}
		b.Kept = slices.Delete(b.Kept, same[1], same[1]+1)
		return
	}
}

// free takes a row off the board, on a person's word.
func (b *rowBoard) free(row queue.RowID) {
	isRow := func(other queue.RowID) bool { return other == row }
	for i := range b.Kept {
		b.Kept[i].Rows = slices.DeleteFunc(b.Kept[i].Rows, isRow)
	}
	b.Kept = slices.DeleteFunc(b.Kept, func(g queue.RowGroup) bool { return len(g.Rows) == 0 })
	if l, lent := b.loans()[row]; lent {
		l.Loans[l.reservation] = slices.DeleteFunc(l.Loans[l.reservation], isRow)
		if len(l.Loans[l.reservation]) == 0 {
			l.release(l.reservation)
		}
	}
	b.Returns++
}

func (b *borrower) release(reservation string) {
	delete(b.Loans, reservation)
	delete(b.Overruns, reservation)
}

// dropIdle removes the borrowers that neither have nor want a row.
func (b *rowBoard) dropIdle() {
	b.Borrowers = slices.DeleteFunc(b.Borrowers, func(by *borrower) bool {
		return len(by.Loans) == 0 && !slices.ContainsFunc(b.Wishes, func(w wish) bool { return w.Borrower == by.ID })
	})
}
