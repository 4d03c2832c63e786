package announce_test

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/announce"
	"github.com/stepmesh/stepmesh/internal/testbed"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// instance is one start of a host.
type instance struct {
	stepv1.UnimplementedStepServiceServer
	*grpc.Server
	environment, version string
	draining             atomic.Bool
}

func (i *instance) Describe(context.Context, *stepv1.DescribeRequest) (*stepv1.DescribeResponse, error) {
	return &stepv1.DescribeResponse{
		StartupId: fmt.Sprintf("%p", i), ManifestHash: i.version, Environment: i.environment, Ticket: 1, Draining: i.draining.Load(),
		Manifest: &stepv1.Manifest{Team: "loyalty", Version: i.version},
	}, nil
}

func start(t *testing.T, address, environment, version string) *instance {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	i := &instance{Server: grpc.NewServer(), environment: environment, version: version}
	stepv1.RegisterStepServiceServer(i.Server, i)
	go func() { _ = i.Serve(listener) }()
	t.Cleanup(i.Stop)
	return i
}

func freeAddress(t *testing.T) string { return fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1)) }

func TestConsulFollowsTheService(t *testing.T) {
	agent := testbed.StartConsul(t)
	address := freeAddress(t)
	directory, err := consul.Watch(t.Context(), agent.Address, "test")
	require.NoError(t, err)
	t.Cleanup(directory.Close)
	comesToShow := func(version string, instances ...string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			teams := *directory.Teams()
			require.Len(t, teams, 1)
			var addresses []string
			for _, i := range teams[0].Instances {
				assert.True(t, i.Healthy)
				addresses = append(addresses, i.Address)
			}
			assert.Equal(t, instances, addresses)
			assert.Equal(t, version, teams[0].Manifests[0].GetVersion())
		}, time.Minute, 20*time.Millisecond)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var keeping sync.WaitGroup
	t.Cleanup(keeping.Wait)
	waiting := make(chan struct{})
	told := sync.OnceFunc(func() { close(waiting) })
	keeping.Go(func() {
		assert.NoError(t, announce.Keep(ctx, announce.Service{Address: address, Consul: agent.Address, Tell: func(string) { told() }}))
	})

	<-waiting
	first := start(t, address, "test", "1")
	comesToShow("1", address)

	first.draining.Store(true)
	comesToShow("1")

	first.Stop()
	second := start(t, address, "test", "2")
	comesToShow("2", address)

	// This restart is too quick to be seen as an outage.
	second.Stop()
	third := start(t, address, "test", "3")
	comesToShow("3", address)

	third.Stop()
	comesToShow("3")

	start(t, address, "test", "4")
	comesToShow("4", address)

	agent.Restart()
	require.Eventually(t, func() bool {
		healthy, _, _ := agent.Client().Health().Service("stepmesh-test--loyalty", "", true, nil)
		return len(healthy) == 1
	}, time.Minute, 50*time.Millisecond)

	stop()
	keeping.Wait()
	left, err := agent.Client().Agent().Services()
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestWrongSettingsEndTheCommand(t *testing.T) {
	for want, c := range map[string]struct {
		serves  string
		service announce.Service
	}{
		"start it with STEPMESH_REGISTER=test": {"", announce.Service{Environment: "test"}},
		"serves environment live, not test":    {"live", announce.Service{Environment: "test"}},
		"only over TLS":                        {"test", announce.Service{Advertise: "loyalty.example:7001"}},
		"is no address to advertise":           {"test", announce.Service{Advertise: "7001"}},
		"registering in Consul":                {"test", announce.Service{}},
	} {
		c.service.Address = freeAddress(t)
		c.service.Consul = freeAddress(t)
		c.service.Tell = func(string) {}
		start(t, c.service.Address, c.serves, "1")
		assert.ErrorContains(t, announce.Keep(t.Context(), c.service), want)
	}
}
