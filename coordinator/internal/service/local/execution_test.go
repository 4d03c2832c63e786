package local

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestAResumeTellsOfNoHoldOrWaitThatIsOver(t *testing.T) {
	held := enginetest.Begin(t, "* it pays\n* it checks")
	held.End(recordv1.Status_STATUS_FAILED)
	held.Hold()
	waiting := enginetest.Begin(t, "* after 1 hour it pays")
	waiting.Wait(time.Hour)
	for _, s := range []*recordv1.Scenario{held.Scenario(), waiting.Scenario()} {
		goesOn := func(after time.Duration, run *recordv1.Run) bool {
			now := func() time.Time { return enginetest.Start.Add(after) }
			x := &Execution{executor: &Executor{Now: now}, job: &runner.Job{Run: run}}
			return x.goesOnAtOnce(s)
		}
		s.Phase = recordv1.Phase_PHASE_WAITING
		assert.False(t, goesOn(time.Hour-time.Second, &recordv1.Run{}))
		assert.True(t, goesOn(time.Hour, &recordv1.Run{}))
		assert.True(t, goesOn(0, &recordv1.Run{Cancelled: true}))
		s.Phase = recordv1.Phase_PHASE_DONE
		assert.False(t, goesOn(time.Hour, &recordv1.Run{}), "an end is always told")
	}
}
