package dataset

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var (
	// keptAsText finds the two ways to keep a spreadsheet from reading a number. The apostrophe of 't Hart is none.
	keptAsText       = regexp.MustCompile(`^(?:="([^"]*)"|'([+-]?\d[\d .,/:Ee+-]*))$`)
	withExponent     = regexp.MustCompile(`^-?\d(?:[.,](\d+))?[Ee]\+(\d{1,3})$`)
	spreadsheetError = regexp.MustCompile(`^(#(N/A|NV|N/B|DIV/0!|(REF|VALUE|NUM|NULL|SPILL|CALC|BEZUG|WERT|VERW|WAARDE)!|(NAME|NAAM)\?)|#{5,}|Err:5\d\d)$`)

	noBreakSpaces = strings.NewReplacer("\u00A0", " ", "\u202F", " ")
)

// readCell returns the text that a trimmed cell stands for. Its errors go on from "the cell".
func readCell(cell string) (string, error) {
	if found := keptAsText.FindStringSubmatch(cell); found != nil {
		return trim(found[1] + found[2]), nil
	}
	switch {
	case lacksDigits(cell):
		return "", errors.New("is a number like 1.23E+15, whose digits a spreadsheet has dropped. Format the column as text, and enter the value again")
	case spreadsheetError.MatchString(cell):
		return "", errors.New("has a spreadsheet's error in place of a value")
	case strings.ContainsFunc(cell, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return "", errors.New("has a control character, such as a terminal's colour code")
	}
	return cell, nil
}

// lacksDigits says whether a cell is a number with an exponent, whose last digits before the point are not there.
func lacksDigits(cell string) bool {
	found := withExponent.FindStringSubmatch(cell)
	if found == nil {
		return false
	}
	// The expression admits only a few digits.
	exponent, _ := strconv.Atoi(found[2])
	return exponent > len(found[1])
}

// plain gives texts that look the same one spelling.
func plain(text string) string { return norm.NFC.String(noBreakSpaces.Replace(trim(text))) }

func folded(text string) string { return cases.Fold().String(plain(text)) }

// SameColumn says whether two names are those of one column. Letter case does not count.
func SameColumn(a, b string) bool { return a == b || folded(a) == folded(b) }

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
