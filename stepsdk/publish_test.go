package stepsdk_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

func TestATeamMayHaveOnlyCompositeSteps(t *testing.T) {
	files := fstest.MapFS{"a.steps": {Data: []byte("Step: a\n")}}
	steps, err := (*glue.Team)(stepsdk.NewTeam("shop", stepsdk.StepsFiles(files, "*.steps"))).Build()
	require.NoError(t, err)
	require.Len(t, steps.Manifest.GetStepsFiles(), 1)
	assert.Equal(t, "Step: a\n", steps.Manifest.GetStepsFiles()[0].GetText())

	err = stepsdk.Serve(t.Context(), stepsdk.NewTeam("shop", stepsdk.StepsFiles(files, "*.steps", "more/*.steps")))
	assert.Regexp(t, `publish_test.go:\d+: StepsFiles: "more/\*.steps" matches no file`, err)
}

func TestOnlyMarkedStepsAndLibrariesAreShared(t *testing.T) {
	nothing := func(*stepsdk.T) {}
	team := stepsdk.NewTeam("shop")
	team.Step("own", nothing)
	team.MountShared(func(team *stepsdk.Team) { team.Step("of a library", nothing) })
	team.Step("own too", nothing)
	team.Step("marked", nothing, stepsdk.Shared())
	steps, err := (*glue.Team)(team).Build()
	require.NoError(t, err)
	var shared []bool
	for _, p := range steps.Manifest.GetPatterns() {
		shared = append(shared, p.GetShared())
	}
	assert.Equal(t, []bool{false, true, false, true}, shared)

	team.MountShared(func(*stepsdk.Team) {})
	_, err = (*glue.Team)(team).Build()
	assert.ErrorContains(t, err, "adds no step")
}
