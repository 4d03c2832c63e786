//go:build unix

package acceptance

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

var (
	faultScenarios = flag.Int("faults.scenarios", 320, "the scenarios of the fault test")
	faultRounds    = flag.Int("faults.rounds", 1, "how often each kind of fault strikes")
	faultSeed      = flag.Uint64("faults.seed", 1, "chooses the order of faults, their victims and the waits")
)

func newFaultyCluster(t *testing.T) *cluster {
	c := planCluster(t, "")
	c.proxy = testbed.StartProxy(t, c.database)
	c.database = c.proxy.Address()
	c.env = append(c.env, "LOCAL_FLAGS=--lease 3s --sweep 2s --database postgres://stepmesh@"+c.database+"/postgres")
	c.up()
	c.random = rand.New(rand.NewPCG(*faultSeed, 0))
	c.waits = map[string]time.Duration{}
	for _, team := range []string{"alpha", "alpha", "beta", "beta"} {
		c.deploy(team)
	}
	c.awaitTeams(2)
	return c
}

func (c *cluster) deploy(team string) {
	c.deployed++
	name := fmt.Sprint(team, ".", c.deployed)
	c.probe(name, "STEPMESH_REGISTER=default", "PROBE_VERSION="+name)
	c.live = append(c.live, name)
}

func (c *cluster) scenarios(condition string, args ...any) (n int) {
	require.NoError(c.t, c.db.QueryRow(`SELECT count(*) FROM scenarios WHERE `+condition, args...).Scan(&n))
	return n
}

const (
	inAStep = "phase = 2"
	inAWait = "phase = 3"
)

// batch returns a feature. Every fourth scenario stays inside a step until the batch's gate opens, and all keep stepping and waiting.
func (c *cluster) batch(number, size int) string {
	feature := "@hooks\nFeature: Faults\n"
	for s := range size {
		feature += "Scenario: Journey\n"
		for i := range 12 {
			entry := fmt.Sprintf("books %d-%d-%d", number, s, i)
			wait := ""
			if i%3 == 2 {
				c.waits[entry] = time.Duration(100+c.random.IntN(2500)) * time.Millisecond
				wait = fmt.Sprintf("after %dms ", c.waits[entry].Milliseconds())
			}
			feature += fmt.Sprintf("Given %s%s %s\n", wait, []string{"alpha", "beta"}[i%2], entry)
			if s%4 == 0 && i == 0 {
				feature += fmt.Sprintf("And %s holds until gate-%02d\n", []string{"alpha", "beta"}[s/4%2], number)
			}
		}
	}
	return feature
}

var coordinatorID = regexp.MustCompile(`"coordinator":"(\w+)"`)

// busyCoordinator returns one that has scenarios inside a step, its id, and how many.
func (c *cluster) busyCoordinator() (name, id string, steps int) {
	c.await("a coordinator has work", func() bool {
		name = fmt.Sprint("coordinator-", 1+c.random.IntN(3))
		found := coordinatorID.FindAllStringSubmatch(c.read(name+".log"), -1)
		id = found[len(found)-1][1]
		steps = c.scenarios(inAStep+" AND owner = $1", id)
		return steps > 0
	})
	return name, id, steps
}

// busyInstance takes one out of those that live, and says how many steps it is inside.
func (c *cluster) busyInstance(gate string) (name string, steps int) {
	held := map[string]int{}
	for _, line := range c.ledger() {
		if line.Entry == "holds "+gate {
			held[line.Instance]++
		}
	}
	busy := slices.DeleteFunc(slices.Clone(c.live), func(name string) bool { return held[name] == 0 })
	name = busy[c.random.IntN(len(busy))]
	c.live = slices.DeleteFunc(c.live, func(other string) bool { return other == name })
	team, _, _ := strings.Cut(name, ".")
	c.deploy(team)
	return name, held[name]
}

func (c *cluster) signal(name string, signal syscall.Signal) {
	require.NoError(c.t, syscall.Kill(c.pid(name), signal))
}

func (c *cluster) restart(names ...string) {
	for _, name := range names {
		c.local("kill " + name)
		if strings.HasPrefix(name, "nats") {
			require.NoError(c.t, os.RemoveAll(c.path(name)))
		}
	}
	time.Sleep(time.Duration(c.random.IntN(2000)) * time.Millisecond)
	for _, name := range names {
		c.local("start " + name)
	}
}

// awaitCommits returns when every coordinator has stored something.
func (c *cluster) awaitCommits() {
	began := time.Now()
	defer func(server string) { c.vars["server"] = server }(c.vars["server"])
	for n := range 3 {
		c.vars["server"] = fmt.Sprint("http://127.0.0.1:", c.port+n)
		c.await("a coordinator commits", func() bool {
			code, _ := c.call("ada", "AccountService/InviteUser", nil)
			return code == "ok"
		})
	}
	c.t.Logf("all coordinators commit again after %v", time.Since(began))
}

