package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

const parcels = `Model: Parcels
Categories:
  size: small, large, black and white, not known
  sent by: post, one of us, [air, then road]
Results:
  price: low, high
Constraints:
`

const parcelSteps = `Scenario Outline: <size>
  Given a "<size>" parcel is sent by "<sent by>"
  Then the price is "<price>"
`

// lines returns the tests by the names of their choices.
func lines(suite *model.Suite) []string {
	var all []string
	for _, test := range suite.Tests {
		all = append(all, strings.Join(suite.Choices(test), "/"))
	}
	return all
}

func TestNamesMayHoldSpacesAndKeywords(t *testing.T) {
	for condition, want := range map[string][]string{
		"size is black and white and sent by is one of us":                         {"black and white/one of us"},
		"size is not known and sent by is one of post, [air, then road]":           {"not known/post", "not known/[air, then road]"},
		"size is not not known and not size is small or large and sent by is post": {"black and white/post"},
		"size is small and sent by is post or size is large and sent by is post":   {"small/post", "large/post"},
		"(size is small or size is large) and\n    sent by is post":                {"small/post", "large/post"},
		"SIZE is “Small” and sent by is not one of (post, one of us)":              {"small/[air, then road]"},
	} {
		var low []string
		for _, line := range lines(generate(t, "m.cdt", parcels+"  If "+condition+", then price is low.", 2)) {
			if inputs, ok := strings.CutSuffix(line, "/low"); ok {
				low = append(low, inputs)
			}
		}
		assert.ElementsMatch(t, want, low, condition)
	}
}

func TestAnInchMarkOpensNoQuote(t *testing.T) {
	for list, want := range map[string][]string{
		`13", 15"`: {`13"`, `15"`},
		`13” wide, 15½” wide, 17” # a remark`: {`13” wide`, `15½” wide`, `17”`},
		`13", "large, flat", [15", 17"]`:      {`13"`, `large, flat`, `[15", 17"]`},
	} {
		assert.ElementsMatch(t, want, lines(generate(t, "m.cdt", "Categories:\n  screen: "+list, 1)), list)
	}
	source := "Categories:\n  screen: 13\", 15\"\nResults:\n  bag: small, large\nConstraints:\n" +
		"  If screen is 13\", then bag is small # a remark\n  If screen is 15\", then bag is large"
	assert.ElementsMatch(t, []string{`13"/small`, `15"/large`}, lines(generate(t, "m.cdt", source, 1)))
}

func refusal(uri, source string) error {
	m, err := model.Parse(uri, source)
	if err != nil {
		return err
	}
	suite, err := m.Generate(0, nil)
	if err == nil {
		_, err = suite.Gherkin()
	}
	return err
}

func TestAFaultGetsItsLineAndItsCause(t *testing.T) {
	for rest, want := range map[string]string{
		"  If sise is small, then price is low":                                   `8:1: there is no category "sise"; the nearest is "size"`,
		"  If size is small\n    and sent by is psot, then price is low":          `9:1: sent by has no choice "psot"; the nearest is "post"`,
		"  If size is black and whte, then price is low":                          `8:1: size has no choice "black and whte"; the nearest is "black and white"`,
		"  If size is small":                                                      "8:1: the constraint ends too soon",
		"  If size is small price is low":                                         `"then", but found "price is low"`,
		"  If price is low, then price is low":                                    "8:1: a result depends on itself",
		"Values:\n  size: smal = 1":                                               `9:1: size has no choice "smal"; the nearest is "small"`,
		"Values:\n  size: small = \" 1\"":                                         "3:1: Gherkin drops the spaces",
		"Values:\n  size: small = <price>":                                        "3:1: Gherkin would fill in <price>",
		"Valeus:":                                                                 `8:1: "Valeus:" is no heading; did you mean "Values:"?`,
		"Tests:\n  | sizes |\n  | small |":                                        `9:1: there is no category "sizes"; the nearest is "size"`,
		"Tests:\n  | size |\n  | small | post |":                                  "10:1: inconsistent cell count",
		"Scenario Outline: a\n  Given <sice>":                                     `9:1: there is no category "sice"; the nearest is "size"`,
		"Scenario Outline: a\n  Given: <size>":                                    `9:1: "Given:" is not a keyword`,
		"Scenario Outline: a":                                                     "8:1: the outline has no steps",
		parcelSteps + "Examples:":                                                 "11:1: a model's examples are generated",
		parcelSteps + parcelSteps:                                                 "11:1: a model has one outline",
		"  If " + strings.Repeat("not ", 60) + "size is small, then price is low": "8:1: the constraint is nested more than 50 deep",
		strings.Repeat("  If size is small, then price is low\n", 2001):           "2008:1: the model passes the limit of 2000 constraints",
		strings.Repeat("#\n", 1<<19):                                              "1:1: the model is larger than the limit of 1 MiB",
	} {
		assert.ErrorContains(t, refusal("m.cdt", parcels+rest), want)
	}
	for source, want := range map[string]string{
		"":                              "1:1: the model has no categories",
		"Categories:\n  a: x, x":        `2:1: a has the choice "x" twice`,
		"Categories:\n  a: x\n  A: y":   `3:1: "A" is already defined on line 2`,
		"Categories:\n  a: [x, y":       "2:1: a bracket or a quote is not closed",
		"Strength: two\nCategories:":    `1:1: the strength is "two"`,
		"Categories:\n  a: x, y\n    z": "3:1: expected a name, a colon and a list",
	} {
		assert.ErrorContains(t, refusal("m.cdt", source), want)
	}
}

