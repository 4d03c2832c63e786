package consul_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/consul"
)

func register(t *testing.T, agent *testbed.Consul, environment, team, version string, patterns int) *consul.Registration {
	raw := &stepv1.Manifest{Team: team, Version: version}
	for i := range patterns {
		raw.Patterns = append(raw.Patterns, &stepv1.Pattern{
			Id: fmt.Sprint(i), Source: fmt.Sprintf("the {word} of ledger %d is credited with {int} euros by the evening batch", i),
			Location: &stepv1.Location{File: "teams/finance/steps.go", Line: uint32(i)},
		})
	}
	m, err := registry.NewManifest(raw)
	require.NoError(t, err)
	r, err := consul.Register(t.Context(), agent.Address, consul.Instance{Environment: environment, Manifest: m, Address: "127.0.0.1:1", StartupID: version})
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func watch(t *testing.T, agent *testbed.Consul, environment string) *consul.Directory {
	d, err := consul.Watch(t.Context(), agent.Address, environment)
	require.NoError(t, err)
	t.Cleanup(d.Close)
	return d
}

func comesToShow(t *testing.T, d *consul.Directory, want ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var got []string
		for _, team := range *d.Teams() {
			var versions []string
			for _, m := range team.Manifests {
				versions = append(versions, m.Version)
			}
			got = append(got, fmt.Sprint(team.Name, " ", versions, " online ", team.Online()))
		}
		assert.Equal(t, want, got)
	}, time.Minute, 10*time.Millisecond)
}

func TestADirectoryFollowsADeploymentAndItsRollback(t *testing.T) {
	t.Parallel()
	agent := testbed.StartConsul(t)
	d := watch(t, agent, "test")
	register(t, agent, "test-2", "bank", "elsewhere", 0)

	// This manifest is larger than a value in Consul may be, until it is packed.
	old := register(t, agent, "test", "bank", "v1", 10_000)
	comesToShow(t, d, "bank [v1] online true")
	canary := register(t, agent, "test", "bank", "v2", 1)
	comesToShow(t, d, "bank [v2 v1] online true")
	require.NoError(t, canary.Close())
	comesToShow(t, d, "bank [v1] online true")
	require.NoError(t, old.Close())
	comesToShow(t, d, "bank [v1] online false")
}

func TestAManifestMayFillAValueAndNoMore(t *testing.T) {
	t.Parallel()
	agent := testbed.StartConsul(t)
	registerNoise := func(kibibytes int) error {
		noise := make([]byte, kibibytes<<10)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		m, err := registry.NewManifest(&stepv1.Manifest{Team: "bank", Version: "v1", Contact: base64.StdEncoding.EncodeToString(noise)})
		require.NoError(t, err)
		r, err := consul.Register(t.Context(), agent.Address, consul.Instance{Environment: "test", Manifest: m, Address: "127.0.0.1:1", StartupID: "a"})
		if err == nil {
			t.Cleanup(func() { _ = r.Close() })
		}
		return err
	}
	require.ErrorContains(t, registerNoise(513), "split the team in two")
	require.NoError(t, registerNoise(500))
	comesToShow(t, watch(t, agent, "test"), "bank [v1] online true")
}

func TestAnUnhealthyInstanceLeavesItsTeamOffline(t *testing.T) {
	t.Parallel()
	agent := testbed.StartConsul(t)
	register(t, agent, "test", "bank", "v1", 1)
	d := watch(t, agent, "test")
	comesToShow(t, d, "bank [v1] online true")
	require.NoError(t, agent.Client().Agent().EnableNodeMaintenance("test"))
	comesToShow(t, d, "bank [v1] online false")
}

func TestADirectoryFollowsAnAgentThatLostItsState(t *testing.T) {
	t.Parallel()
	agent := testbed.StartConsul(t)
	register(t, agent, "test", "bank", "v1", 1)
	d := watch(t, agent, "test")
	agent.Restart()
	register(t, agent, "test", "shop", "v1", 1)
	comesToShow(t, d, "bank [v1] online true", "shop [v1] online true")
}

func TestATeamIsWhoItsKeySays(t *testing.T) {
	t.Parallel()
	agent := testbed.StartConsul(t)
	register(t, agent, "test", "bank", "v1", 1)
	pairs, _, err := agent.Client().KV().List("stepmesh/test/teams/bank/", nil)
	require.NoError(t, err)
	for _, pair := range pairs {
		_, err := agent.Client().KV().Put(&api.KVPair{Key: "stepmesh/test/teams/other/" + pair.Key[len("stepmesh/test/teams/bank/"):], Value: pair.Value}, nil)
		require.NoError(t, err)
	}
	assert.False(t, slices.ContainsFunc(*watch(t, agent, "test").Teams(), func(team registry.Team) bool { return team.Name == "other" }))
}
