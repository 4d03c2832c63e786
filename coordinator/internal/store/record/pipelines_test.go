package record

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func aWaitIsCutShortOnce(r rig) {
	sub := submission(1, "@slow")
	sub.Plans[0].Steps[0].Bindings = []*recordv1.Binding{{Team: "alpha"}}
	run := r.submit(sub)
	claim := r.claim(run, 0)[0]
	state, err := engine.Restore(sub.Run, sub.Plans[0], nil, engine.Secrets{})
	require.NoError(r, err)
	pause := state.Handle(engine.Proceed{}, noon).(engine.Pause)
	facts, _ := state.Unsaved()
	require.NoError(r, r.Commit(claim, Change{Facts: facts, Phase: waiting, WakeAt: pause.Until}))

	require.ErrorIs(r, r.CutWait(r.Context(), run, 0, 1, "ada"), ErrNotWaiting)
	require.NoError(r, r.CutWait(r.Context(), run, 0, 0, "ada"))
	require.ErrorIs(r, r.CutWait(r.Context(), run, 0, 0, "ada"), ErrNotWaiting)
	p, facts, _, err := r.Load(r.claim(run, 0)[0])
	require.NoError(r, err)
	state, err = engine.Restore(sub.Run, p, facts, engine.Secrets{})
	require.NoError(r, err)
	assert.IsType(r, engine.Route{}, state.Handle(engine.Proceed{}, r.Now()))
	assert.Equal(r, "ada", state.Scenario().Attempts[0].Steps[0].CutBy)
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
	require.NoError(r, r.Commit(third, Change{Phase: ready}))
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
	p, _, _, err := r.Load(late.Claims[0])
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

func noticesGoInOrder(r rig) {
	notices := []Notice{{Run: 1, Target: "a", Body: []byte("1")}, {Run: 2, Target: "a", Body: []byte("2")}}
	require.NoError(r, r.AddNotices(notices))
	take := func(want string) Notice {
		n, err := r.TakeNotice("a", time.Hour)
		require.Equal(r, want, string(n.Body), err)
		return n
	}
	first := take("1")
	take("")
	require.NoError(r, r.SettleNotice(first, noon, 0, "try again"))
	require.NoError(r, r.SettleNotice(take("1"), time.Time{}, time.Hour, ""))
	require.NoError(r, r.AddNotices(notices))
	take("")
	due, err := r.Notified(r.Context())
	require.NoError(r, err)
	assert.Greater(r, time.Until(due["a"]), 50*time.Minute)
}

func publishedOutcomes(r rig) {
	var runs []*recordv1.Run
	for _, status := range []recordv1.Status{recordv1.Status_STATUS_FAILED, recordv1.Status_STATUS_PASSED} {
		sub := submission(1, "", "")
		sub.Run.Served = false
		sub.Run.Published = true
		sub.Plans[0].Key = "first"
		run := r.submit(sub)
		for range 2 {
			require.NoError(r, r.AddOutcome(run, &apiv1.Outcome{}, &recordv1.Scenario{Status: status}))
		}
		require.NoError(r, r.EndPublished(run, noon, "no result"))
		_, err := r.Failures(r.Context(), run, func(*recordv1.Scenario, []*recordv1.ComponentSpan) *apiv1.Failure {
			return &apiv1.Failure{Cause: "why"}
		})
		require.NoError(r, err)
		runs = append(runs, sub.Run)
	}
	abandoned, err := r.Abandoned(r.Context())
	require.NoError(r, err)
	assert.Empty(r, abandoned)
	recovered, err := r.Recovered(r.Context(), runs[1])
	require.NoError(r, err)
	require.Len(r, recovered, 1)
	var points []uint32
	require.NoError(r, r.EachTally(r.Context(), runs[1].Id, func(_, _ string, _ []string, p *apiv1.TrendPoint) {
		points = append(points, p.Scenarios, p.PassingScenarios)
	}))
	assert.Equal(r, []uint32{1, 1}, points)
}
