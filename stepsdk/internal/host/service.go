// Package host serves a team's steps over gRPC, runs each execution once, and
// keeps the instance registered.
package host

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

const maxExecutionID = 200

type service struct {
	stepv1.UnimplementedStepServiceServer

	steps       *glue.Steps
	startupID   string
	environment string
	ledger      *ledger
	// A draining instance serves only the scenarios whose state it holds. A closed
	// one starts nothing. Neither goes back, which makes their refusals final.
	draining, closed atomic.Bool
	// known says that some coordinator has the start-up id.
	known atomic.Bool
}

func newService(steps *glue.Steps, environment string, b bounds) *service {
	return &service{steps: steps, startupID: strings.ToLower(rand.Text()), environment: environment, ledger: newLedger(b)}
}

func (s *service) Describe(_ context.Context, request *stepv1.DescribeRequest) (*stepv1.DescribeResponse, error) {
	s.known.Store(true)
	reply := &stepv1.DescribeResponse{
		StartupId: s.startupID, ManifestHash: s.steps.Manifest.Hash, Environment: s.environment,
		Ticket: s.ledger.ticket(), Draining: s.draining.Load(),
	}
	if request.GetKnownManifestHash() != s.steps.Manifest.Hash {
		reply.Manifest = s.steps.Manifest.Manifest
	}
	return reply, nil
}

func (s *service) Execute(ctx context.Context, request *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	if err := check(request.GetExecution()); err != nil {
		return nil, err
	}
	s.ledger.release(request.GetReleased())
	if request.GetExecution().GetStartupId() != s.startupID {
		return s.refuse(stepv1.Refusal_REFUSAL_OTHER_INSTANCE), nil
	}
	e, runCtx, refusal := s.ledger.enter(request.GetExecution(), func() stepv1.Refusal { return s.admit(request) })
	if e == nil {
		return s.refuse(refusal), nil
	}
	if runCtx != nil {
		// The handler's context is not the call's, so it outlives a dropped connection.
		s.ledger.finish(e, s.steps.Execute(runCtx, request))
	}
	select {
	case <-e.done:
		return s.ledger.answer(e), nil
	case <-ctx.Done():
		return nil, status.FromContextError(ctx.Err()).Err()
	}
}

func check(x *stepv1.Execution) error {
	if n := len(x.GetId()); n == 0 || n > maxExecutionID {
		return status.Errorf(codes.InvalidArgument, "an execution id has 1 to %d bytes", maxExecutionID)
	}
	return nil
}

func (s *service) admit(request *stepv1.ExecuteRequest) stepv1.Refusal {
	switch {
	case s.environment != "" && s.environment != request.GetEnvironment():
		return stepv1.Refusal_REFUSAL_OTHER_ENVIRONMENT
	case !s.steps.Manifest.Has(request.GetDefinitionId()):
		return stepv1.Refusal_REFUSAL_UNKNOWN_DEFINITION
	case s.closed.Load(), s.draining.Load() && !s.steps.Holds(request.GetScenario().GetId()):
		return stepv1.Refusal_REFUSAL_DRAINING
	}
	return stepv1.Refusal_REFUSAL_UNSPECIFIED
}

func (s *service) refuse(refusal stepv1.Refusal) *stepv1.ExecuteResponse {
	return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Refusal{Refusal: refusal}, Ticket: s.ledger.ticket()}
}

func (s *service) Cancel(_ context.Context, request *stepv1.CancelRequest) (*stepv1.CancelResponse, error) {
	if err := check(request.GetExecution()); err != nil {
		return nil, err
	}
	if request.GetExecution().GetStartupId() == s.startupID {
		s.ledger.cancel(request.GetExecution())
	}
	return &stepv1.CancelResponse{}, nil
}

func (s *service) Release(_ context.Context, request *stepv1.ReleaseRequest) (*stepv1.ReleaseResponse, error) {
	s.ledger.release(request.GetExecutionIds())
	return &stepv1.ReleaseResponse{}, nil
}

func (s *service) Inspect(_ context.Context, request *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
	x := request.GetExecution()
	if err := check(x); err != nil {
		return nil, err
	}
	return &stepv1.InspectResponse{Running: x.GetStartupId() == s.startupID && s.ledger.handlers.has(x.GetId())}, nil
}

// drain lets the scenarios with state here end, for up to patience. It then waits until
// every execution has a result, and gives those as long again to be committed.
func (s *service) drain(patience time.Duration) {
	until(time.After(patience), func() bool { return !s.steps.Open() })
	s.closed.Store(true)
	until(nil, func() bool { unanswered, _ := s.ledger.load(); return unanswered == 0 })
	until(time.After(patience), func() bool { _, kept := s.ledger.load(); return kept == 0 })
}

func until(deadline <-chan time.Time, reached func() bool) {
	for !reached() {
		select {
		case <-deadline:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}
