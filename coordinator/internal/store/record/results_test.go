//go:build unix

package record

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func expiredFailures(r rig) {
	hour := 0
	expire := func(status recordv1.Status, environment string, labels Labels) {
		hour++
		sub := submission(1, "")
		sub.Run.Environment = environment
		sub.Run.Labels = labels
		sub.Run.Submitted = timestamppb.New(noon.Add(time.Duration(hour) * time.Hour))
		sub.Plans[0].Key = "k"
		run := r.submit(sub)
		require.NoError(r, r.Commit(r.claim(run, 0)[0], Change{Phase: done, Ended: &recordv1.Scenario{Status: status}}))
		require.True(r, r.turn(run, noon).Finished)
		require.NoError(r, r.Hold(run))
		require.NoError(r, r.CloseRun(run, nil))
		require.NoError(r, r.Expire(r.Context(), noon.Add(time.Hour)))
		require.Zero(r, r.count("runs"))
	}
	standing := func(labels Labels) int {
		found, err := r.ExpiredFailures(r.Context(), "", labels)
		require.NoError(r, err)
		return len(found)
	}
	v7 := Labels{"artifact": "v7"}
	first := Labels{"artifact": "v7", "build": "1"}
	expire(recordv1.Status_STATUS_FAILED, "test", nil)
	assert.Zero(r, r.count("expired_failures"), "no gate asks for a run with no label")
	expire(recordv1.Status_STATUS_FAILED, "test", first)
	expire(recordv1.Status_STATUS_PASSED, "other", first)
	assert.Equal(r, 1, standing(v7))
	assert.Zero(r, standing(Labels{"artifact": "v8"}))
	expire(recordv1.Status_STATUS_PASSED, "test", Labels{"artifact": "v7", "build": "2"})
	assert.Zero(r, standing(v7))
	assert.Equal(r, 1, standing(first))
	expire(recordv1.Status_STATUS_PASSED, "test", first)
	assert.Zero(r, r.count("expired_failures"))
}

func lateHooks(r rig) {
	run := r.submit(submission(2, "", ""))
	claims := r.claim(run, 0, 1)
	for _, claim := range claims {
		setUp, err := r.JoinTeam(claim, "bank", []*recordv1.Plan{
			{Stage: recordv1.Stage_STAGE_SET_UP, Name: "bank"}, {Stage: recordv1.Stage_STAGE_TEAR_DOWN, Name: "bank"},
		})
		require.NoError(r, err)
		assert.EqualValues(r, 2, setUp.Ordinal)
	}
	require.NoError(r, r.Commit(claims[0], Change{Phase: ready}))
	setUp := r.claim(run, 2)
	r.end(claims[1])
	r.end(r.claim(run, 0)...)
	assert.False(r, r.turn(run, noon).Finished, "the after-run hooks wait for the before-run hooks")
	r.end(setUp...)
	r.end(r.claim(run, 3)...)
	assert.True(r, r.turn(run, noon).Finished)
}

func leftToNewer(r rig) {
	run := r.submit(submission(1, "", ""))
	require.NoError(r, r.LeaveToNewer(r.claim(run, 0)[0]))
	r.end(r.claim(run, 1)...)
	assert.False(r, r.turn(run, noon).Finished)
	progress, err := r.Progress(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, engine.ErrNewer.Error(), progress.Holdups[0].Reason)
}
