package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"
)

var negativeNumber = regexp.MustCompile(`^-\d+(?:\.\d+)?$`)

// separated writes rows so that a spreadsheet takes no cell for a formula. A negative number is none.
func separated(w io.Writer, rows [][]string, separator rune) error {
	for _, row := range rows {
		for i, cell := range row {
			if start := strings.TrimLeftFunc(cell, unicode.IsSpace); start != "" && strings.ContainsAny(start[:1], "=+-@") && !negativeNumber.MatchString(cell) {
				row[i] = "'" + cell
			}
		}
	}
	writer := csv.NewWriter(w)
	writer.Comma = separator
	return writer.WriteAll(rows)
}
