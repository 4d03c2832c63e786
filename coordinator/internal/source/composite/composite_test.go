package composite_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
)

const dutch = `# language: nl
# Voor de winkel.

@lock:magazijn
Step: {wie:string} koopt {aantal:int} paar/paren:
  Een klant met
  een bestelling.
  Gegeven <wie> heeft \<aantl> en <b>vet</b>
    """
    Step: <aantal> <br>
    <table>
    """
  En deze regels:
    <table>
`

func TestAFileIsReadAsPeopleSaveIt(t *testing.T) {
	for _, source := range []string{dutch, strings.ReplaceAll(dutch, "\n", " \r\n"), strings.ReplaceAll(dutch, "\n  ", "\n\u00a0\t")} {
		definitions, err := composite.Parse("a.steps", source)
		require.NoError(t, err)
		require.Len(t, definitions, 1)
		d := definitions[0]
		assert.Equal(t, "{string} koopt {int} paar/paren:", d.Expression)
		assert.Equal(t, `"{wie}" koopt {aantal} paar/paren:`, d.Template())
		assert.Equal(t, "Een klant met een bestelling.", d.Description)
		assert.Equal(t, []string{"@lock:magazijn"}, d.Tags)
		assert.EqualValues(t, 5, d.Line)
		assert.False(t, d.Steps[0].GetsTable)
		assert.True(t, d.Steps[1].GetsTable)
		step, err := d.Fill(d.Steps[0], composite.Use{Values: []string{"Noor", "2"}})
		require.NoError(t, err)
		assert.Equal(t, "Noor heeft <aantl> en <b>vet</b>", step.Text)
		assert.Equal(t, "nl", step.Language)
		assert.Contains(t, step.DocString.Content, "Step: 2 <br>")
		assert.ErrorContains(t, d.Warnings[0], "<br> is no parameter")
	}
}

func TestFaults(t *testing.T) {
	for source, want := range map[string]string{
		"Step: a":                                             "1:1: the composite step has no steps",
		"Step:\n* b":                                          `1:1: write the sentence after "Step:"`,
		"Step: a {int}\n* b":                                  "{int} needs a name, as in {value:int}",
		"Step: a {}\n* b":                                     "{} needs a name",
		"Step: {a} {a:int}\n* <a>":                            "two parameters are called a",
		"Step: <who> pays\n* <who> is billed":                 "written as {who:word}",
		"Step: {who:word} pays\n* <woh> is due":               "2:1: <woh> is no parameter of the composite step; the nearest is <who>",
		"Step: {name} pays\n* <name>\n|<nmae>|":               "<nmae> is no parameter",
		"Step: a\n* ${session.user.<who>}":                    "<who> is no parameter",
		"Step: a:\n* b":                                       "no step gets that",
		"Step: a\n* b\n<table>":                               `must end in ":"`,
		"Step: a:\n<table>\n* b":                              "2:1: <table> belongs on the line below a step",
		"Step: a:\n* b <table>":                               "on a line of its own",
		"Step: a:\n* b\n|c|\n<table>":                         "has a table of its own",
		"Step: a\nStep b\n* c":                                `2:1: "Step" is not a keyword`,
		"Step: {who} pays\n* <who> is due\n* {who} is billed": "3:1: {who} would be sent as it is written",
		"Step: {who} pays\n* ${who} is due":                   "${who} would be sent",
		"Step: {who} pays\n* <who:word> is due":               "<who:word> would be sent",
		"Step: {who} pays\n* < who > is due":                  "< who > would be sent",
		"Step: {who} pays\n* it is due\n|{{who}}|":            "{{who}} would be sent",
		"@lock:<who>\nStep: {who} pays\n* <who> is due":       "a tag gets no values",
		"Feature: f\nStep: a\n* b":                            `1:1: expected "Step:"`,
		"\nstep: a\nGiven b":                                  `2:1: "step:" is not a keyword; write "Step:"`,
		"Step: a\n* b\nStep b\n* c":                           `3:1: "Step" is not a keyword`,
		"Step: a\n* b\nwords":                                 `or "Step:", but found "words"`,
		"Step: a\nGiven: b\nThen c":                           `"Given:" is not a keyword`,
		"Step: a\n* b\nScenario: c\n* d":                      "3:1: expected \"Step:\", but found a scenario",
		"Background:\n* b\nStep: a\n* b":                      "a background",
		"Step: a\n* b\nExamples:\n|a|\n|1|\n|2|":              "examples, which belong",
	} {
		_, err := composite.Parse("a.steps", source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestAnUnusedParameterIsAWarning(t *testing.T) {
	definitions, err := composite.Parse("a.steps", "Step: it costs {price:int}\n* it costs 5 euros")
	require.NoError(t, err)
	assert.ErrorContains(t, definitions[0].Warnings[0], "no step has <price>")
}

func TestAnEmptyFileDefinesNothing(t *testing.T) {
	for _, source := range []string{"", "\n# nothing yet\n"} {
		definitions, err := composite.Parse("a.steps", source)
		require.NoError(t, err)
		assert.Empty(t, definitions)
	}
}
