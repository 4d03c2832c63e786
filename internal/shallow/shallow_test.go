package shallow_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/shallow"
)

func TestOnlyDeepNestingIsRefused(t *testing.T) {
	for _, opening := range []string{"[", "{a: ", "- ", "? "} {
		_, err := shallow.Parse(strings.Repeat(opening, 101) + "a")
		assert.ErrorContains(t, err, "nested more than 100 deep", opening)
	}
	for _, source := range []string{strings.Repeat("[", 100) + strings.Repeat("]", 100), strings.Repeat("- [a]\n", 200), "a: '" + strings.Repeat("[", 200) + "'"} {
		_, err := shallow.Parse(source)
		assert.NoError(t, err)
	}
}
