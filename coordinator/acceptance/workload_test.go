//go:build linux

package acceptance

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var speedRounds = flag.Int("speed.rounds", 5, "how often each command of a benchmark runs; the median counts")

// shapes holds patterns and their sentences. Three words make each pattern one of its own.
var shapes = [][2]string{
	{`^the %s %s has (\d+) %s$`, `the %[1]s %[2]s has %[4]d %[3]s`},
	{`^(\w+) sends (\d+) %[3]s to the %[1]s %[2]s$`, `user%[5]d sends %[4]d %[3]s to the %[1]s %[2]s`},
	{`^"([^"]*)" is among the %[3]s of the %[1]s %[2]s as (open|closed)$`, `"item %[4]d" is among the %[3]s of the %[1]s %[2]s as open`},
	{`^(\d+) %[3]s (?:is|are) booked on the %[1]s %[2]s by (.+)$`, `%[4]d %[3]s are booked on the %[1]s %[2]s by clerk %[5]d`},
	{`^I ask the %s %s for "([^"]*)" within (\d+) %s$`, `I ask the %[1]s %[2]s for "part %[5]d" within %[4]d %[3]s`},
}

var (
	adjectives = strings.Fields("new old main spare local remote daily weekly open shared private public small large first last north south east west blue green gold plain basic early late joint")
	nouns      = strings.Fields("account basket order invoice parcel ledger branch depot policy claim loan card wallet ticket voucher contract shelf batch queue report offer tariff refund route store fund lease quote")
	things     = strings.Fields("euros points items boxes notes days pages lines seats labels coins tokens pallets stamps credits units hours fees rates codes keys tags parts slots limits drafts copies bids")
)

func words(i int) []any {
	n := i * 7919 % (len(adjectives) * len(nouns) * len(things))
	return []any{adjectives[n%len(adjectives)], nouns[n/len(adjectives)%len(nouns)], things[n/len(adjectives)/len(nouns)]}
}

// workload is running teams of empty steps, and scenarios of ten steps for them.
type workload struct {
	*world
	runs int
}

type size struct{ scenarios, patterns, teams int }

func newWorkload(b *testing.B, s size) *workload { return addWorkload(newWorld(b), s) }

func addWorkload(in *world, s size, env ...string) *workload {
	w := &workload{world: in}
	random := rand.New(rand.NewPCG(1, 2))
	patterns := make([]string, s.teams)
	addresses := []string{}
	for i := range s.patterns {
		patterns[i%s.teams] += fmt.Sprintf(shapes[i%len(shapes)][0]+"\n", words(i)...)
	}
	w.write("patterns", strings.Join(patterns, ""))
	for i, own := range patterns {
		team := fmt.Sprint("team-", i)
		w.write(team, own)
		w.serve(team, "idle "+team+" "+team, env...)
		addresses = append(addresses, w.vars[team])
	}
	w.write("stepmesh.yaml", "format: progress\nteams: ["+strings.Join(addresses, ", ")+"]\n")
	step := func() string {
		i := random.IntN(s.patterns)
		return fmt.Sprintf("    Given "+shapes[i%len(shapes)][1]+"\n", append(words(i), random.IntN(100000), random.IntN(1000))...)
	}
	for file := range s.scenarios / 50 {
		feature := fmt.Sprintln("Feature: Journeys", file)
		for scenario := range 50 {
			feature += fmt.Sprintln("  Scenario: Journey", scenario)
			for range 10 {
				feature += step()
			}
		}
		w.write(fmt.Sprintf("features/%d.feature", file), feature)
	}
	w.write("one.feature", "Feature: One\n  Scenario: One\n"+step())
	return w
}

// cost is what a whole command takes.
type cost struct {
	time.Duration
	megabytes float64
}

// command has no shell before it, and its output goes nowhere. NEW stands for a data folder that does not exist yet.
func (w *workload) command(line string) *exec.Cmd {
	w.runs++
	args := strings.Fields(strings.ReplaceAll(line, "NEW", fmt.Sprint("data-", w.runs)))
	c := exec.Command(filepath.Join(bin, args[0]), args[1:]...)
	c.Dir = w.dir
	c.Env = w.env
	return c
}

func peak(c *exec.Cmd) float64 {
	return float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func (w *workload) timed(line string) func() cost {
	return func() cost {
		c := w.command(line)
		began := time.Now()
		require.NoError(w.t, c.Run(), line)
		return cost{time.Since(began), peak(c)}
	}
}

// medians takes the measures in turns, so that each meets the same state of the machine.
func medians(rounds int, measures ...func() cost) (middle []cost) {
	all := make([][]cost, len(measures))
	for range rounds {
		for i, measure := range measures {
			all[i] = append(all[i], measure())
		}
	}
	for _, costs := range all {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.Duration, b.Duration) })
		middle = append(middle, costs[len(costs)/2])
	}
	return middle
}

func compare(b *testing.B, ours, peer time.Duration, target float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()*1000, "ms")
	b.ReportMetric(peer.Seconds()*1000, "peer-ms")
	b.ReportMetric(float64(ours)/float64(peer), "ratio")
	b.ReportMetric(target, "target")
}
