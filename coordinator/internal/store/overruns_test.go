//go:build unix

package store_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var sentToBank = &recordv1.Sent{Address: "127.0.0.1:1", Execution: &stepv1.Execution{Id: "x", StartupId: "s"}}

func (r rig) overrun(claim *queue.Claim) {
	require.NoError(r, r.Queue.Commit(claim, queue.Change{Phase: running, Overruns: []queue.Overrunning{{Team: "bank", Sent: sentToBank}}}))
}

func (r rig) ahead(seat queue.Seat) queue.Ahead {
	ahead, err := r.Seats.Ahead(r.Context(), seat)
	require.NoError(r, err)
	return ahead
}

func anOverrunKeepsItsLocks(r rig) {
	first := r.submit(submission(1, "@exclusive"))
	holder := r.claim(first, 0)[0]
	r.overrun(holder)
	r.end(holder)
	require.True(r, r.turn(first, noon).Finished)
	require.NoError(r, r.Coordinators.Hold(first))
	require.NoError(r, r.Coordinators.CloseRun(first, nil))
	require.NoError(r, r.Retention.Expire(r.Context(), noon.Add(time.Hour)))

	given := r.submit(submission(1, "", ""))
	turn := r.turn(given, noon)
	assert.Equal(r, "waits for a handler of team bank at 127.0.0.1:1, for a.feature:1 of run 1, which has overrun and may still be running", turn.Blocked[0].Reason)
	require.NoError(r, r.Overruns.DropStalled(given, turn.Stalls[0], "too long"))
	assert.True(r, r.turn(given, noon).Finished)
	dropped, err := r.Journal.Summaries(r.Context(), given, 0, 9)
	require.NoError(r, err)
	for _, s := range dropped {
		assert.Equal(r, recordv1.Status_STATUS_NOT_RUN, s.Status)
		assert.Equal(r, "too long", s.Reason)
	}

	patient := r.submit(submission(1, ""))
	stall := r.turn(patient, noon).Stalls[0]
	released, err := r.Overruns.Release(first, "ada")
	require.NoError(r, err)
	assert.Len(r, released, 1)
	require.NoError(r, r.Overruns.DropStalled(patient, stall, "it has been released just now"))
	r.claim(patient, 0)
}

func anOverrunKeepsItsPlace(r rig) {
	claims := r.claim(r.submit(submission(2, "", "")), 0, 1)
	_, err := r.Seats.Enqueue(claims[0], "bank", time.Hour)
	require.NoError(r, err)
	second, err := r.Seats.Enqueue(claims[1], "bank", time.Hour)
	require.NoError(r, err)
	r.overrun(claims[0])
	ahead := r.ahead(second)
	assert.Equal(r, 1, ahead.Places)
	require.NoError(r, r.Overruns.End(ahead.Overruns[0]))
	assert.Zero(r, r.ahead(second).Places)
}

func anExpiredSeatBecomesAnOverrun(r rig) {
	sub := submission(2, "", "")
	sub.Plans[0].Steps[0].Bindings = []*recordv1.Binding{{Team: "bank"}}
	claims := r.claim(r.submit(sub), 0, 1)
	_, err := r.Seats.Enqueue(claims[0], "bank", -time.Second)
	require.NoError(r, err)
	send := queue.Change{Phase: running, Seated: true, Facts: []*recordv1.Fact{
		{Kind: &recordv1.Fact_AttemptStarted{AttemptStarted: &recordv1.AttemptStarted{}}}, {Kind: &recordv1.Fact_Sent{Sent: sentToBank}},
	}}
	require.ErrorIs(r, r.Queue.Commit(claims[0], send), queue.ErrSeatLost, "a successor would send it with no seat")
	first, err := r.Seats.Enqueue(claims[0], "bank", time.Hour)
	require.NoError(r, err)
	require.NoError(r, r.Queue.Commit(claims[0], send))
	require.NoError(r, r.Seats.Keep(first, -time.Second))
	second, err := r.Seats.Enqueue(claims[1], "bank", time.Hour)
	require.NoError(r, err)
	assert.Equal(r, 1, r.ahead(second).Places)
	ahead := r.ahead(second)
	assert.Equal(r, 1, ahead.Places)
	assert.Equal(r, "x", ahead.Overruns[0].Execution.Id)
}

func anOverrunStallsItsCopy(r rig) {
	sub := submission(1, "@lock:a", "@lock:a", "@lock:a")
	sub.Run.Copies = 2
	sub.Run.Isolated = true
	run := r.submit(sub)
	claims := r.claim(run, 0, 1)
	r.overrun(claims[0])
	r.end(claims[0])
	assert.True(r, r.turn(run, noon).Stalls[0].Avoidable)
	r.overrun(claims[1])
	r.end(claims[1])
	assert.False(r, r.turn(run, noon).Stalls[0].Avoidable)
}
