package wait_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestWaitsEnd(t *testing.T) {
	for _, c := range []struct{ wait, start, zone, want string }{
		{"after 0:05 hr", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T10:05:00Z"},
		{"AFTER 90 Seconds,", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T10:01:30Z"},
		{"after 1h30m", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T11:30:00Z"},
		{"within 30 seconds", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T10:00:30Z"},
		{"after 2 days", "2026-03-28T12:00:00+01:00", "Europe/Amsterdam", "2026-03-30T13:00:00+02:00"},
		{"at 18:00", "2026-06-01T10:00:00Z", "Asia/Tokyo", "2026-06-02T18:00:00+09:00"},
		{"At 6:30 pm,", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T18:30:00Z"},
		{"at 12 a.m.", "2026-06-01T10:00:00Z", "UTC", "2026-06-02T00:00:00Z"},
		{"at noon", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T12:00:00Z"},
		{"at 18:00:30 Europe/Amsterdam", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T18:00:30+02:00"},
		{"at 9am america/new_york,", "2026-06-01T10:00:00Z", "UTC", "2026-06-01T09:00:00-04:00"},
		// A skipped time moves forward.
		{"at 02:30", "2026-03-08T00:00:00-05:00", "America/New_York", "2026-03-08T03:30:00-04:00"},
		{"at 02:30", "2026-03-29T00:00:00+01:00", "Europe/Amsterdam", "2026-03-29T03:30:00+02:00"},
		// A repeated time counts once.
		{"at 01:30", "2026-11-01T00:00:00-04:00", "America/New_York", "2026-11-01T01:30:00-04:00"},
		{"at 01:30", "2026-11-01T01:45:00-04:00", "America/New_York", "2026-11-02T01:30:00-05:00"},
		{"at 02:30", "2026-10-25T00:00:00+02:00", "Europe/Amsterdam", "2026-10-25T02:30:00+02:00"},
	} {
		w, rest, err := wait.Split(c.wait+" it is paid", "")
		require.NoError(t, err)
		require.Equal(t, "it is paid", rest, c.wait)
		start, _ := time.Parse(time.RFC3339, c.start)
		want, _ := time.Parse(time.RFC3339, c.want)
		end, err := wait.Clock{Zone: c.zone}.End(w, start)
		require.NoError(t, err)
		assert.Equal(t, want.UTC(), end.UTC(), "%s from %s", c.wait, c.start)
	}
}

func TestAWaitLeavesItsStepWhole(t *testing.T) {
	for _, parts := range [][2]string{
		{"after 2 days, ", "a second reminder is sent"}, {"after 2 days ", "a second reminder is sent"},
		{"after 5 minutes, ", "3 days of interest are booked"}, {"after 1 hour, 5 minutes, ", "3 days of interest are booked"},
		{"after 1 day, ", "a quarter of the fee is refunded"}, {"after 1 day ", "a quarter of the fee is refunded"}, {"within 1 day, ", "3 months are billed"},
		{"after 1 hour, 30 minutes, ", "it is paid"}, {"after 1 day, 2 hours and a minute ", "it is paid"}, {"after 1 hour 30 minutes ", "it is paid"},
	} {
		_, rest, err := wait.Split(parts[0]+parts[1], "")
		assert.NoError(t, err)
		assert.Equal(t, parts[1], rest)
	}
}

func TestWhatIsNoWait(t *testing.T) {
	for _, text := range []string{
		"after 3 failed logins it locks", "at 3 shops it is sold", "within 100 m it is found", "afternoon tea", "after a monthly fee it is paid",
		"after 2 secondary checks", "at least 2 pairs", "I wait after 3 seconds",
	} {
		w, rest, err := wait.Split(text, "")
		assert.NoError(t, err)
		assert.Nil(t, w, text)
		assert.Equal(t, text, rest)
	}
}

func TestTimesThatCannotBeKept(t *testing.T) {
	for text, want := range map[string]string{
		"after 2 months it is paid":           `cannot wait "after 2 months"`,
		"within 3 Working Hours it is paid":   `cannot wait "within 3 Working Hours"`,
		"after 1 day and 2 months it is paid": `cannot wait "after 1 day and 2 months"`,
		"after 1 day 2 months it is paid":     `cannot wait "after 1 day 2 months"`,
		"after 1 day 1.5 months it is paid":   `cannot wait "after 1 day 1.5 months"`,
		"after 1 day two months it is paid":   `cannot wait "after 1 day two months"`,
		"after an hour and a half it is paid": "cannot wait",
		"after 1,5 hours it is paid":          `cannot wait "after 1,5 hours"`,
		"after five minutes it is paid":       "write the time in digits",
		"after -5 minutes it is paid":         "cannot wait",
		"after 0:05 it is paid":               "0:05 hr",
		"after 53 weeks it is paid":           "the longest wait",
		"after 5 minutes":                     "has no step after it",
		"at 25:00 it is paid":                 "not a time of day",
		"at 13 pm it is paid":                 "not a time of day",
		"at 18:00 Europe/Amsterdm it is paid": `"Europe/Amsterdm" is not a time zone`,
		"at 18:00 CET it is paid":             "name a zone such as Europe/Amsterdam",
		"at 18:00 UTC+2 it is paid":           "name a zone such as Europe/Amsterdam",
	} {
		_, _, err := wait.Split(text, "")
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range testbed.Mutations(2000, "after 1h30m x", "within 0:05 hr, x", "at 6:30 pm Europe/Amsterdam x", "after 2 months x") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, rest, err := wait.Split(text, "")
		if w == nil {
			return
		}
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(text, w.Text) && w.Text+rest == text)
		if wait.OnCalendar(w) {
			return
		}
		start := time.Date(2026, 3, 8, 6, 59, 0, 0, time.UTC)
		end, err := wait.Clock{Zone: "America/New_York"}.End(w, start)
		require.NoError(t, err)
		require.WithinRange(t, end, start, start.Add(wait.Max))
	})
}
