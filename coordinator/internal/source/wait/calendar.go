package wait

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/spelling"
	"github.com/stepmesh/stepmesh/internal/workday"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const maxWorkingDays = uint32(Max / duration.Day)

var (
	englishWorkingDays = []string{"working days", "business days", "banking days", "bank days", "work days", "workdays"}

	workingDays = regexp.MustCompile(`(?i)^(?:after|within)\s+(an?|\d+)\s+(?:(?:working|business|banking|bank|bank business|work)(?:\s+|-)|work)day(?:s|\(s\))?(` + gap + `)`)
	// A length that follows working days, as in "after 2 working days and 3 hours". It starts at the gap.
	moreLength = regexp.MustCompile(`(?i)^(?:\s*,?\s*and ` + amounts + `|\s+` + counts + `) ?(?:` + clockUnits + `|(?:\d*[smhdw])+)\b`)

	errTooLong = errors.New("that is longer than the longest wait, which is 52 weeks")
)

// OnCalendar says whether a wait needs a calendar.
func OnCalendar(w *recordv1.Wait) bool {
	switch w.GetKind().(type) {
	case *recordv1.Wait_AfterWorkingDays, *recordv1.Wait_WithinWorkingDays, *recordv1.Wait_AtMoment:
		return true
	}
	return false
}

func readWorkingDays(t *translation, found []string) (*recordv1.Wait, error) {
	end := len(found[0]) - len(found[2])
	if more := cmp.Or(moreTime.FindString(t.english[end:]), moreLength.FindString(t.english[end:])); more != "" {
		return nil, fmt.Errorf("cannot wait %q: working days cannot be added to another time; give that to a step of its own", t.written(end+len(more)))
	}
	amount := found[1]
	if strings.ContainsAny(amount, "aA") {
		amount = "1"
	}
	n, err := strconv.ParseUint(amount, 10, 32)
	if err != nil || uint32(n) > maxWorkingDays {
		return nil, fmt.Errorf("cannot wait %q: %w", t.written(end), errTooLong)
	}
	if Opener(t.english) == "within" {
		return &recordv1.Wait{Text: t.written(len(found[0])), Kind: &recordv1.Wait_WithinWorkingDays{WithinWorkingDays: uint32(n)}}, nil
	}
	return &recordv1.Wait{Text: t.written(len(found[0])), Kind: &recordv1.Wait_AfterWorkingDays{AfterWorkingDays: uint32(n)}}, nil
}

// nearWorkingDays says whether some words start with working days, or with a slip for them, as after "2 more" or in "2 buisness days".
func (l *language) nearWorkingDays(words []string) bool {
	for _, unit := range slices.Concat(englishWorkingDays, split(l.length["working days"])) {
		size := len(strings.Fields(unit))
		for i := 0; i <= maxBeforeUnit && i+size <= len(words); i++ {
			if spelling.Slip(strings.Join(words[i:i+size], " "), unit) {
				return true
			}
		}
	}
	return false
}

// Today returns the date that the calendar has at a time.
func (c Clock) Today(at time.Time) (time.Time, error) {
	local, err := c.InCalendar(at)
	return workday.Date(local), err
}

// InCalendar returns a time as the calendar's zone has it.
func (c Clock) InCalendar(t time.Time) (time.Time, error) {
	if c.Calendar == nil {
		return time.Time{}, workday.ErrNoCalendar
	}
	zone, err := Zone(cmp.Or(c.Calendar.GetZone(), c.Zone))
	if err != nil {
		return time.Time{}, err
	}
	return t.In(zone), nil
}

func (c Clock) endOnCalendar(w *recordv1.Wait, start time.Time) (end time.Time, err error) {
	if w.GetAtMoment() != "" {
		end, err = c.nextMoment(w.GetAtMoment(), start)
	} else {
		end, err = c.afterWorkingDays(w, start)
	}
	if err == nil && end.Sub(start) > Max {
		err = errTooLong
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("cannot wait %q: %w", strings.TrimRight(w.GetText(), " ,"), err)
	}
	return end, nil
}

// afterWorkingDays lets only the time on working days count, so that each of their moments passes as often as there are days.
// From a working day, that is until the same time on the clock. From a day off, it is whole days.
func (c Clock) afterWorkingDays(w *recordv1.Wait, start time.Time) (time.Time, error) {
	n := max(w.GetAfterWorkingDays(), w.GetWithinWorkingDays())
	if n > maxWorkingDays {
		return time.Time{}, errTooLong
	}
	start, err := c.InCalendar(start)
	if err != nil {
		return time.Time{}, err
	}
	days := c.Calendar.GetDays()
	zone := start.Location()
	today := workday.Date(start)
	working, err := workday.Is(days, today)
	if err != nil {
		return time.Time{}, err
	}
	if n == 0 && (working || Repeats(w)) {
		return start, nil
	}
	midnight := &recordv1.ClockTime{}
	switch {
	case working:
		last, err := workday.Add(days, today, int(n))
		at := &recordv1.ClockTime{Hour: uint32(start.Hour()), Minute: uint32(start.Minute()), Second: uint32(start.Second())}
		return onDate(last, at, zone).Add(time.Duration(start.Nanosecond())), err
	case Repeats(w):
		last, err := workday.Add(days, today, int(n))
		return onDate(last.AddDate(0, 0, 1), midnight, zone), err
	}
	// The step itself is to run on a working day.
	next, err := workday.Add(days, today, int(n)+1)
	return onDate(next, midnight, zone), err
}

func onDate(day time.Time, at *recordv1.ClockTime, zone *time.Location) time.Time {
	return OnDay(day.Year(), day.Month(), day.Day(), at, zone)
}
