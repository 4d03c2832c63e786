package testbed

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
)

// Program returns the path of a program that a test needs. If it is absent the test
// is skipped, but in CI it fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not on the PATH, and CI must run this test", name)
	} else if err != nil {
		t.Skipf("%s is not on the PATH; install it to run this test", name)
	}
	return path
}

// NodePackage returns the folder of a package from npm that a test needs, as [Program] does for a program.
func NodePackage(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("NODE_PATH")) {
		if _, err := os.Stat(filepath.Join(dir, name, "package.json")); err == nil {
			return filepath.Join(dir, name)
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not on NODE_PATH, and CI must run this test", name)
	}
	t.Skipf("%s is not on NODE_PATH; source .ci/tools to run this test", name)
	return ""
}

// Consul is a real agent on loopback, which keeps its state in memory.
type Consul struct {
	Address string

	t             testing.TB
	config, token string
	// gossip is the address at which other agents join it.
	gossip  string
	process *exec.Cmd
	ended   chan struct{}
}

// StartConsul starts an agent that stops with the test.
func StartConsul(t testing.TB) *Consul { return startConsul(t, "", "") }

// StartGuardedConsul starts an agent with ACLs that deny all to those without a token, and ask for the right to list keys. Its Client may do anything.
func StartGuardedConsul(t testing.TB) *Consul {
	return startConsul(t, "a token that only tests use", "")
}

// StartClient starts a further agent of this one's cluster, as a node of its own.
func (c *Consul) StartClient(node string) *Consul {
	return startConsul(c.t, c.token, fmt.Sprintf(`, server = false, node_name = %q, data_dir = %q, retry_join = [%q]`, node, c.t.TempDir(), c.gossip))
}

func startConsul(t testing.TB, token, more string) *Consul {
	t.Helper()
	c := &Consul{t: t, token: token}
	t.Cleanup(c.Stop)
	for range 5 {
		port := FixedPorts(t, 3)
		c.Address = fmt.Sprintf("127.0.0.1:%d", port)
		c.config = fmt.Sprintf(`disable_update_check = true, ports { http = %d, serf_lan = %d, server = %d, serf_wan = -1, dns = -1, grpc = -1 }`,
			port, port+1, port+2)
		c.config += more
		c.gossip = fmt.Sprintf("127.0.0.1:%d", port+1)
		if token != "" {
			c.config += fmt.Sprintf(`, acl { enabled = true, default_policy = "deny", enable_key_list_policy = true, tokens { master = %q, agent = %[1]q } }`, token)
		}
		if c.start() {
			return c
		}
	}
	t.Fatal("Consul did not start")
	return nil
}

func (c *Consul) start() bool {
	process := exec.CommandContext(context.Background(), Program(c.t, "consul"), "agent", "-dev", "-bind", "127.0.0.1", "-hcl", c.config)
	ended := make(chan struct{})
	if err := process.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.process = process
	c.ended = ended
	go func() { _ = process.Wait(); close(ended) }()
	for deadline := time.After(time.Minute); ; {
		if nodes, _, _ := c.Client().Health().State(api.HealthPassing, nil); len(nodes) > 0 {
			return true
		}
		select {
		case <-ended:
			return false
		case <-deadline:
			c.Stop()
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Client returns a client of the agent. It keeps no connection open, as the agent allows only 200.
func (c *Consul) Client() *api.Client {
	client, err := api.NewClient(&api.Config{Address: c.Address, Token: c.token, Transport: &http.Transport{DisableKeepAlives: true}})
	if err != nil {
		c.t.Fatal(err)
	}
	return client
}

// Stop kills the agent.
func (c *Consul) Stop() {
	if c.process != nil {
		_ = c.process.Process.Kill()
		<-c.ended
	}
}

// Restart starts the agent again at the same address, with nothing in it.
func (c *Consul) Restart() {
	c.Stop()
	for tries := 0; !c.start(); tries++ {
		if tries == 20 {
			c.t.Fatal("Consul did not start again")
		}
		time.Sleep(500 * time.Millisecond)
	}
}
