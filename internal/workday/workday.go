// Package workday counts working days, the same for the coordinator and for a team. It knows dates, and no zones or clocks.
package workday

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// ErrNoCalendar says how to add one.
var ErrNoCalendar = errors.New(`the environment has no calendar. Add one to stepmesh.yaml, or ask the coordinator's operator to, as in ` +
	`calendar: {working-days: monday-friday, holidays: [2027-01-01], moments: {end-of-day: 18:00 Europe/Amsterdam}}`)

// Week holds the days as people list them.
var Week = []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday, time.Sunday}

// Weekday reads the English name of a day, or its first three letters or more.
func Weekday(name string) (time.Weekday, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, day := range Week {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a day of the week", name)
}

// Date returns the day that a time has in its own zone, as midnight in UTC. All days in this package are such.
func Date(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// Is says whether a day is a working day. It fails if there are holidays, and none in that year.
func Is(days *stepv1.WorkingDays, day time.Time) (bool, error) {
	working, err := isListed(days, day)
	if working && beforeFirstYear(days, day) {
		return false, fmt.Errorf("the calendar's holidays begin on %s, so the working days of %d are not known; add that year's holidays", days.GetHolidays()[0], day.Year())
	}
	return working, err
}

func beforeFirstYear(days *stepv1.WorkingDays, day time.Time) bool {
	holidays := days.GetHolidays()
	return len(holidays) > 0 && day.Format("2006")+"-12-31" < holidays[0]
}

// isListed takes the years before the first holiday to have none.
func isListed(days *stepv1.WorkingDays, day time.Time) (bool, error) {
	if days == nil {
		return false, ErrNoCalendar
	}
	if !slices.ContainsFunc(days.GetWeekdays(), func(weekday uint32) bool { return weekday < 7 }) {
		return false, errors.New("the calendar has no working day")
	}
	if !slices.Contains(days.GetWeekdays(), uint32(day.Weekday())) {
		return false, nil
	}
	holidays := days.GetHolidays()
	year := day.Format("2006")
	earlier, _ := slices.BinarySearch(holidays, year)
	if earlier > 0 && (earlier == len(holidays) || !strings.HasPrefix(holidays[earlier], year)) {
		return false, fmt.Errorf("the calendar's holidays run out after %s, so the working days of %s are not known; add that year's holidays", holidays[earlier-1], year)
	}
	_, holiday := slices.BinarySearch(holidays, day.Format(time.DateOnly))
	return !holiday, nil
}

// Add returns the nth working day after a day, or before it if n is negative. For 0 it returns the first from that day on.
// It may count back from a year with holidays into those before the first, as a new calendar must work in January.
func Add(days *stepv1.WorkingDays, day time.Time, n int) (time.Time, error) {
	if n == 0 {
		return Add(days, day.AddDate(0, 0, -1), 1)
	}
	direction := 1
	if n < 0 {
		direction = -1
	}
	is := Is
	if n < 0 && !beforeFirstYear(days, day) {
		is = isListed
	}
	for n != 0 {
		day = day.AddDate(0, 0, direction)
		working, err := is(days, day)
		if err != nil {
			return time.Time{}, err
		}
		if working {
			n -= direction
		}
	}
	return day, nil
}
