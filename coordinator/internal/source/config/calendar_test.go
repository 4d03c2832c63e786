package config

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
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
		"time-zone: CET":                             "does not say when summer time applies",
		"time-zone: EST":                             "does not say when summer time applies",
		"time-zone: cet":                             "name one such as",
		"time-zone: MET":                             "name one such as",
		"holidays: [0227-01-01]":                     "a slip in its year",
		"holidays: [1 January 2207]":                 "a slip in its year",
		"time-zone: Mars":                            "not a time zone",
	} {
		_, err := loadCalendar(t, "calendar: {"+source+"}")
		assert.ErrorContains(t, err, want, source)
	}
}

func TestAnEnvironmentsMomentKeepsTheCalendarsZone(t *testing.T) {
	const general = "calendar: {moments: {close: 18:00 Europe/Amsterdam}}\nenvironments:\n  late:\n    calendar: "
	for own, want := range map[string]string{
		"{moments: {close: 21:00}}":                        "2027-03-04T20:00:00Z",
		"{moments: {Close: 21:00}}":                        "2027-03-04T20:00:00Z",
		"{moments: {close: 21:00 Europe/London}}":          "2027-03-04T21:00:00Z",
		"{moments: {close: 21:00}, time-zone: Asia/Tokyo}": "2027-03-04T12:00:00Z",
	} {
		s, err := loadCalendar(t, general+own)
		require.NoError(t, err, own)
		end, err := s.Clock("late").End(&recordv1.Wait{Kind: &recordv1.Wait_AtMoment{AtMoment: "close"}}, time.Date(2027, 3, 4, 9, 0, 0, 0, time.UTC))
		require.NoError(t, err, own)
		assert.Equal(t, want, end.UTC().Format(time.RFC3339), own)
		assert.NotEmpty(t, s.Clock("late").Calendar.GetZone(), own)
	}
	_, err := loadCalendar(t, general+"{moments: {close: 21:00, tokyo: 15:00 Asia/Tokyo}}")
	assert.ErrorContains(t, err, "add time-zone")
}

func TestAnEnvironmentsMomentThatNearlySpellsAGeneralOne(t *testing.T) {
	const general = "calendar: {moments: {end-of-day: 18:00, open: 06:00}}\nenvironments:\n  late:\n    calendar:\n      moments: "
	for _, own := range []string{"{end-of-dya: 21:00}", "{end_of_day: 21:00}", "{opne: 07:00}"} {
		_, err := loadCalendar(t, general+own)
		assert.ErrorContains(t, err, "is nearly the general", own)
	}
	for _, own := range []string{"{open2: 07:00, open: 06:00}", "{end-of-month: 21:00}"} {
		_, err := loadCalendar(t, general+own)
		assert.NoError(t, err, own)
	}
}

func TestAnEnvironmentOfNearlyAListedName(t *testing.T) {
	s, err := loadCalendar(t, "environments: {acc: {}, acc2: {}}")
	require.NoError(t, err)
	for name, slip := range map[Text]bool{"acx": true, "acceptance": true, "acc": false, "acc2": false, "pr-17": false, s.Env: false} {
		s.Env = name
		assert.Equal(t, slip, s.EnvironmentSlip() != "", name)
	}
}
