package gherkin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

const heading = "Feature:\nScenario:\n"

func TestTextThatWouldBeLostIsAnError(t *testing.T) {
	for body, want := range map[string]string{
		"* <a>\nExamples:\na |\n| 1 |\n| 2 |":      "f:5:1: the row has no opening pipe",
		"* a\nExamples:\na | b |\n1 | 2 |":         "f:5:1: the row has no opening pipe",
		"* <a>\nExamples:\n｜a｜\n｜1｜":               "f:5:1: the row starts with '｜' (U+FF5C)",
		"Thn it failz":                             `f:3:1: "Thn" is not a keyword; write "Then"`,
		"Some prose.\nAdn it failz":                `f:4:1: "Adn" is not a keyword; write "And"`,
		"* <a>\nExamples:\n|a\u200B|\n|1|":         "invisible character at column 3: U+200B, zero width space",
		"* x\n|<a\u00A0b>|\nExamples:\n|a b|\n|1|": `f:4:1: "<a\u00a0b>" would not be filled in`,
		"* a\n'''hello world\nb\n'''":              `f:4:1: "hello world" after the opening ''' is no media type`,
		"* a\n'''\nb\n''' Then it fails":           `f:6:1: "Then it fails" after the closing ''' would be lost`,
		"* a\n\"\"\"\nb\n\"\"\"Then it fails":      `f:6:1: "Then it fails" after the closing """ would be lost`,
		"* a\n'''\nb":                              "the file ends too soon; expected a doc string's '''",
		"* a\n```\nb":                              "the file ends too soon; expected a doc string's ```",
	} {
		_, err := gherkin.Parse("f", heading+body)
		assert.ErrorContains(t, err, want, body)
	}
}

func TestTextThatLosesNothingStaysLegal(t *testing.T) {
	for _, body := range []string{
		"* <a>\nExamples:\nEither a | b is paid.\n|a|\n|1|",
		"* <a\u200Cb>\nExamples:\n|a\u200Cb|\n|1|",
		"The debt is paid,\nand they know.\nAdd steps later.\nTen are needed.",
		"* a\n'''text/plain; charset=utf-8\nb\n''' # a note",
		"* a\n'''<media type>\nb\n'''",
	} {
		_, err := gherkin.Parse("f", heading+body)
		assert.NoError(t, err, body)
	}
}
