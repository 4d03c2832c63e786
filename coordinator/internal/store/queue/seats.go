package queue

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
)

// Seats keeps the queues of the teams that cap their concurrent steps, across all runs.
//
// Nobody enters a queue but at the end, so a scenario that is among the first few stays there.
// A handler that has overrun keeps its place, in front of them all.
type Seats struct{ db *database.DB }

// NewSeats returns those in a database.
func NewSeats(db *database.DB) *Seats { return &Seats{db} }

// Seat is a scenario's place in the queue of a team.
type Seat struct {
	team string
	id   int64
}

// queue returns the name of the team's queue that the scenario stands in. A copy that a run has to itself has its own.
func (c *Claim) queue(team string) string {
	if uid, own := strings.CutPrefix(c.scope, runs.IsolatedScope); own {
		return fmt.Sprint(uid, " ", c.Copy, "/", team)
	}
	return c.scope + "/" + team
}

// Enqueue puts a scenario at the end of a team's queue, and takes it out of any other.
// The place is lost after keep, unless it is renewed. It ends with the commit that says so.
func (s *Seats) Enqueue(claim *Claim, team string, keep time.Duration) (Seat, error) {
	seat := Seat{team: claim.queue(team)}
	now := s.db.Now()
	claim.seated = true
	err := s.db.Decisions.Write(func(tx *database.Tx) error {
		if err := checkClaim(tx, claim); err != nil {
			return err
		}
		if err := leaveSeat(tx, claim); err != nil {
			return err
		}
		return database.SelectOne(context.Background(), tx, database.Column(&seat.id), `INSERT INTO seats (team, run, ordinal, expires) VALUES ($1, $2, $3, $4) RETURNING id`,
			seat.team, claim.Run, claim.Ordinal, now.Add(keep))
	})
	return seat, err
}

func leaveSeat(tx *database.Tx, claim *Claim) error {
	return tx.Do(`DELETE FROM seats WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal)
}

// Ahead is what stands in front of a seat.
type Ahead struct {
	// Places counts the seats and the overruns.
	Places   int
	Overruns []Overrun
}

// Ahead looks at the queue in front of a seat.
func (s *Seats) Ahead(ctx context.Context, seat Seat) (Ahead, error) {
	var seats, expired, overruns int
	// One statement sees one moment, so a seat that becomes an overrun is counted once.
	err := database.SelectOne(ctx, s.db.Reader, []any{&seats, &expired, &overruns},
		`SELECT count(*), count(CASE WHEN expires <= $3 THEN 1 END), (SELECT count(*) FROM overruns WHERE queue = $1) FROM seats WHERE team = $1 AND id < $2`,
		seat.team, seat.id, s.db.Now())
	if err != nil {
		return Ahead{}, err
	}
	if expired > 0 {
		if err := s.clearExpiredSeats(ctx, seat.team); err != nil {
			return Ahead{}, err
		}
		return s.Ahead(ctx, seat)
	}
	ahead := Ahead{Places: seats + overruns}
	if overruns > 0 {
		ahead.Overruns, err = selectOverruns(ctx, s.db.Reader, `queue = $1`, seat.team)
	}
	return ahead, err
}

// clearExpiredSeats takes the seats away that no coordinator has kept. One whose step has been sent becomes an overrun.
func (s *Seats) clearExpiredSeats(ctx context.Context, queue string) error {
	type expired struct {
		id    int64
		claim Claim
	}
	all, err := database.SelectAll(ctx, s.db.Reader, func(e *expired) []any { return []any{&e.id, &e.claim.Run, &e.claim.Ordinal} },
		`SELECT id, run, ordinal FROM seats WHERE team = $1 AND expires <= $2`, queue, s.db.Now())
	if err != nil {
		return err
	}
	for _, e := range all {
		outstanding, err := s.outstanding(ctx, e.claim.Run, e.claim.Ordinal)
		if err != nil {
			return err
		}
		err = s.db.Decisions.Write(func(tx *database.Tx) error {
			deleted, err := tx.Exec(`DELETE FROM seats WHERE id = $1`, e.id)
			if err != nil || deleted == 0 || outstanding.Sent == nil {
				return err
			}
			return insertOverrun(tx, &e.claim, queue, outstanding)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// outstanding returns the execution of a scenario that has been committed and not settled, if there is one.
func (s *Seats) outstanding(ctx context.Context, run int64, ordinal uint32) (Overrunning, error) {
	p, err := journal.New(s.db).Plan(ctx, run, ordinal)
	if err != nil {
		return Overrunning{}, err
	}
	facts, err := journal.Facts(ctx, s.db.Reader, run, ordinal)
	if err != nil {
		return Overrunning{}, err
	}
	state, err := engine.Restore(nil, p, facts, engine.Secrets{})
	if err != nil {
		return Overrunning{}, err
	}
	sent, team := state.Outstanding()
	return Overrunning{Team: team, Sent: sent}, nil
}

// Keep renews a place, and returns [database.ErrNotFound] if it is lost.
func (s *Seats) Keep(seat Seat, keep time.Duration) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error {
		now := s.db.Now()
		return tx.Must(database.ErrNotFound, `UPDATE seats SET expires = $3 WHERE id = $1 AND expires > $2`, seat.id, now, now.Add(keep))
	})
}
