//go:build unix

package record

import (
	"crypto/rand"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/internal/testbed"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// rig is one empty record, on one of the databases.
type rig struct {
	*testing.T
	*Store
	at Location
	// another returns where there is another empty record of the same kind.
	another func() Location
}

var suite = map[string]func(rig){
	"a wait gives up its slot":                         aWaitGivesUpItsSlot,
	"the earliest wait gets the next slot":             theEarliestWaitGetsTheNextSlot,
	"a commit under an old claim fails":                aCommitUnderAnOldClaimFails,
	"servers take over from each other":                serversTakeOver,
	"servers never share a scenario":                   serversNeverShareAScenario,
	"one failed write leaves its group alone":          oneFailedWrite,
	"large evidence stays out of the journal":          largeEvidence,
	"secrets are encrypted and then erased":            secretsAreErased,
	"a request is submitted once":                      aRequestIsSubmittedOnce,
	"locks are held through waits":                     locksAreHeldThroughWaits,
	"locks are taken all at once":                      locksAreTakenAtOnce,
	"runs take turns at a lock":                        runsTakeTurns,
	"an exclusive scenario has the environment":        exclusive,
	"a team's queue is in order":                       seats,
	"an overrun keeps its locks after its run":         anOverrunKeepsItsLocks,
	"an overrun keeps its place under a cap":           anOverrunKeepsItsPlace,
	"a seat that expires in a step becomes an overrun": anExpiredSeatBecomesAnOverrun,
	"an overrun stalls only its own copy":              anOverrunStallsItsCopy,
	"a team that joins late gets its hooks once":       lateHooks,
	"a newer engine's scenario is left alone":          leftToNewer,
	"retention keeps failures for the gate":            expiredFailures,
	"a wait is cut short once":                         aWaitIsCutShortOnce,
	"copies share the scenarios, and not their locks":  copiesShareScenarios,
	"a load run makes its scenarios as they are due":   loadRunsSpawn,
	"notices go in order, and keep their pauses":       noticesGoInOrder,
	"a published run takes each outcome once":          publishedOutcomes,
	"files keep every revision":                        filesKeepRevisions,
	"the prints of a set-up last for its run":          setUpPrintsLastForTheRun,
	"an occurrence is used once":                       anOccurrenceIsUsedOnce,
	"an invitation is used once":                       anInvitationIsUsedOnce,
	"retention spares what is open or pinned":          retention,
	"a deleted project leaves nothing":                 deletedProject,
	"a backup comes back whole":                        backupComesBack,
	"a damaged backup restores nothing":                damagedBackup,
	"a record from a newer version is refused":         newerVersion,
	"text that a database could choke on is stored":    oddText,
}

func conform(t *testing.T, locate func(*testing.T) Location) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			r := rig{T: t, at: locate(t), another: func() Location { return locate(t) }}
			test(r.peer())
		})
	}
}

func TestSQLite(t *testing.T) {
	conform(t, func(t *testing.T) Location { return Location{Dir: filepath.Join(t.TempDir(), "odd ?#% name")} })
}

func TestPostgreSQL(t *testing.T) {
	server := testbed.StartPostgreSQL(t)
	conform(t, func(t *testing.T) Location { return Location{Database: server.NewDatabase(t), Lease: time.Minute} })
}

// peer opens the record as another process would.
func (r rig) peer() rig {
	s, err := Open(r.Context(), r.at)
	require.NoError(r, err)
	r.Cleanup(sync.OnceFunc(func() { _ = s.Close() }))
	r.Store = s
	return r
}

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

// submission has a scenario for each text of tags. One tagged @slow waits a day.
func submission(parallel int, scenarios ...string) Submission {
	sub := Submission{Run: &recordv1.Run{
		Uid: rand.Text(), Environment: "test", Parallel: uint32(parallel), Served: true, Submitted: timestamppb.New(noon),
		Parameters: map[string]*stepv1.Parameter{"pin": {Value: "open sesame", Secret: true}},
	}, Sources: []*recordv1.Source{{Uri: "a.feature", Text: fmt.Sprint(scenarios)}}}
	for i, tags := range scenarios {
		step := &recordv1.Step{Text: "it pays"}
		if strings.Contains(tags, "@slow") {
			step.Wait = &recordv1.Wait{Kind: &recordv1.Wait_After{After: durationpb.New(24 * time.Hour)}}
		}
		sub.Plans = append(sub.Plans, &recordv1.Plan{
			Ordinal: uint32(i), Uri: "a.feature", Line: uint32(i + 1), Stage: recordv1.Stage_STAGE_SCENARIOS, Tags: strings.Fields(tags), Steps: []*recordv1.Step{step},
		})
	}
	return sub
}

func (r rig) submit(sub Submission) int64 {
	require.NoError(r, r.Submit(sub))
	return sub.Run.Id
}

