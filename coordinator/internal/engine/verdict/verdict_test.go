package verdict_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	done     = recordv1.Phase_PHASE_DONE
	scenario = recordv1.Stage_STAGE_SCENARIOS
)

func TestAQuarantineExcusesOnlyAKnownResult(t *testing.T) {
	for status, want := range map[recordv1.Status]verdict.Verdict{
		recordv1.Status_STATUS_PASSED: verdict.Passed, recordv1.Status_STATUS_SKIPPED: verdict.Skipped,
		recordv1.Status_STATUS_FAILED: verdict.Excused, recordv1.Status_STATUS_TIMED_OUT: verdict.Excused,
		recordv1.Status_STATUS_CANCELLED: verdict.Failed, recordv1.Status_STATUS_NOT_RUN: verdict.Failed,
	} {
		s := &apiv1.ScenarioSummary{Phase: done, Status: status, Quarantined: true}
		assert.Equal(t, want, verdict.Of(s), status)
		s.Unsettled = true
		assert.Equal(t, verdict.Failed, verdict.Of(s), status)
	}
}

func TestARunPassesOnlyWhenAllIsDone(t *testing.T) {
	run := &recordv1.Run{}
	progress := &apiv1.Progress{}
	verdict.Count(progress, &apiv1.ScenarioSummary{Stage: scenario, Phase: done, Status: recordv1.Status_STATUS_PASSED}, 2)
	assert.False(t, verdict.RunPassed(run, progress), "it has not finished")
	run.Finished = &timestamppb.Timestamp{Seconds: 1}
	assert.True(t, verdict.RunPassed(run, progress))
	verdict.Count(progress, &apiv1.ScenarioSummary{Stage: scenario, Phase: recordv1.Phase_PHASE_QUEUED}, 1)
	assert.False(t, verdict.RunPassed(run, progress), "a scenario has no result")

	for _, rerun := range []*recordv1.Run{{Finished: run.Finished, LeftOut: []string{"a.feature:3"}}, {Finished: run.Finished, Rerun: true}} {
		progress := &apiv1.Progress{}
		verdict.Count(progress, &apiv1.ScenarioSummary{Stage: scenario, Phase: done, Status: recordv1.Status_STATUS_SKIPPED}, 1)
		verdict.Conclude(run, progress)
		assert.True(t, verdict.RunPassed(run, progress))
		verdict.Conclude(rerun, progress)
		assert.False(t, verdict.RunPassed(rerun, progress))
	}
}

func TestAnUnsettledHookMustBeNamedItself(t *testing.T) {
	rerun := verdict.Rerun{}
	rerun.Add(&apiv1.ScenarioSummary{Stage: recordv1.Stage_STAGE_SET_UP, Name: "bank", Teams: []string{"bank"}, Phase: done, Status: recordv1.Status_STATUS_OUTCOME_UNKNOWN, Unsettled: true})
	rerun.Add(&apiv1.ScenarioSummary{Ordinal: 1, Stage: scenario, Uri: "a.feature", Line: 7, Teams: []string{"bank", "shop"}, Phase: done, Status: recordv1.Status_STATUS_NOT_RUN})

	repetition := rerun.Repeat(nil, []uint32{1})
	assert.Empty(t, repetition.Lines)
	assert.Equal(t, []uint32{0}, repetition.Unsettled)
	assert.Equal(t, verdict.Repetition{Lines: map[string][]uint32{"a.feature": {7}}}, rerun.Repeat(nil, []uint32{0}))
}

func TestASetupHasWaysAndReplacedTeamsButNoAddresses(t *testing.T) {
	setup := func(launch *recordv1.Launch) string {
		return verdict.SetupOf(&recordv1.Run{Environment: "dev", Launch: launch}).String()
	}
	assert.Equal(t, "dev", setup(&recordv1.Launch{Started: []string{"orders"}, TeamAddresses: []string{"127.0.0.1:1"}}))
	assert.Equal(t, "dev with --use orders=mock and --team for bank",
		setup(&recordv1.Launch{Ways: map[string]string{"orders": "mock"}, ReplacedTeams: []string{"bank"}, OverrideAddresses: []string{"127.0.0.1:1"}}))
	assert.Equal(t, "dev with --use orders=mock and --team for 127.0.0.1:1",
		setup(&recordv1.Launch{Started: []string{"orders (mock)"}, OverrideAddresses: []string{"127.0.0.1:1"}}), "a run of format 1")
}
