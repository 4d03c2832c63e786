// Package faults is the built-in team, whose steps stop, kill, pause and restart the services of one set.
package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

type step struct {
	source, description string
	action              services.Action
}

var steps = []step{
	{"Stepmesh stops {word}", "Asks a service to end, as a deployment would.", services.Stop},
	{"Stepmesh kills {word}", "Ends a service at once, as a crash would.", services.Kill},
	{"Stepmesh pauses {word}", "Freezes a service. It takes connections, and answers none.", services.Pause},
	{"Stepmesh brings {word} back", "Starts or unfreezes a service, and waits until it is ready.", services.Revive},
	{"Stepmesh restarts {word}", "Stops a service, starts it, and waits until it is ready.", services.Restart},
}

const undo = "undo"

// Manifest returns the team's.
var Manifest = sync.OnceValue(func() *registry.Manifest {
	// A service's own start-timeout ends such a step first.
	limit := durationpb.New(time.Hour)
	at := &stepv1.Location{File: "(built in)"}
	m := &stepv1.Manifest{Team: plan.BuiltIn, Hooks: []*stepv1.Hook{
		{Id: undo, Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO, Name: "bring the services back", Repeatable: true, Timeout: limit, Location: at},
	}}
	for i, s := range steps {
		m.Patterns = append(m.Patterns, &stepv1.Pattern{
			Id:          string(s.action),
			Kind:        stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION,
			Source:      s.source,
			Description: s.description + " The scenario has the environment to itself.",
			Repeatable:  true, Timeout: limit, Table: stepv1.Need_NEED_NONE, DocString: stepv1.Need_NEED_NONE, Order: uint32(i), Location: at,
		})
	}
	checked, _ := registry.NewManifest(m)
	return checked
})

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
	return &stepv1.DescribeResponse{StartupId: t.startup, ManifestHash: Manifest().Hash, Manifest: Manifest().Manifest}, nil
}

// Execute does a step, or undoes a scenario's.
func (t *Team) Execute(ctx context.Context, r *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	var err error
	switch {
	case r.GetExecution().GetStartupId() != t.startup:
		return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Refusal{Refusal: stepv1.Refusal_REFUSAL_OTHER_INSTANCE}}, nil
	case r.GetDefinitionId() == undo:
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
