package match

import (
	"cmp"
	"strconv"
	"strings"
)

// decimal is sign × 0.digits × 10^exponent. Equal numbers have equal fields.
// It is never worked out, so that 1e999999999 costs no more than its text.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

func parseDecimal(text string) (decimal, bool) {
	d := decimal{sign: 1}
	text = strings.TrimSpace(text)
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		d.sign = -1
		text = rest
	} else {
		text = strings.TrimPrefix(text, "+")
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 62)
		if err != nil {
			return decimal{}, false
		}
		d.exponent = exponent
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	if all == "" || strings.Trim(all, "0123456789") != "" {
		return decimal{}, false
	}
	significant := strings.TrimLeft(all, "0")
	if significant == "" {
		return decimal{}, true
	}
	d.exponent += int64(len(significant) - len(fraction))
	d.digits = strings.TrimRight(significant, "0")
	return d, true
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.exponent, other.exponent), cmp.Compare(d.digits, other.digits))
}

func (d decimal) isWhole() bool { return int64(len(d.digits)) <= d.exponent }
