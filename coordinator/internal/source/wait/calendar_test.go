package wait_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// In 2027, 26 March is a Friday. The clocks go forward on the Sunday after it, and back on 31 October.
func bank(weekdays ...uint32) wait.Clock {
	return wait.Clock{Zone: "America/Los_Angeles", Calendar: &recordv1.Calendar{
		Days: &stepv1.WorkingDays{Weekdays: weekdays, Holidays: []string{"2027-01-01", "2027-03-26", "2027-03-29", "2029-01-01"}},
		Zone: "Europe/Amsterdam",
		Moments: map[string]*recordv1.ClockTime{
			"end-of-day": {Hour: 18}, "night": {Hour: 2, Minute: 30}, "new-york": {Hour: 19, Zone: "America/New_York"},
		},
	}}
}

func endOf(t *testing.T, c wait.Clock, written string, start time.Time) (time.Time, error) {
	t.Helper()
	w, _, err := wait.Split(written+" x", "")
	require.NoError(t, err)
	if w == nil {
		w, _ = wait.SplitMoment(written+" x", "")
	}
	require.True(t, wait.OnCalendar(w), written)
	return c.End(w, start)
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, "2027-"+text)
	require.NoError(t, err)
	return parsed.UTC()
}

func TestWaitsOnTheCalendarEnd(t *testing.T) {
	office := bank(1, 2, 3, 4, 5)
	always := bank(0, 1, 2, 3, 4, 5, 6)
	for name, c := range map[string]struct {
		clock             wait.Clock
		wait, start, want string
	}{
		"over a weekend":               {office, "after 2 working days", "03-04T10:15:30.5+01:00", "03-08T10:15:30.5+01:00"},
		"over holidays and the clocks": {office, "after 1 working day", "03-25T10:00:00+01:00", "03-30T10:00:00+02:00"},
		"from a Saturday":              {office, "after 1 working day", "03-06T10:00:00+01:00", "03-09T00:00:00+01:00"},
		"from a holiday":               {office, "after 2 working days", "01-01T10:00:00+01:00", "01-06T00:00:00+01:00"},
		"a step runs on a working day": {office, "after 5 working days", "03-06T10:00:00+01:00", "03-15T00:00:00+01:00"},
		"a deadline gets no weekend":   {office, "within 5 working days", "03-06T10:00:00+01:00", "03-13T00:00:00+01:00"},
		"a deadline from a Friday":     {office, "within 1 working day", "03-05T10:00:00+01:00", "03-08T10:00:00+01:00"},
		"none, at work":                {office, "after 0 working days", "03-05T10:00:00+01:00", "03-05T10:00:00+01:00"},
		"none, on a day off":           {office, "after 0 working days", "03-06T10:00:00+01:00", "03-08T00:00:00+01:00"},
		"Friday in UTC only":           {office, "after 1 working day", "03-05T23:30:00Z", "03-09T00:00:00+01:00"},
		"onto a skipped time":          {always, "after 1 working day", "03-27T02:30:00+01:00", "03-28T03:30:00+02:00"},
		"a moment later today":         {office, "at end-of-day", "03-05T17:59:59+01:00", "03-05T18:00:00+01:00"},
		"a moment that is now":         {office, "at End-Of-Day,", "03-05T18:00:00+01:00", "03-08T18:00:00+01:00"},
		"a moment after holidays":      {office, "at end-of-day", "03-25T19:00:00+01:00", "03-30T18:00:00+02:00"},
		"a moment on its own Friday":   {office, "at new-york", "03-06T00:30:00+01:00", "03-05T19:00:00-05:00"},
		"a skipped moment":             {always, "at night", "03-28T00:00:00+01:00", "03-28T03:30:00+02:00"},
		"a repeated moment":            {always, "at night", "10-31T02:45:00+02:00", "11-01T02:30:00+01:00"},
		"the last day that is known":   {office, "at end-of-day", "12-31T10:00:00+01:00", "12-31T18:00:00+01:00"},
	} {
		end, err := endOf(t, c.clock, c.wait, at(t, c.start))
		require.NoError(t, err, name)
		assert.Equal(t, at(t, c.want), end.UTC(), name)
	}
}

