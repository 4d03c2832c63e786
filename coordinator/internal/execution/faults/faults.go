// Package faults does those steps of the built-in team that stop, kill, pause and restart the services of one set.
package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"net"

	"google.golang.org/grpc"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Team serves the steps on loopback. They may all be repeated, so it keeps no results.
type Team struct {
	stepv1.UnimplementedStepServiceServer
	Address string

	set     *services.Set
	startup string
	server  *grpc.Server
}

// Serve starts the team of a set.
func Serve(ctx context.Context, set *services.Set) (*Team, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	options, secure, err := link.ServerOptions(listener.Addr().String())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	t := &Team{Address: listener.Addr().String(), set: set, startup: rand.Text(), server: grpc.NewServer(options...)}
	if secure {
		t.Address = link.TLSPrefix + t.Address
	}
	stepv1.RegisterStepServiceServer(t.server, t)
	go func() { _ = t.server.Serve(listener) }()
	return t, nil
}

// Close stops serving.
func (t *Team) Close() { t.server.Stop() }

// Describe says who answers.
func (t *Team) Describe(context.Context, *stepv1.DescribeRequest) (*stepv1.DescribeResponse, error) {
	return &stepv1.DescribeResponse{StartupId: t.startup, ManifestHash: builtin.FaultManifest().Hash, Manifest: builtin.FaultManifest().Manifest}, nil
}

// Execute does a step, or undoes a scenario's.
func (t *Team) Execute(ctx context.Context, r *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	var err error
	switch {
	case r.GetExecution().GetStartupId() != t.startup:
		return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Refusal{Refusal: stepv1.Refusal_REFUSAL_OTHER_INSTANCE}}, nil
	case r.GetDefinitionId() == builtin.Undo:
		err = t.set.Undo(ctx, r.GetScenario().GetId())
	default:
		service := ""
		if arguments := r.GetStep().GetArguments(); len(arguments) > 0 {
			service = arguments[0].GetGroup().GetValue()
		}
		err = t.set.Do(ctx, services.Action(r.GetDefinitionId()), service, r.GetScenario().GetId())
	}
	result := &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED}
	if err != nil {
		result = &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_FAILED, Message: err.Error()}
	}
	return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Result{Result: result}}, nil
}

// Cancel lets the step end by itself, as its clean-up would have to wait for the same service.
func (*Team) Cancel(context.Context, *stepv1.CancelRequest) (*stepv1.CancelResponse, error) {
	return &stepv1.CancelResponse{}, nil
}

// Release has nothing to drop.
func (*Team) Release(context.Context, *stepv1.ReleaseRequest) (*stepv1.ReleaseResponse, error) {
	return &stepv1.ReleaseResponse{}, nil
}
