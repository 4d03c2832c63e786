//go:build unix

package store_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func locksAreHeldThroughWaits(r rig) {
	first := r.submit(submission(1, "@lock:ledger"))
	second := r.submit(submission(1, "@LOCK:Ledger", ""))
	elsewhere := submission(1, "@lock:ledger")
	elsewhere.Run.Environment = "other"
	holder := r.claim(first, 0)[0]
	require.NoError(r, r.Queue.Commit(holder, queue.Change{Phase: waiting, WakeAt: noon.Add(time.Hour)}))
	r.claim(r.submit(elsewhere), 0)

	turn := r.turn(second, noon, 1)
	assert.Equal(r, "waits for @lock:ledger, which a.feature:1 of run 1 holds", turn.Blocked[0].Reason)
	r.end(turn.Claims...)
	r.claim(second)

	require.NoError(r, r.Projects.Create("other", "ada"))
	foreign := submission(1, "@lock:ledger")
	foreign.Run.Project = "other"
	assert.Equal(r, "waits for @lock:ledger, which run 1 of another project holds", r.turn(r.submit(foreign), noon).Blocked[0].Reason)

	require.NoError(r, r.Runs.Cancel(first, "ada"))
	cleaningUp := r.claim(first, 0)
	r.claim(second)
	r.end(cleaningUp...)
	r.claim(second, 0)
}

func locksAreTakenAtOnce(r rig) {
	run := r.submit(submission(9, "@lock:a", "@lock:b,a", "@lock:b", "@lock:c"))
	turn := r.turn(run, noon, 0, 3)
	assert.Equal(r, "waits behind a.feature:2, which asked for @lock:a @lock:b first", turn.Blocked[1].Reason)
	r.end(turn.Claims...)
	r.end(r.claim(run, 1)...)
	r.end(r.claim(run, 2)...)
	assert.True(r, r.turn(run, noon).Finished)
	assert.Zero(r, r.count("lock_queue"))
}

func runsTakeTurns(r rig) {
	large := r.submit(submission(1, slices.Repeat([]string{"@lock:a"}, 300)...))
	small := r.submit(submission(1, "@lock:a"))
	first := r.claim(large, 0)
	r.claim(small)
	r.end(first...)
	r.turn(large, noon.Add(time.Second))
	r.end(r.claim(small, 0)...)
	second := r.claim(large, 1)

	// A run whose coordinator has died loses its place.
	r.claim(r.submit(submission(1, "@lock:a")))
	r.end(second...)
	r.turn(large, noon.Add(time.Second))
	r.turn(large, noon.Add(time.Minute), 2)
}

func exclusive(r rig) {
	long := r.submit(submission(1, ""))
	waits := r.claim(long, 0)[0]
	require.NoError(r, r.Queue.Commit(waits, queue.Change{Phase: waiting, WakeAt: noon.Add(time.Hour)}))
	whole := r.submit(submission(1, "@exclusive"))
	assert.Equal(r, "needs the whole environment, and waits for a.feature:1 of run 1", r.turn(whole, noon).Blocked[0].Reason)

	// A short scenario may pass, as the exclusive one could not begin for an hour anyway.
	others := r.submit(submission(2, "", "@slow"))
	r.end(r.claim(others, 0)...)
	_, err := r.Waits.WakeOverdue(queue.Served, noon.Add(time.Hour))
	require.NoError(r, err)
	r.end(r.claim(long, 0)...)
	r.claim(others)

	alone := r.claim(whole, 0)[0]
	require.NoError(r, r.Queue.Commit(alone, queue.Change{Phase: ready}))
	assert.Equal(r, "waits for a.feature:1 of run 2, which has the whole environment", r.turn(others, noon).Blocked[0].Reason)
	r.end(r.claim(whole, 0)...)
	assert.True(r, r.turn(whole, noon).Finished)
	r.claim(others, 1)
	assert.Zero(r, r.count("lock_queue"))
}

func overtaking(r rig) {
	thursday := noon.AddDate(0, 0, 3)
	friday := noon.AddDate(0, 0, 4)
	long := r.claim(r.submit(submission(1, "")), 0)[0]
	require.NoError(r, r.Queue.Commit(long, queue.Change{Phase: waiting, WakeAt: friday.AddDate(0, 0, 2)}))
	whole := r.submit(submission(1, "@exclusive"))
	onMonday := func() int64 {
		sub := submission(1, "")
		sub.Run.Calendar = &recordv1.Calendar{Zone: "UTC", Days: &stepv1.WorkingDays{Weekdays: []uint32{1, 2, 3, 4, 5}}}
		sub.Plans[0].Steps[0].Wait = &recordv1.Wait{Kind: &recordv1.Wait_AfterWorkingDays{AfterWorkingDays: 1}}
		return r.submit(sub)
	}
	r.turn(whole, thursday)
	r.end(r.turn(onMonday(), thursday, 0).Claims...)

	// The same wait now spans the weekend, and the exclusive scenario can begin on Sunday.
	r.turn(whole, friday)
	assert.Contains(r, r.turn(onMonday(), friday).Blocked[0].Reason, "waits behind")
}

func seats(r rig) {
	claims := r.claim(r.submit(submission(4, "", "", "", "")), 0, 1, 2, 3)
	var line []queue.Seat
	for i, c := range claims {
		seat, err := r.Seats.Enqueue(c, "bank", []time.Duration{time.Hour, -time.Second, time.Hour, time.Hour}[i])
		require.NoError(r, err)
		line = append(line, seat)
	}
	ahead := func() int {
		return r.ahead(line[3]).Places
	}
	assert.Equal(r, 2, ahead())
	assert.ErrorIs(r, r.Seats.Keep(line[1], time.Hour), database.ErrNotFound)
	require.NoError(r, r.Queue.Commit(claims[0], queue.Change{Phase: running, Seated: true}))
	require.NoError(r, r.Queue.Commit(claims[2], queue.Change{Phase: running}))
	assert.Equal(r, 1, ahead())

	// A successor finds the seat of a step that may still be running.
	require.NoError(r, r.Coordinators.Void(queue.Served))
	successor := r.claim(claims[0].Run, 0, 1, 2, 3)[0]
	_, _, _, err := r.Queue.Load(successor)
	require.NoError(r, err)
	assert.Equal(r, 1, ahead())
	r.end(successor)
	assert.Zero(r, ahead())
}
