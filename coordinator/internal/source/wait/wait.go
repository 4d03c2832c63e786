// Package wait reads the wait that a step's text may start with, and works out when
// it ends. It has no clock of its own and does no I/O.
package wait

import (
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Max is the longest wait.
const Max = 52 * 7 * duration.Day

const (
	// gap parts a wait from its step.
	gap    = `(?:\s*,\s*|\s+|$)`
	counts = `(?:-?\d+(?:[.,:/-]\d+)*|half(?: an?)?|a few|several|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|` +
		`fifteen|twenty|thirty|forty|fifty|sixty|ninety)`
	amounts       = `(?:an?|` + counts + `)`
	calendarUnits = `(?:months?|years?|quarters?|fortnights?|weekdays?|workdays?|nights?|(?:working|business|banking|bank|trading|calendar) (?:hours?|days?|weeks?|months?))`
	clockUnits    = `(?:milliseconds?|seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?)`
)

var (
	length = regexp.MustCompile(`(?i)^(?:after|within)\s+(` + duration.Regex + `)(` + gap + `)`)
	// A time that follows a good one, as in "after 1 day and 2 months". It starts at the gap.
	moreTime = regexp.MustCompile(`(?i)^(?:\s*,?\s*and (?:` + amounts + ` ?` + calendarUnits + `|a half)|\s+` + counts + ` ?` + calendarUnits + `)\b`)
	unkept   = regexp.MustCompile(`(?i)^(?:after|within)\s+(?:` + amounts + ` ?(?:` + calendarUnits + `|` + clockUnits + `)|\d+:\d+)\b`)
)

// Opener returns the word that a wait would start with, in lower case, or "" if text starts with no such word.
func Opener(text string) string {
	first, _, _ := strings.Cut(text, " ")
	for _, word := range []string{"after", "at", "within"} {
		if strings.EqualFold(first, word) {
			return word
		}
	}
	return ""
}

// Split returns the wait that text starts with and the step that follows it, or nil
// and the whole text. It fails for a time that Stepmesh cannot keep.
func Split(text string) (*recordv1.Wait, string, error) {
	var w *recordv1.Wait
	var err error
	switch Opener(text) {
	case "":
	case "at":
		w, err = readClockTime(text)
	default:
		w, err = readLength(text)
	}
	if w == nil {
		return nil, text, err
	}
	rest := text[len(w.GetText()):]
	if rest == "" {
		return nil, text, fmt.Errorf("the wait %q has no step after it; put it in front of the step that must wait", text)
	}
	return w, rest, nil
}

func readLength(text string) (*recordv1.Wait, error) {
	found := length.FindStringSubmatch(text)
	if found == nil {
		if phrase := unkept.FindString(text); phrase != "" {
			return nil, cannotKeep(phrase)
		}
		return nil, nil
	}
	// In "after 5 minutes, 3 days of interest are booked" the comma ends the wait. A list of times ends in "and" or in a comma of its own.
	if comma := strings.LastIndex(found[0], ","); comma >= 0 && !strings.Contains(found[2], ",") && !strings.Contains(strings.ToLower(found[0][comma:]), " and ") {
		found = length.FindStringSubmatch(text[:comma+len(", ")])
	}
	end := len(found[0]) - len(found[2])
	if more := moreTime.FindString(text[end:]); more != "" {
		return nil, cannotKeep(text[:end] + more)
	}
	d, err := duration.Parse(found[1])
	if err != nil || d > Max {
		return nil, fmt.Errorf("%q is longer than the longest wait, which is 52 weeks", found[1])
	}
	if Opener(text) == "within" {
		return &recordv1.Wait{Text: found[0], Kind: &recordv1.Wait_Within{Within: durationpb.New(d)}}, nil
	}
	return &recordv1.Wait{Text: found[0], Kind: &recordv1.Wait_After{After: durationpb.New(d)}}, nil
}

func cannotKeep(phrase string) error {
	return fmt.Errorf("cannot wait %q: write the time in digits, as seconds, minutes, hours, days or weeks, such as 1.5 hours or 0:05 hr", phrase)
}
