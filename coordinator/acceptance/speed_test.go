//go:build linux

package acceptance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	ourRun   = "stepmesh run --parallel 64 --data NEW"
	peersRun = "peer patterns features"
)

func BenchmarkSpeedBesideGodog(b *testing.B) {
	for _, c := range []struct {
		patterns int
		target   float64
	}{{2000, 0.2}, {50, 1.25}} {
		b.Run(fmt.Sprint(c.patterns, "-patterns"), func(b *testing.B) {
			w := newWorkload(b, size{1000, c.patterns, 4})
			m := medians(*speedRounds, w.timed(ourRun), w.timed(peersRun), w.bare().callsAtOnce)
			compare(b, m[0].Duration, m[1].Duration, c.target)
			b.ReportMetric(m[2].Seconds()*1000, "bare-calls-ms")
		})
	}
}

// BenchmarkSpeedOfAStep has as its peer 10,000 calls and then 10,000 commits. It also shows them taken in turns, as steps must take them.
func BenchmarkSpeedOfAStep(b *testing.B) {
	w := newWorkload(b, size{bareSteps / 10, 50, 4})
	bare := w.bare()
	m := medians(*speedRounds, w.timed("stepmesh run --parallel 1 --data NEW"), repeat(bare.call), repeat(bare.commit), repeat(func(i int) {
		bare.commit(i)
		bare.call(i)
	}))
	compare(b, m[0].Duration/bareSteps, (m[1].Duration+m[2].Duration)/bareSteps, 1.75)
	b.ReportMetric(m[3].Seconds()*1000/bareSteps, "in-turns-ms")
}

func BenchmarkSpeedOfStarting(b *testing.B) {
	w := newWorkload(b, size{0, 2000, 4})
	m := medians(*speedRounds*5, w.timed("stepmesh run one.feature"), w.timed("stepmesh --version"))
	compare(b, m[0].Duration, m[1].Duration, 8)
}

func BenchmarkSpeedOfADryRun(b *testing.B) {
	w := newWorkload(b, size{10000, 5000, 4})
	compare(b, medians(*speedRounds, w.timed("stepmesh run --dry-run"))[0].Duration, w.timed(peersRun)().Duration, 0.02)
}

func BenchmarkSpeedAtTenTimes(b *testing.B) {
	growth := func(b *testing.B, small, large *workload, line string) {
		m := medians(*speedRounds, large.timed(line), small.timed(line))
		compare(b, m[0].Duration, m[1].Duration, 11)
		b.ReportMetric(m[0].megabytes, "MB")
		b.ReportMetric(m[0].megabytes/m[1].megabytes, "MB-ratio")
	}
	for _, c := range []struct {
		name         string
		small, large size
	}{
		{"scenarios", size{1000, 2000, 4}, size{10000, 2000, 4}},
		{"patterns", size{1000, 2000, 4}, size{1000, 20000, 4}},
		{"teams", size{1000, 2000, 20}, size{1000, 2000, 200}},
	} {
		b.Run(c.name, func(b *testing.B) { growth(b, newWorkload(b, c.small), newWorkload(b, c.large), ourRun) })
	}
	b.Run("stored-runs", func(b *testing.B) {
		const line = "stepmesh run --parallel 64"
		few := newWorkload(b, size{1000, 50, 4})
		many := newWorkload(b, size{1000, 50, 4})
		medians(10, few.timed(line))
		medians(100, many.timed(line))
		growth(b, few, many, line)
	})
}

