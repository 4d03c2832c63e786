package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// onceRules are those that keep a step from being lost, or done twice.
var onceRules = []rule{
	{"a repeated request gets the kept result, and runs nothing", repeats},
	{"requests that arrive together run once", races},
	{"a step outlives its call, and asking again joins it", outlivesItsCall},
	{"Release ignores a running step", releasesEarly},
	{"a released execution never runs again", released(func(s *scenario, id string) error {
		_, err := s.client.Release(s.ctx, &stepv1.ReleaseRequest{ExecutionIds: []string{id}})
		return err
	})},
	{"a request may carry releases", released(func(s *scenario, id string) error {
		_, err := passed(s.say(counter(fresh()).goesUp(), func(r *stepv1.ExecuteRequest) { r.Released = []string{id} }))
		return err
	})},
	{"the clock goes on with each execution", ticks},
	{"a request for another start-up id is refused", refuses(stepv1.Refusal_REFUSAL_OTHER_INSTANCE, func(r *stepv1.ExecuteRequest) { r.Execution.StartupId = fresh() })},
	{"a ticket from behind the horizon is refused", refuses(stepv1.Refusal_REFUSAL_FORGOTTEN, func(r *stepv1.ExecuteRequest) { r.Execution.Ticket = 0 })},
	{"a ticket from the future is refused", refuses(stepv1.Refusal_REFUSAL_FORGOTTEN, func(r *stepv1.ExecuteRequest) { r.Execution.Ticket += 1 << 40 })},
	{"an unknown definition is refused", refuses(stepv1.Refusal_REFUSAL_UNKNOWN_DEFINITION, func(r *stepv1.ExecuteRequest) { r.DefinitionId = fresh() })},
	{"another environment's step is refused", refusesOtherEnvironment},
	{"an empty execution id is an error", needsAnID},
	{"Cancel blocks an execution that has not arrived", cancelsAhead},
	{"Cancel ignores another start-up id, and leaves a result as it is", cancelsNothing},
	{"a running step that is cancelled still has one result", cancelsRunning},
	{"a step past its timeout is answered for", timesOut},
}

// same returns a check that a call gave this result again.
func same(first *stepv1.Result) func(*stepv1.ExecuteResponse, error) error {
	return func(reply *stepv1.ExecuteResponse, err error) error {
		if err != nil {
			return err
		}
		if !proto.Equal(first, reply.GetResult()) {
			return fmt.Errorf("asking again gave %s, which is not the first result", answer(reply))
		}
		return nil
	}
}

func repeats(s *scenario) error {
	c := counter(fresh())
	request, err := s.step(c.goesUp())
	if err != nil {
		return err
	}
	first, err := passed(s.send(request))
	if err != nil {
		return err
	}
	againErr := same(first)(s.send(request))
	return s.ranOr(c, 1, againErr)
}

func races(s *scenario) error {
	c := counter(fresh())
	request, err := s.step(c.goesUp())
	if err != nil {
		return err
	}
	var calls []call
	for range 32 {
		calls = append(calls, s.start(s.ctx, request))
	}
	first, err := passed(calls[0]())
	for _, reply := range calls[1:] {
		// Every call is awaited, so that the counter is final when it is read.
		replyErr := same(first)(reply())
		err = cmp.Or(err, replyErr)
	}
	return s.ranOr(c, 1, err)
}

func outlivesItsCall(s *scenario) error {
	ctx, drop := context.WithCancel(s.ctx)
	defer drop()
	h, err := s.hold(ctx)
	if err != nil {
		return err
	}
	drop()
	if reply, err := h.reply(); err == nil {
		return fmt.Errorf("the step ended as %s before its gate was open", answer(reply))
	}
	again := s.start(s.ctx, h.request)
	meanwhileErr := s.ran(h.counter, 1)
	// The gate is opened even after a breach, so that no handler is left waiting.
	openErr := s.open(h.counter)
	_, againErr := passed(again())
	if err := cmp.Or(meanwhileErr, openErr); err != nil {
		return err
	}
	return s.ranOr(h.counter, 1, againErr)
}

func releasesEarly(s *scenario) error {
	h, err := s.hold(s.ctx)
	if err != nil {
		return err
	}
	_, releaseErr := s.client.Release(s.ctx, &stepv1.ReleaseRequest{ExecutionIds: []string{h.request.GetExecution().GetId(), fresh()}})
	openErr := s.open(h.counter)
	first, err := passed(h.reply())
	if err := cmp.Or(releaseErr, openErr, err); err != nil {
		return err
	}
	againErr := same(first)(s.send(h.request))
	return s.ranOr(h.counter, 1, againErr)
}

