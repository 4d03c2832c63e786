package catalog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestTemplates(t *testing.T) {
	for source, want := range map[string]string{
		`{word} has {int} pair(s) in stock/store`:    `{word} has {int} pairs in stock`,
		`I( really) say {string} a\/b \(aloud) {}`:   `I say "{text}" a/b (aloud) {value}`,
		`^(?:the|an) order (\d+) is "([^"]*)"\.?$`:   `the order {number} is "{value}"`,
		`^(?i)pay\s+(?P<amount>\S+) euros?(?: now)?`: `pay {amount} euros`,
		`^it is (open|refunded)$`:                    `it is {open or refunded}`,
		`^it is (?!not)done$`:                        `it is (?!not)done`,
	} {
		e := &Entry{Pattern: &stepv1.Pattern{Source: source}}
		if strings.HasPrefix(source, "^") {
			e.Kind = stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION
		}
		assert.Equal(t, want, e.template())
	}
}
