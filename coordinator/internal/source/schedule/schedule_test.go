package schedule

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestEachOccurrenceComesOnce(t *testing.T) {
	newYork := func(times ...string) *apiv1.Schedule {
		return &apiv1.Schedule{Times: times, TimeZone: "America/New_York"}
	}
	for name, c := range map[string]struct {
		schedule *apiv1.Schedule
		after    string
		want     []string
	}{
		"a skipped time moves forward":  {newYork("02:30"), "2026-03-07T00:00:00Z", []string{"03-07 07:30", "03-08 07:30", "03-09 06:30"}},
		"and merges with what is there": {newYork("02:30", "03:30", "03:00"), "2026-03-08T00:00:00Z", []string{"03-08 07:00", "03-08 07:30", "03-09 06:30"}},
		"a repeated time counts once":   {newYork("1:30 am"), "2026-10-31T00:00:00Z", []string{"10-31 05:30", "11-01 05:30", "11-02 06:30"}},
		"days are those of the zone": {
			&apiv1.Schedule{Times: []string{"08:00"}, Days: []string{"Mon", "friday"}, TimeZone: "pacific/auckland"},
			"2026-06-01T00:00:00Z", []string{"06-04 20:00", "06-07 20:00", "06-11 20:00"},
		},
		"minutes ignore the clocks": {&apiv1.Schedule{EveryMinutes: 30}, "2026-11-01T05:10:00Z", []string{"11-01 05:30", "11-01 06:00", "11-01 06:30"}},
	} {
		s, err := New(c.schedule, wait.Clock{})
		require.NoError(t, err, name)
		at, _ := time.Parse(time.RFC3339, c.after)
		var got []string
		for range c.want {
			at = s.Next(at)
			got = append(got, at.UTC().Format("01-02 15:04"))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestADailyTimeComes365TimesAYearInEveryKindOfZone(t *testing.T) {
	for _, zone := range []string{"Europe/Amsterdam", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "America/Nuuk"} {
		for _, at := range []string{"00:00", "00:30", "02:00", "02:15", "23:30"} {
			s, err := New(&apiv1.Schedule{Times: []string{at}, TimeZone: zone}, wait.Clock{})
			require.NoError(t, err)
			n := 0
			for next := s.Next(time.Date(2026, 1, 1, 0, 0, 0, 0, s.zone).Add(-1)); next.In(s.zone).Year() == 2026; next = s.Next(next) {
				n++
			}
			assert.Equal(t, 365, n, "%s in %s", at, zone)
		}
	}
}

func TestWordsAndRefusals(t *testing.T) {
	s, err := New(&apiv1.Schedule{Times: []string{"6 pm", "9:00", "09:00"}, Days: []string{"fri", "thu", "wed", "tue", "mon"}, TimeZone: "UTC"}, wait.Clock{})
	require.NoError(t, err)
	assert.Equal(t, "every weekday at 09:00, 18:00 (UTC)", s.String())
	for want, wrong := range map[string]*apiv1.Schedule{
		"either a number of minutes": {},
		"need a time zone":           {Times: []string{"09:00"}},
		"is not a time of day":       {Times: []string{"25:00"}, TimeZone: "UTC"},
		"is not a day of the week":   {Times: []string{"09:00"}, Days: []string{"t"}, TimeZone: "UTC"},
		"is not a time zone":         {Times: []string{"09:00"}, TimeZone: "Mars/Olympus"},
		"days go with times":         {EveryMinutes: 5, Days: []string{"monday"}},
	} {
		_, err := New(wrong, wait.Clock{})
		assert.ErrorContains(t, err, want)
	}
}

func TestAScheduleKeepsToWorkingDays(t *testing.T) {
	clock := wait.Clock{Calendar: &recordv1.Calendar{
		Zone: "Europe/Amsterdam", Days: &stepv1.WorkingDays{Weekdays: []uint32{1, 2, 3, 4, 5}, Holidays: []string{"2027-03-26", "2027-03-29"}},
	}}
	tokyo := &apiv1.Schedule{Times: []string{"06:00"}, TimeZone: "Asia/Tokyo", WorkingDays: true}
	zoneless := wait.Clock{Zone: "UTC", Calendar: &recordv1.Calendar{Days: clock.Calendar.GetDays()}}
	west := &apiv1.Schedule{Times: []string{"23:30"}, TimeZone: "America/Los_Angeles", WorkingDays: true}
	for name, c := range map[string]struct {
		schedule             *apiv1.Schedule
		clock                wait.Clock
		after, want, problem string
	}{
		"times go by the calendar":   {tokyo, clock, "03-25T00:00:00Z", "03-25 21:00, 03-30 21:00, ", ""},
		"also those to its west":     {west, clock, "03-25T00:00:00Z", "03-25 06:30, 03-30 06:30, ", ""},
		"a calendar with no zone":    {tokyo, zoneless, "03-24T00:00:00Z", "03-24 21:00, 03-29 21:00, ", ""},
		"minutes go by the calendar": {&apiv1.Schedule{EveryMinutes: 1, WorkingDays: true}, clock, "03-25T22:58:00Z", "03-25 22:59, 03-29 22:00, ", ""},
		"the holidays run out":       {tokyo, clock, "12-31T00:00:00Z", "12-31 21:00, ", "2028 are not known"},
		"there is no calendar":       {tokyo, wait.Clock{}, "03-24T00:00:00Z", "", "has no calendar"},
		"no day is left":             {&apiv1.Schedule{Times: []string{"06:00"}, Days: []string{"sun"}, TimeZone: "UTC", WorkingDays: true}, clock, "03-24T00:00:00Z", "", "none of"},
	} {
		s, err := New(c.schedule, c.clock)
		require.NoError(t, err, name)
		after, _ := time.Parse(time.RFC3339, "2027-"+c.after)
		times, err := s.Coming(after, 2)
		got := ""
		for _, at := range times {
			got += at.UTC().Format("01-02 15:04, ")
		}
		assert.Equal(t, c.want, got, name)
		if c.problem == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.problem, name)
		}
	}
}
