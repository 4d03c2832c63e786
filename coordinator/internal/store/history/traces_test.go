package history_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// BenchmarkSightings searches 20 runs of 10,000 scenarios, of which every tenth passes through the component.
func BenchmarkSightings(b *testing.B) {
	db, err := database.Open(b.Context(), database.Location{Dir: b.TempDir()})
	require.NoError(b, err)
	record := store.New(db)
	defer record.Close()
	var keys []string
	var plans []*recordv1.Plan
	for i := range 10_000 {
		keys = append(keys, fmt.Sprint("key ", i))
		plans = append(plans, &recordv1.Plan{Ordinal: uint32(i), Key: keys[i], Stage: recordv1.Stage_STAGE_SCENARIOS, Steps: []*recordv1.Step{{Text: "it pays"}}})
	}
	for i := range 20 {
		run := &recordv1.Run{Uid: fmt.Sprint(i), Environment: "test", Parallel: 1, Served: true, Submitted: timestamppb.Now()}
		require.NoError(b, record.Runs.Submit(runs.Submission{Run: run, Plans: plans}))
	}
	require.NoError(b, db.General.Exec(`UPDATE scenarios SET status = $1, ended = 1`, recordv1.Status_STATUS_PASSED))
	require.NoError(b, db.General.Exec(`UPDATE runs SET finished = 1, closed = 1`))
	require.NoError(b, db.General.Exec(`INSERT INTO components SELECT run, ordinal, 0, CASE WHEN ordinal % 10 = 0 THEN 'inventory' ELSE 'orders' END, '' FROM plans`))
	for b.Loop() {
		found, err := record.Traces.Sightings(b.Context(), "", []string{"inventory"}, keys)
		require.NoError(b, err)
		require.True(b, found[0].GetScenarios()["key 10"].GetPassedThrough())
		require.NotNil(b, found[0].GetScenarios()["key 11"].GetClear())
	}
}
