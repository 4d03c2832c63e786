package grpcsteps_test

import (
	"context"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/stepmesh/stepmesh/internal/mask"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/grpcsteps"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

func TestCallsAreRecordedTracedAndMasked(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	parents := make(chan string, 10)
	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		parents <- append(metadata.ValueFromIncomingContext(ctx, "traceparent"), "none")[0]
		return next(ctx, request)
	}))
	healthpb.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient(listener.Addr().String(), append(grpcsteps.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	require.NoError(t, err)
	defer conn.Close()
	client := healthpb.NewHealthClient(conn)

	const trace = "0123456789abcdef0123456789abcdef"
	request := &stepv1.ExecuteRequest{Traceparent: "00-" + trace + "-0123456789abcdef-01"}
	result := execution.NewExecutor(nil).Run(t.Context(), request, "step", func(e *execution.Execution) error {
		ctx := metadata.AppendToOutgoingContext(e.Context(), "authorization", "Bearer open-sesame")
		_, _ = client.Check(ctx, &healthpb.HealthCheckRequest{})
		_, _ = client.Check(ctx, &healthpb.HealthCheckRequest{Service: "open-sesame"})
		watch, err := client.Watch(ctx, &healthpb.HealthCheckRequest{})
		if err == nil {
			_, err = watch.Recv()
		}
		return err
	}).Result
	require.Equal(t, stepv1.Outcome_OUTCOME_PASSED, result.Outcome, result.Message)
	new(mask.Masker).Result(result)
	calls := result.Evidence.Calls
	require.Len(t, calls, 3)
	assert.Equal(t, "grpc://"+listener.Addr().String()+"/grpc.health.v1.Health/Check", calls[0].Url)
	assert.JSONEq(t, `{"status": "SERVING"}`, string(calls[0].Response.Body))
	assert.Equal(t, []string{"OK", "NotFound", "NotFound: unknown service"}, []string{calls[0].RpcStatus, calls[1].RpcStatus, calls[1].Error})
	assert.JSONEq(t, `{"service": "[hidden]"}`, string(calls[1].Request.Body))
	assert.JSONEq(t, `{"status": "SERVING"}`, string(calls[2].Response.Body), "a stream that is still open")
	assert.NotContains(t, result.Evidence.String(), "open-sesame")
	assert.Len(t, result.Evidence.Spans, 4)
	assert.Contains(t, <-parents, trace)

	<-parents
	_, err = client.Check(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, "none", <-parents)
}
