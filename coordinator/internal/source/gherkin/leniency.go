package gherkin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	cucumber "github.com/cucumber/gherkin/go/v42"
)

// Other runners read forms that Cucumber does not: a language with a region, a step's
// keyword in any letter case, and three apostrophes around a doc string.

var languageLine = regexp.MustCompile(`^#\s*language\s*:\s*([\w-]+)$`)

// locale is a language, perhaps with a script and a region.
var locale = regexp.MustCompile(`^([a-zA-Z]{2,3})(?:[-_]([A-Z][a-z]{3}))?(?:[-_]([a-zA-Z]{2}|\d{3}))?$`)

// BaseLanguage returns Gherkin's code for a language that may have a region, as de-CH does. It returns an unknown one as it is.
func BaseLanguage(written string) string {
	found := locale.FindStringSubmatch(written)
	if found == nil {
		return written
	}
	language := strings.ToLower(found[1])
	for _, code := range []string{written, language + "-" + strings.ToUpper(found[3]), language + "-" + found[2], language} {
		if cucumber.DialectsBuiltin().GetDialect(code) != nil {
			return code
		}
	}
	return written
}

func (m *matcher) matchLanguage(line *cucumber.Line) (bool, *cucumber.Token, error) {
	if found := languageLine.FindStringSubmatch(line.TrimmedLineText); found != nil {
		m.locale = cmp.Or(m.locale, found[1])
		line = replaceStart(line, line.TrimmedLineText, "# language: "+BaseLanguage(found[1]))
	}
	return m.Matcher.MatchLanguage(line)
}

// replaceStart returns a line with other words after its indent.
func replaceStart(line *cucumber.Line, old, replacement string) *cucumber.Line {
	return newLine(line.LineText[:line.Indent()]+replacement+line.TrimmedLineText[len(old):], line.LineNumber)
}

// position says what the last line was, apart from comments and empty lines.
type position int

const (
	inDescription position = iota
	afterHeading
	amongSteps
)

// matchStepInAnyCase takes no line that follows description, since prose may happen to wrap at "when".
func (m *matcher) matchStepInAnyCase(line *cucumber.Line) (bool, *cucumber.Token, error) {
	if m.position == inDescription {
		return false, nil, nil
	}
	for _, keyword := range m.dialect().StepKeywords() {
		typed := firstLetters(line.TrimmedLineText, utf8.RuneCountInString(keyword))
		if !strings.EqualFold(typed, keyword) {
			continue
		}
		if m.position == afterHeading {
			message := slip{typed: strings.TrimSpace(typed), keyword: strings.TrimSpace(keyword)}.message()
			m.doubts[line.LineNumber] = &Error{URI: m.uri, Line: line.LineNumber, Column: line.Indent() + 1, Message: message}
		}
		return m.Matcher.MatchStepLine(replaceStart(line, typed, keyword))
	}
	return false, nil, nil
}

func firstLetters(text string, n int) string {
	for i := range text {
		if n == 0 {
			return text[:i]
		}
		n--
	}
	return text
}

const apostrophes = "'''"

// OpensDocString says whether a line with no indent does. Its first three bytes close it again.
func OpensDocString(line string) bool {
	return slices.Contains([]string{cucumber.DocstringSeparator, cucumber.DocstringAlternativeSeparator, apostrophes}, firstLetters(line, len(apostrophes)))
}

// matchFence shows Cucumber's matcher backticks in place of apostrophes.
func (m *matcher) matchFence(line *cucumber.Line) (bool, *cucumber.Token, error) {
	if m.fence != "" && !line.StartsWith(m.fence) {
		return false, nil, nil
	}
	if !line.StartsWith(apostrophes) {
		return m.Matcher.MatchDocStringSeparator(line)
	}
	ok, token, err := m.Matcher.MatchDocStringSeparator(replaceStart(line, apostrophes, cucumber.DocstringAlternativeSeparator))
	token.Keyword = apostrophes
	return ok, token, err
}
