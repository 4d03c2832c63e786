package verify

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// inspectRules are those that keep a lock from being given away under a handler, or held for ever.
var inspectRules = []rule{
	{"Inspect follows a handler until its result, for its own start-up id", followsAHandler},
	{"Inspect of an unknown execution changes nothing", inspectsUnknown},
	{"Inspect follows an abandoned handler until it returns", followsAnAbandonedHandler},
}

func (s *scenario) inspect(execution *stepv1.Execution) (running bool, err error) {
	reply, err := s.client.Inspect(s.ctx, &stepv1.InspectRequest{Execution: execution})
	if status.Code(err) == codes.Unimplemented {
		return false, errors.New("the host does not have the call Inspect; add it as under \"Inspect\" in docs/protocol.md")
	}
	return reply.GetRunning(), err
}

func (s *scenario) expectRunning(execution *stepv1.Execution, want bool, when string) error {
	running, err := s.inspect(execution)
	if err != nil {
		return err
	}
	if running != want {
		return fmt.Errorf("running is %t %s", running, when)
	}
	return nil
}

// thenOpen opens a held step's gate whatever a check has found, as the scenario's after-hook may have to wait for the handler.
func (s *scenario) thenOpen(h held, check func(held) error) error {
	checkErr := check(h)
	openErr := s.open(h.counter)
	return errors.Join(checkErr, openErr)
}

func followsAHandler(s *scenario) error {
	h, err := s.hold(s.ctx)
	if err != nil {
		return err
	}
	if err := s.thenOpen(h, s.runsOnlyHere); err != nil {
		return err
	}
	if _, err := passed(h.reply()); err != nil {
		return err
	}
	return s.expectRunning(h.request.GetExecution(), false, "after the handler has returned and its result has come")
}

func (s *scenario) runsOnlyHere(h held) error {
	if err := s.expectRunning(h.request.GetExecution(), true, "while the handler waits for its gate"); err != nil {
		return err
	}
	elsewhere := proto.CloneOf(h.request.GetExecution())
	elsewhere.StartupId = fresh()
	return s.expectRunning(elsewhere, false, "for another start-up id")
}

func inspectsUnknown(s *scenario) error {
	request, err := s.step(counter(fresh()).goesUp())
	if err != nil {
		return err
	}
	if err := s.expectRunning(request.GetExecution(), false, "for an execution that was never sent"); err != nil {
		return err
	}
	now, err := s.client.Describe(s.ctx, &stepv1.DescribeRequest{KnownManifestHash: s.described.GetManifestHash()})
	if err != nil {
		return err
	}
	if before := request.GetExecution().GetTicket(); now.GetTicket() != before {
		return fmt.Errorf("the ticket was %d before Inspect, and is %d after it", before, now.GetTicket())
	}
	_, err = passed(s.send(request))
	return err
}

func followsAnAbandonedHandler(s *scenario) error {
	h, err := s.holdWith(s.ctx, counter.keepsWaiting, func(r *stepv1.ExecuteRequest) { r.Timeout = durationpb.New(time.Second) })
	if err != nil {
		return err
	}
	if err := s.thenOpen(h, s.outlivesItsResult); err != nil {
		return err
	}
	return s.awaitReturn(h.request.GetExecution())
}

func (s *scenario) outlivesItsResult(h held) error {
	result, err := outcome(stepv1.Outcome_OUTCOME_TIMED_OUT)(h.reply())
	if err != nil {
		return err
	}
	if !result.GetAbandoned() {
		return errors.New("the step must ignore the request to stop, and its result is not marked as abandoned")
	}
	execution := h.request.GetExecution()
	if err := s.expectRunning(execution, true, "for a handler that was abandoned and still waits for its gate"); err != nil {
		return err
	}
	if _, err := s.client.Release(s.ctx, &stepv1.ReleaseRequest{ExecutionIds: []string{execution.GetId()}}); err != nil {
		return err
	}
	return s.expectRunning(execution, true, "for a handler that still waits for its gate, once its result is released")
}

// returnTimeout is how long a handler has to return once its gate is open.
const returnTimeout = 5 * time.Second

func (s *scenario) awaitReturn(execution *stepv1.Execution) error {
	deadline := time.Now().Add(returnTimeout)
	for time.Now().Before(deadline) {
		running, err := s.inspect(execution)
		if err != nil || !running {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return s.expectRunning(execution, false, fmt.Sprint(returnTimeout, " after the handler's gate was opened"))
}
