package conclude

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/notices"
)

func TestANoticeIsTriedLessAndLessOftenForADay(t *testing.T) {
	now := time.Now()
	after := func(tries int, age time.Duration, setback notify.Setback) time.Time {
		return nextTry(notices.Notice{Tries: tries, Made: now.Add(-age)}, &setback, now)
	}
	assert.Equal(t, now.Add(8*time.Second), after(3, 0, notify.Setback{}))
	assert.Equal(t, now.Add(maxBackOff), after(100, 0, notify.Setback{}))
	assert.Equal(t, now.Add(time.Hour), after(0, 0, notify.Setback{After: time.Hour}), "the target's own word counts")
	assert.Zero(t, after(0, noticeLife, notify.Setback{}))
	assert.Zero(t, after(0, 0, notify.Setback{Final: true}))
}