// BenchmarkSpeedOnPostgreSQL runs deploy/local with one to three coordinators, and shows where the processor's time goes.
func BenchmarkSpeedOnPostgreSQL(b *testing.B) {
	const scenarios, steps = 2000, 20000
	c := newCluster(b, "")
	w := addWorkload(c.world, size{scenarios, 2000, 4}, "STEPMESH_REGISTER=default")
	w.write("stepmesh.yaml", "format: progress")
	c.awaitTeams(4)
	stored := func() (bytes float64) {
		require.NoError(b, c.db.QueryRow(`SELECT pg_database_size(current_database())`).Scan(&bytes))
		return bytes
	}
	for n := 3; n > 0; n-- {
		b.Run(fmt.Sprint(n, "-coordinators"), func(b *testing.B) {
			used := func() (times [3]time.Duration) {
				for i := range n {
					times[0] += processorTime(b, c.pid(fmt.Sprint("coordinator-", i+1)))
				}
				for _, team := range w.teams {
					times[1] += processorTime(b, team.command.Process.Pid)
				}
				times[2] = processorTime(b, c.pid("postgres"))
				return times
			}
			before := used()
			bytes := stored()
			all := float64(*speedRounds * steps)
			took := medians(*speedRounds, w.timed("stepmesh run features --parallel 64 --server "+w.vars["server"]))[0]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(steps/took.Seconds(), "steps/s")
			for i, after := range used() {
				b.ReportMetric(float64((after-before[i]).Microseconds())/all, []string{"coordinators", "teams", "database"}[i]+"-µs/step")
			}
			b.ReportMetric((stored()-bytes)/all, "bytes/step")
		})
		c.local(fmt.Sprint("stop coordinator-", n))
	}
}

// processorTime returns what a live process and its children have used. Linux counts it in hundredths of a second.
func processorTime(b *testing.B, pid int) (used time.Duration) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(b, err)
	_, rest, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(rest)
	for _, field := range fields[11:15] {
		used += time.Duration(whole(b, field)) * 10 * time.Millisecond
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		used += processorTime(b, int(whole(b, child)))
	}
	return used
}

func whole(b *testing.B, text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	require.NoError(b, err)
	return n
}

// BenchmarkSpeedOfWaits lets 100,000 scenarios wait between one and two minutes. The team measures
// each wait from inside the step before it to inside the step after it.
func BenchmarkSpeedOfWaits(b *testing.B) {
	const scenarios, least = 100000, time.Minute
	w := &workload{world: newWorld(b)}
	random := rand.New(rand.NewPCG(1, 2))
	w.serve("clock", "idle clock")
	for file := range scenarios / 1000 {
		feature := "Feature: Waits\nScenario Outline: Wait\nGiven the time is noted\nThen after <ms>ms, the wait of <ms> ms is over\nExamples:\n|ms|\n"
		for range 1000 {
			feature += fmt.Sprintf("|%d|\n", least.Milliseconds()+random.Int64N(60000))
		}
		w.write(fmt.Sprintf("features/%d.feature", file), feature)
	}
	run := w.command("stepmesh run --parallel 64 --format progress --team " + w.vars["clock"])
	told := &w.teams["clock"].stdout
	require.NoError(b, run.Start())
	defer func() { _ = run.Process.Kill() }()
	w.await("all scenarios wait", func() bool {
		time.Sleep(500 * time.Millisecond)
		return strings.Count(told.String(), "noted") == scenarios
	})
	time.Sleep(2 * time.Second)
	const idle = 15 * time.Second
	before := processorTime(b, run.Process.Pid)
	time.Sleep(idle)
	used := processorTime(b, run.Process.Pid) - before
	require.Len(b, strings.Fields(told.String()), scenarios, "a wait ended before all had begun and rested")
	require.NoError(b, run.Wait())

	var late []float64
	for _, field := range strings.Fields(told.String())[scenarios:] {
		late = append(late, float64(whole(b, field))/1e6)
	}
	slices.Sort(late)
	require.Len(b, late, scenarios)
	require.GreaterOrEqual(b, late[0], 0.0, "a wait ended early")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak(run), "MB")
	b.ReportMetric(100*used.Seconds()/idle.Seconds(), "idle-%CPU")
	b.ReportMetric(late[scenarios*99/100], "p99-late-ms")
	b.ReportMetric(late[scenarios-1], "max-late-ms")
}
