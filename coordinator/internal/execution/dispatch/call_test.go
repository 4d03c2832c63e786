package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/internal/link/linktest"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	timeout  = time.Minute
	patience = 10 * time.Second
	// replyMargin is how long after a step's timeout its instance has to say so.
	replyMargin = 15 * time.Second
)

var (
	errBroken = errors.New("connection broken")
	execution = &stepv1.Execution{Id: "x", StartupId: "first", Ticket: 1}
	passed    = &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Result{Result: &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED}}}
)

func refusal(r stepv1.Refusal) *stepv1.ExecuteResponse {
	return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Refusal{Refusal: r}}
}

// script answers calls in order, each with a reply or an error. Its last answer stands for all that follow.
type script struct {
	answers []any
	calls   []proto.Message
}

func (s *script) mesh() *dispatch.Mesh {
	return dispatch.NewMesh(&link.Pool{Network: linktest.Network(s.answer)}, nil)
}

func (s *script) answer(_ context.Context, request proto.Message) (proto.Message, error) {
	answer := s.answers[min(len(s.calls), len(s.answers)-1)]
	s.calls = append(s.calls, request)
	if err, failed := answer.(error); failed {
		return nil, err
	}
	return answer.(proto.Message), nil
}

func newCall(first bool) dispatch.Call {
	return dispatch.Call{
		Call: engine.Call{
			Team: "bank", First: first, Sent: &recordv1.Sent{Address: "bank", Execution: execution},
			Request: &stepv1.ExecuteRequest{Execution: execution, Timeout: durationpb.New(timeout)},
		},
		Cancelled: context.Background(), Patience: patience, Unreachable: func(string) {}, Now: time.Now,
	}
}

func name(event engine.Event) string {
	switch e := event.(type) {
	case engine.Answered:
		return "answered"
	case engine.NotStarted:
		if e.IDSpent {
			return "not started, id spent"
		}
		return "not started"
	case engine.Lost:
		if e.Gone {
			return "lost, gone"
		}
		if e.Forgotten {
			return "lost, forgotten"
		}
		return "lost, may be running"
	}
	return fmt.Sprint(event)
}

func TestWhatBecameOfAnExecution(t *testing.T) {
	restarted := refusal(stepv1.Refusal_REFUSAL_OTHER_INSTANCE)
	forgotten := refusal(stepv1.Refusal_REFUSAL_FORGOTTEN)
	draining := refusal(stepv1.Refusal_REFUSAL_DRAINING)
	for title, c := range map[string]struct {
		answers []any
		// first is for the coordinator that committed the execution, and successor for one that took it over.
		first, successor string
	}{
		"a result":                       {[]any{passed}, "answered", "answered"},
		"no connection, then a result":   {[]any{linktest.ErrRefused, passed}, "not started", "answered"},
		"nobody listens":                 {[]any{linktest.ErrRefused}, "not started", "lost, gone"},
		"silence":                        {[]any{linktest.ErrSilent}, "not started", "lost, may be running"},
		"a broken call, then a result":   {[]any{errBroken, linktest.ErrRefused, passed}, "answered", "answered"},
		"a broken call, then nobody":     {[]any{errBroken, linktest.ErrRefused}, "lost, gone", "lost, gone"},
		"a broken call, then silence":    {[]any{errBroken, linktest.ErrSilent}, "lost, may be running", "lost, may be running"},
		"restarted":                      {[]any{restarted}, "not started", "lost, gone"},
		"a broken call, then restarted":  {[]any{errBroken, restarted}, "lost, gone", "lost, gone"},
		"forgotten":                      {[]any{forgotten}, "not started", "lost, forgotten"},
		"a broken call, then forgotten":  {[]any{errBroken, forgotten}, "lost, forgotten", "lost, forgotten"},
		"a broken call, then draining":   {[]any{errBroken, draining}, "not started", "not started"},
		"another environment":            {[]any{refusal(stepv1.Refusal_REFUSAL_OTHER_ENVIRONMENT)}, "not started", "not started"},
		"an unknown definition":          {[]any{refusal(stepv1.Refusal_REFUSAL_UNKNOWN_DEFINITION)}, "not started", "not started"},
		"cancelled before it arrived":    {[]any{refusal(stepv1.Refusal_REFUSAL_CANCELLED)}, "not started, id spent", "not started, id spent"},
		"a refusal from a newer version": {[]any{refusal(99)}, "lost, forgotten", "lost, forgotten"},
		"an empty reply":                 {[]any{&stepv1.ExecuteResponse{}}, "lost, forgotten", "lost, forgotten"},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				first := &script{answers: c.answers}
				assert.Equal(t, c.first, name(first.mesh().Settle(t.Context(), newCall(true))))
				successor := &script{answers: c.answers}
				assert.Equal(t, c.successor, name(successor.mesh().Settle(t.Context(), newCall(false))))
			})
		})
	}
}

func TestASilentInstanceGetsTheStepsFullTimeAndAClosedPortOnlyThePatience(t *testing.T) {
	for err, want := range map[error]time.Duration{linktest.ErrRefused: patience, linktest.ErrSilent: timeout + replyMargin + patience} {
		synctest.Test(t, func(t *testing.T) {
			call := newCall(false)
			told := 0
			call.Unreachable = func(string) { told++ }
			began := time.Now()
			s := &script{answers: []any{err}}
			assert.IsType(t, engine.Lost{}, s.mesh().Settle(t.Context(), call))
			assert.Equal(t, want, time.Since(began))
			assert.Equal(t, 1, told)
		})
	}
}

func TestAStepWithNoTimeoutIsAskedAboutUntilTheCoordinatorStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		call := newCall(false)
		call.Request.Timeout = nil
		s := &script{answers: []any{linktest.ErrSilent}}
		assert.Nil(t, s.mesh().Settle(ctx, call))
	})
}

func TestACancelledRunStartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		call := newCall(true)
		call.Cancelled = cancelled
		s := &script{answers: []any{errBroken, &stepv1.CancelResponse{}, passed}}
		assert.Equal(t, "not started", name(s.mesh().Settle(t.Context(), call)))
		assert.Empty(t, s.calls)

		// A successor must ask, and does so only once the cancellation has got through.
		call.First = false
		assert.Equal(t, "answered", name(s.mesh().Settle(t.Context(), call)))
		require.Len(t, s.calls, 3)
		assert.IsType(t, &stepv1.CancelRequest{}, s.calls[1])
		assert.IsType(t, &stepv1.ExecuteRequest{}, s.calls[2])
	})
}

func TestAPassThatSeemsLateIsAskedAboutAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		aged := proto.CloneOf(passed)
		aged.Age = durationpb.New(time.Minute)
		call := newCall(true)
		call.PassBy = time.Now().Add(-time.Second)
		for again, want := range map[any]time.Time{aged: time.Now().Add(-time.Minute), errBroken: time.Now()} {
			s := &script{answers: []any{passed, again}}
			answer, _ := s.mesh().Settle(t.Context(), call).(engine.Answered)
			assert.Equal(t, want, answer.Ended)
		}
	})
}
