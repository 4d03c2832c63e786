package instance

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func (f *fixture) running(x *stepv1.Execution) bool {
	reply, err := f.Inspect(f.t.Context(), &stepv1.InspectRequest{Execution: x})
	require.NoError(f.t, err)
	return reply.GetRunning()
}

// abandon leaves a handler running until the gate opens.
func (f *fixture) abandon() *stepv1.ExecuteRequest {
	request := f.request("stuck")
	request.DefinitionId = "stuck"
	request.Timeout = durationpb.New(time.Second)
	reply, err := f.Execute(f.t.Context(), request)
	require.NoError(f.t, err)
	require.True(f.t, reply.GetResult().GetAbandoned())
	require.Equal(f.t, time.Second, reply.GetTook().AsDuration())
	return request
}

func (f *fixture) openGate() {
	close(f.gate)
	synctest.Wait()
}

func TestInspectFollowsAHandlerAndChangesNothing(t *testing.T) {
	withService(t, defaultBounds, func(t *testing.T, f *fixture) {
		request := f.request("a")
		assert.False(t, f.running(request.Execution))
		assert.Equal(t, request.Execution.Ticket, f.ledger.ticket())

		go f.ask(request)
		synctest.Wait()
		assert.True(t, f.running(request.Execution))
		elsewhere := proto.CloneOf(request.Execution)
		elsewhere.StartupId = "earlier"
		assert.False(t, f.running(elsewhere))

		assert.Equal(t, "OUTCOME_PASSED", f.ask(request))
		assert.False(t, f.running(request.Execution))
	})
}

func TestAnAbandonedHandlerRunsUntilItReturnsThoughItsEntryIsGone(t *testing.T) {
	withService(t, bounds{results: 1, resultBytes: 1 << 20, spent: 1}, func(t *testing.T, f *fixture) {
		stuck := f.abandon().Execution
		assert.True(t, f.running(stuck))
		for i := range 3 {
			f.ask(f.request(strconv.Itoa(i)))
		}
		require.NotContains(t, f.ledger.entries, stuck.Id)
		assert.True(t, f.running(stuck))

		require.Equal(t, "OUTCOME_PASSED", f.ask(f.request(stuck.Id)))
		assert.True(t, f.running(stuck), "a second handler with its id has returned, but the first has not")

		f.openGate()
		assert.False(t, f.running(stuck))
	})
}

func TestAKeptResultGrowsOlder(t *testing.T) {
	withService(t, defaultBounds, func(t *testing.T, f *fixture) {
		request := f.request("a")
		for _, age := range []time.Duration{0, time.Minute, 2 * time.Minute} {
			reply, err := f.Execute(t.Context(), request)
			require.NoError(t, err)
			assert.Equal(t, time.Second, reply.GetTook().AsDuration())
			assert.Equal(t, age, reply.GetAge().AsDuration())
			time.Sleep(time.Minute)
		}
	})
}
