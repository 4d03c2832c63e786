//go:build unix

package record

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/internal/testbed"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func aWaitGivesUpItsSlot(r rig) {
	run := r.submit(submission(1, "", "", ""))
	first := r.claim(run, 0)[0]
	r.claim(run)
	end := noon.Add(time.Hour)
	require.NoError(r, r.Commit(first, Change{Phase: waiting, WakeAt: end}))
	second := r.claim(run, 1)[0]

	_, early, err := r.Wake([]Timer{first.Timer(time.Time{})}, end.Add(-time.Nanosecond))
	require.NoError(r, err)
	require.True(r, early[0].At.Equal(end))
	woken, stale, err := r.Wake([]Timer{{Run: run, Version: 99}}, end)
	require.NoError(r, err)
	require.Empty(r, stale)
	require.Empty(r, woken)
	timers, err := r.Timers(r.Context(), Served, 10)
	require.NoError(r, err)
	require.Len(r, timers, 1)

	woken, _, err = r.Wake(timers, end)
	require.NoError(r, err)
	require.Equal(r, []int64{run}, woken)
	r.turn(run, end)
	r.end(second)
	r.turn(run, end, 0)
}

func theEarliestWaitGetsTheNextSlot(r rig) {
	run := r.submit(submission(1, "", ""))
	for ordinal, wait := range []time.Duration{2 * time.Hour, time.Hour} {
		require.NoError(r, r.Commit(r.claim(run, uint32(ordinal))[0], Change{Phase: waiting, WakeAt: noon.Add(wait)}))
	}
	_, err := r.WakeOverdue(Served, noon.Add(2*time.Hour))
	require.NoError(r, err)
	r.claim(run, 1)
}

func aCommitUnderAnOldClaimFails(old rig) {
	successor := old.peer()
	sub := submission(2, "", "")
	sub.Run.Served = false
	run := old.submit(sub)
	claims := old.claim(run, 0, 1)
	require.ErrorIs(old, successor.Hold(run), ErrHeld)
	_, err := successor.Claim(run, 1, noon)
	require.ErrorIs(old, err, ErrHeld)

	old.presence.leave()
	abandoned, err := successor.Abandoned(old.Context())
	require.NoError(old, err)
	require.Equal(old, []int64{run}, abandoned)
	require.NoError(old, successor.Hold(run))
	assert.ErrorIs(old, old.Commit(claims[0], Change{Phase: running}), ErrClaimLost)
	assert.ErrorIs(old, old.Commit(claims[1], Change{Phase: done}), ErrClaimLost)
	assert.NoError(old, successor.Commit(successor.claim(run, 0, 1)[0], Change{Phase: running}))
}

func serversTakeOver(a rig) {
	b := a.peer()
	require.NoError(a, a.Serve(true))
	require.NoError(a, b.Serve(true))
	run := a.submit(submission(2, "", ""))
	turn, err := a.Claim(run, 1, noon)
	require.NoError(a, err)
	own := b.claim(run, 1)
	reaped, err := b.Reap(a.Context())
	require.NoError(a, err)
	require.Zero(a, reaped)

	a.presence.leave()
	reaped, err = b.Reap(a.Context())
	require.NoError(a, err)
	require.EqualValues(a, 1, reaped)
	restless, err := b.Restless(a.Context())
	require.NoError(a, err)
	require.Equal(a, []int64{run}, restless)
	b.end(append(own, b.claim(run, 0)...)...)
	assert.ErrorIs(a, a.Commit(turn.Claims[0], Change{Phase: running}), ErrClaimLost)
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
				turn, err := s.Claim(run, 3, noon)
				assert.LessOrEqual(r, int(busy.Add(int32(len(turn.Claims)))), slots)
				for _, c := range turn.Claims {
					_, twice := claimed.LoadOrStore(c.Ordinal, nil)
					assert.False(r, twice)
					busy.Add(-1)
					ended.Add(1)
					assert.NoError(r, s.Commit(c, Change{Phase: done}))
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
	turn, err := r.Claim(run, 50, noon)
	require.NoError(r, err)
	var writers sync.WaitGroup
	for i, c := range turn.Claims {
		c.epoch += int64(i % 2)
		writers.Go(func() { assert.Equal(r, i%2 == 0, r.Commit(c, Change{Phase: done}) == nil) })
	}
	writers.Wait()
	p, err := r.Progress(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, []uint32{50, 25, 25}, []uint32{p.Total, p.Done, p.Running})
}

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
	require.NoError(r, r.Commit(r.claim(run, 0)[0], Change{Phase: ready, Facts: answered(&stepv1.Evidence{Notes: []string{note}})}))
	_, facts, _, err := r.Load(r.claim(run, 0)[0])
	require.NoError(r, err)
	assert.Nil(r, facts[2].GetAnswered().Result.Evidence)
	scenario, err := r.Scenario(r.Context(), run, 0)
	require.NoError(r, err)
	assert.Equal(r, []string{note}, scenario.Attempts[0].Steps[0].Tries[0].Result.Evidence.Notes)
}

