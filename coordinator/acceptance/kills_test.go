//go:build unix

package acceptance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Kills that fall anywhere also hit the moments that no scenario can aim at: between
// a commit and its call, and between a result and its commit.
func TestEachStepRunsOnceThroughManyKills(t *testing.T) {
	t.Parallel()
	const scenarios, steps, kills = 12, 40, 10
	w := newWorld(t)
	w.probe("alpha")
	w.probe("beta")
	feature := "Feature: Kills\n"
	for s := range scenarios {
		feature += "@hooks\nScenario: Journey\n"
		for i := range steps {
			wait := ""
			if i%10 == 9 {
				wait = "after 150ms "
			}
			feature += fmt.Sprintf("Given %s%s books %d-%d\n", wait, []string{"alpha", "beta"}[i%2], s, i)
		}
	}
	w.write("features/a.feature", feature+"Scenario: Last\nGiven alpha holds until end\n")

	random := rand.New(rand.NewPCG(2, 0))
	w.background = w.start("stepmesh run --team <alpha> --team <beta> --parallel 4")
	for range kills {
		target := min(len(w.ledger())+1+random.IntN(40), scenarios*steps)
		w.await("the run has moved on", func() bool { return len(w.ledger()) >= target })
		w.background.kill()
		w.background = w.start("stepmesh resume")
	}
	w.write("end", "")
	require.Zero(t, w.finish(w.background).status(), w.last)

	seen := map[string]ledgerLine{}
	for _, line := range w.ledger() {
		key := line.Entry
		if !strings.HasPrefix(key, "books") {
			key = line.Scenario + line.String()
		}
		require.NotContains(t, seen, key, "done twice")
		seen[key] = line
	}
	require.Len(t, seen, scenarios*(steps+4)+1)
	for s := range scenarios {
		for i := 9; i < steps; i += 10 {
			waited := seen[fmt.Sprintf("books %d-%d", s, i)].Time.Sub(seen[fmt.Sprintf("books %d-%d", s, i-1)].Time)
			assert.GreaterOrEqual(t, waited, 150*time.Millisecond)
		}
	}
}

func TestSeveralRunsShareADataFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.write("features/a.feature", "Feature: Shared\n"+strings.Repeat("Scenario: Journey\nGiven alpha books one\nAnd after 50ms alpha books two\n", 10))
	var runs []*process
	for range 4 {
		runs = append(runs, w.start("stepmesh run --team <alpha> --parallel 3"))
	}
	for _, run := range runs {
		require.Zero(t, w.finish(run).status(), run)
	}
	assert.Len(t, w.ledger(), 4*10*2)
}
