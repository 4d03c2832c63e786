package gherkin_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func parseFile(t *testing.T, file string) (*gherkin.Document, error) {
	source, err := text.ReadFile(file)
	require.NoError(t, err)
	return gherkin.Parse("f", source)
}

var idsAndURIs = regexp.MustCompile(`"(id|uri|astNodeId)": ?"[^"]*"|"(astNodeIds)": ?\[[^\]]*\]`)

func TestGoodFilesGiveCucumbersPickles(t *testing.T) {
	for _, file := range testbed.Cases(t, "gherkin", "good/*.feature") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			d, err := parseFile(t, file)
			if filepath.Base(file) == "extra_table_content.feature" {
				require.ErrorContains(t, err, "the row has no closing pipe")
				return
			}
			require.NoError(t, err)
			expected, err := os.ReadFile(file + ".pickles.ndjson")
			require.NoError(t, err)
			want := text.Lines(string(expected))
			require.Len(t, d.Scenarios, len(want))
			for i, s := range d.Scenarios {
				got, err := json.Marshal(map[string]any{"pickle": s.Pickle})
				require.NoError(t, err)
				assert.JSONEq(t, idsAndURIs.ReplaceAllString(want[i], `"$1$2":0`), idsAndURIs.ReplaceAllString(string(got), `"$1$2":0`))
			}
		})
	}
}

func TestBadFilesGiveEachErrorsPlace(t *testing.T) {
	for _, file := range testbed.Cases(t, "gherkin", "bad/*.feature") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			expected, err := os.ReadFile(file + ".errors.ndjson")
			require.NoError(t, err)
			var want []string
			for line := range strings.Lines(string(expected)) {
				var e struct {
					ParseError struct {
						Source struct{ Location struct{ Line, Column int } }
					}
				}
				require.NoError(t, json.Unmarshal([]byte(line), &e))
				want = append(want, fmt.Sprintf("f:%d:%d", e.ParseError.Source.Location.Line, max(1, e.ParseError.Source.Location.Column)))
			}
			_, err = parseFile(t, file)
			require.Error(t, err)
			assert.Equal(t, want, regexp.MustCompile(`(?m)^f:\d+:\d+`).FindAllString(err.Error(), -1), err)
		})
	}
}

func TestSlipsThatWouldDropAStepAreErrors(t *testing.T) {
	for source, want := range map[string]string{
		"Feature: f\nScenario: x\n  given a debt\n  we must pay":                           `f:3:3: "given" is not a keyword; write "Given"`,
		"Feature: f\nBackground:\nGiven: a debt\nScenario: x\nThen it is paid":             `f:3:1: "Given:" is not a keyword; write "Given"`,
		"# language: de\nFunktionalität: f\nSzenario: x\ngegeben sei ein Konto\nohne Geld": `f:4:1: "gegeben sei" is not a keyword; write "Gegeben sei"`,
		"Feature: f\nScenario: x\nGiven a debt\nThne it is paid":                           `f:4:1: "Thne" is not a keyword; write "Then"`,
		"Feature: f\nscenario: x\nGiven a debt\nScenario: y\nGiven b":                      `f:2:1: "scenario:" is not a keyword; write "Scenario:"`,
		"Feature: f\nScenario x\nGiven a debt":                                             `f:2:1: "Scenario" is not a keyword; write "Scenario:"`,
		"Feature: f\nBackgroud:\nGiven a debt\nScenario: y\nGiven b":                       `f:2:1: "Backgroud:" is not a keyword; write "Background:"`,
		"Feature: f\nScenario Outline: x\nGiven <a>\nexamples:\n|a|\n|1|":                  `f:4:1: "examples:" is not a keyword; write "Examples:"`,
		"Feature: f\nScenario: x\nGiven a\nit is paid":                                     `f:4:1: expected a table row, a doc string's """, a step,`,
	} {
		_, err := gherkin.Parse("f", source)
		assert.ErrorContains(t, err, want)
	}
}

func TestDescriptionsStayLegal(t *testing.T) {
	d, err := gherkin.Parse("f", `Feature: f
  When money moves, nothing may be lost.
  Scenario planning is another team's job.
  Scenario: x
    The customer pays late,
    and we charge a fee,
    but only once.
    Gvien a debt
    Then it is paid
      """
      given a doc string
      """`)
	require.NoError(t, err)
	assert.Len(t, d.Scenarios[0].Steps, 1)
	require.Len(t, d.Suspects, 3)
	assert.Equal(t, "a debt", d.Suspects[2].Text)
	assert.Equal(t, 8, d.Suspects[2].Error.Line)
}

func TestALineThatLooksLikeAStepIsASuspect(t *testing.T) {
	texts := func(head, line string) (all []string) {
		d, err := gherkin.Parse("f", head+"\n"+line+"\n* it is paid")
		require.NoError(t, err)
		for _, suspect := range d.Suspects {
			all = append(all, suspect.Text)
		}
		return all
	}
	const english = "Feature:\nScenario:"
	for _, start := range []string{"Adn ", "Step 1: Given ", "Step 2. ", "1. ", "- ", "Give ", "Given", "1. Given ", "2) then ", "- Given ", "• And ", "Than ", "The ", "Dann ", "Étant donné ", "假如", "Btu ", "\u200EGiven ", "Gi\u00ADven\u200B "} {
		assert.Contains(t, texts(english, start+"it fails"), "it fails", start)
	}
	assert.Contains(t, texts("# language: fr\nFonctionnalité:\nScénario:", "Lorsqu’il paie"), "il paie")
	assert.Contains(t, texts("# language: nl\nFunctionaliteit:\nScenario:", "Then it fails"), "it fails")
	for _, prose := range []string{"Paying a debt", "The debt is paid", "An account is open", "A debt", "I pay", "Since 2020 we pay"} {
		assert.Empty(t, texts(english, prose), prose)
	}
}

