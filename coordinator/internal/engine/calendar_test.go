package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// onCalendar has a holiday on the Tuesday after the start.
func onCalendar(d *driver) *driver {
	d.run.Calendar = &recordv1.Calendar{
		Zone: "UTC", Days: &stepv1.WorkingDays{Weekdays: []uint32{1, 2, 3, 4, 5}, Holidays: []string{"2026-06-02"}},
		Moments: map[string]*recordv1.ClockTime{"end-of-day": {Hour: 18}},
	}
	return d
}

func TestWaitsOnTheCalendarOutliveACrash(t *testing.T) {
	d := onCalendar(newDriver(t, []string{"after 4 working days it pays", "at end-of-day it settles"}))
	monday := start.AddDate(0, 0, 7)
	assert.Equal(t, engine.Pause{Until: monday}, d.handle(engine.Proceed{}))
	d.now = monday.Add(-time.Nanosecond)
	d.crash()
	assert.Equal(t, engine.Pause{Until: monday}, d.handle(engine.Proceed{}))
	d.now = monday
	d.sendAfter(engine.Proceed{})
	assert.Equal(t, engine.Pause{Until: monday.Add(6 * time.Hour)}, d.handle(answer([]string{"passed"})))
}

func TestWithinWorkingDaysTriesUntilTheRealEnd(t *testing.T) {
	d := onCalendar(newDriver(t, []string{"within 1 working day it checks"}))
	wednesday := start.AddDate(0, 0, 2)
	d.sendAfter(engine.Proceed{})
	d.now = wednesday.Add(-time.Second)
	assert.Equal(t, engine.Pause{Until: wednesday, Deadline: wednesday}, d.handle(answer([]string{"failed"})))
	steps := d.view().GetAttempts()[0].GetSteps()
	assert.Equal(t, wednesday, view.Deadline(d.run, steps, steps[0]).AsTime())
	d.now = wednesday
	d.crash()
	d.sendAfter(engine.Proceed{})
	require.Equal(t, engine.Done{}, d.handle(answer([]string{"failed"})))
	assert.Contains(t, d.view().GetAttempts()[0].GetSteps()[0].GetMessage(), "did not pass within 1 working day")
}

func TestAStepThatReachesAYearWithNoHolidaysFailsUnsent(t *testing.T) {
	for _, text := range []string{"after 1 working day it pays", "within 1 working day it checks", "within 1 working day it settles", "it sees ${date.working+1}"} {
		d := onCalendar(newDriver(t, []string{text}))
		d.now = time.Date(2026, 12, 31, 12, 0, 0, 0, time.UTC)
		require.Equal(t, engine.Done{}, d.handle(engine.Proceed{}), text)
		assert.Equal(t, recordv1.Status_STATUS_FAILED, d.view().GetStatus(), text)
		assert.Contains(t, d.view().GetAttempts()[0].GetSteps()[0].GetMessage(), "2027 are not known", text)
	}
}

func TestWorkingDatesCountFromTheCalendarsDay(t *testing.T) {
	d := onCalendar(saying(t, &recordv1.Step{Text: `it says "${date.today} ${date.working} ${date.working+1} ${date.working+4} ${date.working-1} ${date.working-2}"`}))
	d.run.Calendar.Zone = "Pacific/Auckland"
	assert.Equal(t, `it says "2026-06-01 2026-06-03 2026-06-03 2026-06-08 2026-06-01 2026-05-29"`, d.sendAfter(engine.Proceed{}).GetText())
}

func TestTwoStepsAtOneTimeOfDayRunOnTwoDays(t *testing.T) {
	for _, took := range []time.Duration{0, time.Millisecond} {
		d := newDriver(t, []string{"at 18:00 UTC it pays", "at 18:00 UTC it settles"})
		evening := start.Add(6 * time.Hour)
		require.Equal(t, engine.Pause{Until: evening}, d.handle(engine.Proceed{}))
		d.now = evening
		d.sendAfter(engine.Proceed{})
		d.now = evening.Add(took)
		assert.Equal(t, engine.Pause{Until: evening.AddDate(0, 0, 1)}, d.handle(answer([]string{"passed"})), took)
	}
}
