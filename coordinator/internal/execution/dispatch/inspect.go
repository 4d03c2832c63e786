package dispatch

import (
	"context"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/internal/sleep"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// inspectFor bounds the questions about one execution.
const inspectFor = 2 * time.Second

// askQueuedEvery is the pause before each question whether a hook waits for its turn. It is no round number,
// so that no question falls on the instant of the call's own deadline, where the simulation could not order the two.
const askQueuedEvery = 503 * time.Millisecond

// watchQueue calls Queued once, if the instance says so before stop is called. Only a hook that opens a scenario can be queued.
func (s *settlement) watchQueue(ctx context.Context) (stop func()) {
	opensScenario := s.Sent.GetKeepsState() && s.Request.GetStep() == nil && !s.CleanUp
	if s.Queued == nil || !opensScenario {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for sleep.For(ctx, askQueuedEvery) {
			queued, err := s.peer.Queued(ctx, s.Sent.GetExecution())
			if err == nil && queued {
				s.Queued()
				return
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// MayBeRunning is false only with proof that a handler neither runs nor will: its instance
// says so, another process answers at its address, or nothing listens there.
func (m *Mesh) MayBeRunning(ctx context.Context, address string, execution *stepv1.Execution) bool {
	ctx, cancel := context.WithTimeout(ctx, inspectFor)
	defer cancel()
	peer, err := m.pool.Peer(address)
	if err != nil {
		return true
	}
	running, err := peer.Inspect(ctx, execution)
	if err == nil {
		return running || !preventStart(ctx, peer, execution)
	}
	identity, err := peer.Describe(ctx)
	if err == nil {
		return identity.StartupID == execution.GetStartupId()
	}
	return !m.pool.NobodyListens(ctx, address)
}

// preventStart says whether it has made sure that an execution which is not running never starts.
// Its request may still be on its way, or with a coordinator that is paused.
func preventStart(ctx context.Context, peer *link.Peer, execution *stepv1.Execution) bool {
	identity, err := peer.Describe(ctx)
	if err != nil {
		return false
	}
	if identity.StartupID != execution.GetStartupId() {
		return true
	}
	// An instance ignores a cancellation with no ticket, and the record keeps none with an overrun.
	cancelled := &stepv1.Execution{Id: execution.GetId(), StartupId: identity.StartupID, Ticket: identity.Ticket}
	if err := peer.Cancel(ctx, cancelled); err != nil {
		return false
	}
	// The request may have arrived just before the cancellation.
	running, err := peer.Inspect(ctx, execution)
	if err != nil {
		return false
	}
	return !running
}