func released(release func(s *scenario, id string) error) func(*scenario) error {
	return func(s *scenario) error {
		c := counter(fresh())
		request, err := s.step(c.goesUp())
		if err != nil {
			return err
		}
		if _, err := passed(s.send(request)); err != nil {
			return err
		}
		if err := release(s, request.GetExecution().GetId()); err != nil {
			return err
		}
		againErr := refusal(stepv1.Refusal_REFUSAL_FORGOTTEN)(s.send(request))
		return s.ranOr(c, 1, againErr)
	}
}

func ticks(s *scenario) error {
	var before uint64
	reply, err := s.say(counter(fresh()).goesUp(), func(r *stepv1.ExecuteRequest) { before = r.GetExecution().GetTicket() })
	if err != nil {
		return err
	}
	if reply.GetTicket() <= before {
		return fmt.Errorf("the ticket was %d before the step, and is %d in its reply", before, reply.GetTicket())
	}
	return nil
}

func refuses(reason stepv1.Refusal, spoil change) func(*scenario) error {
	return func(s *scenario) error {
		c := counter(fresh())
		err := refusal(reason)(s.say(c.goesUp(), spoil))
		return s.ranOr(c, 0, err)
	}
}

func refusesOtherEnvironment(s *scenario) error {
	if s.described.GetEnvironment() == "" {
		return exempt("the host names no environment")
	}
	return refuses(stepv1.Refusal_REFUSAL_OTHER_ENVIRONMENT, func(r *stepv1.ExecuteRequest) { r.Environment += "-other" })(s)
}

func needsAnID(s *scenario) error {
	c := counter(fresh())
	_, err := s.say(c.goesUp(), func(r *stepv1.ExecuteRequest) { r.Execution.Id = "" })
	if status.Code(err) != codes.InvalidArgument {
		return fmt.Errorf("the status is %s, not %s", status.Convert(err), codes.InvalidArgument)
	}
	return s.ran(c, 0)
}

func (s *scenario) cancel(execution *stepv1.Execution) error {
	_, err := s.client.Cancel(s.ctx, &stepv1.CancelRequest{Execution: execution})
	return err
}

func cancelsAhead(s *scenario) error {
	c := counter(fresh())
	request, err := s.step(c.goesUp())
	if err != nil {
		return err
	}
	cancelErr := s.cancel(request.GetExecution())
	// The step is sent even if Cancel has failed, as a step that then runs is the breach to report.
	cancelled := refusal(stepv1.Refusal_REFUSAL_CANCELLED)
	firstErr := cancelled(s.send(request))
	againErr := cancelled(s.send(request))
	return s.ranOr(c, 0, cmp.Or(cancelErr, firstErr, againErr))
}

func cancelsNothing(s *scenario) error {
	request, err := s.step(counter(fresh()).goesUp())
	if err != nil {
		return err
	}
	elsewhere := proto.CloneOf(request.GetExecution())
	elsewhere.StartupId = fresh()
	if err := s.cancel(elsewhere); err != nil {
		return err
	}
	first, err := passed(s.send(request))
	if err != nil {
		return err
	}
	if err := s.cancel(request.GetExecution()); err != nil {
		return err
	}
	return same(first)(s.send(request))
}

func cancelsRunning(s *scenario) error {
	h, err := s.hold(s.ctx)
	if err != nil {
		return err
	}
	cancelErr := s.cancel(h.request.GetExecution())
	openErr := s.open(h.counter)
	if err := cmp.Or(cancelErr, openErr); err != nil {
		return err
	}
	reply, err := h.reply()
	if err != nil {
		return err
	}
	if reply.GetResult() == nil {
		return errors.New("the step had started, and the answer is " + answer(reply))
	}
	againErr := same(reply.GetResult())(s.send(h.request))
	return s.ranOr(h.counter, 1, againErr)
}

func timesOut(s *scenario) error {
	c := counter(fresh())
	request, err := s.step(c.waits())
	if err != nil {
		return err
	}
	request.Timeout = durationpb.New(250 * time.Millisecond)
	first, err := outcome(stepv1.Outcome_OUTCOME_TIMED_OUT)(s.send(request))
	openErr := s.open(c)
	if err := cmp.Or(err, openErr); err != nil {
		return err
	}
	return same(first)(s.send(request))
}
