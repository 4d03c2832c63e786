package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/invisible"
	"github.com/stepmesh/stepmesh/internal/spelling"
	"github.com/stepmesh/stepmesh/internal/workday"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Every call to a team has the holidays in it.
const (
	maxHolidays = 1000
	maxMoments  = 100
)

// A holiday outside these years is mistyped, and the real one would be a working day.
const (
	firstYear = 2000
	lastYear  = 2099
)

// Calendar says when an environment is at work. A key that is left out is nil or empty.
type Calendar struct {
	WorkingDays Weekdays             `yaml:"working-days"`
	Holidays    Dates                `yaml:"holidays"`
	Moments     map[string]TimeOfDay `yaml:"moments"`
	TimeZone    Text                 `yaml:"time-zone"`
}

// over returns a calendar's own keys and moments over those of a general one. Either may be nil.
func (c *Calendar) over(general *Calendar) *Calendar {
	if c == nil || general == nil {
		return cmp.Or(c, general)
	}
	merged := *c
	merged.TimeZone = cmp.Or(c.TimeZone, general.TimeZone)
	if c.WorkingDays == nil {
		merged.WorkingDays = general.WorkingDays
	}
	if c.Holidays == nil {
		merged.Holidays = general.Holidays
	}
	merged.Moments = map[string]TimeOfDay{}
	maps.Copy(merged.Moments, general.Moments)
	for name, moment := range c.Moments {
		replaced := general.spelt(name)
		// With no time-zone, the moment that is replaced may be all that names the calendar's zone.
		if merged.TimeZone == "" && moment.at != nil && moment.at.GetZone() == "" {
			moment.at = proto.CloneOf(moment.at)
			moment.at.Zone = general.Moments[replaced].at.GetZone()
		}
		merged.Moments[name] = moment
		if _, own := c.Moments[replaced]; !own {
			delete(merged.Moments, replaced)
		}
	}
	return &merged
}

// spelt returns the name of a moment in the letter case that the calendar gives it, or "" if it has no such moment.
func (c *Calendar) spelt(name string) string {
	for written := range c.Moments {
		if strings.EqualFold(written, name) {
			return written
		}
	}
	return ""
}

// checkSlips refuses a moment that was probably meant to replace a general one, which would stay in force.
func (c *Calendar) checkSlips(general *Calendar) error {
	if c == nil || general == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Moments)) {
		if general.spelt(name) != "" {
			continue
		}
		for _, meant := range slices.Sorted(maps.Keys(general.Moments)) {
			if c.spelt(meant) == "" && (wait.Alike(name, meant) || spelling.Slip(name, meant)) {
				return fmt.Errorf("its moment %q is nearly the general %q; correct the name, or list both here if they are two moments", name, meant)
			}
		}
	}
	return nil
}

// Clock returns what the waits in an environment go by.
func (s *Settings) Clock(environment Text) wait.Clock {
	// Load has refused a calendar that is not valid.
	calendar, _ := s.SiteOf(environment).Calendar.record()
	return wait.Clock{Zone: cmp.Or(string(s.TimeZone), time.Local.String()), Calendar: calendar}
}

