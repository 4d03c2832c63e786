package record

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	queued  = recordv1.Phase_PHASE_QUEUED
	running = recordv1.Phase_PHASE_RUNNING
	waiting = recordv1.Phase_PHASE_WAITING
	ready   = recordv1.Phase_PHASE_READY
	done    = recordv1.Phase_PHASE_DONE
)

// Claim gives one coordinator a scenario until it waits or ends.
type Claim struct {
	Run int64
	// Copy is 0 unless the run has several copies of its environment.
	Ordinal, Copy uint32
	// Overdrawn says that the claim has no slot. It is for the last try of a "within" only.
	Overdrawn bool

	epoch int64
	// version is the number of the latest commit.
	version int64
	// fresh says that no claim came before this one, so there is no journal.
	fresh  bool
	sealed []byte
	// The plan and the journal come with the claim, which saves queries for each scenario.
	plan    []byte
	entries []storedEntry
	// seated and heldUp say that the record has a seat, or a reason, to be cleared.
	seated, heldUp bool
	// scope names those that share locks and caps with the scenario.
	scope string
}

// Turn is the answer to a request for work.
type Turn struct {
	Claims    []*Claim
	Cancelled bool
	Finished  bool
	// Again is when to ask again though nothing else happens. It is zero for never.
	Again time.Time
	// Blocked holds the scenarios that have a slot, and wait for a lock. Nothing tells when that comes free.
	Blocked []*apiv1.Holdup
	// Stalls holds those of them that wait for a handler which has overrun.
	Stalls []Stall
}

// maxOverdrawn bounds the claims with no slot that one turn gives out.
const maxOverdrawn = 64

