//go:build unix

package acceptance

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// cluster is the set-up of deploy/local.
type cluster struct {
	*world
	random *rand.Rand
	port   int
	db     *sql.DB
	// database is the address of PostgreSQL, or of the proxy in front of it.
	database string
	proxy    *testbed.Proxy
	// promoted is the server that has taken over from that of deploy/local, or nil.
	promoted *testbed.PostgreSQL
	// live holds the instances that have not been told to stop, and killed the addresses of those that were killed.
	live, killed []string
	deployed     int
	// waits holds each planned wait, by the entry that follows it.
	waits map[string]time.Duration
}

func newCluster(t testing.TB, flags string) *cluster {
	c := planCluster(t, flags)
	c.up()
	return c
}

// planCluster starts nothing.
func planCluster(t testing.TB, flags string) *cluster {
	for _, program := range []string{"initdb", "nats-server", "consul", "curl"} {
		testbed.Program(t, program)
	}
	c := &cluster{world: newWorld(t), port: testbed.FixedPorts(t, 20)}
	c.env = append(c.env, "LOCAL_DIR="+c.dir, fmt.Sprint("LOCAL_PORT=", c.port), "LOCAL_BIN="+bin, "LOCAL_TEAMS=", "LOCAL_FLAGS="+flags,
		"STEPMESH_LINGER=20s", fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.port+4))
	t.Cleanup(func() {
		c.local("down")
		if data, err := os.Readlink(c.path("postgres")); err == nil {
			_ = os.RemoveAll(data)
		}
		for n := 1; n <= 3; n++ {
			log := c.read(fmt.Sprintf("coordinator-%d.log", n))
			assert.NotContains(t, log, "DATA RACE")
			if t.Failed() {
				t.Log(log[max(0, len(log)-6000):])
			}
		}
	})
	c.database = fmt.Sprint("127.0.0.1:", c.port+3)
	return c
}

func (c *cluster) up() {
	invitation := invitationLink.FindStringSubmatch(c.local("up"))
	c.vars["server"] = fmt.Sprint("http://127.0.0.1:", c.port)
	c.env = append(c.env, "STEPMESH_TOKEN="+c.join("ada", invitation[1]), "STEPMESH_PROJECT=shop")
	c.must("ada", "ProjectService/CreateProject", object{"name": "shop"})
	var err error
	c.db, err = sql.Open("pgx", c.databaseURL())
	require.NoError(c.t, err)
	c.db.SetMaxIdleConns(0)
}

func (c *cluster) databaseURL() string {
	return fmt.Sprintf("postgres://stepmesh:%s@%s/postgres", c.read("password"), c.database)
}

func (c *cluster) awaitTeams(n int) {
	c.await("the coordinator knows the teams", func() bool {
		var listing object
		_ = json.Unmarshal([]byte(c.run("stepmesh steps --format json --server <server>").stdout.String()), &listing)
		return len(slices.DeleteFunc(listing.list("teams"), func(team object) bool { return team.number("instances") == 0 })) == n
	})
}

func (c *cluster) local(args string) string {
	return c.mustRun(0, filepath.Join(testbed.Root(), "deploy", "local")+" "+args).stdout.String()
}

func (c *cluster) pid(name string) int {
	pid, err := strconv.Atoi(strings.TrimSpace(c.read(name + ".pid")))
	require.NoError(c.t, err)
	return pid
}
