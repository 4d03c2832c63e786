package mask

import (
	"regexp"
	"strings"
)

// heading is the name of a column. It has no space in front, as the parts of a sentence have.
var heading = regexp.MustCompile(`^(?:[\w.-]+(?: [\w.-]+){0,2})?$`)

// tables reads the columns of CSV that have a credential's name. A table ends at a row with another number of cells.
func (s *scanner) tables() {
	for at := 0; at < len(s.text); {
		line := s.text[at : at+lengthBefore(s.text[at:], "\n")]
		next := at + len(line) + 1
		if next >= len(s.text) {
			return
		}
		separator := lengthUpTo(line[:min(len(line), maxName)], ",;\t")
		if separator < min(len(line), maxName) {
			next = s.table(span{at, next - 1}, line[separator])
		}
		at = next
	}
}

// table returns the end of its rows, or that of the first line if it is no table with credentials.
func (s *scanner) table(head span, separator byte) int {
	at := head.end + 1
	names := s.headings(head, separator)
	for names != nil && at < len(s.text) {
		cells, next := s.row(at, len(s.text), separator)
		if len(cells) != len(names) && !strings.Contains(s.text[at:next], cutMark) {
			// Only its last line is read again, as it may start another table.
			return at + strings.LastIndexByte(s.text[at:next-1], '\n') + 1
		}
		for i, cell := range cells[:min(len(cells), len(names))] {
			if names[i] != "" {
				s.add(names[i], cell)
			}
		}
		at = next
	}
	return at
}

// headings returns the name of each column that holds credentials, and "" for the others. It is nil if none does.
func (s *scanner) headings(head span, separator byte) []string {
	// A tab in front is indentation.
	if s.text[head.start] == '\t' || head.end-head.start > maxHeadings {
		return nil
	}
	cells, _ := s.row(head.start, head.end, separator)
	names := make([]string, len(cells))
	found := false
	for i, cell := range cells {
		name := strings.TrimPrefix(s.text[cell.start:cell.end], "\uFEFF")
		if !heading.MatchString(name) {
			return nil
		}
		if isCredential(name) {
			names[i] = name
			found = true
		}
	}
	if !found || names[len(names)-1] == "" && cells[len(cells)-1].start == cells[len(cells)-1].end {
		return nil
	}
	return names
}

// maxHeadings spares long lines the closer look.
const maxHeadings = 8 << 10

// row returns its cells without their quotes, and where the next row starts. It reads no further than limit.
func (s *scanner) row(start, limit int, separator byte) (cells []span, next int) {
	quoted := false
	for at := start; at < limit; at++ {
		switch c := s.text[at]; {
		case c == '"' && (quoted || s.text[start] == '"'):
			quoted = !quoted
		case quoted:
		case c == '\n':
			return append(cells, s.cell(span{start, at})), at + 1
		case c == separator:
			cells = append(cells, s.cell(span{start, at}))
			start = at + 1
		}
	}
	return append(cells, s.cell(span{start, limit})), limit
}

func (s *scanner) cell(at span) span {
	text := strings.TrimSuffix(s.text[at.start:at.end], "\r")
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return span{at.start + 1, at.start + len(text) - 1}
	}
	return span{at.start, at.start + len(text)}
}
