package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ended returns a scenario of one step, on the line of its ordinal.
func ended(ordinal uint32, stage recordv1.Stage, team string, status recordv1.Status) *recordv1.Scenario {
	step := &recordv1.Step{Bindings: []*recordv1.Binding{{Team: team}}}
	return &recordv1.Scenario{
		Plan:   &recordv1.Plan{Ordinal: ordinal, Stage: stage, Uri: "a.feature", Line: ordinal, Steps: []*recordv1.Step{step}},
		Status: status, Attempts: []*recordv1.Attempt{{Steps: []*recordv1.StepRecord{{Step: step, Status: status}}}},
	}
}

func TestARerunRepeatsNoHookWithAnUnknownOutcome(t *testing.T) {
	const scenario, unknown, failed, notRun = recordv1.Stage_STAGE_SCENARIOS, recordv1.Status_STATUS_OUTCOME_UNKNOWN, recordv1.Status_STATUS_FAILED, recordv1.Status_STATUS_NOT_RUN
	all := []*recordv1.Scenario{
		ended(0, recordv1.Stage_STAGE_SET_UP, "bank", unknown), ended(1, recordv1.Stage_STAGE_SET_UP, "shop", failed),
		ended(2, scenario, "bank", notRun), ended(3, scenario, "shop", notRun), ended(4, scenario, "post", failed), ended(5, scenario, "desk", unknown),
		ended(6, recordv1.Stage_STAGE_TEAR_DOWN, "post", unknown),
	}
	var file strings.Builder
	require.NoError(t, Write(&file, "rerun", Unstored(&recordv1.Run{}, nil, nil, all)))
	assert.Equal(t, "a.feature:3\n", file.String())

	var rerun Rerun
	hook := &apiv1.ScenarioSummary{Stage: recordv1.Stage_STAGE_SET_UP, Teams: []string{"bank"}, Status: unknown, Unsettled: true}
	rerun.Add(hook)
	rerun.Add(&apiv1.ScenarioSummary{Ordinal: 1, Stage: scenario, Uri: "a.feature", Line: 7, Teams: []string{"bank", "shop"}, Status: notRun})
	lines, doubts := rerun.Lines([]uint32{1})
	assert.Empty(t, lines, "it is the hook that must be named")
	assert.Equal(t, []*apiv1.ScenarioSummary{hook}, doubts)
	lines, doubts = rerun.Lines([]uint32{0})
	assert.Equal(t, map[string][]uint32{"a.feature": {7}}, lines)
	assert.Empty(t, doubts)
}
