//go:build unix

package store_test

import (
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func stepOf(team string) *recordv1.Step {
	return &recordv1.Step{Text: "it pays", Bindings: []*recordv1.Binding{{Team: team}}}
}

// holding is a submission whose scenarios have a step of team alpha, and are held for an hour.
func holding(parallel int, scenarios ...string) runs.Submission {
	sub := submission(parallel, scenarios...)
	sub.Run.Hold = durationpb.New(time.Hour)
	for _, p := range sub.Plans {
		p.Steps = []*recordv1.Step{stepOf("alpha")}
	}
	return sub
}

// fail has the step of a claim fail at a time, and commits the hold.
func (r rig) fail(run *recordv1.Run, claim *queue.Claim, at time.Time, overruns ...queue.Overrunning) queue.Timer {
	p, facts, secrets, err := r.Queue.Load(claim)
	require.NoError(r, err)
	state, err := engine.Restore(run, p, facts, secrets)
	require.NoError(r, err)
	state.Handle(engine.Proceed{}, at)
	until := state.Handle(engine.Unroutable{Status: recordv1.Status_STATUS_OFFLINE}, at).(engine.Pause).Until
	facts, _ = state.Unsaved()
	require.NoError(r, r.Queue.Commit(claim, queue.Change{Facts: facts, Phase: waiting, WakeAt: until, Hold: state.OpenHold().GetNumber(), Overruns: overruns}))
	return claim.Timer(until)
}

// hold submits a run, and has its first scenario held.
func (r rig) hold(sub runs.Submission) int64 {
	run := r.submit(sub)
	r.fail(sub.Run, r.claim(run, 0)[0], r.Now())
	return run
}

func (r rig) snapshot(run int64) queue.Snapshot {
	s, err := r.Holds.Read(r.Context(), run, 0)
	require.NoError(r, err)
	return s
}

func (r rig) firstSummary(run int64) journal.Summary {
	summaries, err := r.Journal.Summaries(r.Context(), run, 0, 1)
	require.NoError(r, err)
	return summaries[0]
}

func (r rig) holdsOf(run int64) []*recordv1.Hold {
	return view.Last(r.snapshot(run).Scenario().Attempts).Holds
}

func again() *recordv1.Continued {
	return &recordv1.Continued{By: "ada", Steps: []*recordv1.Step{stepOf("alpha"), stepOf("beta")}}
}

func aHoldKeepsItsLocksAndNoSlot(r rig) {
	run := r.hold(holding(1, "@lock:a", "@lock:a", ""))
	turn := r.turn(run, noon, 2)
	assert.Equal(r, "waits for @lock:a, which a.feature:1 holds; that one is held after a failure", turn.Blocked[0].Reason)
	assert.True(r, turn.Holding)
	assert.EqualValues(r, 1, r.firstSummary(run).Hold)
	progress, err := r.Queue.Progress(r.Context(), run)
	require.NoError(r, err)
	assert.EqualValues(r, 1, progress.Held)

	require.NoError(r, r.Holds.Continue(r.snapshot(run), again()))
	r.end(turn.Claims...)
	r.end(r.claim(run, 0)...)
	r.claim(run, 1)
	summary := r.firstSummary(run)
	assert.Equal(r, []any{true, uint32(0), uint32(2), []string{"alpha", "beta"}}, []any{summary.Continued, summary.Hold, summary.Steps, summary.Teams})
}

func oneDecisionOnAHoldCounts(r rig) {
	other := r.peer()
	for range 10 {
		sub := holding(1, "")
		run := r.submit(sub)
		timer := r.fail(sub.Run, r.claim(run, 0)[0], r.Now())
		seen := []queue.Snapshot{r.snapshot(run), other.snapshot(run), other.snapshot(run)}
		var errs [4]error
		var woken []int64
		var deciding sync.WaitGroup
		deciding.Go(func() { errs[0] = r.Holds.Continue(seen[0], again()) })
		deciding.Go(func() { errs[1] = other.Holds.Continue(seen[1], again()) })
		deciding.Go(func() { errs[2] = other.Holds.End(seen[2], "bo") })
		deciding.Go(func() { woken, _, errs[3] = r.Waits.Wake([]queue.Timer{timer}, timer.At) })
		deciding.Wait()
		require.NoError(r, errs[3])
		taken := len(woken)
		for _, err := range errs[:3] {
			if err == nil {
				taken++
			} else {
				require.ErrorIs(r, err, queue.ErrNotHeld)
			}
		}
		require.Equal(r, 1, taken)
		continued := errs[0] == nil || errs[1] == nil
		assert.Equal(r, continued, r.holdsOf(run)[0].Continued)
		assert.Equal(r, continued, r.firstSummary(run).Continued)
		assert.Zero(r, r.firstSummary(run).Hold)
	}
}

func aLateContinueIsRefused(r rig) {
	sub := holding(1, "")
	run := r.hold(sub)
	stale := r.snapshot(run)
	require.NoError(r, r.Holds.Continue(r.snapshot(run), again()))
	r.fail(sub.Run, r.claim(run, 0)[0], r.Now())
	require.ErrorIs(r, r.Holds.Continue(stale, again()), queue.ErrNotHeld, "it was meant for the first hold")

	seen := r.snapshot(run)
	require.NoError(r, r.Runs.Cancel(run, "bo"))
	require.ErrorIs(r, r.Holds.Continue(seen, again()), queue.ErrNotHeld)
	assert.EqualValues(r, 2, r.firstSummary(run).Hold, "a refusal changes nothing")

	sub = holding(1, "")
	run = r.submit(sub)
	r.fail(sub.Run, r.claim(run, 0)[0], r.Now().Add(-time.Hour))
	require.ErrorIs(r, r.Holds.Continue(r.snapshot(run), again()), queue.ErrNotHeld, "no timer has fired, and the time is up")
}

func nothingIsContinuedBesideAnOverrun(r rig) {
	sub := holding(1, "")
	run := r.submit(sub)
	r.fail(sub.Run, r.claim(run, 0)[0], r.Now(), queue.Overrunning{Team: "alpha", Sent: &recordv1.Sent{Execution: &stepv1.Execution{Id: "x"}}})
	require.ErrorIs(r, r.Holds.Continue(r.snapshot(run), again()), queue.ErrOverrunning)
	_, err := r.Overruns.Release(run, "ada")
	require.NoError(r, err)
	require.NoError(r, r.Holds.Continue(r.snapshot(run), again()))
}

func failFastWaitsForAHold(r rig) {
	sub := holding(1, "", "")
	sub.Run.FailFast = true
	run := r.hold(sub)
	r.claim(run)
	require.NoError(r, r.Holds.Continue(r.snapshot(run), again()))
	r.end(r.claim(run, 0)...)
	r.claim(run, 1)

	sub = holding(2, "", "")
	sub.Run.FailFast = true
	run = r.submit(sub)
	turn, err := r.Queue.Claim(run, 1, noon)
	require.NoError(r, err)
	r.fail(sub.Run, turn.Claims[0], r.Now())
	require.NoError(r, r.Holds.End(r.snapshot(run), "ada"))
	// The second slot stays free while it cleans up.
	r.claim(run, 0)
}

func trial(scenarios ...string) runs.Submission {
	sub := holding(1, scenarios...)
	sub.Run.Trial = true
	return sub
}

func aTrialsHoldYieldsItsLocks(r rig) {
	kept := r.hold(holding(1, "@lock:a"))
	yielding := r.hold(trial("@lock:b"))
	plain := r.hold(trial(""))
	assert.Empty(r, r.turn(r.submit(submission(1, "@lock:a")), noon).Woken)

	asker := r.submit(submission(1, "@lock:b"))
	assert.Equal(r, []int64{yielding}, r.turn(asker, noon).Woken)
	assert.Equal(r, "another scenario needed its locks", r.holdsOf(yielding)[0].Reason)
	cleanUp := r.claim(yielding, 0)
	r.claim(asker)
	r.end(cleanUp...)
	r.end(r.claim(asker, 0)...)

	assert.Equal(r, []int64{plain}, r.turn(r.submit(submission(1, "@exclusive")), noon).Woken)
	assert.Nil(r, r.holdsOf(kept)[0].Ended)
}

func aTrialsHoldYieldsItsTurnAndItsCopy(r rig) {
	early := r.hold(trial(""))
	elsewhere := trial("")
	elsewhere.Plans[0].Steps[0] = stepOf("beta")
	unrelated := r.hold(elsewhere)
	waiter := r.submit(holding(1, ""))
	require.NoError(r, r.Queue.Commit(r.claim(waiter, 0)[0], queue.Change{Phase: running, HeldUp: queue.WaitsForTurn}))
	assert.Equal(r, []int64{early}, r.turn(waiter, noon).Woken)
	late := r.hold(trial(""))
	assert.Equal(r, []int64{late}, r.turn(late, noon, 0).Woken)

	for _, want := range []int64{unrelated, 0} {
		yielded, err := r.Holds.YieldCopy("test")
		require.NoError(r, err)
		assert.Equal(r, want, yielded)
	}
}
