//go:build unix

package store_test

import (
	"crypto/rand"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/testbed"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// rig is one empty record, on one of the databases.
type rig struct {
	*testing.T
	*store.Store
	db *database.DB
	at database.Location
	// another returns where there is another empty record of the same kind.
	another func() database.Location
}

var suite = map[string]func(rig){
	"a wait gives up its slot":                         aWaitGivesUpItsSlot,
	"a lent slot goes only to those that have begun":   aLentSlotGoesOnlyToThoseThatHaveBegun,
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
	"a wait for working days counts from now":          overtaking,
	"an exclusive scenario has the environment":        exclusive,
	"rows are kept through waits":                      rowsAreKeptThroughWaits,
	"rows are taken all at once, with the locks":       rowsAreTakenAtOnce,
	"the row that has been free longest is lent":       theOldestRowIsLent,
	"one who needs two rows is not starved":            twoRowsAreNotStarved,
	"a quick scenario passes one that waits for rows":  aQuickBorrowerPasses,
	"a row stays out until it is given back":           aRowStaysOut,
	"a row for single use is used up":                  aRowIsUsedUp,
	"an overrun keeps its rows":                        anOverrunKeepsItsRows,
	"a trial's hold yields its rows":                   aTrialsHoldYieldsItsRows,
	"a row under another name is not lent again":       aRenamedRowIsNotLent,
	"the file changes while rows are lent":             theFileChanges,
	"each copy has the rows of a set that is per copy": copiesAndRows,
	"runs with their own teams share rows":             isolatedRunsShareRows,
	"runs with their own teams queue for rows":         isolatedRunsQueueForRows,
	"runs with their own teams share no lock":          isolatedRunsShareNoLock,
	"overruns and holds count across own teams":        isolatedRunsOverrunAndYield,
	"a run borrows from both kinds of set":             bothKindsOfSet,
	"a load run borrows":                               aLoadRunBorrows,
	"loans outlive retention, and are backed up":       loansOutliveTheirRuns,
	"servers never lend a row twice":                   serversNeverLendARowTwice,
	"a turn that fails lends nothing":                  aFailedTurnLendsNothing,
	"a crowd that waits for one row keeps turns short": aCrowdWaitsForOneRow,
	"a team's queue is in order":                       seats,
	"an overrun keeps its locks after its run":         anOverrunKeepsItsLocks,
	"an overrun keeps its place under a cap":           anOverrunKeepsItsPlace,
	"a seat that expires in a step becomes an overrun": anExpiredSeatBecomesAnOverrun,
	"an overrun stalls only its own copy":              anOverrunStallsItsCopy,
	"a team that joins late gets its hooks once":       lateHooks,
	"a newer engine's scenario is left alone":          leftToNewer,
	"retention keeps failures for the gate":            expiredFailures,
	"retention keeps the versions of failures":         expiredFailuresOfVersions,
	"a wait is cut short once":                         aWaitIsCutShortOnce,
	"a hold keeps its locks, and no slot":              aHoldKeepsItsLocksAndNoSlot,
	"one decision on a hold counts":                    oneDecisionOnAHoldCounts,
	"a late continue is refused":                       aLateContinueIsRefused,
	"nothing is continued beside an overrun":           nothingIsContinuedBesideAnOverrun,
	"with fail-fast nothing begins beside a hold":      failFastWaitsForAHold,
	"a trial's hold yields its locks":                  aTrialsHoldYieldsItsLocks,
	"a trial's hold yields its turn and its copy":      aTrialsHoldYieldsItsTurnAndItsCopy,
	"copies share the scenarios, and not their locks":  copiesShareScenarios,
	"a load run makes its scenarios as they are due":   loadRunsSpawn,
	"notices go in order, and keep their pauses":       noticesGoInOrder,
	"a published run takes each outcome once":          publishedOutcomes,
	"a closed run gives its tally back":                tallyComesBack,
	"a failure is explained again after more spans":    failuresAreKept,
	"a definition may allow its runs to overlap":       overlappingOccurrences,
	"a quarantine is replaced, lifted or runs out":     quarantines,
	"a user sees only their own tokens and sessions":   tokensOfAUser,
	"only a whole trace rules a component out":         onlyAWholeTraceRulesOut,
	"a component stays until three traces lack it":     aComponentStaysUntilThreeWholeTracesLackIt,
	"a trace with a hole rules nothing out":            aTraceWithAHoleRulesNothingOut,
	"spans that a run cannot keep leave a gap":         spansThatARunCannotKeepLeaveAGap,
	"a search of traces waits for late spans":          aSearchWaitsForLateSpans,
	"files keep every revision":                        filesKeepRevisions,
	"the prints of a set-up last for its run":          setUpPrintsLastForTheRun,
	"an occurrence is used once":                       anOccurrenceIsUsedOnce,
	"an invitation is used once":                       anInvitationIsUsedOnce,
	"retention spares what is open or pinned":          retentionSparesRuns,
	"a deleted project leaves nothing":                 deletedProject,
	"a backup comes back whole":                        backupComesBack,
	"a damaged backup restores nothing":                damagedBackup,
	"a record from a newer version is refused":         newerVersion,
	"text that a database could choke on is stored":    oddText,
}

func conform(t *testing.T, locate func(*testing.T) database.Location) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			r := rig{T: t, at: locate(t), another: func() database.Location { return locate(t) }}
			test(r.peer())
		})
	}
}

func TestSQLite(t *testing.T) {
	conform(t, func(t *testing.T) database.Location {
		return database.Location{Dir: filepath.Join(t.TempDir(), "odd ?#% name")}
	})
}

func TestPostgreSQL(t *testing.T) {
	server := testbed.StartPostgreSQL(t)
	conform(t, func(t *testing.T) database.Location {
		return database.Location{Database: server.NewDatabase(t), Lease: time.Minute}
	})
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

const (
	running = recordv1.Phase_PHASE_RUNNING
	waiting = recordv1.Phase_PHASE_WAITING
	ready   = recordv1.Phase_PHASE_READY
	done    = recordv1.Phase_PHASE_DONE
)

// submission has a scenario for each text of tags. One tagged @slow waits a day.
func submission(parallel int, scenarios ...string) runs.Submission {
	sub := runs.Submission{Run: &recordv1.Run{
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

func (r rig) submit(sub runs.Submission) int64 {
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

func (r rig) end(claims ...*queue.Claim) {
	for _, c := range claims {
		require.NoError(r, r.Queue.Commit(c, queue.Change{Phase: done, Ended: &recordv1.Scenario{Status: recordv1.Status_STATUS_PASSED}}))
	}
}

// complete takes a run of one scenario to its close.
func (r rig) complete(run int64) {
	r.end(r.claim(run, 0)...)
	require.True(r, r.turn(run, noon).Finished)
	require.NoError(r, r.Coordinators.Hold(run))
	require.NoError(r, r.Coordinators.CloseRun(run, nil))
}

func (r rig) count(from string) (n int) {
	require.NoError(r, database.SelectOne(r.Context(), r.db.Reader, database.Column(&n), `SELECT count(*) FROM `+from))
	return n
}

func TestSeveralStoresShareOneRecordOnAFakeClock(t *testing.T) {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	synctest.Test(t, func(t *testing.T) {
		r := rig{T: t, at: database.Location{Dir: t.TempDir()}}.peer()
		began := r.Now()
		time.Sleep(24 * time.Hour)
		assert.Equal(t, 24*time.Hour, r.Now().Sub(began))
		serversTakeOver(r)
	})
}
