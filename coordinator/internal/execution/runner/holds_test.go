package runner_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const holdLength = 15 * time.Minute

func holding(trial bool) func(*recordv1.Run) {
	return func(run *recordv1.Run) {
		run.Hold = durationpb.New(holdLength)
		run.Trial = trial
	}
}

// startHeld starts a scenario whose step is undefined, and so is held.
func (m *machine) startHeld(trial bool, tags ...string) *process {
	m.adjust = holding(trial)
	defer func() { m.adjust = nil }()
	return m.start(scenario("it pais", tags...))
}

func TestAHoldKeepsItsLocksFromOtherRecordsThroughACrash(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		holder := laptop.startHeld(false, "@lock:a")
		waiter := server.start(scenario("it pays", "@lock:a"))
		time.Sleep(time.Minute)
		holder.kill()
		held := laptop.resume(holder.run).attempt()
		assert.Equal(t, "undefined", view.StatusName(held.GetStatus()))
		assert.GreaterOrEqual(t, held.GetEnded().AsTime().Sub(held.GetStarted().AsTime()), holdLength)
		inOrder(t, held, waiter.passes())
	})
}

func TestATrialsHoldYieldsToAnotherRecordThatNeedsItsLocks(t *testing.T) {
	for _, c := range []struct{ held, wanted, reason string }{
		{"@lock:a", "@lock:a", "a run elsewhere needed its locks"},
		{"@plain", "@exclusive", "a run elsewhere needed its locks"},
		{"@lock:a", "@lock:b", "the time was up"},
	} {
		withMachines(t, func(t *testing.T, laptop, server *machine) {
			holder := server.startHeld(true, c.held)
			time.Sleep(time.Minute)
			asked := time.Now()
			laptop.start(scenario("it pays", c.wanted)).passes()
			assert.Less(t, time.Since(asked), 10*time.Second)
			assert.Equal(t, c.reason, holder.attempt().GetHolds()[0].GetReason())
		})
	}
}

func TestALocalRunNoticesThatAnotherProcessHasContinued(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, _ *machine) {
		laptop.runner.Sweep = 0
		holder := laptop.startHeld(false)
		held, err := laptop.store.Holds.Read(t.Context(), holder.run.GetId(), 0)
		require.NoError(t, err)
		to, err := plan.New(laptop.mesh.Catalog()).Continue(held.Failure(), scenario("it pays"))
		require.NoError(t, err)
		require.NoError(t, laptop.store.Holds.Continue(held, to))
		continued := time.Now()
		holder.passes()
		assert.Less(t, time.Since(continued), time.Second)
		assert.EqualValues(t, 1, laptop.payments.Load())
	})
}
