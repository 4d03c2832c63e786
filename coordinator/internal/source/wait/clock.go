package wait

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	// Windows and small containers have no zone database of their own.
	_ "time/tzdata"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var (
	clockTime = regexp.MustCompile(`(?i)^at\s+(?:(\d{1,2})(?::(\d\d)(?::(\d\d))?)?(?:\s*([ap])\.?m\.?)?|(noon|midnight))` + gap)
	zoneName  = regexp.MustCompile(`(?i)^((?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Brazil|Canada|Chile|Etc|Europe|Indian|Mexico|Pacific|US)/[\w+/-]+|UTC|GMT)` + gap)
	// An abbreviation or an offset would otherwise be taken for the step's first word.
	vagueZone = regexp.MustCompile(`^((?:UTC|GMT)?[+-]\d\d?:\d\d|(?:UTC|GMT)[+-]\d+|[CEMP][SD]?T|[CEW]ES?T|BST|IST|JST|AE[SD]T)` + gap)
)

func readClockTime(t *translation) (*recordv1.Wait, error) {
	text := t.english
	found := clockTime.FindStringSubmatch(text)
	// A bare number, as in "at 3 shops", is no time.
	if found == nil || found[2]+found[4]+found[5] == "" {
		return nil, nil
	}
	at, ok := clockOf(found)
	if !ok {
		return nil, fmt.Errorf("%q is not a time of day", strings.Trim(t.written(len(found[0])), " ,"))
	}
	w := &recordv1.Wait{Text: t.written(len(found[0])), Kind: &recordv1.Wait_At{At: at}}
	rest := text[len(found[0]):]
	if vague := vagueZone.FindStringSubmatch(rest); vague != nil {
		return nil, fmt.Errorf("%q does not say when summer time applies; name a zone such as Europe/Amsterdam, or UTC", vague[1])
	}
	if named := zoneName.FindStringSubmatch(rest); named != nil {
		zone, err := Zone(named[1])
		if err != nil {
			return nil, err
		}
		at.Zone = zone.String()
		w.Text = t.written(len(found[0]) + len(named[0]))
	}
	return w, nil
}

// ClockTime reads a time of day, such as 18:00 or 6:30 pm.
func ClockTime(text string) (*recordv1.ClockTime, error) {
	w, err := readClockTime(untranslated("at " + strings.TrimSpace(text)))
	if err != nil || w.GetText() != "at "+strings.TrimSpace(text) || w.GetAt().GetZone() != "" {
		return nil, fmt.Errorf("%.40q is not a time of day; write it as in 18:00", text)
	}
	return w.GetAt(), nil
}

func clockOf(found []string) (*recordv1.ClockTime, bool) {
	number := func(i int) uint32 {
		n, _ := strconv.Atoi(found[i])
		return uint32(n)
	}
	at := &recordv1.ClockTime{Hour: number(1), Minute: number(2), Second: number(3)}
	half := strings.ToLower(found[4])
	if half != "" && (at.GetHour() < 1 || at.GetHour() > 12) {
		return nil, false
	}
	if half != "" {
		at.Hour %= 12
	}
	if half == "p" || strings.EqualFold(found[5], "noon") {
		at.Hour += 12
	}
	return at, at.GetHour() < 24 && at.GetMinute() < 60 && at.GetSecond() < 60
}

var (
	zones     sync.Map
	wordStart = regexp.MustCompile(`(?:^|[/_-])[a-z]`)
)

// Zone returns the time zone with an IANA name, in its usual letter case or all in one case.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	for _, spelt := range []string{name, wordStart.ReplaceAllStringFunc(strings.ToLower(name), strings.ToUpper), strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelt); err == nil {
			zones.Store(name, zone)
			return zone, nil
		}
	}
	return nil, notAZone(name)
}

func notAZone(name string) error {
	return fmt.Errorf("%q is not a time zone; name one such as Europe/Amsterdam, or UTC", name)
}

// Clock is what the end of a wait depends on, besides its start.
type Clock struct {
	// Zone is that of a time of day which names none.
	Zone string
	// Calendar is nil if the environment has none.
	Calendar *recordv1.Calendar
}

// ClockOf returns the one that a run was frozen with.
func ClockOf(run *recordv1.Run) Clock {
	return Clock{Zone: run.GetTimeZone(), Calendar: run.GetCalendar()}
}

// End returns when a wait that begins at start is over: for "within", its deadline.
// A time of day or a moment that is exactly now has passed, so that two steps in a row wait for two of them, on paper as in a run.
func (c Clock) End(w *recordv1.Wait, start time.Time) (time.Time, error) {
	if OnCalendar(w) {
		return c.endOnCalendar(w, start)
	}
	if w.GetAt() == nil {
		return start.Add(w.GetAfter().AsDuration() + w.GetWithin().AsDuration()), nil
	}
	zone, err := Zone(cmp.Or(w.GetAt().GetZone(), c.Zone))
	if err != nil {
		return time.Time{}, err
	}
	year, month, day := start.In(zone).Date()
	// The day before counts too, as a skipped time can move past midnight.
	for day--; ; day++ {
		if t := OnDay(year, month, day, w.GetAt(), zone); t.After(start) {
			return t, nil
		}
	}
}

// OnDay returns the one moment that a clock time stands for on a day. A time that
// daylight saving skips moves forward by the skip, and one that it repeats is the
// first. time.Date promises neither.
func OnDay(year int, month time.Month, day int, at *recordv1.ClockTime, zone *time.Location) time.Time {
	wall := time.Date(year, month, day, int(at.GetHour()), int(at.GetMinute()), int(at.GetSecond()), 0, time.UTC)
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before := offsetAt(wall.AddDate(0, 0, -1))
	after := offsetAt(wall.AddDate(0, 0, 1))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}
