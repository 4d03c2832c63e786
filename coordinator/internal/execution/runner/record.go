package runner

import (
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/sees"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Record is all that a runner asks of the store. The simulation stands between the two, to delay and fail each call.
type Record struct {
	Queue        Queue
	Waits        Waits
	Seats        Seats
	Overruns     Overruns
	Tickets      Tickets
	Coordinators Coordinators
	Journal      Journal
	Spans        Spans
	Runs         Runs
	Traces       sees.Traces
	// Now reads the clock that all coordinators share.
	Now func() time.Time
}

// RecordOf returns those parts of a store.
func RecordOf(s *store.Store) Record {
	return Record{
		Queue: s.Queue, Waits: s.Waits, Seats: s.Seats, Overruns: s.Overruns, Tickets: s.Tickets,
		Coordinators: s.Coordinators, Journal: s.Journal, Spans: s.Spans, Runs: s.Runs, Traces: tracing.NewObserver(s), Now: s.Now,
	}
}

// Queue gives out claims, and takes their commits.
type Queue interface {
	RunsWithWork(ctx context.Context) ([]int64, error)
	ClaimIn(environment queue.Environment, run int64, most int, now time.Time) (queue.Turn, error)
	DropShort(run int64, shortage queue.Shortage) error
	Load(claim *queue.Claim) (*recordv1.Plan, []*recordv1.Fact, engine.Secrets, error)
	Expect() (done func())
	Commit(claim *queue.Claim, change queue.Change) error
	JoinTeam(claim *queue.Claim, team string, hooks []*recordv1.Plan) (*journal.Summary, error)
	LeaveToNewer(claim *queue.Claim) error
}

// Waits makes waiting scenarios ready.
type Waits interface {
	Timers(ctx context.Context, scope queue.Scope, n int) ([]queue.Timer, error)
	Wake(timers []queue.Timer, now time.Time) (runs []int64, early []queue.Timer, err error)
	WakeOverdue(scope queue.Scope, before time.Time) (runs []int64, err error)
}

// Seats is the queues of the teams that cap their concurrent steps.
type Seats interface {
	Enqueue(claim *queue.Claim, team string, keep time.Duration) (queue.Seat, error)
	Ahead(ctx context.Context, seat queue.Seat) (queue.Ahead, error)
	Keep(seat queue.Seat, keep time.Duration) error
}

// Overruns holds the handlers that may still be running after their steps have ended.
type Overruns interface {
	End(overrun queue.Overrun) error
	DropStalled(run int64, stall queue.Stall, reason string) error
}

// Tickets is the record's side of the locks that it shares with other records.
type Tickets interface {
	locks.Tickets
	Holders(ctx context.Context) ([]queue.TicketHolder, error)
}

// Coordinators knows the processes that share the record, and takes their claims away.
type Coordinators interface {
	Servers() int
	Void(scope queue.Scope) error
	Reap(ctx context.Context) (int64, error)
}

// Journal reads a scenario with all of its evidence.
type Journal interface {
	Scenario(ctx context.Context, run int64, ordinal uint32) (*recordv1.Scenario, error)
	HoldingInstances(ctx context.Context, run int64, copyNumber uint32, team string) ([]*recordv1.Instance, error)
}

// Runs has the files that a run was frozen with.
type Runs interface {
	Sources(ctx context.Context, run int64) ([]*recordv1.Source, error)
}

// Spans knows what the before-run hooks of a run have masked.
type Spans interface {
	SetUpFingerprints(ctx context.Context, run int64) (mask.Prints, error)
}
