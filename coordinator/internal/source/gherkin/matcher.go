package gherkin

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	cucumber "github.com/cucumber/gherkin/go/v42"
)

// matcher lets Cucumber's matcher see through the blanks that editors and word
// processors leave around keywords. The text of a doc string is not touched.
type matcher struct {
	cucumber.Matcher
	uri      string
	dialects cucumber.DialectProvider
	language string
	// locale is the language as it is written, perhaps with a region.
	locale string
	// prose holds each line that was taken for description, by its number.
	prose map[int]string
	// doubts holds, by line, the fault of a first step with a keyword in another letter case, for when no pattern matches it.
	doubts map[int]*Error
	// losses holds a fault for each line with text that the parser drops: after a row's last pipe, or beside a doc string's fence.
	losses   []*Error
	position position
	// fence is what has opened the doc string that is being read.
	fence     string
	docIndent int
}

func newMatcher(uri string, dialects cucumber.DialectProvider) *matcher {
	return &matcher{Matcher: cucumber.NewMatcher(dialects), uri: uri, dialects: dialects, prose: map[int]string{}, doubts: map[int]*Error{}}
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
	ok, token, err := tidied(m.matchLanguage, line)
	if ok && err == nil {
		m.language = token.Text
	}
	return ok, token, err
}

func (m *matcher) MatchOther(line *cucumber.Line) (bool, *cucumber.Token, error) {
	if m.fence == "" {
		m.prose[line.LineNumber] = line.LineText
		if strings.TrimFunc(line.LineText, blank) != "" {
			m.position = inDescription
		}
		return m.Matcher.MatchOther(line)
	}
	n := min(indentOf(line.LineText), m.docIndent)
	if n > 0 {
		// Cucumber's Go matcher takes a doc string's indent off only where it is spaces.
		line = newLine(strings.Repeat(" ", n)+string([]rune(line.LineText)[n:]), line.LineNumber)
	}
	ok, token, err := m.Matcher.MatchOther(line)
	if m.fence == apostrophes {
		// Nothing is an escape there.
		token.Text = line.LineText[n:]
	}
	return ok, token, err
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
	return m.matchHeading(m.Matcher.MatchBackgroundLine, line)
}

func (m *matcher) MatchScenarioLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return m.matchHeading(m.Matcher.MatchScenarioLine, line)
}

// matchHeading is for the headings that steps may follow.
func (m *matcher) matchHeading(match matchFunc, line *cucumber.Line) (bool, *cucumber.Token, error) {
	ok, token, err := tidied(match, line)
	if ok {
		m.position = afterHeading
	}
	return ok, token, err
}

func (m *matcher) MatchExamplesLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	return tidied(m.Matcher.MatchExamplesLine, line)
}

func (m *matcher) MatchStepLine(line *cucumber.Line) (bool, *cucumber.Token, error) {
	ok, token, err := tidied(m.Matcher.MatchStepLine, line)
	if !ok {
		ok, token, err = tidied(m.matchStepInAnyCase, line)
	}
	if ok {
		m.position = amongSteps
	}
	return ok, token, err
}

func (m *matcher) MatchDocStringSeparator(line *cucumber.Line) (bool, *cucumber.Token, error) {
	ok, token, err := tidied(m.matchFence, line)
	if ok {
		m.checkFence(line, token.Keyword)
	}
	switch {
	case ok && m.fence == "":
		m.fence = token.Keyword
		m.docIndent = indentOf(line.LineText)
	case ok:
		m.fence = ""
	}
	return ok, token, err
}

// mediaType is one word or placeholder, perhaps with parameters such as "; charset=utf-8".
var mediaType = regexp.MustCompile(`^(?:<[^<>]*>|[^\s\pZ])*(?:\s*;\s*[\w-]+\s*=\s*(?:"[^"]*"|<[^<>]*>|\S)+)*$`)

func (m *matcher) checkFence(line *cucumber.Line, fence string) {
	_, rest, _ := strings.Cut(line.LineText, fence)
	rest = strings.TrimFunc(rest, blank)
	switch {
	case m.fence == "" && !mediaType.MatchString(rest):
		m.lose(line, fmt.Sprintf("%.60q after the opening %s is no media type, and would be lost; move it to the next line", rest, fence))
	case m.fence != "" && rest != "" && rest[0] != '#':
		m.lose(line, fmt.Sprintf("%.60q after the closing %s would be lost; move it to a line of its own", rest, fence))
	}
}

func (m *matcher) lose(line *cucumber.Line, message string) {
	if len(m.losses) < maxFaults {
		m.losses = append(m.losses, &Error{URI: m.uri, Line: line.LineNumber, Column: indentOf(line.LineText) + 1, Message: message})
	}
}

func (m *matcher) MatchTableRow(line *cucumber.Line) (bool, *cucumber.Token, error) {
	ok, token, err := tidied(m.Matcher.MatchTableRow, line)
	if !ok {
		return ok, token, err
	}
	rest := strings.TrimFunc(afterLastPipe(line.LineText), blank)
	if rest != "" && (rest[0] != '#' || numberOrColour.MatchString(rest)) {
		m.lose(line, fmt.Sprintf("the row has no closing pipe, so %.60q would be lost; end the row with |", rest))
	}
	return ok, token, err
}

// numberOrColour is a value, though it starts as a comment does.
var numberOrColour = regexp.MustCompile(`^#[[:xdigit:]]+$`)

func afterLastPipe(row string) string {
	end := 0
	for i := 0; i < len(row); i++ {
		switch row[i] {
		case cucumber.EscapeChar:
			i++
		case cucumber.TableCellSeparator:
			end = i + 1
		}
	}
	return row[end:]
}
