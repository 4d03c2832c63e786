//go:build unix

package store_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// BenchmarkLending claims and ends 10,000 scenarios, eight at a time, with a set of 10,000 rows.
func BenchmarkLending(b *testing.B) {
	b.Setenv("STEPMESH_KEY", "a key that only this test uses")
	const n = 10_000
	var file strings.Builder
	file.WriteString("name,country,pin\n")
	for i := range n {
		fmt.Fprintf(&file, "r%d,c%d,pin-of-%d\n", i, i/4, i)
	}
	for _, c := range []struct {
		name, requests string
		singleUse      bool
	}{
		{name: "none"},
		{name: "any row", requests: "a"},
		{name: "single use", requests: "a", singleUse: true},
		{name: "its own row", requests: "a:name=r#"},
		{name: "one of four", requests: "a:country=c0"},
		{name: "its own row, and one of four", requests: "a:name=r# b:country=c0"},
	} {
		b.Run(c.name, func(b *testing.B) {
			data := newFiles("")
			data.save(file.String(), c.singleUse)
			scenarios := make([]string, n)
			for i := range scenarios {
				scenarios[i] = strings.ReplaceAll(c.requests, "#", fmt.Sprint(i))
			}
			for b.Loop() {
				lendAll(b, data, scenarios)
			}
			b.ReportMetric(float64(b.Elapsed()/time.Microsecond)/float64(b.N*n), "µs/scenario")
		})
	}
}

func lendAll(b *testing.B, data *files, scenarios []string) {
	s, err := store.Open(b.Context(), database.Location{Dir: b.TempDir()})
	require.NoError(b, err)
	defer s.Close()
	sub := borrowing(8, scenarios...)
	require.NoError(b, s.Runs.Submit(sub))
	used := []*recordv1.StepRecord{{Status: passed, Lent: &recordv1.LentRow{Role: "a"}}}
	ended := &recordv1.Scenario{Status: passed, Attempts: []*recordv1.Attempt{{Steps: used}}}
	environment := queue.Environment{Stock: queue.NewStock(data)}
	for {
		turn, err := s.Queue.ClaimIn(environment, sub.Run.Id, math.MaxInt32, s.Now())
		require.NoError(b, err)
		require.Empty(b, turn.Shortages)
		if turn.Finished {
			return
		}
		for _, claim := range turn.Claims {
			require.NoError(b, s.Queue.Commit(claim, queue.Change{Phase: done, Ended: ended}))
		}
	}
}
