package duration_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/duration"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0:05 hr": 5 * time.Minute, "1:02:03 hours": time.Hour + 2*time.Minute + 3*time.Second, "2:30 min": 150 * time.Second,
		"90 seconds": 90 * time.Second, "2 Days": 48 * time.Hour, "1h30m": 90 * time.Minute, "1h 30m": 90 * time.Minute,
		"1 hour and 30 minutes": 90 * time.Minute, "1.5 hrs": 90 * time.Minute, "an hour": time.Hour, "010 sec": 10 * time.Second,
		"500ms": 500 * time.Millisecond, "0.3 seconds": 300 * time.Millisecond, "2 weeks, 1 day": 15 * duration.Day,
	} {
		got, err := duration.Parse(text)
		assert.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "5", "100 m", "2 months", "1:75 hr", "-1s", "99999999999 weeks"} {
		_, err := duration.Parse(text)
		assert.Error(t, err, text)
	}
}

func TestFormat(t *testing.T) {
	for want, d := range map[string]time.Duration{
		"0ms": 40, "12ms": 12345678, "1.2s": 1234 * time.Millisecond, "59s": 59200 * time.Millisecond, "5m": 5 * time.Minute,
		"1m30s": 90 * time.Second, "26h5m": 26*time.Hour + 5*time.Minute, "2d": 2 * duration.Day,
	} {
		assert.Equal(t, want, duration.Format(d))
	}
}
