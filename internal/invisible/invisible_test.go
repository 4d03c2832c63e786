package invisible_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/invisible"
)

func TestAnErrorNamesTheCharacter(t *testing.T) {
	assert.Equal(t, "wrong", invisible.Explain("wrong", "é \t漢"))
	assert.Equal(t, "wrong (the line has an invisible character at column 2: U+00AD, soft hyphen)", invisible.Explain("wrong", "é\u00AD"))
	assert.Equal(t, "an invisible character at column 1: U+001A, a control character", invisible.Find("\x1A"))
}

func TestYAMLsErrorMayBeALineAway(t *testing.T) {
	err := invisible.ExplainYAML(errors.New("a.yaml: [2:1] wrong\na.yaml:3: other"), "a.yaml", []string{"a:\u00A0b", "c: d", "e: f"})
	assert.EqualError(t, err, "a.yaml: [2:1] wrong (line 1 has an invisible character at column 3: U+00A0, no-break space)\na.yaml:3: other")
}
