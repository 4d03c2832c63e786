package glue_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

func TestWhatIsTooLargeIsRefusedBriefly(t *testing.T) {
	for size, want := range map[int]string{1 << 20: "4096", 9 << 20: "the limits are 20000 and 8388608"} {
		team := stepsdk.NewTeam("bank")
		team.Step(strings.Repeat("x", size), func(*stepsdk.T) {})
		_, err := (*glue.Team)(team).Build()
		require.Error(t, err)
		require.Less(t, len(err.Error()), 500)
		assert.ErrorContains(t, err, want)
	}
}
