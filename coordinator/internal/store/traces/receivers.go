package traces

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// SharedPort stands for the addresses of all shared coordinators, as a component may send to any of them.
const SharedPort = ""

// endedKept is longer than a span that is adopted after a receiver's end can be expected to have lasted.
const endedKept = 7 * 24 * time.Hour

// Receivers knows who takes spans, and so whether there was a time when nobody did.
type Receivers struct{ db *database.DB }

// NewReceivers returns those in a database.
func NewReceivers(db *database.DB) *Receivers { return &Receivers{db} }

// Receiver is one that has entered the record.
type Receiver struct {
	ID, Port string
	// Followed is the serial of the last adoption whose children it has handed over.
	Followed int64
	// Seen is the time up to which it has told all that it knows.
	Seen time.Time

	process string
	covered time.Time
}

func live(ctx context.Context, from database.Source) ([]Receiver, error) {
	return database.SelectAll(ctx, from, func(r *Receiver) []any {
		return []any{&r.ID, &r.Port, &r.Followed, database.Time(&r.Seen), &r.process, database.Time(&r.covered)}
	}, `SELECT id, port, followed, seen, process, covered FROM receivers WHERE ended IS NULL`)
}

// Enter notes that this process takes spans at a port from now on.
func (s *Receivers) Enter(ctx context.Context, port string) (Receiver, error) {
	if err := s.db.Enter(); err != nil {
		return Receiver{}, err
	}
	if err := s.Reap(ctx); err != nil {
		return Receiver{}, err
	}
	r := Receiver{ID: rand.Text(), Port: port}
	err := s.db.General.Write(func(tx *database.Tx) error {
		r.Seen = tx.Now()
		covered := r.Seen
		err := database.SelectOne(context.Background(), tx, []any{database.Time(&covered), &r.Followed},
			`SELECT (SELECT max(covered) FROM receivers WHERE port = $1 AND ended IS NULL), (SELECT coalesce(max(id), 0) FROM adoptions)`, port)
		if err != nil {
			return err
		}
		if err := tx.Do(`DELETE FROM receivers WHERE ended < $1`, r.Seen.Add(-endedKept)); err != nil {
			return err
		}
		// After a break, every attempt that a refusal could bear on has a loss anyway.
		if err := tx.Do(`DELETE FROM refusals WHERE port NOT IN (SELECT port FROM receivers WHERE ended IS NULL)`); err != nil {
			return err
		}
		return tx.Do(`INSERT INTO receivers (id, process, port, since, covered, followed, seen) VALUES ($1, $2, $3, $4, $5, $6, $4)`,
			r.ID, s.db.ID(), port, r.Seen, covered, r.Followed)
	})
	return r, err
}

// ErrReaped says that a receiver has been taken for dead, and must enter again.
var ErrReaped = errors.New("the receiver of spans was taken for dead")

// Report stores how far a receiver has come.
func (s *Receivers) Report(r Receiver) error {
	return s.db.Commits.Write(func(tx *database.Tx) error {
		return tx.Must(ErrReaped, `UPDATE receivers SET followed = $2, seen = $3 WHERE id = $1 AND ended IS NULL`, r.ID, r.Followed, r.Seen)
	})
}

// Leave notes that a receiver takes no more spans.
func (s *Receivers) Leave(r Receiver) error {
	return s.db.General.Write(func(tx *database.Tx) error { return end(tx, r) })
}

// end gives a loss to the attempts whose adopted spans may have had children in the receiver's memory.
func end(tx *database.Tx, r Receiver) error {
	ended, err := tx.Exec(`UPDATE receivers SET ended = $2 WHERE id = $1 AND ended IS NULL`, r.ID, tx.Now())
	if err != nil || ended == 0 {
		return err
	}
	attempts, err := database.SelectAll(context.Background(), tx, func(a *Attempt) []any { return []any{&a.Run, &a.Ordinal, &a.Number} },
		`SELECT DISTINCT run, ordinal, attempt FROM adoptions WHERE id > $1 AND port = $2`, r.Followed, r.Port)
	if err != nil {
		return err
	}
	for _, a := range attempts {
		if err := lose(tx, a, receiverGone); err != nil {
			return err
		}
	}
	return nil
}

// Reap ends the receivers of processes that have died.
func (s *Receivers) Reap(ctx context.Context) error {
	all, err := live(ctx, s.db.Reader)
	if err != nil {
		return err
	}
	for _, r := range all {
		alive, err := s.alive(ctx, r)
		if err != nil {
			return err
		}
		if alive {
			continue
		}
		if err := s.db.General.Write(func(tx *database.Tx) error { return reap(tx, r) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Receivers) alive(ctx context.Context, r Receiver) (bool, error) {
	if r.process == s.db.ID() {
		return true, nil
	}
	return s.db.Alive(ctx, s.db.Reader, r.process)
}

// reap also finds the break that those have missed who entered while the dead one still counted as alive.
func reap(tx *database.Tx, r Receiver) error {
	if err := end(tx, r); err != nil {
		return err
	}
	var next time.Time
	err := database.SelectOne(context.Background(), tx, []any{database.Time(&next)}, `SELECT min(since) FROM receivers WHERE port = $1 AND ended IS NULL`, r.Port)
	if err != nil || !next.After(r.Seen) {
		return err
	}
	return tx.Do(`UPDATE receivers SET covered = $2 WHERE port = $1 AND ended IS NULL AND covered < $2`, r.Port, next)
}

// Cover is how well a port has been listened at.
type Cover struct {
	// Since is from when on somebody has taken spans without a break. It is zero if nobody does now.
	Since time.Time
	// AsOf is the time up to which all have told what they know of an attempt.
	AsOf time.Time
}

// Cover returns that of a port, for an attempt.
func (s *Receivers) Cover(ctx context.Context, port string, a Attempt) (Cover, error) {
	cover := Cover{AsOf: s.db.Now()}
	var adopted int64
	err := database.SelectOne(ctx, s.db.Reader, database.Column(&adopted),
		`SELECT coalesce(max(id), 0) FROM adoptions WHERE run = $1 AND ordinal = $2 AND attempt = $3 AND port = $4`, a.Run, a.Ordinal, a.Number, port)
	if err != nil {
		return Cover{}, err
	}
	all, err := live(ctx, s.db.Reader)
	if err != nil {
		return Cover{}, err
	}
	for _, r := range all {
		if r.Port != port {
			continue
		}
		// On SQLite a receiver cannot be cut off from the record alone, so it reports only when it has followed adoptions.
		if (s.db.Shared() || r.Followed < adopted) && r.Seen.Before(cover.AsOf) {
			cover.AsOf = r.Seen
		}
		alive, err := s.alive(ctx, r)
		if err != nil {
			return Cover{}, err
		}
		if alive && r.covered.After(cover.Since) {
			cover.Since = r.covered
		}
	}
	return cover, nil
}
