package verify_test

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/verify"
	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/internal/testbed"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// buildGoHost builds the Go SDK's conformance team.
func buildGoHost(t *testing.T) (program string) {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-o", dir, "./stepsdk/internal/conformance")
	build.Dir = testbed.Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "conformance")
}

func startHost(t *testing.T, program string) string {
	file := filepath.Join(t.TempDir(), "address")
	host := exec.CommandContext(t.Context(), program)
	host.Env = []string{"STEPMESH_ADDRESS_FILE=" + file}
	require.NoError(t, host.Start())
	t.Cleanup(func() { _ = host.Wait() })
	var address []byte
	require.Eventually(t, func() bool { address, _ = os.ReadFile(file); return len(address) > 0 }, time.Minute, 10*time.Millisecond)
	return strings.TrimSpace(string(address))
}

// flawed passes calls on to a sound host, and spoils some.
type flawed struct {
	stepv1.UnimplementedStepServiceServer
	sound  stepv1.StepServiceClient
	team   string
	before func(*stepv1.ExecuteRequest)
	after  func(*stepv1.Result)
	deaf   bool
	// described and replied spoil what the sound host says, and inspect answers in its place.
	described func(*stepv1.Manifest)
	replied   func(*stepv1.ExecuteRequest, *stepv1.ExecuteResponse)
	inspect   inspector
	executed  atomic.Int64
}

func (f *flawed) Describe(ctx context.Context, r *stepv1.DescribeRequest) (*stepv1.DescribeResponse, error) {
	reply, err := f.sound.Describe(ctx, r)
	if f.team != "" && reply.GetManifest() != nil {
		reply.Manifest.Team = f.team
	}
	if f.described != nil && reply.GetManifest() != nil {
		f.described(reply.GetManifest())
	}
	return reply, err
}

func (f *flawed) Execute(ctx context.Context, r *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	f.executed.Add(1)
	if f.before != nil {
		f.before(r)
	}
	reply, err := f.sound.Execute(ctx, r)
	if f.after != nil && reply.GetResult() != nil {
		f.after(reply.GetResult())
	}
	if f.replied != nil && reply.GetResult() != nil {
		f.replied(r, reply)
	}
	return reply, err
}

func (f *flawed) Inspect(ctx context.Context, r *stepv1.InspectRequest) (*stepv1.InspectResponse, error) {
	if f.inspect != nil {
		return f.inspect(ctx, f.sound, r)
	}
	return f.sound.Inspect(ctx, r)
}

func (f *flawed) Cancel(ctx context.Context, r *stepv1.CancelRequest) (*stepv1.CancelResponse, error) {
	if f.deaf {
		return &stepv1.CancelResponse{}, nil
	}
	return f.sound.Cancel(ctx, r)
}

func (f *flawed) Release(ctx context.Context, r *stepv1.ReleaseRequest) (*stepv1.ReleaseResponse, error) {
	return f.sound.Release(ctx, r)
}

func (f *flawed) serve(t *testing.T, sound string) string {
	conn, err := link.Dial(sound)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	f.sound = stepv1.NewStepServiceClient(conn)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer(grpc.MaxRecvMsgSize(link.MaxMessage))
	stepv1.RegisterStepServiceServer(server, f)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func breaches(t *testing.T, address string) (found map[string]string, kept int) {
	found = map[string]string{}
	require.NoError(t, verify.Host(t.Context(), address, func(v verify.Verdict) {
		if v.Breach != nil {
			found[v.Rule] = v.Breach.Error()
		} else if v.Exempt == "" {
			kept++
		}
	}))
	return found, kept
}

func TestVerify(t *testing.T) {
	program := buildGoHost(t)
	// The cases mostly wait for a handler to be abandoned, so all run at once, each with a host of its own.
	var cases sync.WaitGroup
	defer cases.Wait()
	run := func(name string, test func(t *testing.T, sound string)) {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) { test(t, startHost(t, program)) })
		})
	}

	run("passes the Go SDK", func(t *testing.T, sound string) {
		found, kept := breaches(t, sound)
		assert.Empty(t, found)
		assert.Equal(t, 33, kept)
	})

	run("fails a service that runs a repeated request twice", func(t *testing.T, sound string) {
		forgetful := &flawed{before: func(r *stepv1.ExecuteRequest) { r.Execution.Id += rand.Text() }}
		found, _ := breaches(t, forgetful.serve(t, sound))
		assert.Equal(t, "the step ran 2 times, and must run once", found["a repeated request gets the kept result, and runs nothing"])
		assert.Equal(t, "the step ran 32 times, and must run once", found["requests that arrive together run once"])
		assert.Contains(t, found, "a step outlives its call, and asking again joins it")
		assert.Contains(t, found, "a released execution never runs again")
	})

	for rule, host := range map[string]*flawed{
		"Cancel blocks an execution that has not arrived": {deaf: true},
		"a request may carry releases":                    {before: func(r *stepv1.ExecuteRequest) { r.Released = nil }},
		"a ticket from behind the horizon is refused":     {before: func(r *stepv1.ExecuteRequest) { r.Execution.Ticket = max(r.Execution.Ticket, 1) }},
		"a step's span is in the scenario's trace":        {before: func(r *stepv1.ExecuteRequest) { r.Traceparent = "" }},
		"secrets are marked":                              {after: forgetSecrets},
		"a failure has its message and stack":             {after: func(r *stepv1.Result) { r.Stack = "" }},
	} {
		run("finds only that it is not so that "+rule, func(t *testing.T, sound string) {
			found, _ := breaches(t, host.serve(t, sound))
			assert.Contains(t, found, rule)
			assert.Len(t, found, 1)
		})
	}

	for name, c := range overrunFlaws() {
		run("fails a host that "+name, func(t *testing.T, sound string) {
			found, _ := breaches(t, c.host.serve(t, sound))
			assert.Len(t, found, len(c.breaches), found)
			for rule, reason := range c.breaches {
				assert.Regexp(t, reason, found[rule], rule)
			}
		})
	}

	run("calls no step of another team", func(t *testing.T, sound string) {
		finance := &flawed{team: "finance"}
		err := verify.Host(t.Context(), finance.serve(t, sound), func(v verify.Verdict) { t.Error("it tested that", v.Rule) })
		assert.ErrorContains(t, err, `it serves team "finance"`)
		assert.Zero(t, finance.executed.Load())
	})
}

func forgetSecrets(r *stepv1.Result) {
	for _, value := range r.GetChanges() {
		value.Secret = false
	}
}
