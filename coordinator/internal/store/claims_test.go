//go:build unix

package store_test

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func aWaitGivesUpItsSlot(r rig) {
	run := r.submit(submission(1, "", "", ""))
	first := r.claim(run, 0)[0]
	r.claim(run)
	end := noon.Add(time.Hour)
	require.NoError(r, r.Queue.Commit(first, queue.Change{Phase: waiting, WakeAt: end}))
	second := r.claim(run, 1)[0]

	_, early, err := r.Waits.Wake([]queue.Timer{first.Timer(time.Time{})}, end.Add(-time.Nanosecond))
	require.NoError(r, err)
	require.True(r, early[0].At.Equal(end))
	woken, stale, err := r.Waits.Wake([]queue.Timer{{Run: run, Version: 99}}, end)
	require.NoError(r, err)
	require.Empty(r, stale)
	require.Empty(r, woken)
	timers, err := r.Waits.Timers(r.Context(), queue.Served, 10)
	require.NoError(r, err)
	require.Len(r, timers, 1)

	woken, _, err = r.Waits.Wake(timers, end)
	require.NoError(r, err)
	require.Equal(r, []int64{run}, woken)
	r.turn(run, end)
	r.end(second)
	r.turn(run, end, 0)
}

func aLentSlotGoesOnlyToThoseThatHaveBegun(r rig) {
	run := r.submit(submission(1, "", "", "", ""))
	for ordinal := range uint32(2) {
		require.NoError(r, r.Queue.Commit(r.claim(run, ordinal)[0], queue.Change{Phase: waiting, WakeAt: noon.Add(time.Hour)}))
	}
	lender := r.claim(run, 2)[0]
	require.NoError(r, r.Queue.Commit(lender, queue.Change{Phase: recordv1.Phase_PHASE_RUNNING, HeldUp: queue.WaitsForTurn}))
	r.claim(run)

	_, err := r.Waits.WakeOverdue(queue.Served, noon.Add(time.Hour))
	require.NoError(r, err)
	first := r.claim(run, 0)
	r.claim(run)
	r.end(first...)
	r.end(r.claim(run, 1)...)
	r.claim(run)
	r.end(lender)
	r.claim(run, 3)
}

func theEarliestWaitGetsTheNextSlot(r rig) {
	run := r.submit(submission(1, "", ""))
	for ordinal, wait := range []time.Duration{2 * time.Hour, time.Hour} {
		require.NoError(r, r.Queue.Commit(r.claim(run, uint32(ordinal))[0], queue.Change{Phase: waiting, WakeAt: noon.Add(wait)}))
	}
	_, err := r.Waits.WakeOverdue(queue.Served, noon.Add(2*time.Hour))
	require.NoError(r, err)
	r.claim(run, 1)
}

func aWaitIsCutShortOnce(r rig) {
	sub := submission(1, "@slow")
	sub.Plans[0].Steps[0].Bindings = []*recordv1.Binding{{Team: "alpha"}}
	run := r.submit(sub)
	claim := r.claim(run, 0)[0]
	state, err := engine.Restore(sub.Run, sub.Plans[0], nil, engine.Secrets{})
	require.NoError(r, err)
	pause := state.Handle(engine.Proceed{}, noon).(engine.Pause)
	facts, _ := state.Unsaved()
	require.NoError(r, r.Queue.Commit(claim, queue.Change{Facts: facts, Phase: waiting, WakeAt: pause.Until}))

	require.ErrorIs(r, r.Waits.Cut(r.Context(), run, 0, 1, "ada"), queue.ErrNotWaiting)
	require.NoError(r, r.Waits.Cut(r.Context(), run, 0, 0, "ada"))
	require.ErrorIs(r, r.Waits.Cut(r.Context(), run, 0, 0, "ada"), queue.ErrNotWaiting)
	p, facts, _, err := r.Queue.Load(r.claim(run, 0)[0])
	require.NoError(r, err)
	state, err = engine.Restore(sub.Run, p, facts, engine.Secrets{})
	require.NoError(r, err)
	assert.IsType(r, engine.Route{}, state.Handle(engine.Proceed{}, r.Now()))
	assert.Equal(r, "ada", state.Scenario().Attempts[0].Steps[0].CutBy)
}

