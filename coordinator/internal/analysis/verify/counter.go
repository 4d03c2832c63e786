package verify

import (
	"context"
	"fmt"
	"strconv"
	"time"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// counter names one of the host's counters, which tell how often a handler has run, and its gate.
type counter string

func (c counter) goesUp() string { return "counter " + string(c) + " goes up" }
func (c counter) waits() string  { return c.goesUp() + " and waits for its gate" }

func (c counter) keepsWaiting() string { return c.waits() + " even when asked to stop" }

// read asks in a scenario of its own, as this one may be inside a step.
func (s *scenario) read(c counter) (n int, err error) {
	err = s.inScenario(s.ctx, func(other *scenario) error {
		result, err := passed(other.say("counter " + string(c) + " is read"))
		if err != nil {
			return err
		}
		n, err = strconv.Atoi(result.GetChanges()[echoKey].GetJson())
		return err
	})
	return n, err
}

func (s *scenario) ran(c counter, want int) error {
	n, err := s.read(c)
	if err != nil {
		return err
	}
	if n != want {
		return fmt.Errorf("the step ran %s, and must run %s", times(n), times(want))
	}
	return nil
}

// ranOr reports a wrong count ahead of answerErr, since a step that runs too often is worse than a wrong answer.
func (s *scenario) ranOr(c counter, want int, answerErr error) error {
	if err := s.ran(c, want); err != nil {
		return err
	}
	return answerErr
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}

func (s *scenario) open(c counter) error {
	return s.inScenario(s.ctx, func(other *scenario) error {
		_, err := passed(other.say("gate " + string(c) + " opens"))
		return err
	})
}

// call waits for the reply to a request that is under way. It may be called once.
type call func() (*stepv1.ExecuteResponse, error)

func (s *scenario) start(ctx context.Context, request *stepv1.ExecuteRequest) call {
	var reply *stepv1.ExecuteResponse
	ended := make(chan error, 1)
	go func() {
		var err error
		reply, err = s.client.Execute(ctx, request)
		ended <- err
	}()
	return func() (*stepv1.ExecuteResponse, error) {
		err := <-ended
		return reply, err
	}
}

// held is a step whose handler is running, and waits for its gate.
type held struct {
	counter
	request *stepv1.ExecuteRequest
	reply   call
}

// hold starts such a step. Its call ends with ctx.
func (s *scenario) hold(ctx context.Context) (held, error) { return s.holdWith(ctx, counter.waits) }

func (s *scenario) holdWith(ctx context.Context, sentence func(counter) string, changes ...change) (held, error) {
	h := held{counter: counter(fresh())}
	var err error
	h.request, err = s.step(sentence(h.counter))
	if err != nil {
		return h, err
	}
	for _, apply := range changes {
		apply(h.request)
	}
	h.reply = s.start(ctx, h.request)
	for {
		n, err := s.read(h.counter)
		if err != nil {
			return h, fmt.Errorf("no other scenario saw the step running: %w", err)
		}
		if n > 0 {
			return h, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
}
