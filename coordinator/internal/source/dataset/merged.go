package dataset

import (
	"regexp"
	"slices"
	"strings"
)

// Some mistakes leave a line with the right number of cells, and with several values in one. A secret among those would be none.

// checkSwallowedLines refuses a cell that would be the end of one row and the start of another, but for its quotes.
func checkSwallowedLines(r record, columns int) error {
	for i, cell := range r.cells {
		lines := strings.Split(cell, "\n")
		if len(lines) == 1 || columns == 1 {
			continue
		}
		if strings.Count(lines[0], r.separator) >= columns-1-i && strings.Count(lines[len(lines)-1], r.separator) >= i {
			return faultAt(r.line, "a quote here and one on line %d make one row of several. Remove both. If the cell is meant, write it on one line", r.line+len(lines)-1)
		}
	}
	return nil
}

// commaInText finds those of "Groß, Jürgen" and of 12,50.
var commaInText = regexp.MustCompile(`, |^[+-]?[\d.]+,\d\d?$`)

// checkJoinedCells refuses a row with a cell that seems to hold the values of the empty cells after it.
func (s *Set) checkJoinedCells(line int, cells []string) error {
	for i := range cells {
		if s.IsSecret(s.Columns[i]) {
			continue
		}
		if i == 0 && s.nameHoldsMore(cells) || s.reachesEmptySecret(cells, i) {
			return faultAt(line, "the cell in column %q seems to hold several values, and a later cell is empty. "+
				"Part the values as the first line does, with no quotes around them all. If the cell is meant, fill the empty one", s.Columns[i])
		}
	}
	return nil
}

// nameHoldsMore looks at the name alone, which messages, reports and other records show.
func (s *Set) nameHoldsMore(cells []string) bool {
	name := cells[0]
	if len(cells) == 1 || cells[len(cells)-1] != "" {
		return false
	}
	if width(cells) == 1 && (mostSeparators(name) >= len(cells)-1 || s.Secret != nil && len(strings.Fields(name)) >= len(cells)) {
		return true
	}
	return s.Secret != nil && mostSeparators(commaInText.ReplaceAllString(name, "")) > 0
}

// reachesEmptySecret says that a cell's parts would fill a secret cell that is empty.
func (s *Set) reachesEmptySecret(cells []string, i int) bool {
	if !slices.Contains(cells[i+1:], "") {
		return false
	}
	last := min(i+mostSeparators(commaInText.ReplaceAllString(cells[i], "")), len(cells)-1)
	for later := i + 1; later <= last; later++ {
		if cells[later] == "" && s.IsSecret(s.Columns[later]) {
			return true
		}
	}
	return false
}

// mostSeparators counts those of the kind that a cell has most of.
func mostSeparators(cell string) (most int) {
	for _, separator := range separators + "|" {
		most = max(most, strings.Count(cell, string(separator)))
	}
	return most
}