func aCommitUnderAnOldClaimFails(old rig) {
	successor := old.peer()
	sub := submission(2, "", "")
	sub.Run.Served = false
	run := old.submit(sub)
	claims := old.claim(run, 0, 1)
	require.ErrorIs(old, successor.Coordinators.Hold(run), queue.ErrHeld)
	_, err := successor.Queue.Claim(run, 1, noon)
	require.ErrorIs(old, err, queue.ErrHeld)

	old.db.Leave()
	abandoned, err := successor.Coordinators.Abandoned(old.Context())
	require.NoError(old, err)
	require.Equal(old, []int64{run}, abandoned)
	require.NoError(old, successor.Coordinators.Hold(run))
	assert.ErrorIs(old, old.Queue.Commit(claims[0], queue.Change{Phase: running}), queue.ErrClaimLost)
	assert.ErrorIs(old, old.Queue.Commit(claims[1], queue.Change{Phase: done}), queue.ErrClaimLost)
	assert.NoError(old, successor.Queue.Commit(successor.claim(run, 0, 1)[0], queue.Change{Phase: running}))
}

func serversTakeOver(a rig) {
	b := a.peer()
	require.NoError(a, a.Coordinators.Serve(true))
	require.NoError(a, b.Coordinators.Serve(true))
	run := a.submit(submission(2, "", ""))
	turn, err := a.Queue.Claim(run, 1, noon)
	require.NoError(a, err)
	own := b.claim(run, 1)
	reaped, err := b.Coordinators.Reap(a.Context())
	require.NoError(a, err)
	require.Zero(a, reaped)

	a.db.Leave()
	reaped, err = b.Coordinators.Reap(a.Context())
	require.NoError(a, err)
	require.EqualValues(a, 1, reaped)
	restless, err := b.Queue.RunsWithWork(a.Context())
	require.NoError(a, err)
	require.Equal(a, []int64{run}, restless)
	b.end(append(own, b.claim(run, 0)...)...)
	assert.ErrorIs(a, a.Queue.Commit(turn.Claims[0], queue.Change{Phase: running}), queue.ErrClaimLost)
}

func serversNeverShareAScenario(r rig) {
	const n, slots = 250, 5
	run := r.submit(submission(slots, make([]string, n)...))
	var claimed sync.Map
	var busy, ended atomic.Int32
	var servers sync.WaitGroup
	for _, s := range []rig{r, r.peer(), r.peer()} {
		servers.Go(func() {
			for finished := false; !finished; {
				turn, err := s.Queue.Claim(run, 3, noon)
				assert.LessOrEqual(r, int(busy.Add(int32(len(turn.Claims)))), slots)
				for _, c := range turn.Claims {
					_, twice := claimed.LoadOrStore(c.Ordinal, nil)
					assert.False(r, twice)
					busy.Add(-1)
					ended.Add(1)
					assert.NoError(r, s.Queue.Commit(c, queue.Change{Phase: done}))
				}
				finished = !assert.NoError(r, err) || turn.Finished
			}
		})
	}
	servers.Wait()
	assert.EqualValues(r, n, ended.Load())
}

func oneFailedWrite(r rig) {
	run := r.submit(submission(50, make([]string, 50)...))
	turn, err := r.Queue.Claim(run, 50, noon)
	require.NoError(r, err)
	require.NoError(r, r.db.Decisions.Exec(`UPDATE scenarios SET epoch = epoch + 1 WHERE ordinal % 2 = 1`))
	var writers sync.WaitGroup
	for i, c := range turn.Claims {
		writers.Go(func() { assert.Equal(r, i%2 == 0, r.Queue.Commit(c, queue.Change{Phase: done}) == nil) })
	}
	writers.Wait()
	p, err := r.Queue.Progress(r.Context(), run)
	require.NoError(r, err)
	byPhase := map[recordv1.Phase]uint32{}
	for _, count := range p.Counts {
		byPhase[count.Phase] += count.N
	}
	assert.Equal(r, map[recordv1.Phase]uint32{done: 25, running: 25}, byPhase)
}

