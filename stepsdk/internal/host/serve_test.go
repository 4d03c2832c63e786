package host

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// fixture is a service with one handler, which ignores all but its gate.
type fixture struct {
	*service
	t    *testing.T
	gate chan struct{}
}

func withService(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, gate: make(chan struct{})}
		team := &glue.Team{}
		team.Manifest().Team = "bank"
		team.AddHook(&stepv1.Hook{}, "stuck", func(*execution.Execution) error {
			<-f.gate
			return nil
		})
		steps, err := team.Build()
		require.NoError(t, err)
		f.service = newService(steps, "")
		test(t, f)
	})
}

// abandon leaves the handler running until the gate opens.
func (f *fixture) abandon() {
	reply, err := f.Execute(f.t.Context(), &stepv1.ExecuteRequest{
		Execution:    &stepv1.Execution{Id: "stuck", StartupId: f.startupID, Ticket: 1},
		DefinitionId: f.steps.Manifest.Hooks[0].Id, Timeout: durationpb.New(time.Second),
	})
	require.NoError(f.t, err)
	require.True(f.t, reply.GetResult().GetAbandoned())
	require.Equal(f.t, time.Second+execution.Grace, reply.GetTook().AsDuration())
}

func (f *fixture) openGate() {
	close(f.gate)
	synctest.Wait()
}

func TestThePortStaysOpenForAnAbandonedHandler(t *testing.T) {
	withService(t, func(t *testing.T, f *fixture) {
		f.abandon()
		var closed atomic.Bool
		f.Drain(time.Minute)
		f.shutDown(time.Minute, func() { closed.Store(true) })
		time.Sleep(time.Hour)
		assert.False(t, closed.Load())

		f.openGate()
		time.Sleep(time.Second)
		assert.True(t, closed.Load())
	})
}

// blockedKeeper cannot clean up until its gate opens.
type blockedKeeper struct {
	glue.Keeper
	gate <-chan struct{}
}

func (k blockedKeeper) Close() { <-k.gate }

func TestACleanUpThatAnAbandonedHandlerBlocksIsGivenUp(t *testing.T) {
	withService(t, func(t *testing.T, f *fixture) {
		f.abandon()
		team := &glue.Team{}
		team.Manifest().Team = "bank"
		team.Keep(blockedKeeper{gate: f.gate})
		steps, err := team.Build()
		require.NoError(t, err)
		f.steps = steps

		began := time.Now()
		f.shutDown(time.Minute, func() {})
		assert.Equal(t, time.Minute, time.Since(began))
		f.openGate()
		time.Sleep(time.Second)
	})
}
