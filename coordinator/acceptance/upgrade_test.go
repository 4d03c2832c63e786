//go:build unix

package acceptance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// lastRelease is the commit of 0.1.0.
const lastRelease = "960ae12"

func skipUnlessFull(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("only with STEPMESH_FULL=1, as in .ci/full")
	}
}

// buildLastRelease returns a folder with its stepmesh and its probe.
func buildLastRelease(t *testing.T) string {
	w := newWorld(t)
	w.mustRun(0, fmt.Sprintf("git -C '%s' archive --output '%s' %s", testbed.Root(), w.path("source.tar"), lastRelease))
	w.mustRun(0, "tar --extract --file source.tar")
	// A first build may outlast a test's patience.
	build := w.start("go build -ldflags=-w -o bin/ ./coordinator/cmd/stepmesh ./stepsdk/internal/probe")
	<-build.ended
	require.Zero(t, build.status(), build)
	return w.path("bin")
}

func TestFullUpgrade(t *testing.T) {
	skipUnlessFull(t)
	released := buildLastRelease(t)
	t.Run("coordinators on PostgreSQL", func(t *testing.T) { upgradeCluster(t, released) })
	t.Run("commands that share a folder", func(t *testing.T) { upgradeFolder(t, released) })
	t.Run("publishing to the last release", func(t *testing.T) { publishToLastRelease(t, released) })
}

const (
	batchSize = 40
	// The long waits begin under the old version, and end under the new one.
	longWaits = 20
	longWait  = 90 * time.Second
)

func upgradeCluster(t *testing.T, released string) {
	c := planCluster(t, "--lease 3s --sweep 2s")
	c.env = append(c.env, "LOCAL_BIN="+released)
	c.up()
	c.random = rand.New(rand.NewPCG(1, 0))
	c.waits = map[string]time.Duration{}
	c.vars["old"] = filepath.Join(released, "stepmesh")
	for _, instance := range []string{"alpha.1", "alpha.2", "beta.1", "beta.2"} {
		team, _, _ := strings.Cut(instance, ".")
		c.serve(instance, filepath.Join(released, "probe"), "STEPMESH_REGISTER=default", "PROBE_TEAM="+team, "PROBE_INSTANCE="+instance)
	}
	c.awaitTeams(2)
	c.startLongWaits()
	c.startBatch(0, "<old>")

	command := c.finish(c.start(fmt.Sprintf("stepmesh runs --database postgres://stepmesh@127.0.0.1:%d/postgres", c.port+3), "PGPASSWORD="+c.read("password")))
	require.Contains(t, command.stderr.String(), "an older Stepmesh is still using it")

	// The second is at work during the migration. The third sleeps through it, and so cannot have been told.
	c.env = append(c.env, "LOCAL_BIN="+bin)
	c.local("stop coordinator-1")
	c.startBatchAt(1, "<old>", c.port+1)
	c.await("the second has work", func() bool { return c.scenarios(inAStep+" AND owner = $1", c.idOf("coordinator-2")) > 0 })
	c.signal("coordinator-3", syscall.SIGSTOP)
	began := time.Now()
	c.local("start coordinator-1")
	c.signal("coordinator-3", syscall.SIGCONT)
	require.Equal(t, longWaits, c.scenarios(inAWait+" AND run = 1"))
	c.await("the new one has taken over", func() bool { return c.scenarios(inAStep+" AND owner <> $1", c.idOf("coordinator-1")) == 0 })
	t.Logf("the first new coordinator had taken over %v after its start", time.Since(began))

	c.write("gate-00", "")
	c.startBatch(2, "stepmesh")
	c.awaitRun(2)
	assert.Zero(t, c.scenarios("run = 4 AND owner NOT IN ('', $1)", c.idOf("coordinator-1")), "an old coordinator has claimed a scenario")
	for i, name := range []string{"coordinator-2", "coordinator-3"} {
		assert.Contains(t, c.read(name+".log"), "a newer Stepmesh has taken over the record")
		c.write(fmt.Sprintf("gate-%02d", i+1), "")
		c.startBatch(i+3, "<old>")
		c.local("stop " + name)
		c.local("start " + name)
	}
	c.write("gate-03", "")
	c.write("gate-04", "")

	const batches = 5
	for run := 1; run <= 1+batches; run++ {
		c.mustRun(0, fmt.Sprint("stepmesh follow --server <server> ", run))
	}
	c.checkLedger()
	assert.Equal(t, batches*batchSize*12+longWaits*2, c.count("books"))
	assert.Equal(t, batches*batchSize*2, c.count("cleans up"))
}

func (c *cluster) idOf(coordinator string) string {
	found := coordinatorID.FindAllStringSubmatch(c.read(coordinator+".log"), -1)
	return found[len(found)-1][1]
}

func (c *cluster) startLongWaits() {
	feature := "Feature: Long waits\n"
	for s := range longWaits {
		feature += fmt.Sprintf("Scenario: Journey\nGiven alpha books long-%d-0\nAnd after %v beta books long-%[1]d-1\n", s, longWait)
		c.waits[fmt.Sprintf("books long-%d-1", s)] = longWait
	}
	c.write("long.feature", feature)
	c.mustRun(0, "<old> run long.feature --detach --server <server>")
	c.await("the long waits have begun", func() bool { return c.scenarios(inAWait) == longWaits })
}

func (c *cluster) startBatch(number int, client string) { c.startBatchAt(number, client, c.port) }

// startBatchAt returns when a quarter of the batch is held inside a step.
func (c *cluster) startBatchAt(number int, client string, port int) {
	file := fmt.Sprint(number, ".feature")
	c.write(file, c.batch(number, batchSize))
	c.mustRun(0, fmt.Sprintf("%s run %s --detach --parallel 24 --step-timeout 5m --server http://127.0.0.1:%d", client, file, port))
	c.await("the batch is in flight", func() bool { return c.count(fmt.Sprintf("holds gate-%02d", number)) >= batchSize/4 })
}

func upgradeFolder(t *testing.T, released string) {
	w := newWorld(t)
	w.vars["old"] = filepath.Join(released, "stepmesh")
	w.serve("alpha", filepath.Join(released, "probe"), "PROBE_TEAM=alpha")
	w.write("features/a.feature", "Feature: Shared\nScenario: Journey\nGiven alpha books one\nAnd alpha holds until gate\nAnd alpha books two\n")
	w.background = w.start("<old> run --team <alpha>")
	w.await("the old command is inside a step", func() bool { return w.count("holds") == 1 })

	assert.Contains(t, w.mustRun(2, "stepmesh run --team <alpha>").stderr.String(), "still has it open")
	w.mustRun(0, "<old> runs")
	w.background.kill()
	w.write("gate", "")
	w.mustRun(0, "stepmesh resume")
	assert.Contains(t, w.mustRun(2, "<old> run --team <alpha>").stderr.String(), "a newer Stepmesh has written it")
	w.doneOnce("")
	assert.Equal(t, 2, w.count("books"))
}