func copiesShareScenarios(r rig) {
	sub := submission(1, "@exclusive", "@exclusive", "", "")
	sub.Run.Copies = 2
	sub.Run.Isolated = true
	run := r.submit(sub)
	first := r.claim(run, 0, 1)
	assert.Equal(r, []uint32{1, 2}, []uint32{first[0].Copy, first[1].Copy})
	r.end(first[1])
	third := r.claim(run, 2)[0]
	assert.EqualValues(r, 2, third.Copy, "the copy that is free takes the next")
	require.NoError(r, r.Queue.Commit(third, queue.Change{Phase: ready}))
	r.end(first[0])
	last := r.claim(run, 2, 3)
	assert.Equal(r, []uint32{2, 1}, []uint32{last[0].Copy, last[1].Copy}, "a scenario stays with its copy")
}

func loadRunsSpawn(r rig) {
	sub := submission(100, "", "")
	sub.Run.Load = &recordv1.Load{Rate: 2, Duration: durationpb.New(3 * time.Second)}
	run := r.submit(sub)
	turn := r.turn(run, noon, 2)
	assert.Equal(r, noon.Add(500*time.Millisecond), turn.Again.UTC())
	late := r.turn(run, noon.Add(4*time.Second), 3, 4, 5, 6, 7)
	p, _, _, err := r.Queue.Load(late.Claims[0])
	require.NoError(r, err)
	assert.Equal(r, []uint32{3, 2}, []uint32{p.Ordinal, p.Line})
	r.end(append(turn.Claims, late.Claims...)...)
	assert.True(r, r.turn(run, noon.Add(4*time.Second)).Finished)

	sub = submission(2, "")
	sub.Run.Load = &recordv1.Load{Concurrency: 2, Duration: durationpb.New(time.Second)}
	run = r.submit(sub)
	open := r.claim(run, 1, 2)
	r.end(open[0])
	r.end(append(r.claim(run, 3), open[1])...)
	assert.True(r, r.turn(run, noon.Add(time.Second)).Finished)
}

func lateHooks(r rig) {
	run := r.submit(submission(2, "", ""))
	claims := r.claim(run, 0, 1)
	claims[0].Ticket = "held"
	for _, claim := range claims {
		setUp, err := r.Queue.JoinTeam(claim, "bank", []*recordv1.Plan{
			{Stage: recordv1.Stage_STAGE_SET_UP, Name: "bank"}, {Stage: recordv1.Stage_STAGE_TEAR_DOWN, Name: "bank"},
		})
		require.NoError(r, err)
		assert.EqualValues(r, 2, setUp.Ordinal)
	}
	require.NoError(r, r.Queue.Commit(claims[0], queue.Change{Phase: ready}))
	setUp := r.claim(run, 2)
	assert.Equal(r, "held", setUp[0].Ticket, "it asks for no ticket that could wait for its scenario")
	r.end(claims[1])
	r.end(r.claim(run, 0)...)
	assert.False(r, r.turn(run, noon).Finished, "the after-run hooks wait for the before-run hooks")
	r.end(setUp...)
	r.end(r.claim(run, 3)...)
	assert.True(r, r.turn(run, noon).Finished)
}

func leftToNewer(r rig) {
	run := r.submit(submission(1, "", ""))
	require.NoError(r, r.Queue.LeaveToNewer(r.claim(run, 0)[0]))
	r.end(r.claim(run, 1)...)
	assert.False(r, r.turn(run, noon).Finished)
	progress, err := r.Queue.Progress(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, engine.ErrNewer.Error(), progress.Holdups[0].Reason)
}
