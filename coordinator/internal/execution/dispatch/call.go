package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// replyMargin is how long after a step's timeout its instance has to say so.
const replyMargin = 15 * time.Second

// Call is one execution to be settled.
type Call struct {
	engine.Call
	// Cancelled ends when the execution should be asked to stop.
	Cancelled context.Context
	// Patience is how long an instance may be out of reach before it counts as gone.
	Patience time.Duration
	// Unreachable is told, once, that the instance is out of reach.
	Unreachable func(reason string)
	// Queued, unless it is nil, is told that the instance holds the execution back until another scenario has ended.
	// It never runs at the same time as Unreachable or Recheck, nor after Settle has returned.
	Queued func()
	// Recheck, unless it is nil, comes before asking again, which may start the execution. It returns what Cancelled is from then on.
	Recheck func() context.Context
	// Now reads the record's clock.
	Now func() time.Time
}

// Settle asks the committed instance, and no other, until it knows what became of
// an execution or that nobody can know. It returns nil only if ctx ends.
func (m *Mesh) Settle(ctx context.Context, call Call) engine.Event {
	peer, err := m.pool.Peer(call.Sent.GetAddress())
	if err != nil && call.First {
		return engine.NotStarted{Reason: err.Error()}
	}
	if err != nil {
		return engine.Lost{Reason: err.Error()}
	}
	if call.First && call.Cancelled.Err() != nil {
		return engine.NotStarted{Reason: call.Cancelled.Err().Error()}
	}
	s := &settlement{Call: call, mesh: m, peer: peer, unsent: call.First}
	if limit := call.Request.GetTimeout(); limit != nil {
		s.deadline = time.Now().Add(limit.AsDuration() + replyMargin)
	}
	for {
		event := s.ask(ctx)
		if event != nil || ctx.Err() != nil {
			return event
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(RetryEvery):
		}
		if call.Recheck != nil {
			s.Cancelled = call.Recheck()
		}
	}
}

type settlement struct {
	Call
	mesh *Mesh
	peer *link.Peer
	// unsent says that no earlier request for this execution can have reached the instance.
	unsent bool
	// deadline is zero for a step with no timeout.
	deadline time.Time
	// unreachableSince is zero until a call has failed.
	unreachableSince time.Time
}

// ask makes one call, and returns nil if that settles nothing.
func (s *settlement) ask(ctx context.Context) engine.Event {
	began := time.Now()
	reply, err := s.execute(ctx)
	if err == nil {
		return s.interpret(ctx, reply)
	}
	if ctx.Err() != nil {
		return nil
	}
	if s.unsent && errors.Is(err, link.ErrNotSent) {
		return engine.NotStarted{Reason: err.Error()}
	}
	s.unsent = false
	s.noteUnreachable(err, began)
	if !s.outOfPatience() {
		return nil
	}
	gone := !s.mesh.MayBeRunning(ctx, s.Sent.GetAddress(), s.Sent.GetExecution())
	return engine.Lost{Gone: gone, Reason: fmt.Sprintf("%s went away during the step (%v)", s.instance(), err)}
}

// execute sends the request, and a cancellation as soon as there is one.
func (s *settlement) execute(ctx context.Context) (*stepv1.ExecuteResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !s.deadline.IsZero() {
		timeout := time.AfterFunc(max(time.Until(s.deadline), replyMargin), cancel)
		defer timeout.Stop()
	}
	if s.Cancelled.Err() != nil && !s.unsent {
		// The cancellation goes first, or asking would start what never arrived.
		if err := s.peer.Cancel(ctx, s.Sent.GetExecution()); err != nil {
			return nil, err
		}
		return s.peer.Execute(ctx, s.Request)
	}
	stop := context.AfterFunc(s.Cancelled, func() { s.keepCancelling(ctx) })
	defer stop()
	stopWatching := s.watchQueue(ctx)
	defer stopWatching()
	return s.peer.Execute(ctx, s.Request)
}

