package load

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var began = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

// tally has one user who starts a scenario of one step when it is due, or else as soon as the last has ended.
func tally(l *recordv1.Load, n int, every time.Duration, took func(i int) time.Duration) *Tally {
	l.Began = timestamppb.New(began)
	l.Duration = durationpb.New(time.Duration(n) * every)
	t := NewTally(&recordv1.Run{Load: l})
	free := began
	for i := range n {
		if due := began.Add(time.Duration(i) * every); l.Rate > 0 && due.After(free) {
			free = due
		}
		from := timestamppb.New(free)
		to := timestamppb.New(free.Add(took(i)))
		free = to.AsTime()
		step := &recordv1.StepRecord{
			Step: &recordv1.Step{Bindings: []*recordv1.Binding{{Team: "finance", Pattern: "it pays"}}}, Status: recordv1.Status_STATUS_PASSED, Reached: from, Ended: to,
			Tries: []*recordv1.Try{{Started: from, Ended: to}},
		}
		t.Add(diagnose.Traced{Scenario: &recordv1.Scenario{
			Phase: recordv1.Phase_PHASE_DONE,
			Plan:  &recordv1.Plan{Ordinal: uint32(i), Stage: recordv1.Stage_STAGE_SCENARIOS}, Status: step.Status,
			Attempts: []*recordv1.Attempt{{Started: from, Ended: to, Steps: []*recordv1.StepRecord{step}}},
		}})
	}
	return t
}

func TestOneStallShowsInAllThatItHeldBack(t *testing.T) {
	stall := func(usual time.Duration) func(int) time.Duration {
		return func(i int) time.Duration {
			if i == 100 {
				return 2 * time.Second
			}
			return usual
		}
	}
	atRate := tally(&recordv1.Load{Rate: 100}, 1000, 10*time.Millisecond, stall(time.Millisecond)).Report(nil)
	assert.Equal(t, time.Millisecond, atRate.Steps[0].P50.AsDuration())
	assert.Equal(t, 1550*time.Millisecond, atRate.Steps[0].P95.AsDuration(), "the 51st longest had 50 × 9 ms less to wait")

	closed := tally(&recordv1.Load{Concurrency: 1}, 801, 10*time.Millisecond, stall(10*time.Millisecond)).Report(nil)
	assert.Equal(t, 1500*time.Millisecond, closed.Teams[0].P95.AsDuration())
	assert.EqualValues(t, 801, closed.Teams[0].Count)
}

func TestACompositeStepHasARowOfItsOwnWithoutItsWait(t *testing.T) {
	j := enginetest.Begin(t, "Given after 1 hour it settles\n")
	j.Wait(time.Hour)
	j.Pass()
	j.Pass()
	j.Finish()
	all := NewTally(&recordv1.Run{Load: &recordv1.Load{}})
	all.Add(diagnose.Traced{Scenario: j.Scenario()})
	report := all.Report(nil)
	longest := map[string]time.Duration{}
	for _, row := range report.Steps {
		longest[row.Name] = row.Max.AsDuration()
	}
	assert.Equal(t, map[string]time.Duration{"it settles": 2 * time.Second, "it checks": time.Second, "it sees {int}": time.Second}, longest)
	assert.EqualValues(t, 2, report.Teams[0].Count)
	assert.Equal(t, 2*time.Second, report.Scenarios.Max.AsDuration())
}

func TestThresholds(t *testing.T) {
	l := &recordv1.Load{Rate: 10, Thresholds: []string{"p95 < 60ms", "finance:P99<50ms", "rate>9.5/s", "rate>20", "failed<0%", "nobody:max<1s"}}
	report := tally(l, 100, 100*time.Millisecond, func(int) time.Duration { return 50 * time.Millisecond }).Report(nil)
	require.NoError(t, Check(l))
	assert.Equal(t, []string{"finance:P99<50ms does not hold: it is 50ms", "rate>20 does not hold: it is 10.0/s", "nobody:max<1s does not hold: nothing was measured"}, report.Breaches)
	for _, wrong := range []string{"p95>1s", "p95<500", "p42<1s", "failed<1", "rate>1.2.3", ""} {
		l.Thresholds = []string{wrong}
		assert.Error(t, Check(l), wrong)
	}
}

func TestATeamsThresholdAllowsItsOwnFailuresAndNoOthers(t *testing.T) {
	judge := func(threshold string, failing ...string) []string {
		all := tally(&recordv1.Load{Rate: 10, Thresholds: []string{threshold}}, 198, time.Second, func(int) time.Duration { return time.Millisecond })
		for _, team := range failing {
			step := &recordv1.StepRecord{Step: &recordv1.Step{Bindings: []*recordv1.Binding{{Team: team, Pattern: "it pays"}}}, Status: recordv1.Status_STATUS_FAILED, Tries: []*recordv1.Try{{}}}
			all.Add(diagnose.Traced{Scenario: &recordv1.Scenario{
				Phase: recordv1.Phase_PHASE_DONE,
				Plan:  &recordv1.Plan{Stage: recordv1.Stage_STAGE_SCENARIOS}, Status: step.Status, Attempts: []*recordv1.Attempt{{Steps: []*recordv1.StepRecord{step}}},
			}})
		}
		return all.Report(nil).Breaches
	}
	assert.Empty(t, judge("finance:failed<1%", "finance"))
	assert.Equal(t, []string{"finance:failed<1% does not hold: it is 1.00%"}, judge("finance:failed<1%", "finance", "finance"))
	assert.Equal(t, []string{"1 of 200 scenarios did not pass, and no threshold allows that"}, judge("finance:failed<1%", "finance", "orders"))
	assert.Empty(t, judge("failed<2%", "finance", "orders"))
}

func TestNoiseRaisesNoAlarmAndASlowdownDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	run := func(n int, median float64) *Tally {
		return tally(&recordv1.Load{Rate: 1}, n, time.Second, func(int) time.Duration { return time.Duration(median * math.Exp(0.6*r.NormFloat64()) * 1e6) })
	}
	for i := range 200 {
		n := 10 + 2*i
		require.Empty(t, run(n, 100).Report(run(n, 100)).SlowerSteps, "%d times", n)
	}
	for range 20 {
		require.Len(t, run(300, 200).Report(run(300, 100)).SlowerSteps, 1)
	}
	assert.False(t, Comparable(run(5, 100), run(500, 100)))
}
