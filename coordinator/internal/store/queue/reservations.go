package queue

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// A reservation has the states of a ticket, and two more.
const (
	// Refused says that the board will never have room for it.
	Refused TicketState = Lost + 1 + iota
	// Returned says that nothing needs it. It is deleted only once the board has let its rows go, so a crash leaves none there.
	Returned
)

// Reservation lets one scenario have its rows of test data in an environment that other records use too.
// The record offers candidates, and the board chooses among them. So two records never pick the same row.
type Reservation struct {
	ID      string
	Run     int64
	RunUID  string
	Ordinal uint32
	Locks   plan.Locks
	State   TicketState
	// Candidates holds the rows that each role would take, the best first. Rows holds the one that each has got.
	Candidates [][]RowID
	Rows       []RowID
	// Origins holds those of the candidates.
	Origins Origins
	// Names holds what the record's files call the candidates. The board has only their keys.
	Names map[RowID]string
	// Generation is the life of the board in which it last stood.
	Generation string
	// Reason says who is in the way, or why it was lost or refused.
	Reason string
	// Due says that it lacks only the ticket for its locks. Contested says that another scenario waits for one of its rows.
	Due, Contested bool
}

// RowReview is the record's side of the rows that it shares.
type RowReview struct {
	Reservations []Reservation
	// Overruns holds the handlers that keep each of them, by its id.
	Overruns map[string][]Handler
	// Kept holds the rows that the record's own scenarios have left out or used up.
	Kept     []KeptRow
	Shared   SharedRows
	Revision int64
}

// KeptRow is one that is out or used up.
type KeptRow struct {
	Row    RowID
	Origin dataset.Origin
	State  LoanState
	Run    int64
	Since  time.Time
}

// RowNote is what a look at the board has changed.
type RowNote struct {
	// Revision is that of the review from which it was worked out.
	Revision int64
	// Reservations holds those that have changed, and those that are returned.
	Reservations []Reservation
	// GivenBack holds the record's own rows that somebody has given back.
	GivenBack []KeptRow
	Shared    SharedRows
}

func selectReservations(tx *database.Tx, condition string, args ...any) ([]Reservation, error) {
	fields := func(r *Reservation) []any {
		return []any{
			&r.ID, &r.Run, &r.RunUID, &r.Ordinal, &r.Locks, &r.State, database.JSON(&r.Candidates), database.JSON(&r.Rows),
			&r.Generation, &r.Reason, &r.Due, &r.Contested, database.JSON(&r.Origins), database.JSON(&r.Names),
		}
	}
	return database.SelectAll(context.Background(), tx, fields, `SELECT id, run, run_uid, ordinal, locks, state, candidates, granted, generation, reason, due, contested, origins, names
		FROM reservations WHERE `+condition+` ORDER BY run, ordinal, state`, args...)
}

// ReviewRows is the part of [Tickets.Review] that is about rows. It leaves the tickets and the scenarios alone.
func (s *Tickets) ReviewRows(scope string, grace time.Duration) (RowReview, error) {
	var r reviewer
	err := s.db.Decisions.Write(func(tx *database.Tx) error {
		r = reviewer{tx: tx, scope: scope, now: s.db.Now().UnixNano(), grace: int64(grace)}
		return r.reviewRows()
	})
	if err != nil {
		return RowReview{}, err
	}
	return r.Rows, nil
}

// reviewRows reads what scenarios have left out after it has returned their reservations. So no row is free on the board in between.
func (r *reviewer) reviewRows() error {
	if err := r.returnUnneeded(); err != nil {
		return err
	}
	var err error
	r.Rows.Reservations, err = selectReservations(r.tx, `scope = $1`, r.scope)
	if err != nil {
		return err
	}
	if err := r.readRowOverruns(); err != nil {
		return err
	}
	if err := r.readKept(); err != nil {
		return err
	}
	r.Rows.Shared, r.Rows.Revision, err = readSharedRows(context.Background(), r.tx, r.scope)
	return err
}

// returnUnneeded leaves one that is granted for grace, so that its scenario can begin.
func (r *reviewer) returnUnneeded() error {
	const own = `run = reservations.run AND ordinal = reservations.ordinal`
	return r.tx.Do(`UPDATE reservations SET state = $2 WHERE scope = $1 AND state < $2 AND CASE WHEN used = 1
		THEN NOT EXISTS (SELECT 1 FROM scenarios WHERE `+own+` AND phase <> $3) AND NOT EXISTS (SELECT 1 FROM overruns WHERE `+own+`)
		ELSE NOT EXISTS (SELECT 1 FROM scenarios WHERE `+own+` AND phase = $4) OR state = $5 OR seen <= $6 OR state = $7 AND seen <= $8 END`,
		r.scope, Returned, done, queued, Lost, r.now-placeKept, Held, r.now-r.grace)
}

