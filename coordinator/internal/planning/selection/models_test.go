package selection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

func TestAModelWithAnUnknownNameIsNotRun(t *testing.T) {
	modelWith := func(constraint string) []selection.File {
		return []selection.File{{URI: "a.pict", Text: "A: x, y\nB: p, q\n" + constraint + "\n# Scenario Outline: <A>\n#   Given it pays <B>\n"}}
	}
	assert.Empty(t, choose(t, selection.Filter{}, modelWith(`IF [A] LIKE "x*" THEN [B] = "p";`)...).Faults)
	for _, constraint := range []string{`IF [A] = "x" THEN [B] = "typo";`, `IF [Typo] = "x" THEN [B] = "p";`, `[A] LIKE "z*" OR [B] = "p";`} {
		chosen := choose(t, selection.Filter{}, modelWith(constraint)...)
		require.Len(t, chosen.Faults, 1, constraint)
		assert.Equal(t, 3, chosen.Faults[0].Line, constraint)
	}
}
