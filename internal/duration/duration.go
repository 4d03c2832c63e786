// Package duration reads and writes lengths of time as people put them in a
// sentence. Waits, the {duration} parameter and settings share it. It does no I/O.
package duration

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

const (
	// Day is always 24 hours.
	Day = 24 * time.Hour

	number    = `(?:\d+(?:\.\d+)?|\.\d+)`
	unitWords = `(?:milliseconds?|millis|ms|seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|wks?)`
	// A one-letter unit must touch its number: "100 m" is more likely a distance.
	counted = `(?:` + number + ` ?` + unitWords + `|(?:` + number + `(?:ms|[smhdw]))+)\b`
	part    = `(?:` + counted + `|an? ` + unitWords + `\b)`
	// onAClock is hours and minutes, or minutes and seconds.
	onAClock = `\d+:[0-5]\d(?:(?::[0-5]\d)? ?(?:hours?|hrs?|h)| ?(?:minutes?|mins?))\b`

	// Regex matches a duration, and captures nothing. In "2 days a second reminder" it ends at "days".
	Regex = `(?i:` + onAClock + `|` + part + `(?:,? (?:and ` + part + `|` + counted + `))*)`
)

var (
	whole   = regexp.MustCompile(`^` + Regex + `$`)
	amounts = regexp.MustCompile(`([\d:.]+|\ban? ) ?([a-z]+)`)
)

// Parse reads a duration such as "90 seconds", "1h30m", "2 days" or "0:05 hr". Only 0 needs no unit.
func Parse(text string) (time.Duration, error) {
	if text != "0" && !whole.MatchString(text) {
		return 0, fmt.Errorf("%q is not a length of time, such as 90 seconds or 1h30m", text)
	}
	total := new(big.Rat)
	for _, found := range amounts.FindAllStringSubmatch(strings.ToLower(text), -1) {
		scale := unit(found[2])
		for digits := range strings.SplitSeq(found[1], ":") {
			amount, ok := new(big.Rat).SetString(digits)
			if !ok {
				amount = big.NewRat(1, 1)
			}
			total.Add(total, amount.Mul(amount, big.NewRat(int64(scale), 1)))
			scale /= 60
		}
	}
	nanoseconds := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanoseconds.IsInt64() {
		return 0, fmt.Errorf("%q is too long a time", text)
	}
	return time.Duration(nanoseconds.Int64()), nil
}

func unit(name string) time.Duration {
	if name == "ms" || strings.HasPrefix(name, "milli") {
		return time.Millisecond
	}
	return map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': Day, 'w': 7 * Day}[name[0]]
}

// Format writes a duration briefly, to about three figures.
func Format(d time.Duration) string {
	switch {
	case d < time.Millisecond/2:
		return "0ms"
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute-time.Second:
		return d.Round(time.Second / 10).String()
	case d < time.Hour-time.Second:
		return pair(d.Round(time.Second), time.Minute, "m", time.Second, "s")
	case d < 2*Day:
		return pair(d.Round(time.Minute), time.Hour, "h", time.Minute, "m")
	default:
		return pair(d.Round(time.Hour), Day, "d", time.Hour, "h")
	}
}

func pair(d, large time.Duration, largeName string, small time.Duration, smallName string) string {
	text := ""
	if d >= large {
		text = fmt.Sprintf("%d%s", d/large, largeName)
	}
	if rest := d % large / small; rest > 0 {
		text += fmt.Sprintf("%d%s", rest, smallName)
	}
	return text
}
