package consul_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
)

func startCluster(t *testing.T) []*testbed.Consul {
	server := testbed.StartConsul(t)
	return []*testbed.Consul{server, server.StartClient("second"), server.StartClient("third")}
}

// balancer gives each request to the next agent.
type balancer struct {
	*httptest.Server
	renewals atomic.Int32
}

func balance(t *testing.T, agents []*testbed.Consul) *balancer {
	b := &balancer{}
	var turn atomic.Uint32
	b.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: agents[int(turn.Add(1))%len(agents)].Address})
		},
		ModifyResponse: func(r *http.Response) error {
			if strings.Contains(r.Request.URL.Path, "/check/update/") && r.StatusCode == http.StatusOK {
				b.renewals.Add(1)
			}
			return nil
		},
	})
	t.Cleanup(b.Close)
	return b
}

func (b *balancer) agent() *testbed.Consul {
	return &testbed.Consul{Address: b.Listener.Addr().String()}
}

func instances(d *consul.Directory) []registry.Instance { return (*d.Teams())[0].Instances }

func registrations(t *testing.T, agent *testbed.Consul) []*api.ServiceEntry {
	entries, _, err := agent.Client().Health().Service("stepmesh-test--bank", "", false, nil)
	require.NoError(t, err)
	return entries
}

func TestBehindABalancerAProcessIsOneInstanceUntilItLeaves(t *testing.T) {
	t.Parallel()
	agents := startCluster(t)
	b := balance(t, agents)
	r := register(t, b.agent(), "test", "bank", "v1", 1)
	d := watch(t, b.agent(), "test")
	comesToShow(t, d, "bank [v1] online true")
	require.Eventually(t, func() bool { return b.renewals.Load() >= 2 }, time.Minute, 10*time.Millisecond)
	require.Len(t, registrations(t, agents[0]), 1)

	// A host of 0.1.0 registers with each agent that it meets, and lets some of those checks run out.
	own := registrations(t, agents[0])[0].Service
	for i, status := range []string{api.HealthCritical, api.HealthPassing, api.HealthCritical} {
		require.NoError(t, agents[i].Client().Agent().ServiceRegister(&api.AgentServiceRegistration{
			ID: own.ID, Name: own.Service, Address: own.Address, Port: own.Port, Meta: own.Meta,
			Check: &api.AgentServiceCheck{CheckID: own.ID, TTL: "1m", Status: status},
		}))
	}
	require.Eventually(t, func() bool { return len(registrations(t, agents[0])) == 3 }, time.Minute, 10*time.Millisecond)
	seen := instances(watch(t, b.agent(), "test"))
	require.Len(t, seen, 1)
	assert.True(t, seen[0].Healthy)

	require.NoError(t, r.Close())
	assert.Empty(t, registrations(t, agents[0]))
	comesToShow(t, d, "bank [v1] online false")
}

func TestFullBehindABalancerAProcessStaysOnlineUntilItDies(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("set STEPMESH_FULL=1 to run this test")
	}
	t.Parallel()
	agents := startCluster(t)
	b := balance(t, agents)
	register(t, b.agent(), "test", "bank", "v1", 1)
	d := watch(t, balance(t, agents).agent(), "test")
	comesToShow(t, d, "bank [v1] online true")
	for b.renewals.Load() < 6 {
		require.Len(t, instances(d), 1)
		require.True(t, instances(d)[0].Healthy)
		time.Sleep(10 * time.Millisecond)
	}
	// Consul hears as little from it as from one that was killed.
	b.Close()
	comesToShow(t, d, "bank [v1] online false")
}

func TestOnlyACriticalNodeCheckTakesATeamOffline(t *testing.T) {
	t.Parallel()
	agent := testbed.StartConsul(t)
	register(t, agent, "test", "bank", "v1", 1)
	require.NoError(t, agent.Client().Agent().CheckRegister(&api.AgentCheckRegistration{
		ID: "disk", Name: "Disk space", AgentServiceCheck: api.AgentServiceCheck{TTL: "1h", Status: api.HealthWarning},
	}))
	require.Eventually(t, func() bool {
		return registrations(t, agent)[0].Checks.AggregatedStatus() == api.HealthWarning
	}, time.Minute, 10*time.Millisecond)
	d := watch(t, agent, "test")
	assert.True(t, instances(d)[0].Healthy)
	require.ErrorContains(t, consul.Retire(t.Context(), agent.Address, "test", "bank"), "still running")

	require.NoError(t, agent.Client().Agent().UpdateTTL("disk", "", api.HealthCritical))
	comesToShow(t, d, "bank [v1] online false")
	assert.Contains(t, instances(d)[0].Trouble, `check "Disk space" on node`)
}
