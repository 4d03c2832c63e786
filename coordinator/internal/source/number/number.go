// Package number reads numbers as they are written in a language that has a decimal comma. It does no I/O.
package number

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// commaLanguages holds Gherkin's codes of the languages that have a decimal comma.
var commaLanguages = strings.Fields(`af am an ast az be bg bs ca cs da de el eo es et fi fr gl hr ht hu id is it jv ka lt lu lv
	mk-Cyrl mk-Latn nl no pl pt ro ru sk sl sr-Cyrl sr-Latn sv tr tt uk uz vi`)

// HasDecimalComma says whether a language, named by Gherkin's code, writes 12,50.
func HasDecimalComma(language string) bool { return slices.Contains(commaLanguages, language) }

// ErrTwoReadings is for a number whose point may be a decimal point, or may group thousands.
var ErrTwoReadings = errors.New("can be read in two ways")

// Number is one in a text that has a decimal comma, or points between its thousands.
type Number struct {
	Start, End int
	Written    string
	// Plain has a decimal point, and no groups.
	Plain string
}

var (
	digits       = regexp.MustCompile(`\d+(?:[.,]\d+)+`)
	local        = regexp.MustCompile(`^(?:\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?)$`)
	toPlain      = strings.NewReplacer(".", "", ",", ".")
	singleGroups = regexp.MustCompile(`^[-+]?\d+\.\d{3}$`)
)

// Find returns the numbers of a text that are not in the plain form, from left to right.
func Find(text string) []Number {
	var found []Number
	for _, at := range digits.FindAllStringIndex(text, -1) {
		start := at[0]
		end := at[1]
		if !local.MatchString(text[start:end]) {
			continue
		}
		if endsInSign(text[:start]) {
			start--
		}
		found = append(found, Number{Start: start, End: end, Written: text[start:end], Plain: toPlain.Replace(text[start:end])})
	}
	return found
}

// endsInSign tells a minus from the hyphen of a range, such as 1-2,5.
func endsInSign(text string) bool {
	if !strings.HasSuffix(text, "-") && !strings.HasSuffix(text, "+") {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:len(text)-1])
	return !unicode.IsLetter(before) && !unicode.IsDigit(before)
}

// Doubt returns an [ErrTwoReadings] for a number such as 1.250, in a place where a fraction is allowed.
func (n Number) Doubt() error {
	if !singleGroups.MatchString(n.Written) {
		return nil
	}
	fraction := strings.TrimRight(strings.TrimRight(n.Written, "0"), ".")
	return fmt.Errorf("%s %w in a language with a decimal comma: as %s, or as %s. Write %s for the first, or %s for the second, which is how Stepmesh 0.1.0 read it",
		n.Written, ErrTwoReadings, n.Plain, fraction, n.Plain, strings.Replace(fraction, ".", ",", 1))
}
