package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestATimeOfDayThatHasJustComeIsADayAway(t *testing.T) {
	c := catalogtest.New(catalogtest.Manifest("bank", "it is paid"))
	run := &recordv1.Run{TimeZone: "UTC", Submitted: timestamppb.New(time.Date(2027, 3, 1, 17, 0, 0, 0, time.UTC))}
	for steps, want := range map[string]time.Duration{
		"* at 18:00 it is paid\n* at 18:00 it is paid":                            25 * time.Hour,
		"* at 18:00 it is paid\n* after 1 hour it is paid\n* at 19:00 it is paid": 26 * time.Hour,
		"* at 18:00 it is paid\n* at 18:01 it is paid":                            61 * time.Minute,
	} {
		p, err := planned(t, c, steps)
		require.NoError(t, err)
		total, err := plan.Waiting(p, run)
		require.NoError(t, err)
		assert.Equal(t, want, total, steps)
	}
}
