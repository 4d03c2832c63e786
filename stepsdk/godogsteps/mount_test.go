package godogsteps

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

func TestTheAfterHookOfAnEvictedScenarioDoesNotPass(t *testing.T) {
	m := &mount{scenarios: map[string]*scenario{}}
	end := func(described *stepv1.Scenario) stepv1.Outcome {
		return execution.NewExecutor(nil).Run(t.Context(), &stepv1.ExecuteRequest{Scenario: described}, "end", m.end).Result.GetOutcome()
	}
	assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, end(&stepv1.Scenario{Id: "never begun"}))

	for i := range maxOpen + 1 {
		m.keep(newScenario(&stepv1.Scenario{Id: strconv.Itoa(i)}))
	}
	assert.Equal(t, stepv1.Outcome_OUTCOME_STATE_LOST, end(&stepv1.Scenario{Id: "0"}))
	assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, end(&stepv1.Scenario{Id: "1"}))
	assert.Equal(t, stepv1.Outcome_OUTCOME_PASSED, end(&stepv1.Scenario{Id: "failed before it began", Failed: true}))
}