func (r rig) turn(run int64, now time.Time, want ...uint32) Turn {
	r.Helper()
	turn, err := r.Claim(run, math.MaxInt32, now)
	require.NoError(r, err)
	var got []uint32
	for _, c := range turn.Claims {
		got = append(got, c.Ordinal)
	}
	require.Equal(r, want, got)
	return turn
}

func (r rig) claim(run int64, want ...uint32) []*Claim {
	r.Helper()
	return r.turn(run, noon, want...).Claims
}

func (r rig) end(claims ...*Claim) {
	for _, c := range claims {
		require.NoError(r, r.Commit(c, Change{Phase: done, Ended: &recordv1.Scenario{Status: recordv1.Status_STATUS_PASSED}}))
	}
}

// complete takes a run of one scenario to its close.
func (r rig) complete(run int64) {
	r.end(r.claim(run, 0)...)
	require.True(r, r.turn(run, noon).Finished)
	require.NoError(r, r.Hold(run))
	require.NoError(r, r.CloseRun(run, &apiv1.Progress{}))
}

func (r rig) count(from string) (n int) {
	require.NoError(r, selectOne(r.Context(), r.reader, column(&n), `SELECT count(*) FROM `+from))
	return n
}

func TestNoStepOfTheWayReadsAllScenariosOfARun(t *testing.T) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	r := rig{T: t, at: Location{Dir: t.TempDir()}}.peer()
	aWaitGivesUpItsSlot(r)
	_, err := r.Reap(t.Context())
	require.NoError(t, err)
	require.NoError(t, r.commits.write(func(c *connection) error {
		for _, query := range slices.Collect(maps.Keys(c.prepared)) {
			steps, err := selectAll(t.Context(), c, func(detail *string) []any { return []any{new(int), new(int), new(int), detail} },
				"EXPLAIN QUERY PLAN "+query, make([]any, 20)...)
			assert.NoError(t, err)
			assert.NotRegexp(t, `SCAN (scenarios|journal|plans)|scenarios USING PRIMARY KEY \(run=\?\)`, steps, query)
		}
		return nil
	}))
}

func TestPostgreSQLIsOverruledWhereItWouldLoseACommit(t *testing.T) {
	database := testbed.StartPostgreSQL(t).NewDatabase(t) + "?synchronous_commit=off&default_transaction_isolation=serializable"
	r := rig{T: t, at: Location{Database: database, Lease: time.Minute}}.peer()
	var settings string
	require.NoError(t, r.commits.write(func(c *connection) error {
		return selectOne(t.Context(), c, column(&settings), `SELECT concat_ws(', ',
			current_setting('synchronous_commit'), current_setting('transaction_isolation'), current_setting('idle_in_transaction_session_timeout'))`)
	}))
	assert.Equal(t, "on, read committed, 30s", settings)
}

func TestPostgreSQLTakesARunThatItHasNotSampledToBeLarge(t *testing.T) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	r := rig{T: t, at: Location{Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Minute}}.peer()
	for range 3 {
		r.submit(submission(1, make([]string, 1000)...))
	}
	require.NoError(t, r.library.exec(`ANALYZE`))
	for _, table := range []string{"scenarios", "plans"} {
		var plan string
		require.NoError(t, selectOne(t.Context(), r.reader, column(&plan), `EXPLAIN SELECT ordinal FROM `+table+` WHERE run = 4`))
		assert.Regexp(t, `rows=\d{3}`, plan)
	}
}

func TestALostClaimAmongEntriesThatAreAppendedAtOnceFailsAlone(t *testing.T) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	r := rig{T: t, at: Location{Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Minute}}.peer()
	claims := r.claim(r.submit(submission(3, "", "", "")), 0, 1, 2)
	commitTogether := func() []error {
		busy := make(chan bool)
		release := make(chan bool)
		errs := make([]error, len(claims))
		var writers sync.WaitGroup
		writers.Go(func() { _ = r.commits.write(func(*connection) error { close(busy); <-release; return nil }) })
		<-busy
		for i, c := range claims {
			writers.Go(func() { errs[i] = r.Commit(c, Change{Phase: running}) })
		}
		require.Eventually(t, func() bool { return len(r.commits.requests) == len(claims) }, time.Minute, time.Millisecond)
		close(release)
		writers.Wait()
		return errs
	}
	assert.Equal(t, []error{nil, nil, nil}, commitTogether())
	require.NoError(t, r.decisions.exec(`UPDATE scenarios SET epoch = epoch + 1 WHERE ordinal = 1`))
	assert.Equal(t, []error{nil, ErrClaimLost, nil}, commitTogether())
	assert.Equal(t, []int{5, 1}, []int{r.count(`journal`), r.count(`journal WHERE ordinal = 1`)})
}
