package workday_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/workday"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func TestTheYearBeforeTheFirstHolidayIsOnlyCountedBackInto(t *testing.T) {
	days := &stepv1.WorkingDays{Weekdays: []uint32{1, 2, 3, 4, 5}, Holidays: []string{"2028-01-03"}}
	for _, n := range []int{-1, 0, 1} {
		_, err := workday.Add(days, time.Date(2027, 6, 2, 0, 0, 0, 0, time.UTC), n)
		assert.ErrorContains(t, err, "begin on 2028-01-03, so the working days of 2027 are not known", n)
	}
	day, err := workday.Add(days, time.Date(2028, 1, 4, 0, 0, 0, 0, time.UTC), -1)
	require.NoError(t, err)
	assert.Equal(t, "2027-12-31", day.Format(time.DateOnly))
}
