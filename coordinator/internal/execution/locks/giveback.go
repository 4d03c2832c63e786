package locks

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/sleep"
)

// Rows is an environment's test data on the board, for a person who looks at it. It renews and grants nothing, and leaves the locks alone.
type Rows struct {
	Settings
	Scope  string
	Record RowRecord
	Now    func() time.Time
}

// Look brings the record and the board in step on the rows that are not free.
func (r Rows) Look(ctx context.Context) error {
	return r.change(ctx, func(*rowRound) error { return nil })
}

// Peek returns the rows that the board has as not free, and changes nothing.
func Peek(ctx context.Context, key Key) ([]queue.Loan, error) {
	read, err := readBoard(ctx, key)
	if err != nil {
		return nil, err
	}
	return newRowRound(read.board, len(read.value), Settings{}, queue.RowReview{}, time.Time{}).shared().Loans(), nil
}

// change has edit work on the board, again for as long as others are quicker.
func (r Rows) change(ctx context.Context, edit func(*rowRound) error) error {
	return untilSwapped(func() (done bool, err error) {
		read, err := readBoard(ctx, r.Key)
		if err != nil {
			return false, err
		}
		review, err := r.Record.ReviewRows(r.Scope, r.grace())
		if err != nil {
			return false, err
		}
		round := newRowRound(read.board, len(read.value), r.Settings, review, r.Now())
		round.settle()
		if err := edit(round); err != nil {
			return false, err
		}
		note, changed := round.finish()
		if !changed {
			return true, nil
		}
		swapped, err := read.swap(ctx, r.Key, changed)
		if err != nil || !swapped {
			return false, err
		}
		return r.Record.NoteRows(r.Scope, note)
	})
}

// errDoubt says that only time can tell whether a row's run is alive.
var errDoubt = errors.New("the run that has the row may be alive")

// GiveBack frees a row that is out or used up, whichever record has left it so. It also frees one whose run has stopped answering.
// It refuses with [queue.ErrRowFree], [queue.ErrRowLent] or [queue.ErrRowOverrun].
func (r Rows) GiveBack(ctx context.Context, row queue.RowID) error {
	// The record must have seen its own row on the board, or it would put it there again.
	if err := r.Look(ctx); err != nil {
		return err
	}
	g := &giving{row: row}
	err := r.change(ctx, func(round *rowRound) error { return g.free(ctx, round) })
	if !errors.Is(err, errDoubt) {
		return err
	}
	// A run that is alive renews in this time, however wrong its clock is.
	if !sleep.For(ctx, r.renewEvery()+3*r.Poll()) {
		return context.Cause(ctx)
	}
	return r.change(ctx, func(round *rowRound) error { return g.free(ctx, round) })
}

// giving is one person's attempt to give a row back.
type giving struct {
	row queue.RowID
	// doubted is the row's borrower as it was when it looked silent.
	doubted *borrower
	// tried says that an earlier swap may have freed the row.
	tried bool
}

func (g *giving) free(ctx context.Context, r *rowRound) error {
	l, lent := r.loans()[g.row]
	kept := rowsIn(r.Kept)[g.row]
	if g.tried && r.returned[g.row] || g.tried && !lent && !kept {
		return nil
	}
	if !lent && !kept {
		return queue.ErrRowFree
	}
	if lent {
		if err := g.checkGone(ctx, r, l); err != nil {
			return err
		}
	}
	r.free(g.row)
	r.returned[g.row] = true
	g.tried = true
	return nil
}

// checkGone refuses unless nothing of a loan's scenario can be at work.
func (g *giving) checkGone(ctx context.Context, r *rowRound, l loan) error {
	handlers := l.Overruns[l.reservation]
	if slices.ContainsFunc(handlers, func(h queue.Handler) bool { return r.mayBeRunning(ctx, h) }) {
		return queue.ErrRowOverrun
	}
	switch {
	case slices.ContainsFunc(r.reservations, func(own queue.Reservation) bool { return own.ID == l.reservation }):
		return queue.ErrRowLent
	case l.Silent:
		return nil
	case !r.looksSilent(l.borrower):
		return queue.ErrRowLent
	case g.doubted == nil:
		g.doubted = l.borrower
		return errDoubt
	case g.doubted.ID != l.ID || g.doubted.Beat != l.Beat:
		return queue.ErrRowLent
	}
	l.Silent = true
	return nil
}
