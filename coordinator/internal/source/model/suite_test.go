package model_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
)

func findings(all []model.Finding) string {
	var text strings.Builder
	for _, f := range all {
		text.WriteString(f.String() + "\n")
	}
	return text.String()
}

func scenarios(t *testing.T, suite *model.Suite) *gherkin.Document {
	text, err := suite.Gherkin()
	require.NoError(t, err)
	d, err := gherkin.Parse("suite.feature", text)
	require.NoError(t, err, text)
	return d
}

func TestTheSearchModelHasTheAnswerInItsComments(t *testing.T) {
	source := published(t, "search.cdt")
	suite := generate(t, "search.cdt", source, 0)
	assert.Equal(t, "10 tests: proved minimal; 2 to be filled in by a person.", suite.Summary())
	require.Len(t, suite.Findings, 5)
	for i, want := range []string{
		`no constraint gives a result for "found" when keys is [down until it wraps]`,
		`no constraint gives a result for "found" when keys is [down, down, enter, up, up, up, enter]`,
		`no constraint yields the result "found is [first, last, second]"`,
		"constraints 4 and 7 (lines 28 and 32) overlap and disagree",
		"constraints 2 and 10 (lines 26 and 36) overlap and disagree",
	} {
		assert.Contains(t, suite.Findings[i].Message, want)
	}

	added := "  If pattern is empty, then matches is 0\n  If pattern is longer than the text, then matches is 0\nValues:"
	assert.ErrorContains(t, refusal("search.cdt", strings.Replace(source, "\nValues:", added, 1)),
		`"matches is 0 (S)" cannot hold: a second use is forced by constraints 11 and 12`)
}

func TestFindingsNameTheFewestConstraintsAtFault(t *testing.T) {
	const head = "Categories:\n  a: x, y\n  b: x, y\n  c: x, y\nResults:\n  r: 1, 2, 3\n  s: 1, 2\nConstraints:\n"
	for constraints, want := range map[string]string{
		"If c is y, then r is 1\nIf a is x, then b is x\nIf b is y, then r is 1\nIf b is x, then a is y": `2: "a is x" can never occur, because of constraints 2 and 4 (lines 10 and 12)`,
		"If a is x and a is y, then r is 1":                                                                          "9: constraint 1 can never be exercised: its condition contradicts itself",
		"If a is x, then b is x\nIf a is x and b is y, then r is 1":                                                  `6: no test can yield the result "r is 1", because of constraint 1 (line 9)`,
		"If r is 2, then s is 1":                                                                                     "9: constraint 1 can never be exercised: no constraint yields what its condition asks for",
		"If a is x, then r is 1\nIf r is 1, then s is 1\nIf b is x, then s is 2":                                     "11: constraints 2 and 3 (lines 10 and 11) overlap and disagree when a is x and b is x",
		"If a is x, then r is not 1\nIf a is y, then s is 1\nIf b is x, then r is not 2\nIf c is x, then r is not 3": "12: constraints 1, 3 and 4 (lines 9, 11 and 12) overlap and disagree when a is x and b is x and c is x",
	} {
		assert.Contains(t, findings(generate(t, "m.cdt", head+constraints, 0).Findings), "m.cdt:"+want)
	}
}

func TestTheSameModelGivesTheSameSuiteHoweverItIsSaved(t *testing.T) {
	source := shaped("4 3^3 2^3").constrained(3, 5).String()
	want := lines(generate(t, "m.pict", source, 0))
	assert.Equal(t, want, lines(generate(t, "other.pict", "# A comment\r\n"+strings.ReplaceAll(source, "\n", " \r\n"), 0)))
}

func TestAResultIsNeverInvented(t *testing.T) {
	suite := generate(t, "m.cdt", "Model: m\nCategories:\n  a: x, y, z\nResults:\n  r: 1, 2, 3\nConstraints:\n"+
		"  If a is x, then r is 1\n  If a is y, then r is one of 2, 3\n@slow\nScenario Outline: <a>\n  Then <a> gives <r>", 0)
	assert.Equal(t, []string{"x/1", "y/?", "z/?"}, lines(suite))
	for _, s := range scenarios(t, suite).Scenarios[1:] {
		assert.Equal(t, []string{"@slow", "@unfilled"}, s.Plan.GetTags())
		require.Len(t, s.Plan.GetSteps(), 1)
		assert.Equal(t, model.UnfilledStep, s.Plan.GetSteps()[0].GetText())
	}
}

