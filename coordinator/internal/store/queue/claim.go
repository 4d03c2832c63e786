package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Claim gives one coordinator a scenario until it waits or ends.
type Claim struct {
	Run int64
	// Copy is 0 unless the run has several copies of its environment.
	Ordinal, Copy uint32
	// Slotless says that the claim has no slot. It is for the last try of a "within" only.
	Slotless bool
	// Ticket is the id of the one under which the scenario began, if its locks are shared with other records.
	Ticket string
	// Reservation is the id of the one under which it has its rows of test data, if it has any and they are shared.
	Reservation string

	locks plan.Locks
	// borrows is 0 unless the scenario has rows of test data.
	borrows uint32
	epoch   int64
	// version is the number of the latest commit.
	version int64
	// fresh says that there is no journal yet.
	fresh  bool
	sealed []byte
	// The plan and the journal come with the claim, which saves queries for each scenario.
	plan    []byte
	entries []journal.Entry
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
	// Blocked holds the scenarios that have a slot, and wait for a lock or a row. Nothing tells when that comes free.
	Blocked []Holdup
	// Stalls holds those of them that wait for a handler which has overrun.
	Stalls []Stall
	// Shortages holds those for which the test data has no rows that will come back by themselves.
	Shortages []Shortage
	// Partial says that so many are blocked that the turn has not looked at them all. It may lack shortages that last.
	Partial bool
	// Asked says that one of them has asked for a new ticket or reservation.
	Asked bool
	// Holding says that a scenario of the run is held after a failure, or cleans up after that.
	Holding bool
	// Woken holds the trials whose holds were in the way, and have been ended.
	Woken []int64
}

// Holdup says why a scenario does not get on.
type Holdup struct {
	Ordinal uint32
	// Place is where the scenario is written.
	Place  string
	Reason string
}

// Claim claims up to most of a run's scenarios, as its free slots and the locks allow: first
// those that have begun, then new ones in order. It also moves the run through its stages.
func (q *Queue) Claim(run int64, most int, now time.Time) (Turn, error) {
	return q.ClaimIn(Environment{}, run, most, now)
}

// Environment is what a claim must know of a run's environment, and the record does not.
type Environment struct {
	// Shared says that other records use its locks too. A scenario then begins only under a [Ticket].
	Shared bool
	// Stock is nil if it has no test data.
	Stock *Stock
}

// ClaimIn is [Queue.Claim] in an environment that is shared, or has test data.
func (q *Queue) ClaimIn(environment Environment, run int64, most int, now time.Time) (Turn, error) {
	stock := cmp.Or(environment.Stock, NewStock(nil))
	if err := stock.readFiles(q.db.Reader, run); err != nil {
		return Turn{}, err
	}
	var t claimer
	err := q.db.Decisions.Write(func(tx *database.Tx) error {
		stock.beginTurn()
		t = claimer{tx: tx, vault: &q.db.Vault, owner: q.db.ID(), run: run, most: most, now: now.UnixNano(), sharing: environment.Shared, stock: stock}
		if err := t.take(); err != nil {
			return err
		}
		if err := t.assignTickets(); err != nil {
			return err
		}
		return t.assignReservations()
	})
	if err != nil {
		return Turn{}, err
	}
	stock.endTurn(t.now + t.rest)
	slices.SortStableFunc(t.Claims, func(a, b *Claim) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	if err := readJournals(context.Background(), q.db.Reader, run, t.Claims...); err != nil {
		return Turn{}, err
	}
	return t.Turn, nil
}

// readJournals gives claims their entries.
func readJournals(ctx context.Context, from database.Source, run int64, claims ...*Claim) error {
	var begun []uint32
	for _, claim := range claims {
		if !claim.fresh {
			begun = append(begun, claim.Ordinal)
		}
	}
	entries, err := journal.Entries(ctx, from, run, begun...)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		claim.entries = entries[claim.Ordinal]
	}
	return nil
}

// Load returns, once, what the engine needs to continue a claimed scenario. The facts lack large evidence.
// If only the secrets cannot be read, the plan and the facts come with the error.
func (q *Queue) Load(claim *Claim) (*recordv1.Plan, []*recordv1.Fact, engine.Secrets, error) {
	var secrets engine.Secrets
	p, facts, err := claim.unpack()
	if err != nil {
		return nil, nil, secrets, err
	}
	err = q.db.Vault.Open(claim.sealed, &secrets)
	return p, facts, secrets, err
}

// unpack takes the plan and the facts out of a claim, and moves it on to the version of the last of them.
func (c *Claim) unpack() (*recordv1.Plan, []*recordv1.Fact, error) {
	p := &recordv1.Plan{}
	if err := proto.Unmarshal(c.plan, p); err != nil {
		return nil, nil, err
	}
	p.Ordinal = c.Ordinal
	p.Copy = c.Copy
	var facts []*recordv1.Fact
	for _, entry := range c.entries {
		facts = append(facts, entry.GetFacts()...)
		c.version = entry.Version
	}
	c.plan = nil
	c.entries = nil
	return p, facts, nil
}

// replay reads the journal of a claim that has only its plan, and returns the scenario's state without its secrets.
func replay(ctx context.Context, from database.Source, run *recordv1.Run, claim *Claim) (*engine.State, error) {
	if err := readJournals(ctx, from, claim.Run, claim); err != nil {
		return nil, err
	}
	p, facts, err := claim.unpack()
	if err != nil {
		return nil, err
	}
	return engine.Restore(run, p, facts, engine.Secrets{})
}

func checkClaim(tx *database.Tx, claim *Claim) error {
	return tx.Require(ErrClaimLost, `SELECT 1 FROM scenarios WHERE run = $1 AND ordinal = $2 AND epoch = $3`, claim.Run, claim.Ordinal, claim.epoch)
}

// LeaveToNewer gives up a claim on a scenario that this engine cannot read. From then on only a newer one claims it.
func (q *Queue) LeaveToNewer(claim *Claim) error {
	return q.db.Decisions.Write(func(tx *database.Tx) error {
		return tx.Must(ErrClaimLost, `UPDATE scenarios SET phase = $4, engine_level = $5, reason = $6 WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
			claim.Run, claim.Ordinal, claim.epoch, ready, engine.Level+1, engine.ErrNewer.Error())
	})
}
