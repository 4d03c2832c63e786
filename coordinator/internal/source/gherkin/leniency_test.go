package gherkin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

func TestFormsOfOtherRunnersChangeNothing(t *testing.T) {
	for name, r := range map[string]*strings.Replacer{
		"lower case":          strings.NewReplacer("Given", "given", "Then", "then"),
		"capitals":            strings.NewReplacer("Given", "GIVEN", "Then", "THEN"),
		"apostrophes":         strings.NewReplacer(`"""`, "'''"),
		"comments after rows": strings.NewReplacer("|\n", "| # a note\n"),
	} {
		assert.Equal(t, plans(t, clean), plans(t, r.Replace(clean)), name)
	}
}

func TestOnlyItsOwnFenceEndsADocString(t *testing.T) {
	for fence, content := range map[string]string{"'''": "```\n  \"\"\"\n\\`\\`\\`", "```": "'''\n| a"} {
		d, err := gherkin.Parse("f", "Feature:\nScenario:\n* a\n"+fence+"json\n"+content+"\n"+fence)
		require.NoError(t, err)
		assert.Equal(t, content, d.Scenarios[0].Plan.Steps[0].DocString.Content)
		assert.Equal(t, "json", d.Scenarios[0].Plan.Steps[0].DocString.MediaType)
	}
}

func TestALanguageMayHaveARegion(t *testing.T) {
	for written, want := range map[string]string{
		"de-CH": "de", "en-GB": "", "en-AU": "", "en-au": "en-au", "pt_BR": "pt", "es-419": "es", "zh_cn": "zh-CN", "sr-Latn-RS": "sr-Latn", "NL": "nl",
	} {
		d, err := gherkin.ParseSteps("f", "# language: "+written+"\nStep: s\n* a")
		require.NoError(t, err, written)
		assert.Equal(t, want, d.Language(), written)
	}
	_, err := gherkin.Parse("f", "# language: xx-CH\nFeature:")
	assert.ErrorContains(t, err, "xx-CH")
}

func TestANumberThatARegionReadsAnotherWayIsAnError(t *testing.T) {
	const outline = "\nCaracterística:\nEsquema del escenario:\n* paga %s\nEjemplos:\n| a |\n| %s |"
	for _, numbers := range [][]any{{"1,250", "1"}, {"<a>", "1,250"}, {"1.250", "1"}} {
		_, err := gherkin.Parse("f", "# language: es-MX"+fmt.Sprintf(outline, numbers...))
		assert.ErrorContains(t, err, "es-MX a decimal point. Write 1250 or 1.2500")
		_, err = gherkin.Parse("f", "# language: es-ES"+fmt.Sprintf(outline, numbers...))
		assert.NoError(t, err)
	}
	_, err := gherkin.Parse("f", "# language: es-MX"+fmt.Sprintf(outline, "1250.50", "12,50"))
	assert.NoError(t, err)
}

func TestARowWithNoClosingPipeIsAnError(t *testing.T) {
	for _, rows := range []string{"| a | b\n| 1 | 2", "| a | b\n| 1 | 2 |", `| a | b \|`, "| colour | #ff0000", "Examples:\n| a | b\n| 1 | 2"} {
		_, err := gherkin.Parse("f", "Feature:\nScenario:\n* a\n"+rows)
		assert.ErrorContains(t, err, "the row has no closing pipe", rows)
	}
	_, err := gherkin.ParseSteps("f", "Step: s\n* a\n| a | b")
	assert.EqualError(t, err, `f:3:1: the row has no closing pipe, so "b" would be lost; end the row with |`)
}

func TestAStoredRunIsReadAsItRan(t *testing.T) {
	d, err := gherkin.Reread("f", "Feature:\nScenario:\n* a\n| a | b")
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, d.Scenarios[0].Plan.Steps[0].Table.Rows[0].Cells)
}

func TestAnOutlinesTagsAreFilledIn(t *testing.T) {
	d, err := gherkin.Parse("f", "@f.<r>\nFeature:\n@region.<r> @<r> @<typo>\nScenario Outline:\n* a\n@row.<row.id>\nExamples:\n|r|\n|North 'East'|\n||")
	require.NoError(t, err)
	assert.Equal(t, []string{"@f.<r>", "@region.North_East", "@North_East", "@<typo>", "@row.1.1"}, d.Scenarios[0].Plan.Tags)
	assert.Equal(t, []string{"@f.<r>", "@region.", "@<typo>", "@row.1.2"}, d.Scenarios[1].Plan.Tags)
	require.Len(t, d.Scenarios[0].UnfilledTags(), 1)
	assert.Equal(t, "@<typo>", d.Scenarios[0].UnfilledTags()[0].Name)
}

func TestAnErrorNamesAnInvisibleCharacter(t *testing.T) {
	_, err := gherkin.Parse("f", "Feature:\nScenario:\n* a\n\u00A0Th\u200Ben b")
	assert.ErrorContains(t, err, "(the line has an invisible character at column 4: U+200B, zero width space)")
}
