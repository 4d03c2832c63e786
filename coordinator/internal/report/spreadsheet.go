package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"
)

var negativeNumber = regexp.MustCompile(`^-\d+(?:\.\d+)?$`)

func looksLikeFormula(cell string) bool {
	start := strings.TrimLeftFunc(cell, unicode.IsSpace)
	return start != "" && strings.ContainsAny(start[:1], "=+-@") && !negativeNumber.MatchString(cell)
}

// separated writes rows as CSV or TSV, so that a spreadsheet takes no cell for a formula.
func separated(w io.Writer, rows [][]string, separator rune) error {
	for _, row := range rows {
		for i, cell := range row {
			if looksLikeFormula(cell) {
				row[i] = "'" + cell
			}
		}
	}
	writer := csv.NewWriter(w)
	writer.Comma = separator
	return writer.WriteAll(rows)
}
