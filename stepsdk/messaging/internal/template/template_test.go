package template_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

func fill(source string) (string, error) {
	node, err := template.Parse("a.yaml", source)
	if err != nil {
		return "", err
	}
	compiled, err := (&template.Compiler{Arguments: []string{"who"}}).Compile(node)
	if err != nil {
		return "", err
	}
	value, err := compiled.Fill(func(r template.Reference) (any, error) { return "(" + r.Name + ")", nil })
	return template.JSON(value), err
}

func TestFill(t *testing.T) {
	for source, want := range map[string]string{
		`[007, 1.10, "1", 1e3, 0x1F, 99999999999999999999999, True, no, ~, "", !!str 5]`: `["007",1.10,"1",1e3,"0x1F",99999999999999999999999,true,"no",null,"","5"]`,
		`\$session.id \$USD $5 pa$SWORD $BODY$ $.session.id ${new.word.other}`:           `"$session.id $USD $5 pa$SWORD $BODY$ $.session.id (word.other)"`,
		`${session.token.<who>} <who>`:                                                   `"(token.(who)) (who)"`,
		`<a><who></a> \<b> \${c} (?P<d>.) 1 < 2`:                                         `"<a>(who)</a> <b> ${c} (?P<d>.) 1 < 2"`,
		"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n":                                        `{"a":{"x":1,"y":2},"b":{"x":1,"y":3}}`,
	} {
		got, err := fill(source)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestFaults(t *testing.T) {
	aliases := "a0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for source, want := range map[string]string{
		"a: 1\nb: <woh>":     `a.yaml:2: <woh> is no parameter of the step; the nearest is "who"`,
		"a: /$session.id/x":  "a.yaml:1: $session.id needs braces; write ${session.id}",
		"a: $new.word.<who>": "write ${new.word.<who>}",
		"a: Bearer $TOKEN":   "write ${TOKEN}",
		"a: ${new.word.who}": "a.yaml:1: ${new.word.who} is the same for every <who>; write ${new.word.<who>}",
		"<who>: 1":           "stands in a key",
		"a: <who>x</who>":    "both an element and a parameter",
		"a: ${session.x":     "has no }",
		"a: !x y":            "YAML tag",
		"a: 1\na: 2":         "already defined",
		aliases:              "more than 1000000 values",
	} {
		_, err := fill(source)
		assert.ErrorContains(t, err, want)
	}
}