func TestStepsKeepTheirLinesAndGetTheTextAsItWasWritten(t *testing.T) {
	const value = `a|b \n \ #1 <b> é`
	for uri, source := range map[string]string{
		"m.cdt": "# language: nl\nModel: m\nCategories:\n  language: en\nValues:\n  language: en = \"" + value + "\"\n" +
			"Scenario Outline: o\n  Given <language>\n    \"\"\"\n    Tests:\n\n    <language>\n    \"\"\"",
		"m.pict": "language: " + strings.ReplaceAll(value, "|", "") + "\n\n\n\n\n# @tag\n# Scenario Outline: o\n#   Given <language>\n#     \"\"\"\n#     Tests:\n#\n#     <language>\n#     \"\"\"",
	} {
		want := map[string]string{"m.cdt": value, "m.pict": strings.ReplaceAll(value, "|", "")}[uri]
		step := scenarios(t, generate(t, uri, source, 0)).Scenarios[0].Plan.GetSteps()[0]
		assert.Equal(t, want, step.GetText())
		assert.Equal(t, "Tests:\n\n"+want, step.GetDocString().GetContent())
		assert.EqualValues(t, 8, step.GetLine())
	}
}

func TestWithoutAnOutlineOneStepGetsTheWholeTest(t *testing.T) {
	step := scenarios(t, generate(t, "models/disks.pict", "Size: 15\"\nType: a b", 0)).Scenarios[0].Plan.GetSteps()[0]
	assert.Equal(t, `the model "disks" is tested with:`, step.GetText())
	assert.Equal(t, []string{"Size", "Type"}, step.GetTable().GetRows()[0].GetCells())
	assert.Equal(t, []string{`15"`, "a b"}, step.GetTable().GetRows()[1].GetCells())
}

const lifts = `Model: Lifts
Categories:
  floor: ground, middle, top, roof (S)
  load: empty, full
Results:
  moves: yes, no
Values:
  load: empty = 0, full = 800
Constraints:
  If floor is roof, then load is empty
  If load is full, then moves is no
`

func TestWrittenRowsAreValidatedKeptAndCompleted(t *testing.T) {
	suite := generate(t, "m.cdt", lifts+`Tests:
  | floor  | load  | moves |
  | roof   |       | yes   |
  | top    | full  | yes   |
  | middle | empty | ?     |
  | roof   | empty | yes   |
  | cellar | empty | yes   |
  | top    | 800   |       |`, 0)
	assert.Equal(t, []string{"roof/empty/yes", "middle/empty/?", "top/full/no", "ground/full/no"}, lines(suite))
	assert.Equal(t, "4 tests, with 3 kept: proved minimal; 1 to be filled in by a person.", suite.Summary())
	assert.Contains(t, findings(suite.Findings), `m.cdt:15: the row is left out: it breaks constraint 2 (line 11)
m.cdt:17: the row is left out: "floor is roof" is marked (S), and the row on line 14 has it already
m.cdt:18: the row is left out: floor has no choice "cellar"`)
}

func TestRowsStayAfterAChangeWhereTheyAreStillValid(t *testing.T) {
	first := generate(t, "m.cdt", lifts, 2)
	assert.Equal(t, lines(first), lines(generate(t, "m.cdt", lifts+first.Section(), 2)))

	changed := strings.Replace(lifts, "ground,", "cellar, ground,", 1) + "  If floor is top, then load is empty\n"
	var stay []string
	for _, line := range lines(first) {
		if line != "top/full/no" {
			stay = append(stay, line)
		}
	}
	want := slices.Concat(stay, []string{"cellar/full/no", "cellar/empty/?"})
	assert.Equal(t, want, lines(generate(t, "m.cdt", changed+first.Section(), 2)))

	m, err := model.Parse("m.cdt", changed)
	require.NoError(t, err)
	table, err := m.Examples(scenarios(t, first))
	require.NoError(t, err)
	second, err := m.Generate(2, table)
	require.NoError(t, err)
	assert.Equal(t, want, lines(second))
}

func TestAReviewSaysWhatATableMissesAndWhatAddsNothing(t *testing.T) {
	m, err := model.Parse("m.cdt", lifts)
	require.NoError(t, err)
	d, err := gherkin.Parse("old.feature", `Feature: Old
  Scenario Outline: Rides
    Given <floor>
    Examples:
      | floor  | load | moves |
      | ground | 0    | yes   |
      | top    | 800  | no    |
      | top    | 0    | yes   |
      | roof   | 800  | no    |`)
	require.NoError(t, err)
	table, err := m.Examples(d)
	require.NoError(t, err)

	review, err := m.Review(0, table)
	require.NoError(t, err)
	assert.Equal(t, []string{"floor is middle", "floor is roof", "constraint 1"}, review.Missing)
	assert.Equal(t, []int{8}, review.Idle)
	assert.Equal(t, "old.feature:9: the row is left out: it breaks constraint 1 (line 10)\n", findings(review.Findings))

	review, err = m.Review(2, table)
	require.NoError(t, err)
	assert.Equal(t, []string{"floor is ground and load is full", "floor is middle and load is empty", "floor is middle and load is full"}, review.Missing[3:])
	assert.Empty(t, review.Idle)
}
