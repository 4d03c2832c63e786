package record

import (
	"context"
	"time"
)

// A team that caps its concurrent steps has a queue, across all runs. Nobody enters
// it but at the end, so a scenario that is among the first few stays there.

// Seat is a scenario's place in the queue of a team.
type Seat struct {
	team string
	id   int64
}

// Enqueue puts a scenario at the end of a team's queue, and takes it out of any other.
// The place is lost after keep, unless it is renewed. It ends with the commit that says so.
func (s *Store) Enqueue(claim *Claim, environment, team string, keep time.Duration) (Seat, error) {
	seat, now := Seat{team: environment + "/" + team}, s.Now()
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

// Ahead counts those in front of a seat.
func (s *Store) Ahead(ctx context.Context, seat Seat) (n int, err error) {
	err = selectOne(ctx, s.reader, column(&n), `SELECT count(*) FROM seats WHERE team = $1 AND id < $2 AND expires > $3`, seat.team, seat.id, s.Now())
	return n, err
}

// KeepSeat renews a place, and returns [ErrNotFound] if it is lost.
func (s *Store) KeepSeat(seat Seat, keep time.Duration) error {
	return s.decisions.write(func(c *connection) error {
		now := s.Now()
		return c.must(ErrNotFound, `UPDATE seats SET expires = $3 WHERE id = $1 AND expires > $2`, seat.id, now, now.Add(keep))
	})
}