func (r *reviewer) readRowOverruns() error {
	fields := func(u *user) []any {
		return []any{&u.ticket, &u.handler.Team, &u.handler.Address, &u.handler.Execution, &u.handler.Startup}
	}
	users, err := database.SelectAll(context.Background(), r.tx, fields, `SELECT id, team, address, execution, startup FROM overruns JOIN reservations USING (run, ordinal)
		WHERE scope = $1 AND used = 1 ORDER BY run, ordinal, execution`, r.scope)
	if err != nil {
		return err
	}
	r.Rows.Overruns = map[string][]Handler{}
	for _, u := range users {
		r.Rows.Overruns[u.ticket] = append(r.Rows.Overruns[u.ticket], u.handler)
	}
	return nil
}

func (r *reviewer) readKept() (err error) {
	fields := func(k *KeptRow) []any {
		return []any{&k.Row, &k.State, &k.Run, database.Time(&k.Since), database.JSON(&k.Origin)}
	}
	r.Rows.Kept, err = database.SelectAll(context.Background(), r.tx, fields, `SELECT data_set || '/' || key, state, run, since, origin FROM loans
		WHERE scope = $1 AND copy = 0 AND state > $2 ORDER BY change`, r.scope, Lent)
	return err
}

// wakeForRows ends the waits of the scenarios that have lost their rows, and the trials' holds whose rows others wait for.
func (r *reviewer) wakeForRows() error {
	type place struct {
		run     int64
		ordinal uint32
	}
	contested := map[place]bool{}
	for _, reservation := range r.Rows.Reservations {
		if reservation.State == Held && reservation.Contested {
			contested[place{reservation.Run, reservation.Ordinal}] = true
		}
		if reservation.State != Lost {
			continue
		}
		woken, err := r.tx.Exec(`UPDATE scenarios SET phase = $3, wake_at = NULL WHERE run = $1 AND ordinal = $2 AND wake_at IS NOT NULL`,
			reservation.Run, reservation.Ordinal, ready)
		if err != nil {
			return err
		}
		if woken > 0 {
			r.Woken = append(r.Woken, reservation.Run)
		}
	}
	if len(contested) == 0 {
		return nil
	}
	holds, err := selectTrialHolds(r.tx, `scope = $1`, r.scope)
	if err != nil {
		return err
	}
	woken, err := yield(r.tx, holds, r.now, "another run needed its test data", func(h *trialHold) bool { return contested[place{h.Run, h.Ordinal}] })
	r.Woken = append(r.Woken, woken...)
	return err
}

// NoteRows stores what the board says of the rows. It stores nothing if another process has done so since the review.
func (s *Tickets) NoteRows(scope string, note RowNote) (noted bool, err error) {
	shared, err := json.Marshal(note.Shared)
	if err != nil {
		return false, err
	}
	err = s.db.Decisions.Write(func(tx *database.Tx) error {
		changed, err := tx.Exec(`INSERT INTO shared_rows (scope, revision, data) VALUES ($1, $2, $3)
			ON CONFLICT (scope) DO UPDATE SET revision = excluded.revision, data = excluded.data WHERE shared_rows.revision + 1 = excluded.revision`,
			scope, note.Revision+1, shared)
		noted = changed > 0
		if err != nil || !noted {
			return err
		}
		for _, reservation := range note.Reservations {
			if err := noteReservation(tx, scope, reservation); err != nil {
				return err
			}
		}
		for _, kept := range note.GivenBack {
			set, key := kept.Row.Split()
			err := tx.Do(`UPDATE loans SET state = $6, reason = '', since = $7, change = `+nextChange+`
				WHERE scope = $1 AND copy = 0 AND data_set = $2 AND key = $3 AND state = $4 AND since = $5`,
				scope, set, key, kept.State, kept.Since, Free, tx.Now())
			if err != nil {
				return err
			}
		}
		return nil
	})
	return noted && err == nil, err
}

// noteReservation takes none back to an earlier state.
func noteReservation(tx *database.Tx, scope string, r Reservation) error {
	if r.State == Returned {
		return tx.Do(`DELETE FROM reservations WHERE scope = $1 AND id = $2`, scope, r.ID)
	}
	rows, err := json.Marshal(r.Rows)
	if err != nil {
		return err
	}
	if r.State == Held {
		// Its scenario may have renewed the wish since the review, and the board has the origins of that review.
		origins, err := json.Marshal(r.Origins)
		if err != nil {
			return err
		}
		err = tx.Do(`UPDATE reservations SET seen = $4, candidates = $5, names = $5, origins = $6 WHERE scope = $1 AND id = $2 AND state = $3`,
			scope, r.ID, Wanted, tx.Now(), []byte("null"), origins)
		if err != nil {
			return err
		}
	}
	return tx.Do(`UPDATE reservations SET state = $3, granted = $4, generation = $5, reason = $6, due = $7, contested = $8 WHERE scope = $1 AND id = $2 AND state <= $3`,
		scope, r.ID, r.State, rows, r.Generation, r.Reason, r.Due, r.Contested)
}

// Same says whether a look at the board has left a reservation as it was.
func (r Reservation) Same(other Reservation) bool {
	return r.State == other.State && slices.Equal(r.Rows, other.Rows) && r.Generation == other.Generation &&
		r.Reason == other.Reason && r.Due == other.Due && r.Contested == other.Contested
}