const clean = `@a @b
Feature: Pay
  Scenario Outline: One
    Given a debt of <n>
      | x | y |
    Then a note:
      """
      text
      """
    Examples:
      | n |
      | 1 |
`

func plans(t *testing.T, source string) string {
	d, err := gherkin.Parse("f", source)
	require.NoError(t, err)
	var all []any
	for _, s := range d.Scenarios {
		all = append(all, s.Plan)
	}
	encoded, err := json.Marshal(all)
	require.NoError(t, err)
	return string(encoded)
}

func TestBlanksThatEditorsLeaveChangeNothing(t *testing.T) {
	outsideDocString := func(old, replacement string) string {
		return strings.ReplaceAll(strings.ReplaceAll(clean, old, replacement), "text"+replacement, "text"+old)
	}
	for name, source := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"tabs": strings.ReplaceAll(clean, "  ", "\t"), "no last line end": strings.TrimSpace(clean),
		"trailing blanks": outsideDocString("\n", " \t\u00A0\n"), "no-break indent": strings.ReplaceAll(clean, "  ", "\u00A0\u00A0"),
		"after keywords": strings.NewReplacer("Given ", "Given\u00A0", "Then ", "Then\t", "Scenario ", "Scenario\u00A0", "@a ", "@a\u00A0").Replace(clean),
	} {
		assert.Equal(t, plans(t, clean), plans(t, source), name)
	}
}

func TestAKeySurvivesAMovedLine(t *testing.T) {
	keys := func(source string) []string {
		d, err := gherkin.Parse("f", source)
		require.NoError(t, err)
		var all []string
		for _, s := range d.Scenarios {
			all = append(all, s.Plan.Key)
		}
		return all
	}
	moved := keys(strings.Replace(clean, "| n |\n", "| n |\n| 0 |\n", 1) + "| 1 |\n")
	assert.Equal(t, keys(clean)[0], moved[1])
	assert.NotEqual(t, moved[1], moved[2])
}

func TestAFileThatWouldBlowUpIsRefused(t *testing.T) {
	const outline, tooLarge, tooMany = "Scenario Outline: x\nGiven <a>\n", "with its examples filled in, the file passes 256 MiB", "passes 1000000 lines, cells and tags"
	many := strings.Repeat
	rows := "Examples:\n|a|\n" + many("|1|\n", 3000)
	wide := "Examples:\n|a|\n|" + many("x", 100_000) + "|"
	background := "Background:\n" + many("Given a\n", 1000)
	for name, c := range map[string]struct{ source, want string }{
		"a step":          {"Feature: f\nScenario Outline: x\nGiven " + many("<a>", 100_000) + "\n" + wide, "f:2:1: " + tooLarge},
		"a name":          {"Feature: f\nScenario Outline: " + many("<a>", 100_000) + "\n" + wide, tooLarge},
		"a media type":    {"Feature: f\n" + outline + "```" + many("<a>", 100_000) + "\n```\n" + wide, tooLarge},
		"a value's value": {"Feature: f\n" + outline + "Examples:\n|a|b|c|\n|" + many("<b>", 1000) + "|" + many("<c>", 1000) + "|" + many("x", 1000) + "|", tooLarge},
		"inherited tags":  {many("@a ", 1000) + "\nFeature: f\n" + outline + rows, tooLarge},
		"a rule's name":   {"Feature: f\nRule: " + many("x", 100_000) + "\n" + outline + rows, tooLarge},
		"two backgrounds": {"Feature: f\n" + background + "Rule: r\n" + background + "Scenario: s\nGiven a", "more than 2000 steps"},
		"lines":           {many("\n", 1_000_001), tooMany},
		"cells":           {many("|", 1_000_001), tooMany},
		"tags":            {many("@", 1_000_000), tooMany},
	} {
		_, err := gherkin.Parse("f", c.source)
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestOnlyTheFirstFaultsAreListed(t *testing.T) {
	_, err := gherkin.Parse("f", strings.Repeat("prose\n", 100))
	faults := gherkin.Errors(err)
	require.Len(t, faults, 21)
	assert.EqualError(t, faults[20], "f:21:1: further faults, from here on, are not listed")
}

func TestALongDocStringIsNotCopiedForEachLine(t *testing.T) {
	content := strings.Repeat("a line of a long document\n\n", 5000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := gherkin.Parse("f", "Feature: f\nScenario: s\nGiven a\n```\n"+content+"\n```")
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Equal(t, content, d.Scenarios[0].Plan.Steps[0].DocString.Content)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<20))
}

func FuzzParse(f *testing.F) {
	for _, seed := range testbed.Mutations(2000, clean, "# language: fr\nFonctionnalité: f\nRègle: r\nContexte:\nSoit\u00A0a\nScénario: s\nsoit b\n") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		d, err := gherkin.Parse("f", source)
		if err != nil {
			require.Regexp(t, `^f:\d+:\d+: `, err.Error())
			return
		}
		for _, s := range d.Scenarios {
			require.True(t, s.At(int(s.Plan.Line)))
		}
	})
}
