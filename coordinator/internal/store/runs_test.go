//go:build unix

package store_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/history"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/notices"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func answered(evidence *stepv1.Evidence) []*recordv1.Fact {
	return []*recordv1.Fact{
		{Kind: &recordv1.Fact_AttemptStarted{AttemptStarted: &recordv1.AttemptStarted{}}},
		{Kind: &recordv1.Fact_Sent{Sent: &recordv1.Sent{}}},
		{Kind: &recordv1.Fact_Answered{Answered: &recordv1.Answered{Result: &stepv1.Result{Evidence: evidence}}}},
	}
}

func largeEvidence(r rig) {
	run := r.submit(submission(1, ""))
	note := strings.Repeat("long ", 1000)
	require.NoError(r, r.Queue.Commit(r.claim(run, 0)[0], queue.Change{Phase: ready, Facts: answered(&stepv1.Evidence{Notes: []string{note}})}))
	_, facts, _, err := r.Queue.Load(r.claim(run, 0)[0])
	require.NoError(r, err)
	assert.Nil(r, facts[2].GetAnswered().Result.Evidence)
	scenario, err := r.Journal.Scenario(r.Context(), run, 0)
	require.NoError(r, err)
	assert.Equal(r, []string{note}, scenario.Attempts[0].Steps[0].Tries[0].Result.Evidence.Notes)
}

func secretsAreErased(r rig) {
	require.NoError(r, r.Coordinators.Serve(true))
	run := r.submit(submission(1, ""))
	require.NoError(r, r.Queue.Commit(r.claim(run, 0)[0], queue.Change{Phase: ready, Secrets: &engine.Secrets{Values: []string{"hidden treasure"}}}))
	unpacked, err := gzip.NewReader(bytes.NewReader(r.backUp()))
	require.NoError(r, err)
	stored, _ := io.ReadAll(unpacked)
	assert.True(r, bytes.Contains(stored, []byte("it pays")))
	assert.False(r, bytes.Contains(stored, []byte("open sesame")) || bytes.Contains(stored, []byte("hidden treasure")))

	c := r.claim(run, 0)[0]
	_, _, secrets, err := r.Queue.Load(c)
	require.NoError(r, err)
	assert.Equal(r, []string{"hidden treasure"}, secrets.Values)
	unsealed, err := r.Runs.Unseal(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, "open sesame", unsealed.Parameters["pin"].Value)
	require.NoError(r, r.Coordinators.Serve(true))
	require.NoError(r, r.Coordinators.CheckKey())
	lost, err := r.Runs.WithLostKey(r.Context())
	require.NoError(r, err)
	assert.Empty(r, lost)

	stranger := r.peer()
	r.Setenv("STEPMESH_KEY", "some other key, and just as long")
	_, err = stranger.Runs.Unseal(r.Context(), run)
	require.ErrorContains(r, err, "encrypted with another key")
	lost, err = stranger.Runs.WithLostKey(r.Context())
	require.NoError(r, err)
	assert.Equal(r, []int64{run}, lost)
	if r.Shared() {
		require.NoError(r, stranger.Coordinators.Serve(true))
		require.ErrorContains(r, stranger.Coordinators.CheckKey(), "is not the key")
	}

	r.end(c)
	r.claim(run)
	assert.Zero(r, r.count(`runs, scenarios WHERE runs.secrets IS NOT NULL OR scenarios.secrets IS NOT NULL`))
}

func setUpPrintsLastForTheRun(r rig) {
	sub := submission(1, "", "", "")
	sub.Plans[0].Stage = recordv1.Stage_STAGE_SET_UP
	run := r.submit(sub)
	for ordinal, prints := range []mask.Prints{mask.Prints("of set-up"), mask.Prints("of a scenario")} {
		ended := &recordv1.Scenario{Status: recordv1.Status_STATUS_PASSED}
		require.NoError(r, r.Queue.Commit(r.claim(run, uint32(ordinal))[0], queue.Change{Phase: done, Ended: ended, Fingerprints: prints}))
	}
	require.NoError(r, r.db.Commits.Exec(`UPDATE prints SET taken = 1`))
	require.NoError(r, r.Spans.EraseFingerprints())
	assert.EqualValues(r, 1, r.count(`prints`))
	kept, err := r.Spans.SetUpFingerprints(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, mask.Prints("of set-up"), kept)

	r.end(r.claim(run, 2)...)
	r.claim(run)
	require.NoError(r, r.Spans.EraseFingerprints())
	assert.Zero(r, r.count(`prints`))
}

func aRequestIsSubmittedOnce(r rig) {
	var fresh atomic.Int32
	var clients sync.WaitGroup
	for _, s := range []rig{r, r.peer(), r, r.peer()} {
		clients.Go(func() {
			sub := submission(1, "")
			sub.Request = runs.Request{Key: "key", Hash: "hash"}
			if err := s.Runs.Submit(sub); err == nil {
				fresh.Add(1)
			} else {
				assert.ErrorIs(r, err, runs.ErrRepeated)
			}
			stored, err := s.Runs.Requested(r.Context(), "", sub.Request)
			assert.NoError(r, err)
			assert.Equal(r, stored, sub.Run.Id)
		})
	}
	clients.Wait()
	assert.EqualValues(r, 1, fresh.Load())
	_, err := r.Runs.Requested(r.Context(), "", runs.Request{Key: "key", Hash: "another hash"})
	assert.ErrorIs(r, err, runs.ErrKeyReused)
}