func (s *Settings) checkCalendars() error {
	if _, err := s.Calendar.record(); err != nil {
		return fmt.Errorf("calendar: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Environments)) {
		_, err := s.SiteOf(Text(name)).Calendar.record()
		if err := errors.Join(err, s.Environments[name].Calendar.checkSlips(s.Calendar)); err != nil {
			return fmt.Errorf("the calendar of environment %s: %w", name, err)
		}
	}
	return nil
}

// record returns the calendar as a run keeps it.
func (c *Calendar) record() (*recordv1.Calendar, error) {
	if c == nil {
		return nil, nil
	}
	if len(c.Holidays) > maxHolidays || len(c.Moments) > maxMoments {
		return nil, fmt.Errorf("it may have %d holidays and %d moments", maxHolidays, maxMoments)
	}
	days := &stepv1.WorkingDays{Weekdays: c.WorkingDays, Holidays: c.Holidays}
	if c.WorkingDays == nil {
		days.Weekdays = weekdaysFrom(time.Monday, time.Friday)
	}
	moments, err := c.namedMoments()
	if err != nil {
		return nil, err
	}
	zone, err := c.zone()
	if err != nil {
		return nil, err
	}
	return &recordv1.Calendar{Days: days, Zone: zone, Moments: moments}, nil
}

func (c *Calendar) namedMoments() (map[string]*recordv1.ClockTime, error) {
	moments := map[string]*recordv1.ClockTime{}
	for _, written := range slices.Sorted(maps.Keys(c.Moments)) {
		name, err := wait.MomentName(written)
		if err != nil {
			return nil, err
		}
		if moments[name] != nil {
			return nil, fmt.Errorf("the moment %s is there twice, in different letter case", name)
		}
		moments[name] = c.Moments[written].at
		if moments[name] == nil {
			return nil, fmt.Errorf("the moment %s has no time; write one as in 18:00 Europe/Amsterdam", name)
		}
	}
	return moments, nil
}

// zone takes that of the moments, so that a pipeline in UTC and a laptop agree on the day. It is empty if nothing names one.
func (c *Calendar) zone() (string, error) {
	if c.TimeZone != "" {
		if strings.EqualFold(string(c.TimeZone), "local") {
			return "", errors.New("its time-zone must be the same on every machine; name one such as Europe/Amsterdam")
		}
		return wait.MomentZone(string(c.TimeZone))
	}
	named := map[string]bool{}
	for _, moment := range c.Moments {
		named[moment.at.GetZone()] = true
	}
	delete(named, "")
	zones := slices.Sorted(maps.Keys(named))
	if len(zones) > 1 {
		return "", fmt.Errorf("its moments are in %s; add time-zone to it, to say where a working day begins", strings.Join(zones, " and "))
	}
	return cmp.Or(zones...), nil
}

// eachItem reads those of a list, or a single value, with commas between the items in either.
func eachItem(node ast.Node, read func(item string) error) error {
	if anchor, ok := node.(*ast.AnchorNode); ok {
		node = anchor.Value
	}
	nodes := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		nodes = list.Values
	}
	for _, n := range nodes {
		var value Text
		if err := value.UnmarshalYAML(n); err != nil {
			return err
		}
		for item := range strings.SplitSeq(string(value), ",") {
			if err := read(strings.TrimSpace(item)); err != nil {
				return faultAt(n, errors.New(invisible.Explain(err.Error(), item)))
			}
		}
	}
	return nil
}

// Weekdays holds days of the week in order, with 0 for Sunday.
type Weekdays []uint32

var rangeMark = regexp.MustCompile(`\s*[-–]\s*|\s+to\s+`)

// UnmarshalYAML reads names, and ranges such as monday-friday.
func (w *Weekdays) UnmarshalYAML(node ast.Node) error {
	var days []uint32
	err := eachItem(node, func(item string) error {
		ends := rangeMark.Split(item, 2)
		first, err := workday.Weekday(cmp.Or(ends...))
		if err != nil {
			return err
		}
		last, err := workday.Weekday(ends[len(ends)-1])
		days = append(days, weekdaysFrom(first, last)...)
		return err
	})
	if err == nil && days == nil {
		return faultAt(node, errors.New("a calendar needs at least one working day, as in [monday, tuesday]"))
	}
	slices.Sort(days)
	*w = slices.Compact(days)
	return err
}

func weekdaysFrom(first, last time.Weekday) []uint32 {
	days := []uint32{uint32(first)}
	for day := first; day != last; {
		day = (day + 1) % 7
		days = append(days, uint32(day))
	}
	return days
}

// Dates holds days such as 2027-01-01, in order.
type Dates []string

// dateLayouts lacks 01/02/2027, which is in January to some and in February to others.
var dateLayouts = []string{"2006-1-2", "2006/1/2", "2006-01-02T00:00:00Z", "2 January 2006", "2 Jan 2006"}

// UnmarshalYAML reads dates, with or without quotes.
func (d *Dates) UnmarshalYAML(node ast.Node) error {
	dates := []string{}
	err := eachItem(node, func(item string) error {
		day, err := readDate(item)
		dates = append(dates, day)
		return err
	})
	slices.Sort(dates)
	*d = slices.Compact(dates)
	return err
}

func readDate(written string) (string, error) {
	for _, layout := range dateLayouts {
		day, err := time.Parse(layout, written)
		if err != nil {
			continue
		}
		if day.Year() < firstYear || day.Year() > lastYear {
			return "", fmt.Errorf("%.40q has a slip in its year; a holiday is from %d to %d", written, firstYear, lastYear)
		}
		return day.Format(time.DateOnly), nil
	}
	return "", fmt.Errorf("%.40q is not a date that reads only one way; write the year, the month and the day, as in 2027-03-26", written)
}

// TimeOfDay is that of a moment.
type TimeOfDay struct{ at *recordv1.ClockTime }

// UnmarshalYAML reads a time of day, which may have a zone.
func (m *TimeOfDay) UnmarshalYAML(node ast.Node) (err error) {
	var value Text
	if err := value.UnmarshalYAML(node); err != nil {
		return err
	}
	m.at, err = wait.MomentTime(string(value))
	return faultAt(node, err)
}