// Claim claims up to most of a run's scenarios, as its free slots and the locks allow: first
// those that have begun, then new ones in order. It also moves the run through its stages.
func (s *Store) Claim(run int64, most int, now time.Time) (Turn, error) {
	var t claimer
	err := s.decisions.write(func(c *connection) error {
		t = claimer{c: c, among: s.among, owner: s.id, run: run, most: most, now: now.UnixNano()}
		return t.take()
	})
	slices.SortStableFunc(t.Claims, func(a, b *Claim) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	if err == nil {
		err = s.readJournals(context.Background(), run, t.Claims...)
	}
	return t.Turn, err
}

type claimer struct {
	Turn
	c        *connection
	among    string
	owner    string
	run, now int64
	most     int

	stage            recordv1.Stage
	parallel, copies int
	project, scope   string
	// copy is the one whose slots are being filled.
	copy int
	// locking says that some open run in the environment has locks.
	locking bool
	load    loading
}

func (t *claimer) take() error {
	var allowed bool
	err := selectOne(context.Background(), t.c, []any{&t.stage, &t.parallel, &t.copies, &t.project, &t.scope, &t.Cancelled, &t.Finished, &allowed, &t.locking,
		message{&t.load.Load}, scanner[int64](func(at int64) { t.load.began = at }), &t.load.spawned},
		`SELECT stage, parallel, copies, project, scope, cancelled IS NOT NULL, finished IS NOT NULL, served = 1 OR holder = $2,
			EXISTS (SELECT 1 FROM runs other WHERE closed = 0 AND scope = runs.scope AND locking = 1)
			OR EXISTS (SELECT 1 FROM lock_queue WHERE run = $1)
			OR EXISTS (SELECT 1 FROM overruns WHERE (SELECT scope FROM runs other WHERE other.id = overruns.run) = runs.scope
				AND (SELECT locks FROM scenarios WHERE scenarios.run = overruns.run AND scenarios.ordinal = overruns.ordinal) > ''),
		load, load_began, load_spawned FROM runs WHERE id = $1`, t.run, t.owner)
	if err == nil && !allowed {
		return ErrHeld
	}
	if err == nil && t.Cancelled {
		err = t.cancel()
	}
	for err == nil && !t.Finished {
		var busy bool
		busy, err = t.spawn()
		if err == nil {
			err = t.fillCopies()
		}
		if err != nil || busy || len(t.Claims) > 0 {
			break
		}
		busy, err = t.stageBusy()
		if busy || err != nil {
			break
		}
		err = t.nextStage()
	}
	return err
}

// cancel drops what has not begun, and wakes what waits so that it can clean up.
func (t *claimer) cancel() error {
	if err := dropQueue(t.c, t.run, "the run was cancelled"); err != nil {
		return err
	}
	return t.c.do(`UPDATE scenarios SET phase = $2, wake_at = NULL WHERE run = $1 AND wake_at IS NOT NULL`, t.run, ready)
}

func dropQueue(c *connection, run int64, reason string) error {
	dropped, err := c.exec(`UPDATE scenarios SET phase = $4, status = $5, reason = $6 WHERE run = $1 AND phase = $2 AND stage < $3`,
		run, queued, recordv1.Stage_STAGE_TEAR_DOWN, done, recordv1.Status_STATUS_NOT_RUN, reason)
	if err != nil || dropped == 0 {
		return err
	}
	return c.do(`DELETE FROM lock_queue WHERE run = $1`, run)
}

// fillCopies gives a scenario that has not begun to whichever copy has a free slot first.
func (t *claimer) fillCopies() (err error) {
	if t.copies < 2 {
		return t.fillSlots()
	}
	for t.copy = 1; err == nil && t.copy <= t.copies; t.copy++ {
		err = t.fillSlots()
	}
	t.Blocked = slices.DeleteFunc(t.Blocked, func(h *apiv1.Holdup) bool {
		return slices.ContainsFunc(t.Claims, func(c *Claim) bool { return c.Ordinal == h.GetOrdinal() })
	})
	t.markAvoidableStalls()
	return err
}

func (t *claimer) fillSlots() error {
	busy := 0
	before := len(t.Claims)
	err := selectOne(context.Background(), t.c, column(&busy), `SELECT count(*) FROM scenarios WHERE run = $1 AND phase = $2 AND ($3 = 0 OR copy = $3)`, t.run, running, t.copy)
	slots := t.parallel
	if t.stage != recordv1.Stage_STAGE_SCENARIOS {
		// Run-level hooks keep their order across teams.
		slots = 1
	}
	free := func() int { return min(slots-busy, t.most) - (len(t.Claims) - before) }
	if err == nil {
		err = t.claim(ready, free(), false)
	}
	switch {
	case err != nil:
		return err
	case free() <= 0:
		return t.overdraw()
	case t.locking && (t.copies < 2 || t.stage == recordv1.Stage_STAGE_SCENARIOS):
		return t.arbitrate(free())
	}
	return t.claim(queued, free(), false)
}

func (t *claimer) overdraw() error {
	var next sql.NullInt64
	err := selectOne(context.Background(), t.c, column(&next),
		`SELECT min(deadline) FROM scenarios WHERE run = $1 AND phase = $2 AND deadline IS NOT NULL`, t.run, ready)
	if err != nil || !next.Valid {
		return err
	}
	// Asking again at once finds the deadline after this one.
	t.again(next.Int64)
	if next.Int64 > t.now {
		return nil
	}
	return t.claim(ready, maxOverdrawn, true)
}

func (t *claimer) again(at int64) {
	if t.Again.IsZero() || at < t.Again.UnixNano() {
		t.Again = time.Unix(0, at)
	}
}

func (t *claimer) claim(from recordv1.Phase, n int, overdrawn bool) error {
	if n <= 0 {
		return nil
	}
	due := fmt.Sprintf(`SELECT ordinal FROM scenarios WHERE run = $1 AND phase = %d AND engine_level <= %d AND ($2 = 0 OR copy IN (0, $2))`, from, engine.Level)
	switch {
	case overdrawn:
		return t.claimWhere(false, true, due+` AND deadline <= $4 ORDER BY deadline LIMIT $3`, n, t.now)
	case from == ready:
		return t.claimWhere(false, false, due+` ORDER BY woke, ordinal LIMIT 0 + $3`, n)
	}
	return t.claimWhere(true, false, fmt.Sprintf(`%s AND stage = %d ORDER BY locks, ordinal LIMIT 0 + $3`, due, t.stage), n)
}

// claimWhere claims the scenarios whose ordinals a query gives. Its arguments start at $3, and $2 is the copy.
//
// SQLite would compile the statement again at each use if the phases, the owner or a bare limit were arguments.
func (t *claimer) claimWhere(fresh, overdrawn bool, ordinals string, args ...any) error {
	claims, err := selectAll(context.Background(), t.c, func(c **Claim) []any {
		*c = &Claim{Run: t.run, Copy: uint32(t.copy), Overdrawn: overdrawn, fresh: fresh, scope: t.scope}
		return []any{&(*c).Ordinal, &(*c).epoch, &(*c).version, &(*c).sealed, &(*c).plan, &(*c).seated}
	}, fmt.Sprintf(`UPDATE scenarios SET phase = %d, owner = '%s', epoch = epoch + 1, deadline = NULL, copy = $2 WHERE run = $1 AND ordinal %s
		RETURNING ordinal, epoch, version, secrets, (SELECT plan FROM plans WHERE plans.run = $1 AND plans.ordinal = scenarios.ordinal),
			EXISTS (SELECT 1 FROM seats WHERE seats.run = $1 AND seats.ordinal = scenarios.ordinal)`, running, t.owner, fmt.Sprintf(t.among, ordinals)),
		append([]any{t.run, t.copy}, args...)...)
	t.Claims = append(t.Claims, claims...)
	return err
}

func (t *claimer) stageBusy() (bool, error) {
	return t.c.exists(`SELECT 1 FROM scenarios WHERE run = $1 AND phase IN ($3, $4, $5, $6) AND stage <= $2`, t.run, t.stage, queued, running, waiting, ready)
}

func (t *claimer) nextStage() error {
	t.Finished = t.stage == recordv1.Stage_STAGE_TEAR_DOWN
	if t.Finished {
		return t.c.do(`UPDATE runs SET finished = $2, secrets = NULL, locking = 0 WHERE id = $1`, t.run, t.now)
	}
	if t.stage == recordv1.Stage_STAGE_SET_UP {
		if err := t.dropUnprepared(); err != nil {
			return err
		}
	}
	t.stage++
	return t.c.do(`UPDATE runs SET stage = $2 WHERE id = $1`, t.run, t.stage)
}

// dropUnprepared drops the scenarios of each team whose set-up did not pass.
func (t *claimer) dropUnprepared() error {
	teams, err := selectAll(context.Background(), t.c, column[string],
		`SELECT teams FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase = $2 AND stage = $3 AND status NOT IN ($4, $5)`,
		t.run, done, recordv1.Stage_STAGE_SET_UP, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_SKIPPED)
	for _, team := range teams {
		err = errors.Join(err, t.c.do(`UPDATE scenarios SET phase = $5, status = $6, reason = $7 WHERE run = $1 AND phase = $2 AND stage = $3
			AND ordinal IN (SELECT ordinal FROM plans WHERE run = $1 AND teams LIKE $4)`,
			t.run, queued, recordv1.Stage_STAGE_SCENARIOS, "%"+team+"%", done, recordv1.Status_STATUS_NOT_RUN,
			"a before-run hook of team "+team[1:len(team)-1]+" did not pass"))
	}
	return err
}

// LeaveToNewer gives up a claim on a scenario that this engine cannot read. From then on only a newer one claims it.
func (s *Store) LeaveToNewer(claim *Claim) error {
	return s.decisions.write(func(c *connection) error {
		return c.must(ErrClaimLost, `UPDATE scenarios SET phase = $4, engine_level = $5, reason = $6 WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
			claim.Run, claim.Ordinal, claim.epoch, ready, engine.Level+1, engine.ErrNewer.Error())
	})
}
