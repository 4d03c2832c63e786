package record

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func openStore(t *testing.T, dir string) *Store {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	s, err := Open(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(sync.OnceFunc(func() { _ = s.Close() }))
	return s
}

func submit(t *testing.T, s *Store, scenarios, parallel int) *recordv1.Run {
	sub := Submission{Run: &recordv1.Run{Uid: "r", Parallel: uint32(parallel), Parameters: map[string]*stepv1.Parameter{"pin": {Value: "open sesame", Secret: true}}}}
	for i := range scenarios {
		sub.Plans = append(sub.Plans, &recordv1.Plan{Ordinal: uint32(i), Stage: recordv1.Stage_STAGE_SCENARIOS, Steps: []*recordv1.Step{{Text: "it pays"}}})
	}
	require.NoError(t, s.Submit(sub))
	return sub.Run
}

func claim(t *testing.T, s *Store, run *recordv1.Run, now time.Time, want ...uint32) []*Claim {
	t.Helper()
	turn, err := s.Claim(run.Id, now)
	require.NoError(t, err)
	var got []uint32
	for _, c := range turn.Claims {
		got = append(got, c.Ordinal)
	}
	require.Equal(t, want, got)
	return turn.Claims
}

func TestAWaitGivesUpItsSlotAndComesFirstWhenItEnds(t *testing.T) {
	s := openStore(t, t.TempDir())
	run := submit(t, s, 3, 1)
	first := claim(t, s, run, noon, 0)[0]
	claim(t, s, run, noon)
	end := noon.Add(time.Hour)
	require.NoError(t, s.Commit(first, Change{Phase: waiting, WakeAt: end}))
	second := claim(t, s, run, noon, 1)[0]

	early, err := s.Wake(run.Id, []Timer{first.Timer(time.Time{})}, end.Add(-time.Nanosecond))
	require.NoError(t, err)
	require.True(t, early[0].At.Equal(end))
	stale, err := s.Wake(run.Id, []Timer{{Ordinal: 0, Version: 99}}, end)
	require.NoError(t, err)
	require.Empty(t, stale)
	timers, err := s.Timers(t.Context(), run.Id)
	require.NoError(t, err)
	require.Len(t, timers, 1)

	_, err = s.Wake(run.Id, timers, end)
	require.NoError(t, err)
	claim(t, s, run, end)
	require.NoError(t, s.Commit(second, Change{Phase: done}))
	claim(t, s, run, end, 0)
}

func TestACommitUnderAnOldClaimFails(t *testing.T) {
	dir := t.TempDir()
	old, successor := openStore(t, dir), openStore(t, dir)
	run := submit(t, old, 2, 2)
	claims := claim(t, old, run, noon, 0, 1)
	require.ErrorIs(t, successor.Adopt(run), ErrHeld)

	require.NoError(t, old.held[run.Id].Close())
	require.NoError(t, successor.Adopt(run))
	assert.ErrorIs(t, old.Commit(claims[0], Change{Phase: running}), ErrClaimLost)
	assert.ErrorIs(t, old.Commit(claims[1], Change{Phase: done}), ErrClaimLost)
	assert.NoError(t, successor.Commit(claim(t, successor, run, noon, 0, 1)[0], Change{Phase: running}))
}

func TestOneFailedWriteLeavesItsGroupAlone(t *testing.T) {
	s := openStore(t, t.TempDir())
	run := submit(t, s, 50, 50)
	turn, err := s.Claim(run.Id, noon)
	require.NoError(t, err)
	var writers sync.WaitGroup
	for i, c := range turn.Claims {
		c.epoch += int64(i % 2)
		writers.Go(func() { assert.Equal(t, i%2 == 0, s.Commit(c, Change{Phase: done}) == nil) })
	}
	writers.Wait()
	progress, err := s.Progress(t.Context(), run.Id)
	require.NoError(t, err)
	assert.Equal(t, Progress{Total: 50, Done: 25, Running: 25}, progress)
}

func TestLargeEvidenceStaysOutOfTheJournal(t *testing.T) {
	s := openStore(t, t.TempDir())
	run := submit(t, s, 1, 1)
	note := strings.Repeat("long ", 1000)
	require.NoError(t, s.Commit(claim(t, s, run, noon, 0)[0], Change{Phase: ready, Facts: []*recordv1.Fact{
		{Kind: &recordv1.Fact_AttemptStarted{AttemptStarted: &recordv1.AttemptStarted{}}},
		{Kind: &recordv1.Fact_Sent{Sent: &recordv1.Sent{}}},
		{Kind: &recordv1.Fact_Answered{Answered: &recordv1.Answered{Result: &stepv1.Result{Evidence: &stepv1.Evidence{Notes: []string{note}}}}}},
	}}))
	_, facts, _, err := s.Load(t.Context(), claim(t, s, run, noon, 0)[0])
	require.NoError(t, err)
	assert.Nil(t, facts[2].GetAnswered().Result.Evidence)
	scenario, err := s.Scenario(t.Context(), run.Id, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{note}, scenario.Attempts[0].Steps[0].Tries[0].Result.Evidence.Notes)
}

func TestSecretsAreEncryptedAndThenErased(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir)
	run := submit(t, s, 1, 1)
	require.NoError(t, s.Commit(claim(t, s, run, noon, 0)[0], Change{Phase: ready, Secrets: []string{"hidden treasure"}}))
	files, _ := filepath.Glob(filepath.Join(dir, "stepmesh.db*"))
	for _, file := range files {
		stored, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.False(t, bytes.Contains(stored, []byte("open sesame")) || bytes.Contains(stored, []byte("hidden treasure")), file)
	}

	c := claim(t, s, run, noon, 0)[0]
	_, _, secrets, err := s.Load(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, []string{"hidden treasure"}, secrets)
	unsealed, err := s.Unseal(t.Context(), run.Id)
	require.NoError(t, err)
	assert.Equal(t, "open sesame", unsealed.Parameters["pin"].Value)

	stranger := openStore(t, dir)
	t.Setenv("STEPMESH_KEY", "some other key, and just as long")
	_, err = stranger.Unseal(t.Context(), run.Id)
	require.ErrorContains(t, err, "encrypted with another key")

	require.NoError(t, s.Commit(c, Change{Phase: done}))
	claim(t, s, run, noon)
	var left int
	require.NoError(t, selectOne(t.Context(), s.reader, column(&left), `SELECT count(runs.secrets) + count(scenarios.secrets) FROM runs, scenarios`))
	assert.Zero(t, left)
}

func TestARecordFromANewerVersionIsRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	require.NoError(t, openStore(t, dir).write(func(c *connection) error {
		_, err := c.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
		return err
	}))
	_, err := Open(t.Context(), dir)
	assert.ErrorContains(t, err, "a newer Stepmesh has written it")
}
