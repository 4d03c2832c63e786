package builtin_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/overlap"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// bound reads a step whose further lines are the rows of its table.
func bound(t *testing.T, written string) *recordv1.Step {
	lines := strings.Split(written, "\n")
	step := &recordv1.Step{Text: lines[0]}
	if len(lines) > 1 {
		step.Table = &stepv1.Table{}
	}
	for _, line := range lines[1:] {
		step.Table.Rows = append(step.Table.Rows, &stepv1.Row{Cells: strings.Split(line, "|")})
	}
	require.NoError(t, plan.New(catalog.New(nil, nil)).Bind(step))
	require.True(t, builtin.InCoordinator(plan.Owner(step)), "%s has %d owners", written, len(step.GetBindings()))
	return step
}

func TestEachSentenceIsReadAsItsCheck(t *testing.T) {
	finance := builtin.Filter{Component: "finance"}
	for text, want := range map[string]builtin.Check{
		"returns call inventory":                {Kind: builtin.AtLeast, Count: 1, Spans: builtin.Filter{Caller: "returns", Component: "inventory"}},
		`"web shop" call unknown_service:node`:  {Kind: builtin.AtLeast, Count: 1, Spans: builtin.Filter{Caller: "web shop", Component: "unknown_service:node"}},
		"1 span of finance":                     {Kind: builtin.Exactly, Count: 1, Spans: finance},
		"exactly 2 spans of finance":            {Kind: builtin.Exactly, Count: 2, Spans: finance},
		"at least 3 spans of finance":           {Kind: builtin.AtLeast, Count: 3, Spans: finance},
		"at most 1 span of finance":             {Kind: builtin.AtMost, Count: 1, Spans: finance},
		"no span of finance":                    {Kind: builtin.Exactly, Spans: finance},
		"no failed span":                        {Kind: builtin.Exactly, Spans: builtin.Filter{Failed: true}},
		"no failed spans of finance":            {Kind: builtin.Exactly, Spans: builtin.Filter{Component: "finance", Failed: true}},
		"every span of finance take at most 2s": {Kind: builtin.TakeAtMost, Limit: 2 * time.Second, Spans: finance},
		"every span of finance take at most 1.5 seconds with:\nname|pay": {
			Kind: builtin.TakeAtMost, Limit: 1500 * time.Millisecond, Spans: builtin.Filter{Component: "finance", Rows: []builtin.Row{{Key: "name", Value: "pay"}}},
		},
		"a call b before c calls d with:\nname|x|y\ncode||201": {
			Kind:  builtin.Before,
			Spans: builtin.Filter{Caller: "a", Component: "b", Rows: []builtin.Row{{Key: "name", Value: "x"}}},
			Later: builtin.Filter{Caller: "c", Component: "d", Rows: []builtin.Row{{Key: "name", Value: "y"}, {Key: "code", Value: "201"}}},
		},
	} {
		step := bound(t, "Stepmesh sees "+text)
		require.NoError(t, builtin.Vet(step), text)
		owner := plan.Owner(step)
		got, err := builtin.ReadCheck(owner.GetDefinitionId(), &stepv1.Step{Arguments: owner.GetArguments(), Table: step.GetTable()})
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestAStepThatCouldOnlyPassIsRefusedBeforeTheRun(t *testing.T) {
	const none = "Stepmesh sees no span of finance with:"
	for text, want := range map[string]string{
		none:                                   "needs a table",
		none + "\nname|value":                  "leave the heading out",
		none + "\nAttribute|Value\nname|pay":   "leave the heading out",
		none + "\nname":                        "this table has 1",
		none + "\nname|code|user\npay|201|ada": "this table has 3",
		none + "\nname|":                       "row 1 has an empty cell",
		none + "\nname|pay\nname|refund":       "has name twice",
		none + "\nspan.kind|SERVER":            "one of internal, server",
		none + "\nspan.status|error":           "one of ok, failed",

		"Stepmesh sees no span of finance\nname|pay":              "takes no table",
		"Stepmesh sees at least 0 spans of finance":               "would check nothing",
		"Stepmesh sees at most -1 spans of finance":               "-1 is no number of spans",
		"Stepmesh sees 99999999999999999999 spans of finance":     "is no number of spans",
		"Stepmesh sees a call b before a calls c with:\nname|pay": "in the first call and in the second",

		`Stepmesh expects no traced consumer of ""`:                 "the name of one span",
		`Stepmesh expects no traced consumer of "${session.queue}"`: "with no reference",

		"within 1 minute Stepmesh sees no failed span":           `Write "after"`,
		"within 1 minute Stepmesh sees no span of ${session.it}": `Write "after"`,
		"within 1 minute Stepmesh sees 0 spans of finance":       `Write "after"`,
		"within 1 minute Stepmesh sees at most 1 span of orders": `Write "after"`,
	} {
		err := builtin.Vet(bound(t, text))
		require.ErrorIs(t, err, builtin.ErrMiswritten, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAValueIsReadWhenItIsKnown(t *testing.T) {
	step := bound(t, "Stepmesh sees at least ${session.n} spans of finance with:\nuser|${session.user}")
	require.NoError(t, builtin.Vet(step))

	filled := bound(t, "Stepmesh sees at least 1 span of finance with:\nuser|")
	_, err := builtin.ReadCheck(plan.Owner(step).GetDefinitionId(), &stepv1.Step{Arguments: plan.Owner(filled).GetArguments(), Table: filled.GetTable()})
	assert.ErrorContains(t, err, "row 1 has an empty cell")
}

func TestNoSentenceHasTwoBuiltInOwners(t *testing.T) {
	all := &stepv1.Manifest{Team: "all", ParameterTypes: builtin.Manifest().GetParameterTypes()}
	all.Patterns = append(all.Patterns, builtin.Manifest().GetPatterns()...)
	all.Patterns = append(all.Patterns, builtin.FaultManifest().GetPatterns()...)
	m, err := registry.NewManifest(all)
	require.NoError(t, err)
	c := catalog.Of([]*registry.Manifest{m}, nil)
	assert.Empty(t, c.Broken())
	for _, pair := range overlap.Find(c, "") {
		assert.Empty(t, pair.Sentence, "%s and %s", pair.A.GetSource(), pair.B.GetSource())
	}
}
