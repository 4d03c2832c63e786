package gherkin

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	cucumber "github.com/cucumber/gherkin/go/v42"
)

// matcher lets Cucumber's matcher see through the blanks that editors and word
// processors leave around keywords. The text of a doc string is not touched.
type matcher struct {
	cucumber.Matcher
	dialects cucumber.DialectProvider
	language string
	// prose holds each line that was taken for description, by its number.
	prose       map[int]string
	inDocString bool
	docIndent   int
}

func newMatcher(dialects cucumber.DialectProvider) *matcher {
	return &matcher{Matcher: cucumber.NewMatcher(dialects), dialects: dialects}
}

func (m *matcher) dialect() *cucumber.Dialect {
	return m.dialects.GetDialect(cmp.Or(m.language, cucumber.DefaultDialect))
}

func blank(r rune) bool { return unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' }

func indentOf(line string) int {
	return utf8.RuneCountInString(line[:len(line)-len(strings.TrimLeftFunc(line, blank))])
}

type matchFunc func(*cucumber.Line) (bool, *cucumber.Token, error)

// tidied tries a line with plain spaces for its indent and none at its end. If that
// fails, it tries plain spaces between the first words too, where a keyword ends.
func tidied(match matchFunc, line *cucumber.Line) (bool, *cucumber.Token, error) {
	if line.AtEof {
		return match(line)
	}
	if trimmed := strings.TrimFunc(line.LineText, blank); trimmed != line.TrimmedLineText {
		line = newLine(strings.Repeat(" ", indentOf(line.LineText))+trimmed, line.LineNumber)
	}
	ok, token, err := match(line)
	const keywordWords = 4
	for range keywordWords {
		at := strings.IndexFunc(line.TrimmedLineText, func(r rune) bool { return r != ' ' && unicode.IsSpace(r) })
		if ok || err != nil || at < 0 {
			break
		}
		at += line.Indent()
		line = newLine(line.LineText[:at]+" "+strings.TrimLeftFunc(line.LineText[at:], blank), line.LineNumber)
		ok, token, err = match(line)
	}
	return ok, token, err
}

func (m *matcher) MatchLanguage(line *cucumber.Line) (bool, *cucumber.Token, error) {
	ok, token, err := tidied(m.Matcher.MatchLanguage, line)
	if ok && err == nil {
		m.language = token.Text
	}
	return ok, token, err
}

func (m *matcher) MatchOther(line *cucumber.Line) (bool, *cucumber.Token, error) {
	if m.prose == nil {
		m.prose = map[int]string{}
	}
	if !m.inDocString {
		m.prose[line.LineNumber] = line.LineText
	} else if n := min(indentOf(line.LineText), m.docIndent); n > 0 {
		// Cucumber's Go matcher takes a doc string's indent off only where it is spaces.
		line = newLine(strings.Repeat(" ", n)+string([]rune(line.LineText)[n:]), line.LineNumber)
	}
	return m.Matcher.MatchOther(line)
}

func (m *matcher) MatchEmpty(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchEmpty, line)
}

func (m *matcher) MatchComment(line *cucumber.Line) (bool, *cucumber.Token, error) {
	if ok, token, err := m.Matcher.MatchComment(line); ok {
		return ok, token, err
	}
	return tidied(m.Matcher.MatchComment, line)
}

func (m *matcher) MatchTagLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchTagLine, line)
}

func (m *matcher) MatchFeatureLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchFeatureLine, line)
}

func (m *matcher) MatchRuleLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchRuleLine, line)
}

func (m *matcher) MatchBackgroundLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchBackgroundLine, line)
}

func (m *matcher) MatchScenarioLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchScenarioLine, line)
}

func (m *matcher) MatchExamplesLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchExamplesLine, line)
}

func (m *matcher) MatchStepLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchStepLine, line)
}

func (m *matcher) MatchDocStringSeparator(line *cucumber.Line) (bool, *cucumber.Token, error) {
	ok, token, err := tidied(m.Matcher.MatchDocStringSeparator, line)
	if ok {
		m.inDocString = !m.inDocString
		m.docIndent = indentOf(line.LineText)
	}
	return ok, token, err
}

func (m *matcher) MatchTableRow(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchTableRow, line)
}
