package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func loadCalendar(t *testing.T, source string) (Settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return Load(path)
}

func TestACalendarAsPeopleWriteIt(t *testing.T) {
	const moments = "\n  moments: {End-Of-Day: 18:00 Europe/Amsterdam}"
	for _, source := range []string{
		"working-days: [monday, tuesday, wednesday, thursday, friday]\n  holidays: [2027-01-01, 2027-03-26]" + moments,
		"working-days: Mon-Fri\n  holidays: ['2027-03-26', \"2027-01-01\", 2027-01-01]" + moments,
		"working-days: monday to wednesday, thu, FRIDAY\n  holidays: 2027-1-1, 2027/03/26" + moments,
		"holidays:\n    - 1 January 2027 # New Year\n    - 26 mar 2027" + moments,
		"holidays: [!!timestamp 2027-01-01, 2027-03-26T00:00:00Z]\n  moments:\n    end-of-day: 6 pm\n  time-zone: europe/amsterdam",
	} {
		s, err := loadCalendar(t, "calendar:\n  "+source)
		require.NoError(t, err, source)
		calendar := s.Clock(s.Env).Calendar
		assert.Equal(t, []uint32{1, 2, 3, 4, 5}, calendar.GetDays().GetWeekdays(), source)
		assert.Equal(t, []string{"2027-01-01", "2027-03-26"}, calendar.GetDays().GetHolidays(), source)
		assert.Equal(t, "Europe/Amsterdam", calendar.GetZone(), source)
		assert.EqualValues(t, 18, calendar.GetMoments()["end-of-day"].GetHour(), source)
	}
}

func TestAnEnvironmentsCalendarGoesOverTheGeneralOne(t *testing.T) {
	s, err := loadCalendar(t, `
calendar: {holidays: &closed [2027-01-01], moments: {open: 06:30, close: 18:00}}
environments:
  late: {calendar: {moments: {close: 22:00}}}
  gulf: {calendar: {working-days: sunday-thursday, holidays: []}}
  twin: {calendar: {working-days: friday-monday, holidays: *closed}}`)
	require.NoError(t, err)
	late := s.Clock("late").Calendar
	assert.Equal(t, []string{"2027-01-01"}, late.GetDays().GetHolidays())
	assert.EqualValues(t, 6, late.GetMoments()["open"].GetHour())
	assert.EqualValues(t, 22, late.GetMoments()["close"].GetHour())
	assert.EqualValues(t, 18, s.Clock("other").Calendar.GetMoments()["close"].GetHour())
	assert.Equal(t, []uint32{0, 1, 2, 3, 4}, s.Clock("gulf").Calendar.GetDays().GetWeekdays())
	assert.Empty(t, s.Clock("gulf").Calendar.GetDays().GetHolidays())
	assert.Equal(t, []uint32{0, 1, 5, 6}, s.Clock("twin").Calendar.GetDays().GetWeekdays())
	assert.Equal(t, []string{"2027-01-01"}, s.Clock("twin").Calendar.GetDays().GetHolidays())
}

func TestCalendarsThatAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"working-days: []":                           "at least one working day",
		"working-days: [monday, thusday]":            `:1:35: "thusday" is not a day of the week`,
		"holidays: [2027-02-30]":                     `"2027-02-30" is not a date`,
		"holidays: [01/02/2027]":                     "reads only one way",
		"holidays: [01-02-27]":                       "reads only one way",
		"holidays: [12-25]":                          "write the year",
		"holidays: ['2027-01-01T00:00:00+01:00']":    "is not a date",
		"holidays: [2027-12-24 - 2027-12-31]":        "is not a date",
		"holiday: [2027-01-01]":                      `the nearest is "holidays"`,
		"moments: {close: 25:00}":                    "not a time of day",
		"moments: {close: 18}":                       "not a time of day",
		"moments: {close: }":                         "time",
		"moments: {close: 18:00 CET}":                "name a zone such as",
		"moments: {close: 18:00 Amsterdam}":          "not a time of day",
		"moments: {end of day: 18:00}":               "such as end-of-day",
		"moments: {noon: 12:30}":                     "a time of day already",
		"moments: {close: 18:00, Close: 19:00}":      "twice",
		"moments: {a: 1:00 UTC, b: 2:00 Asia/Tokyo}": "add time-zone",
		"time-zone: Local":                           "the same on every machine",
		"time-zone: Mars":                            "not a time zone",
	} {
		_, err := loadCalendar(t, "calendar: {"+source+"}")
		assert.ErrorContains(t, err, want, source)
	}
}
