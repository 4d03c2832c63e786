package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDeepJSONIsNotLaidOut(t *testing.T) {
	assert.Equal(t, "{\n  \"a\": [\n    1\n  ]\n}", LaidOut(`{"a":[1]}`))
	assert.Contains(t, LaidOut(`["\"`+strings.Repeat("[", 500)+`"]`), "\n", "brackets in a text are no depth")
	for _, inside := range []string{"1", strings.Repeat("1,", 2000) + "1", `"` + strings.Repeat("]", 100) + `",` + strings.Repeat("1,", 2000) + "1"} {
		deep := strings.Repeat("[", 100) + inside + strings.Repeat("]", 100)
		assert.Equal(t, deep, LaidOut(deep))
	}
}