const disks = "Type: Primary, Logical, Single\nSize: 10, 100, 1000\nLimit: <Size>\n"

func TestPICTsConstraintsAreHonoured(t *testing.T) {
	for constraint, valid := range map[string]int{
		`IF [Type] = "primary" THEN [Size] <= 100;`:                   24,
		`IF [Type] IN {"Primary", "Single"} THEN [Size] > 10;`:        21,
		`IF [Type] LIKE "*g?e" THEN [Size] = 10 ELSE [Size] <> 10;`:   15,
		"NOT ([Size] > [Limit]); # a comment":                         18,
		"[Size] = [Limit]\n  AND [Type] NOT IN {\"Logical\"};":        6,
		`[Type] < "M" OR [Size] = 1000 AND [Limit] = 10.0;`:           11,
		`IF [Type] = “Primary” THEN [Size] = 10; [Type] <> "Single";`: 12,
	} {
		assert.Len(t, generate(t, "m.pict", disks+constraint, 3).Tests, valid, constraint)
	}
}

func TestANameIsFoundHoweverItsAccentsAndQuotesAreTyped(t *testing.T) {
	suite := generate(t, "m.pict", "Cafe\u0301: l’e\u0301te\u0301, x\n[Café] = \"l'été\";", 0)
	assert.Equal(t, []string{"l’e\u0301te\u0301"}, lines(suite))
}

func TestAFaultInAPICTModelGetsItsLineAndItsCause(t *testing.T) {
	for rest, want := range map[string]string{
		"{ Type, Size } @ 3":         "the order is 3; write a number from 1 to 2",
		"{ Type, Size } @ 0":         "the order is 0",
		"{ Type, Size } 2":           "expected a sub-model",
		"{ Type, $R }\n$R: x":        "$R is a result",
		"Time, 10:00, 11:00":         "the name may end at the first comma or at the first colon",
		"Time @ 3: early, late":      "an order for one parameter",
		"IsNegative(Size;":           `expected ")"`,
		`[Type] = "Single"`:          `expected ";"`,
		`[Type] = [Size];`:           "Type and Size cannot be compared",
		"[Size] = 10;\n[Size] > 10;": "no test is possible, because of constraints 1 and 2 (lines 4 and 5)",
	} {
		assert.ErrorContains(t, refusal("m.pict", disks+rest), "m.pict:4:1: "+want)
	}
}

func TestTooManyCombinationsAreRefused(t *testing.T) {
	assert.ErrorContains(t, refusal("m.pict", shaped("10^300").String()), "more than 2500000 combinations")
	assert.ErrorContains(t, refusal("m.pict", shaped("101^2").String()), "more than 10000 tests")
	assert.ErrorContains(t, refusal("m.pict", shaped("2^501").String()), "501:1: the model passes the limit of 500 categories")
}

// pigeons is a model with no valid test, which takes a solver very long to see.
func pigeons(holes int) string {
	var source strings.Builder
	source.WriteString(shaped(fmt.Sprint(holes, "^", holes+1)).String())
	for p := range holes + 1 {
		for q := range p {
			fmt.Fprintf(&source, "[P%d] <> [P%d];\n", p, q)
		}
	}
	return source.String()
}

func TestAModelThatTakesASearchToRefuteIsRefuted(t *testing.T) {
	assert.ErrorContains(t, refusal("m.pict", pigeons(5)), "no test is possible, because of constraints 1, 2, 3")
}

func BenchmarkRefusingAHardModel(b *testing.B) {
	for b.Loop() {
		require.ErrorContains(b, refusal("m.pict", pigeons(14)), "too hard")
	}
}

func FuzzAModelGivesGherkinOrAFault(f *testing.F) {
	cdt := parcels + "  If size is one of small, large and not sent by is post, then price is low\nValues:\n  size: small = \"1|2\"\n" +
		"Tests:\n  | size | price |\n  | large | high |\n" + parcelSteps
	for _, source := range testbed.Mutations(300, cdt) {
		f.Add(source, false)
	}
	for _, source := range testbed.Mutations(100, "A: x, y\nB: 1, 2\n\nIF [A] = \"x\" THEN [B] IN {1};\n# Scenario Outline: a\n#  Given <A>\n") {
		f.Add(source, true)
	}
	f.Fuzz(func(t *testing.T, source string, pict bool) {
		uri := "m.cdt"
		if pict {
			uri = "m.pict"
		}
		source = strings.ToValidUTF8(source, "")
		if err := refusal(uri, source); err != nil {
			require.NotEmpty(t, gherkin.Errors(err), err)
			return
		}
		suite := generate(t, uri, source, 0)
		require.Len(t, scenarios(t, suite).Scenarios, len(suite.Tests), source)
	})
}
