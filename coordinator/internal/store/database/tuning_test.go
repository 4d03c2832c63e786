//go:build unix

package database_test

import (
	"crypto/rand"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/testbed"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// What both databases must do alike is tested in package store. These tests are about what only one of them does.

type rig struct {
	*testing.T
	*store.Store
	db *database.DB
	at database.Location
}

// peer opens the record as another process would.
func (r rig) peer() rig {
	db, err := database.Open(r.Context(), r.at)
	require.NoError(r, err)
	r.Cleanup(sync.OnceFunc(func() { _ = db.Close() }))
	r.Store = store.New(db)
	r.db = db
	return r
}

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

const running = recordv1.Phase_PHASE_RUNNING

// submit stores a served run, which has as many slots as scenarios.
func (r rig) submit(scenarios uint32) int64 {
	sub := runs.Submission{Run: &recordv1.Run{Uid: rand.Text(), Parallel: scenarios, Served: true}}
	for ordinal := range scenarios {
		sub.Plans = append(sub.Plans, &recordv1.Plan{Ordinal: ordinal, Stage: recordv1.Stage_STAGE_SCENARIOS})
	}
	require.NoError(r, r.Runs.Submit(sub))
	return sub.Run.Id
}

func (r rig) turn(run int64, now time.Time, want ...uint32) queue.Turn {
	r.Helper()
	turn, err := r.Queue.Claim(run, math.MaxInt32, now)
	require.NoError(r, err)
	var got []uint32
	for _, c := range turn.Claims {
		got = append(got, c.Ordinal)
	}
	require.Equal(r, want, got)
	return turn
}

func (r rig) claim(run int64, want ...uint32) []*queue.Claim {
	r.Helper()
	return r.turn(run, noon, want...).Claims
}

func (r rig) count(from string) (n int) {
	require.NoError(r, database.SelectOne(r.Context(), r.db.Reader, database.Column(&n), `SELECT count(*) FROM `+from))
	return n
}

// waitAndEnd takes a scenario through a wait to its end.
func (r rig) waitAndEnd() {
	run := r.submit(1)
	claim := r.claim(run, 0)[0]
	r.claim(run)
	require.NoError(r, r.Queue.Commit(claim, queue.Change{Phase: recordv1.Phase_PHASE_WAITING, WakeAt: noon}))
	for _, now := range []time.Time{noon.Add(-time.Second), noon} {
		_, _, err := r.Waits.Wake([]queue.Timer{claim.Timer(noon)}, now)
		require.NoError(r, err)
	}
	require.NoError(r, r.Queue.Commit(r.claim(run, 0)[0], queue.Change{Phase: recordv1.Phase_PHASE_DONE}))
	require.True(r, r.turn(run, noon).Finished)
}

// waitBesideAHold takes a turn of a trial with --fail-fast that is held.
func (r rig) waitBesideAHold() {
	run := &recordv1.Run{Uid: rand.Text(), Parallel: 1, Served: true, Trial: true, FailFast: true}
	require.NoError(r, r.Runs.Submit(runs.Submission{Run: run, Plans: []*recordv1.Plan{{Stage: recordv1.Stage_STAGE_SCENARIOS}}}))
	require.NoError(r, r.Queue.Commit(r.claim(run.Id, 0)[0], queue.Change{Phase: recordv1.Phase_PHASE_WAITING, WakeAt: noon, Hold: 1}))
	require.True(r, r.turn(run.Id, noon).Holding)
}

func TestNoStepOfTheWayReadsAllScenariosOfARun(t *testing.T) {
	r := rig{T: t, at: database.Location{Dir: t.TempDir()}}.peer()
	r.waitAndEnd()
	r.waitBesideAHold()
	_, err := r.Coordinators.Reap(t.Context())
	require.NoError(t, err)
	require.NoError(t, r.db.Commits.Write(func(tx *database.Tx) error {
		for _, query := range tx.Statements() {
			steps, err := database.SelectAll(t.Context(), tx, func(detail *string) []any { return []any{new(int), new(int), new(int), detail} },
				"EXPLAIN QUERY PLAN "+query, make([]any, 20)...)
			assert.NoError(t, err)
			assert.NotRegexp(t, `SCAN (scenarios|journal|plans)|scenarios USING PRIMARY KEY \(run=\?\)`, steps, query)
		}
		return nil
	}))
}

func TestPostgreSQLIsOverruledWhereItWouldLoseACommit(t *testing.T) {
	address := testbed.StartPostgreSQL(t).NewDatabase(t) + "?synchronous_commit=off&default_transaction_isolation=serializable"
	r := rig{T: t, at: database.Location{Database: address, Lease: time.Minute}}.peer()
	var settings string
	require.NoError(t, r.db.Commits.Write(func(tx *database.Tx) error {
		return database.SelectOne(t.Context(), tx, database.Column(&settings), `SELECT concat_ws(', ',
			current_setting('synchronous_commit'), current_setting('transaction_isolation'), current_setting('idle_in_transaction_session_timeout'))`)
	}))
	assert.Equal(t, "on, read committed, 30s", settings)
}

func TestPostgreSQLTakesARunThatItHasNotSampledToBeLarge(t *testing.T) {
	r := rig{T: t, at: database.Location{Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Minute}}.peer()
	for range 3 {
		r.submit(1000)
	}
	require.NoError(t, r.db.General.Exec(`ANALYZE`))
	for _, table := range []string{"scenarios", "plans"} {
		var plan string
		require.NoError(t, database.SelectOne(t.Context(), r.db.Reader, database.Column(&plan), `EXPLAIN SELECT ordinal FROM `+table+` WHERE run = 4`))
		assert.Regexp(t, `rows=\d{3}`, plan)
	}
}

func TestALostClaimAmongEntriesThatAreAppendedAtOnceFailsAlone(t *testing.T) {
	r := rig{T: t, at: database.Location{Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Minute}}.peer()
	claims := r.claim(r.submit(3), 0, 1, 2)
	commitTogether := func() []error {
		busy := make(chan bool)
		release := make(chan bool)
		errs := make([]error, len(claims))
		var writers sync.WaitGroup
		writers.Go(func() { _ = r.db.Commits.Write(func(*database.Tx) error { close(busy); <-release; return nil }) })
		<-busy
		for i, c := range claims {
			writers.Go(func() { errs[i] = r.Queue.Commit(c, queue.Change{Phase: running}) })
		}
		require.Eventually(t, func() bool { return r.db.Commits.Pending() == len(claims) }, time.Minute, time.Millisecond)
		close(release)
		writers.Wait()
		return errs
	}
	assert.Equal(t, []error{nil, nil, nil}, commitTogether())
	require.NoError(t, r.db.Decisions.Exec(`UPDATE scenarios SET epoch = epoch + 1 WHERE ordinal = 1`))
	assert.Equal(t, []error{nil, queue.ErrClaimLost, nil}, commitTogether())
	assert.Equal(t, []int{5, 1}, []int{r.count(`journal`), r.count(`journal WHERE ordinal = 1`)})
}

func TestALeaseRunsOutOnTheDatabasesClockAndAPausedTransactionIsEnded(t *testing.T) {
	server := testbed.StartPostgreSQL(t)
	paused := rig{T: t, at: database.Location{Database: server.NewDatabase(t), Lease: time.Second}}.peer()
	other := paused
	other.at.Lease = time.Minute
	other = other.peer()
	require.NoError(t, paused.Coordinators.Serve(true))
	run := other.submit(1)
	turn, err := paused.Queue.Claim(run, 1, noon)
	// A slow machine may overrun so short a lease by itself.
	for database.Unavailable(err) {
		turn, err = paused.Queue.Claim(run, 1, noon)
	}
	require.NoError(t, err)

	paused.db.StopRenewing()
	inside := make(chan struct{})
	resume := make(chan struct{})
	result := make(chan error)
	go func() {
		result <- paused.db.Decisions.Write(func(*database.Tx) error { close(inside); <-resume; return nil })
	}()
	<-inside
	require.Eventually(t, func() bool { n, _ := other.Coordinators.Reap(t.Context()); return n == 1 }, time.Minute, 50*time.Millisecond)
	close(resume)
	assert.True(t, database.Unavailable(<-result))
	assert.ErrorIs(t, paused.Queue.Commit(turn.Claims[0], queue.Change{Phase: running}), queue.ErrClaimLost)

	server.Crash(func() {
		assert.True(t, database.Unavailable(other.Ping(t.Context())))
		assert.True(t, database.Unavailable(other.Runs.Cancel(run, "ada")))
	})
	other.claim(run, 0)
}
