//go:build unix

package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// newMesh returns a world whose probes register in Consul.
func newMesh(t *testing.T) (w *world, deploy func(instance, patterns string)) {
	w = newWorld(t)
	w.consul = testbed.StartConsul(t)
	w.env = append(w.env, "CONSUL_HTTP_ADDR="+w.consul.Address)
	return w, func(instance, patterns string) {
		w.probe(instance, "STEPMESH_REGISTER=default", "PROBE_PATTERNS="+patterns)
	}
}

func outline(rows int, steps ...string) string {
	var feature strings.Builder
	feature.WriteString("@hooks\nFeature: Test\nScenario Outline: Journey\nGiven " + strings.Join(steps, "\nAnd ") + "\nExamples:\n| n |\n")
	for n := range rows {
		fmt.Fprintf(&feature, "| %d |\n", n)
	}
	return feature.String()
}

// doneOnce checks that no scenario has an entry twice, and counts the entries with a prefix by instance.
func (w *world) doneOnce(prefix string) map[string]int {
	seen := map[string]bool{}
	counts := map[string]int{}
	for _, line := range w.ledger() {
		require.False(w.t, seen[line.Scenario+line.String()], "%v was done twice", line)
		seen[line.Scenario+line.String()] = true
		if strings.HasPrefix(line.Entry, prefix) {
			counts[line.Instance]++
		}
	}
	return counts
}

func (w *world) count(prefix string) int {
	return len(slices.DeleteFunc(w.ledger(), func(l ledgerLine) bool { return !strings.HasPrefix(l.Entry, prefix) }))
}

func TestATeamIsRedeployedWithChangedPatternsWhileScenariosRun(t *testing.T) {
	t.Parallel()
	w, deploy := newMesh(t)
	deploy("bank.v1", `[{"Pattern": "it costs {int} euros"}, {"Pattern": "order {int} is {word}"}]`)
	deploy("shop", "")
	// The gates hold the run back until each stage of the deployment, however slow the machine is.
	gated := func(gate string) string { return "Scenario: Gate\nGiven shop holds until " + gate + "\n" }
	steps := []string{"it costs <n> euros", "bank works for 20ms", "after 100ms order <n> is paid"}
	w.write("features/1.feature", outline(70, steps...)+strings.Repeat(gated("both"), 20))
	w.write("features/2.feature", outline(70, steps...)+strings.Repeat(gated("new"), 20))
	w.write("features/3.feature", outline(60, steps...))
	w.background = w.start("stepmesh run --parallel 20 --format progress")

	w.await("the old build has work", func() bool { return w.count("does") >= 30 })
	deploy("bank.v2", `[{"Pattern": "it costs {float} euro(s)"}, {"Pattern": "^order (\\d+) is (paid|open)$"}]`)
	w.write("both", "")
	w.await("the second batch has begun", func() bool { return w.count("does") >= 170 })
	w.stopTeam("bank.v1")
	w.write("new", "")

	require.Zero(t, w.finish(w.background).status(), w.last)
	done := w.doneOnce("does")
	assert.Equal(t, 400, done["bank.v1"]+done["bank.v2"])
	assert.GreaterOrEqual(t, done["bank.v1"], 30)
	assert.GreaterOrEqual(t, done["bank.v2"], 120)
}

func TestAPatternMovesBetweenTeamsWhileScenariosWaitForIt(t *testing.T) {
	t.Parallel()
	w, deploy := newMesh(t)
	deploy("bank.v1", `[{"Pattern": "refund {int} is paid"}]`)
	deploy("shop", "")
	w.write("features/a.feature", outline(200, "bank books <n>", "within 10 minutes shop sees moved", "after 200ms refund <n> is paid"))
	w.background = w.start("stepmesh run --parallel 20 --format progress --format message:messages.ndjson")
	w.await("every scenario waits", func() bool { return w.count("books") == 200 })

	deploy("bank.v2", `[{"Pattern": "refund {int} is paid", "YieldsTo": "ledger"}]`)
	w.stopTeam("bank.v1")
	w.mustRun(0, "stepmesh check")
	deploy("ledger", `[{"Pattern": "refund {int} is paid"}]`)
	assert.Contains(t, w.mustRun(0, "stepmesh check").stdout.String(), "0 errors, 0 warnings")
	assert.Regexp(t, `refund 0 is paid +ledger`, w.mustRun(0, "stepmesh run --dry-run").stdout.String())
	deploy("bank.v3", "")
	w.stopTeam("bank.v2")
	w.write("moved", "")

	require.Zero(t, w.finish(w.background).status(), w.last)
	w.write("ledger", strings.Join(slices.DeleteFunc(strings.SplitAfter(w.read("ledger"), "\n"), func(l string) bool { return strings.Contains(l, "looks for") }), ""))
	assert.Equal(t, map[string]int{"ledger": 200}, w.doneOnce("does"))
	assert.Equal(t, map[string]int{"bank.v3": 200, "ledger": 200, "shop": 200}, w.doneOnce("cleans up"))
	assert.Contains(t, w.read("messages.ndjson"), `"uri":"team:ledger/`)
}
