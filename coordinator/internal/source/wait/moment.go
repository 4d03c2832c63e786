package wait

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/internal/spelling"
	"github.com/stepmesh/stepmesh/internal/workday"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	momentName = `\pL[\pL\pM\d]*(?:[-_][\pL\pM\d]+)*`
	// MaxMomentName is in bytes.
	MaxMomentName = 60
)

var (
	wholeName   = regexp.MustCompile(`^` + momentName + `$`)
	leadingName = regexp.MustCompile(`^\s*(` + momentName + `)` + gap)
	nameParts   = regexp.MustCompile(`[\pL\pM\d]+`)
)

func canonical(name string) string { return norm.NFC.String(strings.ToLower(name)) }

// MomentName checks the name of a moment, and returns it as a calendar has it.
func MomentName(written string) (string, error) {
	if !wholeName.MatchString(written) || len(written) > MaxMomentName {
		return "", fmt.Errorf("%.70q cannot name a moment; use one word of up to %d letters, digits and hyphens, such as end-of-day", written, MaxMomentName)
	}
	name := canonical(written)
	isTime := func(l *language) bool { return l.namedTimes.english[name] != "" }
	if name == "noon" || name == "midnight" || slices.ContainsFunc(languages(), isTime) {
		return "", fmt.Errorf("%q is a time of day already, on every day; give the moment another name", written)
	}
	return name, nil
}

// MomentTime reads a time of day that may have a zone, such as 18:00 Europe/Amsterdam.
func MomentTime(text string) (*recordv1.ClockTime, error) {
	phrase := "at " + strings.Join(strings.Fields(text), " ")
	w, err := readClockTime(untranslated(phrase))
	if err != nil {
		return nil, err
	}
	if w.GetText() != phrase {
		return nil, fmt.Errorf("%.60q is not a time of day; write it as in 18:00 Europe/Amsterdam", text)
	}
	return w.GetAt(), nil
}

// MomentZone checks a zone by the rule for one that follows a time of day, and returns its usual name.
func MomentZone(name string) (string, error) {
	at, err := MomentTime("noon " + name)
	if err != nil && vagueZone.MatchString(name) {
		return "", err
	}
	if at.GetZone() == "" {
		return "", notAZone(name)
	}
	return at.GetZone(), nil
}

// SplitMoment reads "at" and any word as a wait, and returns the rest. Whether the word is a moment is for the caller to judge.
func SplitMoment(text, code string) (*recordv1.Wait, string) {
	opener, rest := languageOf(code).cutOpener(text)
	if opener != "at" {
		return nil, text
	}
	found := leadingName.FindStringSubmatch(rest)
	if found == nil || len(found[1]) > MaxMomentName {
		return nil, text
	}
	rest = rest[len(found[0]):]
	return &recordv1.Wait{Text: text[:len(text)-len(rest)], Kind: &recordv1.Wait_AtMoment{AtMoment: canonical(found[1])}}, rest
}

// CheckAfterMoment refuses what cannot follow a moment: nothing, or a zone, which would be taken for the step's first word.
func CheckAfterMoment(w *recordv1.Wait, rest string) error {
	if rest == "" {
		return noStep(w.GetText())
	}
	if zone := cmp.Or(zoneName.FindString(rest), vagueZone.FindString(rest)); zone != "" {
		return fmt.Errorf("cannot wait %q: a moment has its zone from the calendar", strings.TrimRight(w.GetText()+zone, " ,"))
	}
	return nil
}

func (c Clock) moments() []string { return slices.Sorted(maps.Keys(c.Calendar.GetMoments())) }

// Has says whether the calendar has a moment.
func (c Clock) Has(moment string) bool { return c.Calendar.GetMoments()[moment] != nil }

// Near says whether a word is one of the calendar's moments, but for its hyphens and a slip or two.
func (c Clock) Near(word string) bool {
	return slices.ContainsFunc(c.moments(), func(name string) bool { return Alike(word, name) })
}

// Alike says whether a word is a moment's name, but for its hyphens and a slip or two.
func Alike(typed, name string) bool {
	typed = joined(typed)
	name = joined(name)
	// Most short words are a slip away from some other.
	return typed == name || len(name) >= 5 && spelling.Slip(typed, name) || len(name) >= 10 && spelling.Distance(typed, name) <= 2
}

// Alluded returns the moment that a text which has no wait starts with as people say it, such as "at the end of day" or "after end-of-day".
func (c Clock) Alluded(text, code string) string {
	if len(c.Calendar.GetMoments()) == 0 {
		return ""
	}
	_, rest := languageOf(code).cutOpener(text)
	if rest == text {
		return ""
	}
	rest, _, _ = strings.Cut(rest, ", ")
	words := nameParts.FindAllString(canonical(rest[:min(len(rest), maxLength)]), -1)
	words = slices.DeleteFunc(words, func(word string) bool { return word == "the" })
	for _, name := range c.moments() {
		size := len(nameParts.FindAllString(name, -1))
		for i := 0; i <= maxBeforeUnit && i < len(words); i++ {
			// A name may be spelt in one word more, as in "cut off".
			for n := 1; n <= size+1 && i+n <= len(words); n++ {
				if Alike(strings.Join(words[i:i+n], ""), name) {
					return name
				}
			}
		}
	}
	return ""
}

// nextMoment lets the moment's own zone say which day it is on.
func (c Clock) nextMoment(name string, start time.Time) (time.Time, error) {
	if !c.Has(name) {
		return time.Time{}, c.lacks(name)
	}
	at := c.Calendar.GetMoments()[name]
	zone, err := Zone(cmp.Or(at.GetZone(), c.Calendar.GetZone(), c.Zone))
	if err != nil {
		return time.Time{}, err
	}
	// The day before counts too, as a skipped time can move past midnight.
	day := workday.Date(start.In(zone)).AddDate(0, 0, -1)
	for !onDate(day, at, zone).After(start) {
		day = day.AddDate(0, 0, 1)
	}
	day, err = workday.Add(c.Calendar.GetDays(), day, 0)
	return onDate(day, at, zone), err
}

func (c Clock) lacks(moment string) error {
	if c.Calendar == nil {
		return workday.ErrNoCalendar
	}
	if len(c.moments()) == 0 {
		return fmt.Errorf("the calendar has no moments; add this one to it, as in moments: {%s: 18:00 Europe/Amsterdam}", moment)
	}
	return fmt.Errorf("the calendar has no moment %q; the nearest is %q", moment, spelling.Nearest(moment, c.moments()))
}
