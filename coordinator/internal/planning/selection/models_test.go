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
	_, err := selection.Select(modelWith(`IF [A] = "x" THEN [B] = "p";`), selection.Filter{})
	require.NoError(t, err)
	for _, constraint := range []string{`IF [A] = "x" THEN [B] = "typo";`, `IF [Typo] = "x" THEN [B] = "p";`} {
		_, err := selection.Select(modelWith(constraint), selection.Filter{})
		assert.ErrorContains(t, err, "a.pict:3", constraint)
	}
}
