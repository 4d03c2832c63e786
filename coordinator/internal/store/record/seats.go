package record

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
)

// A team that caps its concurrent steps has a queue, across all runs. Nobody enters
// it but at the end, so a scenario that is among the first few stays there.
// A handler that has overrun keeps its place, in front of them all.

// Seat is a scenario's place in the queue of a team.
type Seat struct {
	team string
	id   int64
}

// queue names that of a team, for a scenario.
func (c *Claim) queue(team string) string {
	if uid, own := strings.CutPrefix(c.scope, isolated); own {
		return fmt.Sprint(uid, " ", c.Copy, "/", team)
	}
	return c.scope + "/" + team
}

// Enqueue puts a scenario at the end of a team's queue, and takes it out of any other.
// The place is lost after keep, unless it is renewed. It ends with the commit that says so.
func (s *Store) Enqueue(claim *Claim, team string, keep time.Duration) (Seat, error) {
	seat := Seat{team: claim.queue(team)}
	now := s.Now()
	claim.seated = true
	err := s.decisions.write(func(c *connection) error {
		if err := checkClaim(c, claim); err != nil {
			return err
		}
		if err := c.do(`DELETE FROM seats WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal); err != nil {
			return err
		}
		return selectOne(context.Background(), c, column(&seat.id), `INSERT INTO seats (team, run, ordinal, expires) VALUES ($1, $2, $3, $4) RETURNING id`,
			seat.team, claim.Run, claim.Ordinal, now.Add(keep))
	})
	return seat, err
}

func checkClaim(c *connection, claim *Claim) error {
	return c.require(ErrClaimLost, `SELECT 1 FROM scenarios WHERE run = $1 AND ordinal = $2 AND epoch = $3`, claim.Run, claim.Ordinal, claim.epoch)
}

// Ahead is what stands in front of a seat.
type Ahead struct {
	// Places counts the seats and the overruns.
	Places   int
	Overruns []Overrun
}

// Ahead looks at the queue in front of a seat.
func (s *Store) Ahead(ctx context.Context, seat Seat) (Ahead, error) {
	var seats, expired, overruns int
	// One statement sees one moment, so a seat that becomes an overrun is counted once.
	err := selectOne(ctx, s.reader, []any{&seats, &expired, &overruns},
		`SELECT count(*), count(CASE WHEN expires <= $3 THEN 1 END), (SELECT count(*) FROM overruns WHERE queue = $1) FROM seats WHERE team = $1 AND id < $2`,
		seat.team, seat.id, s.Now())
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
		ahead.Overruns, err = selectOverruns(ctx, s.reader, `queue = $1`, seat.team)
	}
	return ahead, err
}

// clearExpiredSeats takes the seats away that no coordinator has kept. One whose step has been sent becomes an overrun.
func (s *Store) clearExpiredSeats(ctx context.Context, queue string) error {
	type expired struct {
		id    int64
		claim Claim
	}
	all, err := selectAll(ctx, s.reader, func(e *expired) []any { return []any{&e.id, &e.claim.Run, &e.claim.Ordinal} },
		`SELECT id, run, ordinal FROM seats WHERE team = $1 AND expires <= $2`, queue, s.Now())
	if err != nil {
		return err
	}
	for _, e := range all {
		outstanding, err := s.outstanding(ctx, e.claim.Run, e.claim.Ordinal)
		if err != nil {
			return err
		}
		err = s.decisions.write(func(c *connection) error {
			deleted, err := c.exec(`DELETE FROM seats WHERE id = $1`, e.id)
			if err != nil || deleted == 0 || outstanding.Sent == nil {
				return err
			}
			return insertOverrun(c, &e.claim, queue, outstanding)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// outstanding returns the execution of a scenario that has been committed and not settled, if there is one.
func (s *Store) outstanding(ctx context.Context, run int64, ordinal uint32) (Overrunning, error) {
	p, err := s.Plan(ctx, run, ordinal)
	if err != nil {
		return Overrunning{}, err
	}
	facts, err := s.facts(ctx, run, ordinal)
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

// KeepSeat renews a place, and returns [ErrNotFound] if it is lost.
func (s *Store) KeepSeat(seat Seat, keep time.Duration) error {
	return s.decisions.write(func(c *connection) error {
		now := s.Now()
		return c.must(ErrNotFound, `UPDATE seats SET expires = $3 WHERE id = $1 AND expires > $2`, seat.id, now, now.Add(keep))
	})
}
