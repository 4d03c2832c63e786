package simulation

import (
	"flag"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

var (
	onlySeed = flag.Uint64("seed", 0, "play this seed, and print its transcript")
	from     = flag.Uint64("from", 1, "the first seed")
	seeds    = flag.Uint64("seeds", 30, "play at least this many seeds")
	playFor  = flag.Duration("for", 0, "play one seed after another for this long")
)

// reachWithin is the number of seeds in which every fault and situation must come about.
const reachWithin = 500

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// player gives each seed a copy of an empty record, which is quicker than making one.
type player struct{ empty string }

func newPlayer(t *testing.T) player {
	if _, err := os.Stat("/dev/shm"); err == nil {
		// No machine loses power here, so waiting for a disk would prove nothing.
		t.Setenv("GOTMPDIR", "/dev/shm")
		t.Setenv("TMPDIR", "/dev/shm")
	}
	t.Setenv("STEPMESH_KEY", "a key that only the simulation uses")
	p := player{empty: t.TempDir()}
	s, err := store.Open(t.Context(), database.Location{Dir: p.empty})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	return p
}

func (p player) play(t *testing.T, seed uint64) Outcome {
	var outcome Outcome
	defer func() {
		if cause := recover(); cause != nil {
			t.Logf("seed %d panicked", seed)
			panic(cause)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(p.empty)))
		var err error
		outcome, err = Play(seed, dir)
		require.NoError(t, err, "seed %d", seed)
	})
	return outcome
}

func requireNoViolation(t *testing.T, seed uint64, outcome Outcome) {
	if outcome.Violation != "" {
		t.Fatalf("\n%s\n\nseed %d: %s\nPlay it again with: go test ./coordinator/internal/execution/simulation -run Seeds -seed %d",
			strings.Join(outcome.Transcript, "\n"), seed, outcome.Violation, seed)
	}
}

// situations holds what the seeds must bring about, besides each fault. Otherwise the rules could hold only because nothing happens.
var situations = []string{
	"takeover", "commit is refused", "step is not started", "scenario is retried", "handler is abandoned", "overrun ends",
	"lock is handed over", "seat is lost", "claim has no slot", "team joins late", "within passes", "a later round passes", "run passes",
	"scenario is held", "a continued scenario passes", "an unknown outcome is continued", "a decision on a hold is refused", "a trial's hold ends early",
	"another record has a lock", "lock is lost to another record",
	"row is handed over", "row goes out", "row is given back", "another record has a row", "a dead record's row is given back",
	"ends passed", "ends failed", "ends timed out", "ends outcome unknown", "ends cancelled", "ends offline", "ends state lost", "ends not run",
}

func missing(reached map[string]int) []string {
	wanted := slices.Clone(situations)
	for _, f := range faultRates {
		wanted = append(wanted, string(f.fault))
	}
	return slices.DeleteFunc(wanted, func(situation string) bool { return reached[situation] > 0 })
}

func TestSeeds(t *testing.T) {
	p := newPlayer(t)
	if *onlySeed != 0 {
		outcome := p.play(t, *onlySeed)
		requireNoViolation(t, *onlySeed, outcome)
		t.Log("\n" + strings.Join(outcome.Transcript, "\n"))
		return
	}
	reached := map[string]int{}
	began := time.Now()
	seed := *from
	for seed < *from+*seeds || time.Since(began) < *playFor || len(missing(reached)) > 0 {
		outcome := p.play(t, seed)
		requireNoViolation(t, seed, outcome)
		for situation, n := range outcome.Reached {
			reached[situation] += n
		}
		seed++
		if seed == *from+reachWithin {
			require.Empty(t, missing(reached), "these never came about")
		}
	}
	for _, situation := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%8d  %s", reached[situation], situation)
	}
	t.Logf("played seeds %d to %d in %s", *from, seed-1, time.Since(began).Round(time.Second))
}

func TestASeedGivesTheSameTranscript(t *testing.T) {
	p := newPlayer(t)
	began := time.Now()
	var previous Outcome
	for seed := *from; seed < *from+*seeds/3 || time.Since(began) < *playFor; seed++ {
		first := p.play(t, seed)
		second := p.play(t, seed)
		require.Equal(t, strings.Join(first.Transcript, "\n"), strings.Join(second.Transcript, "\n"), "seed %d", seed)
		require.NotEqual(t, previous.Transcript, first.Transcript)
		previous = first
	}
}
