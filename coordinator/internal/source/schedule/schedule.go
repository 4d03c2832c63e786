// Package schedule works out when a run definition is due. It has no clock and does no I/O.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/workday"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	maxMinutes = 7 * 24 * 60
	maxTimes   = 100
	// searched is how far ahead a working day is looked for.
	searched = 2 * wait.Max
)

// Schedule is a schedule that has been checked. The nil one is never due.
type Schedule struct {
	every time.Duration
	times []*recordv1.ClockTime
	days  []time.Weekday
	zone  *time.Location
	// clock is nil unless the schedule keeps to working days.
	clock *wait.Clock
}

// New checks a schedule for an environment that has this clock. It returns nil for none.
func New(s *apiv1.Schedule, clock wait.Clock) (*Schedule, error) {
	checked, err := read(s)
	if err == nil && s.GetWorkingDays() {
		// A calendar that names no zone would have that of the coordinator's machine.
		if checked.zone != nil {
			clock.Zone = checked.zone.String()
		}
		checked.clock = &clock
	}
	return checked, err
}

func read(s *apiv1.Schedule) (*Schedule, error) {
	every := s.GetEveryMinutes()
	times := len(s.GetTimes())
	switch {
	case s == nil:
		return nil, nil
	case (every == 0) == (times == 0):
		return nil, errors.New("a schedule has either a number of minutes or times of day")
	case every > maxMinutes || times > maxTimes:
		return nil, fmt.Errorf("a schedule has up to %d minutes between runs, or up to %d times of day", maxMinutes, maxTimes)
	case every > 0 && s.GetDays() != nil:
		return nil, errors.New("days go with times of day, not with a number of minutes")
	case every > 0:
		return &Schedule{every: time.Duration(every) * time.Minute}, nil
	case s.GetTimeZone() == "" || strings.EqualFold(s.GetTimeZone(), "local"):
		return nil, errors.New("times of day need a time zone, such as Europe/Amsterdam")
	}
	zone, err := wait.Zone(s.GetTimeZone())
	checked := &Schedule{zone: zone}
	return checked, errors.Join(err, checked.readTimes(s.GetTimes()), checked.readDays(s.GetDays()))
}

func (s *Schedule) readTimes(texts []string) error {
	for _, text := range texts {
		at, err := wait.ClockTime(text)
		if err != nil {
			return err
		}
		s.times = append(s.times, at)
	}
	slices.SortFunc(s.times, func(a, b *recordv1.ClockTime) int { return strings.Compare(clock(a), clock(b)) })
	s.times = slices.CompactFunc(s.times, func(a, b *recordv1.ClockTime) bool { return clock(a) == clock(b) })
	return nil
}

func clock(at *recordv1.ClockTime) string {
	return fmt.Sprintf("%02d:%02d", at.GetHour(), at.GetMinute()) + strings.TrimSuffix(fmt.Sprintf(":%02d", at.GetSecond()), ":00")
}

func (s *Schedule) readDays(names []string) error {
	chosen := map[time.Weekday]bool{}
	for _, name := range names {
		day, err := workday.Weekday(name)
		if err != nil {
			return err
		}
		chosen[day] = true
	}
	s.days = slices.DeleteFunc(slices.Clone(workday.Week), func(day time.Weekday) bool { return len(names) > 0 && !chosen[day] })
	return nil
}

// Next returns the first time after one at which the schedule is due, or zero for never.
//
// Minutes count from 1970, whatever the clocks do. A time of day that daylight saving
// skips moves forward, and one that it repeats counts once.
// A day of which the calendar cannot tell is due, so that somebody hears of it.
func (s *Schedule) Next(after time.Time) time.Time {
	if s == nil {
		return time.Time{}
	}
	for next := s.nextOnAnyDay(after); next.Sub(after) < searched; next = s.nextOnAnyDay(s.nearEndOfDay(next)) {
		if working, err := s.Works(next); working || err != nil {
			return next
		}
	}
	return time.Time{}
}

// Coming returns the next n times, or as many as the calendar can tell and the reason.
func (s *Schedule) Coming(after time.Time, n int) ([]time.Time, error) {
	var times []time.Time
	for s != nil && len(times) < n {
		after = s.Next(after)
		if after.IsZero() {
			return times, errors.New("none of the schedule's days is a working day")
		}
		if _, err := s.Works(after); err != nil {
			return times, fmt.Errorf("the schedule runs on working days only, and %w", err)
		}
		times = append(times, after)
	}
	return times, nil
}

// nearEndOfDay spares a schedule in minutes most of a day off.
func (s *Schedule) nearEndOfDay(t time.Time) time.Time {
	local, err := s.clock.InCalendar(t)
	if s.every == 0 || err != nil {
		return t
	}
	// Two hours are left, as the clocks may change.
	return t.Add(time.Duration(max(0, 21-local.Hour())) * time.Hour)
}

// Works says whether the calendar lets the schedule start a run at a time. The calendar's zone says which day that is.
func (s *Schedule) Works(at time.Time) (bool, error) {
	if s == nil || s.clock == nil {
		return true, nil
	}
	day, err := s.clock.Today(at)
	if err != nil {
		return false, err
	}
	return workday.Is(s.clock.Calendar.GetDays(), day)
}

func (s *Schedule) nextOnAnyDay(after time.Time) (next time.Time) {
	if s.every > 0 {
		return time.Unix(0, (after.UnixNano()/int64(s.every)+1)*int64(s.every))
	}
	year, month, today := after.In(s.zone).Date()
	// The day before counts too, as a skipped time can move past midnight.
	for day := today - 1; day <= today+8; day++ {
		if !slices.Contains(s.days, time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday()) {
			continue
		}
		for _, at := range s.times {
			if t := wait.OnDay(year, month, day, at, s.zone); t.After(after) && (next.IsZero() || t.Before(next)) {
				next = t
			}
		}
	}
	return next
}

// String gives the schedule in words.
func (s *Schedule) String() string {
	if s == nil {
		return "only by hand"
	}
	if s.clock != nil {
		return s.timesInWords() + ", on working days only"
	}
	return s.timesInWords()
}

func (s *Schedule) timesInWords() string {
	if s.every > 0 {
		return "every " + duration.Format(s.every)
	}
	var days, times []string
	for _, day := range s.days {
		days = append(days, day.String())
	}
	for _, at := range s.times {
		times = append(times, clock(at))
	}
	switch {
	case len(s.days) == len(workday.Week):
		days = []string{"day"}
	case slices.Equal(s.days, workday.Week[:5]):
		days = []string{"weekday"}
	}
	return fmt.Sprintf("every %s at %s (%s)", strings.Join(days, ", "), strings.Join(times, ", "), s.zone)
}
