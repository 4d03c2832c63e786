package verify_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	followsRule   = "Inspect follows a handler until its result, for its own start-up id"
	unknownRule   = "Inspect of an unknown execution changes nothing"
	abandonedRule = "Inspect follows an abandoned handler until it returns"
	tookRule      = "a result says how long its handler took"
	ageRule       = "a result says how long ago its handler ended, each time it is sent"
)

type inspector func(context.Context, stepv1.StepServiceClient, *stepv1.InspectRequest) (*stepv1.InspectResponse, error)

type flaw struct {
	host *flawed
	// breaches holds a regular expression for the reason of each rule that the host breaks.
	breaches map[string]string
}

// overrunFlaws returns hosts that get Inspect, took or age wrong.
func overrunFlaws() map[string]flaw {
	return map[string]flaw{
		"takes an abandoned handler to have returned": {
			afterAbandoning(false), map[string]string{abandonedRule: "running is false for a handler that was abandoned"},
		},
		"never sees an abandoned handler return": {
			afterAbandoning(true), map[string]string{abandonedRule: "running is true 5s after the handler's gate was opened"},
		},
		"ignores the start-up id in Inspect": {
			&flawed{inspect: ignoringStartupID}, map[string]string{followsRule: "running is true for another start-up id"},
		},
		"makes an entry in Inspect": {
			&flawed{inspect: makingAnEntry}, map[string]string{unknownRule: `the ticket was \d+ before Inspect`},
		},
		"counts no time": {
			&flawed{replied: func(_ *stepv1.ExecuteRequest, r *stepv1.ExecuteResponse) { r.Took = durationpb.New(0) }},
			map[string]string{tookRule: "took is 0s, and must be between 200ms and"},
		},
		"never lets a result grow older": {
			&flawed{replied: func(_ *stepv1.ExecuteRequest, r *stepv1.ExecuteResponse) { r.Age = durationpb.New(0) }},
			map[string]string{ageRule: "when the kept result is sent again, age is 0s"},
		},
		"makes a result older than it is": {
			&flawed{replied: func(_ *stepv1.ExecuteRequest, r *stepv1.ExecuteResponse) { r.Age = durationpb.New(time.Hour) }},
			map[string]string{ageRule: "^age is 1h0m0s, and must be between 0s and"},
		},
		"has none of it": {withoutOverruns(), map[string]string{
			followsRule:   "the host does not have the call Inspect",
			unknownRule:   "the host does not have the call Inspect",
			abandonedRule: `the team has no step for "counter \w+ goes up and waits for its gate even when asked to stop"`,
			tookRule:      "the reply does not have the field took",
			ageRule:       "the reply does not have the field age",
		}},
	}
}

// afterAbandoning returns a host that always says the same of a handler that it has abandoned.
func afterAbandoning(running bool) *flawed {
	var abandoned sync.Map
	return &flawed{
		replied: func(request *stepv1.ExecuteRequest, reply *stepv1.ExecuteResponse) {
			if reply.GetResult().GetAbandoned() {
				abandoned.Store(request.GetExecution().GetId(), true)
			}
		},
		inspect: func(ctx context.Context, sound stepv1.StepServiceClient, r *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
			if _, ok := abandoned.Load(r.GetExecution().GetId()); ok {
				return &stepv1.InspectResponse{Running: running}, nil
			}
			return sound.Inspect(ctx, r)
		},
	}
}

func ignoringStartupID(ctx context.Context, sound stepv1.StepServiceClient, r *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
	described, err := sound.Describe(ctx, &stepv1.DescribeRequest{})
	if err != nil {
		return nil, err
	}
	r.Execution.StartupId = described.GetStartupId()
	return sound.Inspect(ctx, r)
}

func makingAnEntry(ctx context.Context, sound stepv1.StepServiceClient, r *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
	reply, err := sound.Inspect(ctx, r)
	if err != nil || reply.GetRunning() {
		return reply, err
	}
	_, err = sound.Cancel(ctx, &stepv1.CancelRequest{Execution: r.GetExecution()})
	return reply, err
}

// withoutOverruns returns a host as one written for release 0.1.0 is.
func withoutOverruns() *flawed {
	return &flawed{
		described: func(m *stepv1.Manifest) {
			m.Patterns = slices.DeleteFunc(m.Patterns, func(p *stepv1.Pattern) bool { return strings.HasSuffix(p.GetSource(), "asked to stop") })
		},
		replied: func(_ *stepv1.ExecuteRequest, r *stepv1.ExecuteResponse) {
			r.Took = nil
			r.Age = nil
		},
		inspect: func(ctx context.Context, _ stepv1.StepServiceClient, r *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
			return stepv1.UnimplementedStepServiceServer{}.Inspect(ctx, r)
		},
	}
}
