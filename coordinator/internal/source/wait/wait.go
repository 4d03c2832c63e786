// Package wait reads the wait that a step's text may start with, and works out when
// it ends. It has no clock of its own and does no I/O.
package wait

import (
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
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
	firstWord  = regexp.MustCompile(`^\pL+`)
	earlyDigit = regexp.MustCompile(`^(?:\S+\s+){1,4}\d`)
	// The minutes of "après 1 heure 30", which may as well be the step's first word.
	bareMinutes = regexp.MustCompile(`^\s+[0-5]\d\b`)

	length = regexp.MustCompile(`(?i)^(?:after|within)\s+(` + duration.Regex + `)(` + gap + `)`)
	// A time that follows a good one, as in "after 1 day and 2 months". It starts at the gap.
	moreTime = regexp.MustCompile(`(?i)^(?:\s*,?\s*and (?:` + amounts + ` ?` + calendarUnits + `|a half)|\s+` + counts + ` ?` + calendarUnits + `)\b`)
	unkept   = regexp.MustCompile(`(?i)^(?:after|within)\s+(?:` + amounts + ` ?(?:` + calendarUnits + `|` + clockUnits + `)|\d+:\d+)\b`)
)

// Opener returns the first word of a text that starts with a wait, in lower case.
func Opener(text string) string { return strings.ToLower(firstWord.FindString(text)) }

// Repeats says whether a wait is a "within".
func Repeats(w *recordv1.Wait) bool {
	switch w.GetKind().(type) {
	case *recordv1.Wait_Within, *recordv1.Wait_WithinWorkingDays:
		return true
	}
	return false
}

// Split returns the wait that text starts with and the step that follows it, or nil and
// the whole text. It reads English, and the language that Gherkin has this code for.
// It fails for a time that Stepmesh cannot keep, and for a wait in any other language. Moments are left to [SplitMoment].
func Split(text, code string) (*recordv1.Wait, string, error) {
	w, err := readIn(text, code)
	if err != nil {
		return nil, text, err
	}
	if w == nil {
		return nil, text, refuseForeign(text, code)
	}
	rest := text[len(w.GetText()):]
	if rest == "" {
		return nil, text, noStep(text)
	}
	return w, rest, nil
}

func noStep(text string) error {
	return fmt.Errorf("the wait %q has no step after it; put it in front of the step that must wait", text)
}

func readIn(text, code string) (*recordv1.Wait, error) {
	w, err := readWords(text, code)
	if w == nil || w.GetAt() != nil || !number.HasDecimalComma(code) {
		return w, err
	}
	for _, n := range number.Find(w.GetText()) {
		if err := n.Doubt(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func readWords(text, code string) (*recordv1.Wait, error) {
	for _, l := range languages() {
		if l.code == code {
			return l.read(text)
		}
	}
	return read(untranslated(text))
}

func (l *language) read(text string) (*recordv1.Wait, error) {
	t, err := l.translate(text)
	if t == nil {
		return nil, err
	}
	return read(t)
}

// refuseForeign keeps a pattern from taking a wait that is not read for a part of its parameter.
// It asks for a digit, as "after a tag" is no German.
func refuseForeign(text, code string) error {
	if !earlyDigit.MatchString(text) {
		return nil
	}
	for _, l := range languages() {
		if l.code == code {
			continue
		}
		w, err := l.read(text)
		if err != nil {
			return err
		}
		if w != nil {
			return fmt.Errorf(`%q is a wait in %s, and this file is not. Write the wait in English, or put the step in a feature file that starts with "# language: %s"`,
				strings.TrimRight(w.GetText(), " ,"), l.name, l.code)
		}
	}
	return nil
}

func read(t *translation) (*recordv1.Wait, error) {
	switch Opener(t.english) {
	case "at":
		return readClockTime(t)
	case "after", "within":
		return readLength(t)
	}
	return nil, nil
}

func readLength(t *translation) (*recordv1.Wait, error) {
	text := t.english
	if found := workingDays.FindStringSubmatch(text); found != nil {
		return readWorkingDays(t, found)
	}
	found := length.FindStringSubmatch(text)
	if found == nil {
		if phrase := unkept.FindString(text); phrase != "" {
			return nil, cannotKeep(t.written(len(phrase)))
		}
		return nil, nil
	}
	// In "after 5 minutes, 3 days of interest are booked" the comma ends the wait. A list of times ends in "and" or in a comma of its own.
	if comma := strings.LastIndex(found[0], ","); comma >= 0 && !strings.Contains(found[2], ",") && !strings.Contains(strings.ToLower(found[0][comma:]), " and ") {
		found = length.FindStringSubmatch(text[:comma+len(", ")])
	}
	end := len(found[0]) - len(found[2])
	if more := moreTime.FindString(text[end:]); more != "" {
		return nil, cannotKeep(t.written(end + len(more)))
	}
	written := t.written(len(found[0]))
	if minutes := bareMinutes.FindString(text[end:]); minutes != "" && written != found[0] && strings.HasSuffix(found[1], "hours") {
		return nil, fmt.Errorf("cannot tell where the wait ends in %q: give the minutes their unit, or put a comma after the hours", t.written(end+len(minutes)))
	}
	d, err := duration.Parse(found[1])
	if err != nil || d > Max {
		return nil, fmt.Errorf("%q is longer than the longest wait, which is 52 weeks", t.written(end)[len(t.written(end-len(found[1]))):])
	}
	if Opener(text) == "within" {
		return &recordv1.Wait{Text: written, Kind: &recordv1.Wait_Within{Within: durationpb.New(d)}}, nil
	}
	return &recordv1.Wait{Text: written, Kind: &recordv1.Wait_After{After: durationpb.New(d)}}, nil
}

func cannotKeep(phrase string) error {
	return fmt.Errorf("cannot wait %q: write the time in digits, as seconds, minutes, hours, days, weeks or whole working days, such as 1.5 hours or 0:05 hr", phrase)
}
