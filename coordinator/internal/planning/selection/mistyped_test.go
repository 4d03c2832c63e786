package selection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

func TestPatternsTellAFirstStepFromProse(t *testing.T) {
	steps := selection.File{URI: "a.steps", Text: "Step: {who:word} pays {n:int} euros\n* <who> sends <n>"}
	for lines, want := range map[string]string{
		"Gvien <who> pays <amount> euros":       `"Gvien" is not a keyword`,
		"1. Given <who> pays <amount> euros":    `"1. Given" is not a keyword`,
		"Prose\nand <who> pays <amount> euros":  `"and" is not a keyword`,
		"given that debts are paid":             `"given" is not a keyword`,
		"given <who> pays <amount> euros":       "",
		"Paying a debt\nwhen it suits the bank": "",
	} {
		feature := selection.File{URI: "a.feature", Text: "Feature:\nScenario Outline:\n" + lines + "\nThen it is paid\nExamples:\n|who|amount|\n|Noor|5|"}
		s, err := selection.Select([]selection.File{feature, steps}, selection.Filter{})
		require.NoError(t, err)
		require.Empty(t, s.Faults)
		faults := s.MistypedSteps(catalog.New(nil, nil))
		if want == "" {
			assert.Empty(t, faults, lines)
			continue
		}
		require.Len(t, faults, 1, lines)
		assert.ErrorContains(t, faults[0], want)
	}
}