func (s *settlement) keepCancelling(ctx context.Context) {
	for ctx.Err() == nil {
		err := s.peer.Cancel(ctx, s.Sent.GetExecution())
		if err == nil {
			return
		}
		time.Sleep(RetryEvery)
	}
}

// answered works out when the handler ended. A pass that seems late may only have been
// long on its way, as to a coordinator that was frozen, so the instance is asked once more.
func (s *settlement) answered(ctx context.Context, reply *stepv1.ExecuteResponse) engine.Answered {
	answer := engine.Answered{Result: reply.GetResult(), Ended: s.ended(reply), Took: reply.GetTook()}
	passed := answer.Result.GetOutcome() == stepv1.Outcome_OUTCOME_PASSED
	if !passed || s.PassBy.IsZero() || !answer.Ended.After(s.PassBy) {
		return answer
	}
	ctx, cancel := context.WithTimeout(ctx, replyMargin)
	defer cancel()
	again, err := s.peer.Execute(ctx, s.Request)
	if err != nil || again.GetResult() == nil {
		return answer
	}
	if ended := s.ended(again); ended.Before(answer.Ended) {
		answer.Ended = ended
	}
	return answer
}

// ended returns a time by which the handler of a reply that has just come had ended.
func (s *settlement) ended(reply *stepv1.ExecuteResponse) time.Time {
	return s.Now().Add(-max(0, reply.GetAge().AsDuration()))
}

func (s *settlement) interpret(ctx context.Context, reply *stepv1.ExecuteResponse) engine.Event {
	if reply.GetResult() != nil {
		return s.answered(ctx, reply)
	}
	switch refusal := reply.GetRefusal(); refusal {
	case stepv1.Refusal_REFUSAL_CANCELLED:
		return engine.NotStarted{Reason: refusal.String(), IDSpent: true}
	case stepv1.Refusal_REFUSAL_DRAINING, stepv1.Refusal_REFUSAL_OTHER_ENVIRONMENT, stepv1.Refusal_REFUSAL_UNKNOWN_DEFINITION:
		return engine.NotStarted{Reason: refusal.String()}
	case stepv1.Refusal_REFUSAL_OTHER_INSTANCE:
		return s.refused(engine.Lost{Gone: true, Reason: s.instance() + " was restarted before it gave the step's result"})
	case stepv1.Refusal_REFUSAL_FORGOTTEN:
		return s.refused(engine.Lost{Forgotten: true, Reason: s.instance() + " no longer has the step's result"})
	default:
		return engine.Lost{Forgotten: true, Reason: s.instance() + " gave an answer that this version does not know"}
	}
}

// refused turns a loss into "not started" if the refused request was the only one ever sent.
func (s *settlement) refused(lost engine.Lost) engine.Event {
	if s.unsent {
		return engine.NotStarted{Reason: lost.Reason}
	}
	return lost
}

func (s *settlement) instance() string {
	return fmt.Sprintf("the instance of team %s at %s", s.Team, s.Sent.GetAddress())
}

// noteUnreachable follows a call that began at a time, and has failed.
func (s *settlement) noteUnreachable(err error, began time.Time) {
	if s.unreachableSince.IsZero() {
		s.Unreachable(fmt.Sprintf("lost touch with %s; asking again", s.instance()))
		s.unreachableSince = time.Now()
	}
	// A call that was under way for a while shows that the instance was back.
	if !errors.Is(err, link.ErrNotSent) && time.Since(began) > time.Second {
		s.unreachableSince = time.Now()
	}
	s.mesh.outages.observe(s.Team, s.Patience)
}

// outOfPatience says that the instance has been out of reach for long enough. One that
// is silent rather than gone, as at a breakpoint, also gets the step's full time.
func (s *settlement) outOfPatience() bool {
	if s.peer.Refused() && time.Since(s.unreachableSince) >= s.Patience {
		return true
	}
	return !s.deadline.IsZero() && time.Since(s.deadline) >= s.Patience
}
