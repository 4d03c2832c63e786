package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ended returns a scenario of one step, on the line of its ordinal.
func ended(ordinal uint32, stage recordv1.Stage, team string, status recordv1.Status) *recordv1.Scenario {
	step := &recordv1.Step{Bindings: []*recordv1.Binding{{Team: team}}}
	return &recordv1.Scenario{
		Plan:  &recordv1.Plan{Ordinal: ordinal, Stage: stage, Name: team, Uri: "a.feature", Line: ordinal, Steps: []*recordv1.Step{step}},
		Phase: recordv1.Phase_PHASE_DONE, Status: status, Attempts: []*recordv1.Attempt{{Steps: []*recordv1.StepRecord{{Step: step, Status: status}}}},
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
	assert.Equal(t, `# left out: the scenarios of team bank, as a run-level hook of it may have had its effect
# left out: the scenarios of team post, as a run-level hook of it may have had its effect
# left out: a.feature:5, as a step of it may have had its effect
a.feature:3
`, file.String())
}
