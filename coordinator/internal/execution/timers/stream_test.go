package timers_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

// helmChart is what NATS's Helm chart writes when JetStream is turned on, with a smaller volume.
const helmChart = "jetstream {store_dir: $STORE, max_memory_store: 0, max_file_store: 1Gi}\n"

func account(limits string) string {
	return "jetstream {store_dir: $STORE}\nno_auth_user: u\naccounts {A {users: [{user: u, password: p}], jetstream: " + limits + "}}\n"
}

func startNATS(t *testing.T, config string) *server.Server {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "nats.conf")
	config = os.Expand(config, func(string) string { return fmt.Sprintf("%q", dir) })
	require.NoError(t, os.WriteFile(file, []byte("listen: \"127.0.0.1:-1\"\n"+config), 0o600))
	options, err := server.ProcessConfigFile(file)
	require.NoError(t, err)
	options.NoSigs = true
	options.NoLog = true
	node, err := server.NewServer(options)
	require.NoError(t, err)
	node.Start()
	t.Cleanup(node.Shutdown)
	require.True(t, node.ReadyForConnections(time.Minute))
	return node
}

func busTo(t *testing.T, node *server.Server) *timers.Bus {
	bus := timers.NewBus(node.ClientURL(), "")
	t.Cleanup(bus.Close)
	return bus
}

func requireATimerFires(t *testing.T, bus *timers.Bus) {
	timer := queue.Timer{Run: 1, Ordinal: 2, Version: 3, At: time.Now().Add(400 * time.Millisecond).Round(0)}
	clock := bus.Clock(t.Context(), "run", true, func(context.Context) ([]queue.Timer, error) { return []queue.Timer{timer}, nil })
	defer clock.Close(true)
	select {
	case fired := <-clock.Fired():
		assert.Equal(t, timer, fired)
	case <-time.After(time.Minute):
		t.Fatal("the timer has not fired")
	}
}

func TestTimersFireOnAServerWithLimits(t *testing.T) {
	for name, config := range map[string]string{
		"the Helm chart":          helmChart,
		"an account of files":     account("{max_mem: 0, max_file: 100M, max_streams: 1, max_consumers: 1}"),
		"an account of memory":    account("{max_mem: 100M, max_file: 0}"),
		"an account of set sizes": account("{max_mem: 0, max_file: 10M, max_bytes_required: true, max_ack_pending: 10}"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bus := busTo(t, startNATS(t, config))
			require.NoError(t, bus.Check(t.Context()))
			requireATimerFires(t, bus)
		})
	}
}

// A cluster takes a stream of no size that it cannot store, and then fires no timer.
func TestTimersFireOnAClusterWithOneKindOfStorage(t *testing.T) {
	for storage, config := range map[jetstream.StorageType]string{
		jetstream.FileStorage:   helmChart,
		jetstream.MemoryStorage: "jetstream {store_dir: $STORE, max_memory_store: 1Gi, max_file_store: 0}\n",
	} {
		t.Run(storage.String(), func(t *testing.T) {
			t.Parallel()
			cluster := startCluster(t, config)
			requireATimerFires(t, busTo(t, cluster))
			conn, err := nats.Connect(cluster.ClientURL())
			require.NoError(t, err)
			defer conn.Close()
			js, err := jetstream.New(conn)
			require.NoError(t, err)
			stream, err := js.Stream(t.Context(), "STEPMESH_TIMERS")
			require.NoError(t, err)
			made := stream.CachedInfo().Config
			assert.Equal(t, storage, made.Storage)
			assert.Equal(t, 3, made.Replicas)
			assert.EqualValues(t, -1, made.MaxBytes)
		})
	}
}

// startCluster returns one of three servers.
func startCluster(t *testing.T, config string) *server.Server {
	port := testbed.FixedPorts(t, 3)
	var servers []*server.Server
	for i := range 3 {
		servers = append(servers, startNATS(t, config+fmt.Sprintf(
			"server_name: n%d\ncluster {name: c, listen: \"127.0.0.1:%d\", routes: [\"nats://127.0.0.1:%d\", \"nats://127.0.0.1:%d\"]}\n",
			i, port+i, port+(i+1)%3, port+(i+2)%3)))
	}
	require.Eventually(t, func() bool {
		peers := 0
		for _, node := range servers {
			peers = max(peers, len(node.JetStreamClusterPeers()))
		}
		return peers == 3
	}, time.Minute, 20*time.Millisecond)
	return servers[0]
}

func TestARefusalNamesItsCause(t *testing.T) {
	for config, want := range map[string]string{
		"":                  "JetStream, which is off",
		account("disabled"): "JetStream, which is off",
		account("{max_mem: 0, max_file: 1K, max_bytes_required: true}"): "in memory, insufficient memory resources available; in files, insufficient storage resources available",
	} {
		err := busTo(t, startNATS(t, config)).Check(t.Context())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "2.12")
	}
}
