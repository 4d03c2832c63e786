package mask

import (
	"regexp"
	"strings"
)

var (
	// blockOpening ends a line of YAML whose value is on the next lines. Its group is the mark of a text.
	blockOpening = regexp.MustCompile(`^([|>][+\-\d]{0,2})?[ \t]*(?:#.*)?\r?\n`)
	yamlField    = regexp.MustCompile(`^["']?[\w.-]+["']?:(?:\s|$)`)
)

// block reads a value of YAML that is on the lines after its name. It returns 0 if there is none.
func (s *scanner) block(name string, label span, start int) int {
	opening := blockOpening.FindStringSubmatch(s.ahead(start))
	if opening == nil {
		return 0
	}
	isText := opening[1] != ""
	before := s.behind(label.start)
	indentation := len(before) - strings.LastIndexByte(before, '\n') - 1
	if !s.startsLine(label.start, " \t-") {
		// A log has put something in front of the first line.
		indentation = 0
	}
	first := start + len(opening[0])
	if isText {
		end := s.blockEnd(first, indentation, false)
		s.add(name, s.trimmed(span{first, end}))
		return end
	}
	if s.startsLine(label.start, " \t-") && first >= s.scope.end {
		s.scope = scope{name, s.blockEnd(first, indentation, true)}
	}
	return s.items(name, first, indentation)
}

// blockEnd returns that of the lines which are indented further. The items of a list need not be.
func (s *scanner) blockEnd(start, indentation int, mayBeList bool) int {
	for line := range strings.Lines(s.text[start:]) {
		own := indentationOf(line)
		isItem := mayBeList && own == indentation && strings.HasPrefix(line[own:], "- ")
		if own <= indentation && !isItem && strings.TrimSpace(line) != "" {
			break
		}
		start += len(line)
	}
	return start
}

// items reads a list of plain values, and returns where that ends.
func (s *scanner) items(name string, start, indentation int) int {
	for line := range strings.Lines(s.text[start:]) {
		own := indentationOf(line)
		item, isItem := strings.CutPrefix(line[own:], "- ")
		if !isItem || own < indentation || yamlField.MatchString(item) || strings.HasPrefix(item, "{") {
			break
		}
		value := s.trimmed(span{start + own + 2, start + own + 2 + lengthBefore(item, " #")})
		if value.start < value.end && isQuote(s.text[value.start]) {
			s.quoted(name, value.start)
		} else {
			s.add(name, value)
		}
		start += len(line)
	}
	return start
}

func indentationOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