func (r rig) backup() []byte {
	var backup bytes.Buffer
	require.NoError(r, r.Backup(r.Context(), &backup))
	return backup.Bytes()
}

func secretsAreErased(r rig) {
	require.NoError(r, r.Serve(true))
	run := r.submit(submission(1, ""))
	require.NoError(r, r.Commit(r.claim(run, 0)[0], Change{Phase: ready, Secrets: &engine.Secrets{Values: []string{"hidden treasure"}}}))
	unpacked, err := gzip.NewReader(bytes.NewReader(r.backup()))
	require.NoError(r, err)
	stored, _ := io.ReadAll(unpacked)
	assert.True(r, bytes.Contains(stored, []byte("it pays")))
	assert.False(r, bytes.Contains(stored, []byte("open sesame")) || bytes.Contains(stored, []byte("hidden treasure")))

	c := r.claim(run, 0)[0]
	_, _, secrets, err := r.Load(c)
	require.NoError(r, err)
	assert.Equal(r, []string{"hidden treasure"}, secrets.Values)
	unsealed, err := r.Unseal(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, "open sesame", unsealed.Parameters["pin"].Value)
	require.NoError(r, r.CheckKey())

	stranger := r.peer()
	r.Setenv("STEPMESH_KEY", "some other key, and just as long")
	_, err = stranger.Unseal(r.Context(), run)
	require.ErrorContains(r, err, "encrypted with another key")
	require.ErrorContains(r, stranger.CheckKey(), "is not the key")

	r.end(c)
	r.claim(run)
	assert.Zero(r, r.count(`runs, scenarios WHERE runs.secrets IS NOT NULL OR scenarios.secrets IS NOT NULL`))
}

func aRequestIsSubmittedOnce(r rig) {
	var fresh atomic.Int32
	var clients sync.WaitGroup
	for _, s := range []rig{r, r.peer(), r, r.peer()} {
		clients.Go(func() {
			sub := submission(1, "")
			sub.Request = Request{"key", "hash"}
			if err := s.Submit(sub); err == nil {
				fresh.Add(1)
			} else {
				assert.ErrorIs(r, err, ErrRepeated)
			}
			stored, err := s.Requested(r.Context(), "", sub.Request)
			assert.NoError(r, err)
			assert.Equal(r, stored, sub.Run.Id)
		})
	}
	clients.Wait()
	assert.EqualValues(r, 1, fresh.Load())
	_, err := r.Requested(r.Context(), "", Request{"key", "another hash"})
	assert.ErrorIs(r, err, ErrKeyReused)
}

func oddText(r rig) {
	run := r.submit(submission(1, ""))
	require.NoError(r, r.Commit(r.claim(run, 0)[0], Change{Phase: running, HeldUp: "nul \x00, bad \xff, '); --"}))
	p, err := r.Progress(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, "nul \uFFFD, bad \uFFFD, '); --", p.Holdups[0].Reason)
	_, err = r.Scenario(r.Context(), run, 1<<32-1)
	assert.ErrorIs(r, err, ErrNotFound)
}

func TestALeaseRunsOutOnTheDatabasesClockAndAPausedTransactionIsEnded(t *testing.T) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	server := testbed.StartPostgreSQL(t)
	paused := rig{T: t, at: Location{Database: server.NewDatabase(t), Lease: time.Second}}.peer()
	other := paused
	other.at.Lease = time.Minute
	other = other.peer()
	require.NoError(t, paused.Serve(true))
	run := other.submit(submission(1, ""))
	turn, err := paused.Claim(run, 1, noon)
	// A slow machine may overrun so short a lease by itself.
	for Unavailable(err) {
		turn, err = paused.Claim(run, 1, noon)
	}
	require.NoError(t, err)

	paused.presence.(*lease).stop()
	inside := make(chan struct{})
	resume := make(chan struct{})
	result := make(chan error)
	go func() {
		result <- paused.decisions.write(func(*connection) error { close(inside); <-resume; return nil })
	}()
	<-inside
	require.Eventually(t, func() bool { n, _ := other.Reap(t.Context()); return n == 1 }, time.Minute, 50*time.Millisecond)
	close(resume)
	assert.True(t, Unavailable(<-result))
	assert.ErrorIs(t, paused.Commit(turn.Claims[0], Change{Phase: running}), ErrClaimLost)

	server.Crash(func() {
		assert.True(t, Unavailable(other.Ping(t.Context())))
		assert.True(t, Unavailable(other.Cancel(run, "ada")))
	})
	other.claim(run, 0)
}