func TestEachWorkingDayHasItsMomentInTheWait(t *testing.T) {
	office := bank(1, 2, 3, 4, 5)
	random := rand.New(rand.NewPCG(24, 0))
	for range 2000 {
		start := at(t, "01-01T00:00:00Z").Add(time.Duration(random.Int64N(int64(330 * 24 * time.Hour))))
		n := 1 + random.Uint32N(7)
		end, err := office.End(&recordv1.Wait{Kind: &recordv1.Wait_AfterWorkingDays{AfterWorkingDays: n}}, start)
		require.NoError(t, err)
		moment := start
		for i := range n + 1 {
			moment, err = office.End(&recordv1.Wait{Kind: &recordv1.Wait_AtMoment{AtMoment: "end-of-day"}}, moment)
			require.NoError(t, err)
			require.Equal(t, i == n, moment.After(end), "%d working days from %v", n, start)
		}
	}
}

func TestWhatACalendarCannotAnswer(t *testing.T) {
	office := bank(1, 2, 3, 4, 5)
	later := bank(1, 2, 3, 4, 5)
	later.Calendar.Days.Holidays = []string{"2028-01-03"}
	for _, c := range []struct {
		clock             wait.Clock
		wait, start, want string
	}{
		{wait.Clock{Zone: "UTC"}, "after 1 working day", "03-04T10:00:00Z", `cannot wait "after 1 working day": the environment has no calendar. Add one`},
		{wait.Clock{Zone: "UTC"}, "at end-of-day", "03-04T10:00:00Z", "has no calendar"},
		{office, "at end-of-dya", "03-04T10:00:00Z", `no moment "end-of-dya"; the nearest is "end-of-day"`},
		{office, "after 1 working day", "12-31T10:00:00Z", "run out after 2027-03-29, so the working days of 2028 are not known"},
		{office, "at end-of-day", "12-31T20:00:00Z", "2028 are not known"},
		{later, "after 1 working day", "12-31T10:00:00Z", "2027 are not known"},
		{later, "within 1 working day", "03-06T10:00:00Z", "2027 are not known"},
		{later, "at end-of-day", "03-04T10:00:00Z", "2027 are not known"},
		{bank(), "at end-of-day", "03-04T10:00:00Z", "no working day"},
		{bank(9), "within 1 working day", "03-04T10:00:00Z", "no working day"},
		{wait.Clock{Zone: "UTC", Calendar: &recordv1.Calendar{Days: &stepv1.WorkingDays{Weekdays: []uint32{1}}}}, "after 53 working days", "03-01T10:00:00Z", "52 weeks"},
	} {
		_, err := endOf(t, c.clock, c.wait, at(t, c.start))
		assert.ErrorContains(t, err, c.want, c.wait)
	}
}

func TestWorkingDaysInEveryLanguage(t *testing.T) {
	for want, all := range map[string][]string{
		"waits 1 working day": {
			"en after a business day", "nl na een werkdag", "de nach einem Bankarbeitstag", "fr au bout d’un jour ouvré",
			"es tras un día hábil", "it dopo un giorno lavorativo", "pt após um dia útil",
		},
		"waits 2 working days": {
			"en AFTER 2 Working Days,", "en after 2 workdays", "en after 2 banking days", "en after 2 working day(s)", "nl na 2 werkdagen", "nl after 2 working days",
			"de nach 2 Werktagen", "de nach 2 Geschäftstagen", "fr après 2 jours ouvrés", "fr apres 2 jours ouvres", "es después de 2 días laborables",
			"it dopo 2 giorni lavorativi", "it dopo 2 gg lavorativi", "pt depois de 2 dias úteis",
		},
		"tries for up to 1 working day": {"en within 1 working day", "de innerhalb eines Werktages", "fr sous 1 jour ouvrable", "pt em até 1 dia util"},
	} {
		for _, written := range all {
			code, text, _ := strings.Cut(written, " ")
			w, rest, err := wait.Split(text+" Zoë pays", code)
			require.NoError(t, err, written)
			assert.Equal(t, want, wait.Describe(w), written)
			assert.Equal(t, "Zoë pays", rest, written)
		}
	}
}

func TestWorkingDaysThatAreRefused(t *testing.T) {
	for _, written := range []string{
		"en after 1.5 working days", "en after two working days", "en after 2 working days and 3 hours", "en after 2 working days 3h", "en after 1 day and 2 working days",
		"en after 1 working day and a half", "en after 2 weekdays", "en after 99999999999 working days", "en na 2 werkdagen", "nl na 2 werkuren",
		"nl na twee werkdagen", "de nach 2 Werktagen und 1 Stunde", "it dopo 2 ore lavorative", "es tras 1 hora hábil",
	} {
		code, text, _ := strings.Cut(written, " ")
		_, _, err := wait.Split(text+" x", code)
		assert.Error(t, err, written)
	}
}
