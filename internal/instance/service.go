// Package instance is the protocol's side of a step service: it runs each execution id once, keeps
// results until they are committed, and drains. It does no I/O, and knows nothing of how a handler is run.
package instance

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const maxExecutionID = 200

// Steps runs the handlers of one team.
type Steps interface {
	// Execute runs a definition of the manifest, and always gives a result. Cancelling ctx asks the handler to stop.
	Execute(ctx context.Context, request *stepv1.ExecuteRequest) Report
	// Holds says whether a scenario has state in this process, and Open whether any has.
	Holds(scenarioID string) bool
	Open() bool
}

// Report is what came of running a handler.
type Report struct {
	Result *stepv1.Result
	// An abandoned handler counts as ended when it was given up.
	Began, Ended time.Time
	// Returned closes when the team's code has returned. Only with an abandoned result can it still be open.
	Returned <-chan struct{}
}

// Service answers coordinators, for the life of one process.
type Service struct {
	stepv1.UnimplementedStepServiceServer

	manifest    *registry.Manifest
	steps       Steps
	startupID   string
	environment string
	ledger      *ledger
	// A draining instance serves only the scenarios whose state it holds. A closed
	// one starts nothing. Neither goes back, which makes their refusals final.
	draining, closed atomic.Bool
	known            atomic.Bool
}

// New returns a service for one environment, or for any if that is empty. No two processes may share a start-up id.
func New(manifest *registry.Manifest, steps Steps, environment, startupID string) *Service {
	return &Service{manifest: manifest, steps: steps, startupID: startupID, environment: environment, ledger: newLedger(defaultBounds)}
}

// Known says that some coordinator has the start-up id.
func (s *Service) Known() bool { return s.known.Load() }

// Describe says who answers.
func (s *Service) Describe(_ context.Context, request *stepv1.DescribeRequest) (*stepv1.DescribeResponse, error) {
	s.known.Store(true)
	reply := &stepv1.DescribeResponse{
		StartupId: s.startupID, ManifestHash: s.manifest.Hash, Environment: s.environment,
		Ticket: s.ledger.ticket(), Draining: s.draining.Load(),
	}
	if request.GetKnownManifestHash() != s.manifest.Hash {
		reply.Manifest = s.manifest.Manifest
	}
	return reply, nil
}

// Execute runs a handler, joins it, or returns its kept result.
func (s *Service) Execute(ctx context.Context, request *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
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
		report := s.steps.Execute(runCtx, request)
		s.ledger.finish(e, report)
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

func (s *Service) admit(request *stepv1.ExecuteRequest) stepv1.Refusal {
	switch {
	case s.environment != "" && s.environment != request.GetEnvironment():
		return stepv1.Refusal_REFUSAL_OTHER_ENVIRONMENT
	case !s.manifest.Has(request.GetDefinitionId()):
		return stepv1.Refusal_REFUSAL_UNKNOWN_DEFINITION
	case s.closed.Load(), s.draining.Load() && !s.steps.Holds(request.GetScenario().GetId()):
		return stepv1.Refusal_REFUSAL_DRAINING
	}
	return stepv1.Refusal_REFUSAL_UNSPECIFIED
}

func (s *Service) refuse(refusal stepv1.Refusal) *stepv1.ExecuteResponse {
	return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Refusal{Refusal: refusal}, Ticket: s.ledger.ticket()}
}

// Cancel asks a handler to stop, or keeps an execution from ever starting.
func (s *Service) Cancel(_ context.Context, request *stepv1.CancelRequest) (*stepv1.CancelResponse, error) {
	if err := check(request.GetExecution()); err != nil {
		return nil, err
	}
	if request.GetExecution().GetStartupId() == s.startupID {
		s.ledger.cancel(request.GetExecution())
	}
	return &stepv1.CancelResponse{}, nil
}

// Release drops results that are committed.
func (s *Service) Release(_ context.Context, request *stepv1.ReleaseRequest) (*stepv1.ReleaseResponse, error) {
	s.ledger.release(request.GetExecutionIds())
	return &stepv1.ReleaseResponse{}, nil
}

// Inspect says whether the handler of an execution is running.
func (s *Service) Inspect(_ context.Context, request *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
	x := request.GetExecution()
	if err := check(x); err != nil {
		return nil, err
	}
	return &stepv1.InspectResponse{Running: x.GetStartupId() == s.startupID && s.ledger.handlers.has(x.GetId())}, nil
}