// faults holds each kind. One returns how much work was in flight where it struck.
var faults = map[string]func(c *cluster, gate string) (hit int){
	"kill a coordinator": func(c *cluster, _ string) int {
		name, _, steps := c.busyCoordinator()
		c.restart(name)
		return steps
	},
	"pause a coordinator past its lease": func(c *cluster, _ string) int {
		name, id, steps := c.busyCoordinator()
		c.signal(name, syscall.SIGSTOP)
		defer c.signal(name, syscall.SIGCONT)
		c.await("the others have taken over", func() bool { return c.scenarios(inAStep+" AND owner = $1", id) == 0 })
		return steps
	},
	"kill a NATS server, and wipe it": func(c *cluster, _ string) int {
		defer c.restart(fmt.Sprint("nats-", 1+c.random.IntN(3)))
		return c.scenarios(inAWait)
	},
	"kill all of NATS, and wipe it": func(c *cluster, _ string) int {
		defer c.restart("nats-1", "nats-2", "nats-3")
		return c.scenarios(inAWait)
	},
	"crash PostgreSQL": func(c *cluster, _ string) int {
		steps := c.scenarios(inAStep)
		if c.promoted == nil {
			c.restart("postgres")
		} else {
			c.promoted.Crash(func() { time.Sleep(time.Second) })
		}
		return steps
	},
	"silence the connections to PostgreSQL": func(c *cluster, _ string) int {
		steps := c.scenarios(inAStep)
		c.proxy.Silence()
		c.awaitCommits()
		return steps
	},
	"fail PostgreSQL over": func(c *cluster, _ string) int {
		steps := c.scenarios(inAStep)
		c.promoted = testbed.FailOver(c.t, c.databaseURL())
		c.proxy.Redirect(c.promoted.Address())
		c.awaitCommits()
		return steps
	},
	"crash Consul": func(c *cluster, _ string) int {
		defer c.restart("consul")
		return c.scenarios(inAStep)
	},
	"redeploy a team": func(c *cluster, gate string) int {
		name, steps := c.busyInstance(gate)
		c.drainTeam(name)
		return steps
	},
	"kill an instance": func(c *cluster, gate string) int {
		name, steps := c.busyInstance(gate)
		c.teams[name].kill()
		c.killed = append(c.killed, c.vars[name])
		return steps
	},
}

func TestFaults(t *testing.T) {
	c := newFaultyCluster(t)
	order := slices.Repeat(slices.Sorted(maps.Keys(faults)), *faultRounds)
	c.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	var clients []*process
	for number, fault := range order {
		size := (*faultScenarios + number) / len(order)
		gate := fmt.Sprintf("gate-%02d", number)
		file := fmt.Sprintf("%d.feature", number)
		c.write(file, c.batch(number, size))
		clients = append(clients, c.start(fmt.Sprintf("stepmesh run %s --parallel %d --team-wait 15s --step-timeout 5m --format progress --format message:%[1]s.ndjson --server http://127.0.0.1:%[3]d",
			file, size/4+12, c.port+number%3)))
		c.background = clients[number]
		c.await("the batch is in flight", func() bool {
			require.True(t, c.background.running(), c.background)
			return c.count("holds "+gate) >= (size+3)/4 && c.scenarios(inAWait) > 0
		})
		hit := faults[fault](c, gate)
		t.Logf("%s: %d in flight", fault, hit)
		require.Positive(t, hit, fault)
		c.write(gate, "")
	}
	for _, client := range clients {
		require.Less(t, c.finish(client).status(), 2, client)
	}
	c.checkLedger()
	c.checkResults()
}

func (c *cluster) checkLedger() {
	c.doneOnce("")
	at := map[string]time.Time{}
	for _, line := range c.ledger() {
		at[line.Entry] = line.Time
	}
	var late []time.Duration
	for entry, wait := range c.waits {
		cut := strings.LastIndex(entry, "-") + 1
		i, _ := strconv.Atoi(entry[cut:])
		if !at[entry].IsZero() {
			late = append(late, at[entry].Sub(at[fmt.Sprint(entry[:cut], i-1)])-wait)
		}
	}
	slices.Sort(late)
	require.GreaterOrEqual(c.t, late[0], time.Duration(0), "a wait ended early")
	c.t.Logf("%d entries in the ledger; %d waits, late by %v at the median and %v at most", len(c.ledger()), len(late), late[len(late)/2], late[len(late)-1])
}

// checkResults allows a scenario not to pass only if a step of it was sent to an instance that was killed.
func (c *cluster) checkResults() {
	booked := map[string]bool{}
	total := 0
	unknown := 0
	for _, line := range c.ledger() {
		booked[line.String()] = true
	}
	for _, run := range c.must("ada", "RunService/ListRuns", object{"project": "shop"}).list("runs") {
		for ordinal := range run.number("progress.total") {
			scenario := c.must("ada", "RunService/GetScenario", object{"run": run.get("run.id"), "ordinal": ordinal})
			total++
			if scenario.text("scenario.status") != "STATUS_PASSED" {
				unknown++
			}
			for _, step := range scenario.list("scenario.attempts")[0].list("steps") {
				switch text := step.text("step.text"); step.text("status") {
				case "STATUS_PASSED":
					assert.True(c.t, !strings.Contains(text, "books") || booked[strings.TrimPrefix(text, step.text("step.wait.text"))], "%q passed, and never ran", text)
				case "STATUS_SKIPPED":
				default:
					require.Equal(c.t, "STATUS_OUTCOME_UNKNOWN", step.text("status"), step)
					require.Contains(c.t, c.killed, step.list("tries")[0].text("sent.address"), step)
				}
			}
		}
	}
	require.Equal(c.t, *faultScenarios, total)
	c.t.Logf("%d scenarios, of which %d lost their instance and have an unknown outcome", total, unknown)
}