func oddText(r rig) {
	run := r.submit(submission(1, ""))
	require.NoError(r, r.Queue.Commit(r.claim(run, 0)[0], queue.Change{Phase: running, HeldUp: "nul \x00, bad \xff, '); --"}))
	p, err := r.Queue.Progress(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, "nul \uFFFD, bad \uFFFD, '); --", p.Holdups[0].Reason)
	_, err = r.Journal.Scenario(r.Context(), run, 1<<32-1)
	assert.ErrorIs(r, err, database.ErrNotFound)
}

func noticesGoInOrder(r rig) {
	both := []notices.Notice{{Run: 1, Target: "a", Body: []byte("1")}, {Run: 2, Target: "a", Body: []byte("2")}}
	require.NoError(r, r.Notices.Add(both))
	take := func(want string) notices.Notice {
		n, err := r.Notices.Take("a", time.Hour)
		require.Equal(r, want, string(n.Body), err)
		return n
	}
	ofHold := notices.Notice{Run: 1, Target: "b", ID: "hold", Body: []byte("hold")}
	require.NoError(r, r.Notices.Add([]notices.Notice{ofHold}))
	require.NoError(r, r.Notices.Add([]notices.Notice{ofHold, {Run: 1, Target: "b", ID: "last", Body: []byte("end")}}))
	for _, want := range []string{"hold", "end"} {
		n, err := r.Notices.Take("b", 0)
		require.Equal(r, want, string(n.Body), err)
		require.NoError(r, r.Notices.Settle(n, time.Time{}, 0, ""))
	}
	first := take("1")
	take("")
	require.NoError(r, r.Notices.Settle(first, noon, 0, "try again"))
	require.NoError(r, r.Notices.Settle(take("1"), time.Time{}, time.Hour, ""))
	require.NoError(r, r.Notices.Add(both))
	take("")
	due, err := r.Notices.Due(r.Context())
	require.NoError(r, err)
	assert.Greater(r, time.Until(due["a"]), 50*time.Minute)
}

func publishedOutcomes(r rig) {
	var published []*recordv1.Run
	for _, status := range []recordv1.Status{recordv1.Status_STATUS_FAILED, recordv1.Status_STATUS_PASSED} {
		sub := submission(1, "", "")
		sub.Run.Served = false
		sub.Run.Published = true
		sub.Plans[0].Key = "first"
		run := r.submit(sub)
		for range 2 {
			require.NoError(r, r.Published.AddOutcome(run, queue.Outcome{}, &recordv1.Scenario{Status: status}))
		}
		require.NoError(r, r.Published.End(run, noon, "no result"))
		_, err := r.Failures.OfRun(r.Context(), run, func(*recordv1.Scenario, []*recordv1.ComponentSpan) (string, []byte, error) {
			return "why", []byte("because"), nil
		})
		require.NoError(r, err)
		published = append(published, sub.Run)
	}
	abandoned, err := r.Coordinators.Abandoned(r.Context())
	require.NoError(r, err)
	assert.Empty(r, abandoned)
	recovered, err := r.Failures.Recovered(r.Context(), published[1])
	require.NoError(r, err)
	require.Len(r, recovered, 1)
	assert.Equal(r, "because", string(recovered[0].Data))
	tallies, err := r.History("test", "").Tallies(r.Context(), published[1].Id)
	require.NoError(r, err)
	require.Len(r, tallies, 1)
	assert.Equal(r, []uint32{1, 1}, []uint32{tallies[0].Scenarios, tallies[0].PassingScenarios})
}

func tallyComesBack(r rig) {
	for _, tally := range []string{"any \x00 bytes", ""} {
		run := r.submit(submission(1, ""))
		r.end(r.claim(run, 0)...)
		r.claim(run)
		open, err := r.Queue.Progress(r.Context(), run)
		require.NoError(r, err)
		assert.False(r, open.Tallied)

		assert.ErrorIs(r, r.Coordinators.CloseRun(run, nil), queue.ErrHeld)
		require.NoError(r, r.Coordinators.Hold(run))
		require.NoError(r, r.Coordinators.CloseRun(run, append([]byte(nil), tally...)))
		closed, err := r.Queue.Progress(r.Context(), run)
		require.NoError(r, err)
		assert.True(r, closed.Tallied)
		assert.Equal(r, tally, string(closed.Tally))
	}
}

func failuresAreKept(r rig) {
	run := r.submit(submission(2, "", ""))
	claims := r.claim(run, 0, 1)
	r.end(claims[0])
	require.NoError(r, r.Queue.Commit(claims[1], queue.Change{Phase: done, Ended: &recordv1.Scenario{Status: recordv1.Status_STATUS_FAILED}}))
	explainAs := func(cause string) []history.Failure {
		failures, err := r.Failures.OfRun(r.Context(), run, func(*recordv1.Scenario, []*recordv1.ComponentSpan) (string, []byte, error) {
			return cause, []byte(cause), nil
		})
		require.NoError(r, err)
		return failures
	}
	first := []history.Failure{{Ordinal: 1, Cause: "first", Data: []byte("first")}}
	assert.Equal(r, first, explainAs("first"))
	assert.Equal(r, first, explainAs("second"))

	require.NoError(r, r.Spans.Add(run, 1, nil))
	assert.Equal(r, "deeper", explainAs("deeper")[0].Cause)
	for cause, want := range map[string]int64{"deeper": run, "first": 0} {
		seen, err := r.Failures.Seen(r.Context(), "", cause, run+1)
		require.NoError(r, err)
		assert.Equal(r, want, seen, cause)
	}
}
