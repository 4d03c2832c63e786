//go:build unix

package database_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

// behindProxy opens a record through a proxy, and also directly, with a lease that never runs out.
func behindProxy(t *testing.T, lease time.Duration) (r, direct rig, proxy *testbed.Proxy) {
	server := testbed.StartPostgreSQL(t)
	address := server.NewDatabase(t)
	direct = rig{T: t, at: database.Location{Database: address, Lease: time.Hour}}.peer()
	proxy = testbed.StartProxy(t, server.Address())
	r = rig{T: t, at: database.Location{Database: strings.Replace(address, server.Address(), proxy.Address(), 1), Lease: lease}}.peer()
	return r, direct, proxy
}

func (r rig) eventually(reached func() bool) {
	r.Helper()
	require.Eventually(r, reached, time.Minute, 20*time.Millisecond)
}

func (r rig) isReady() bool { return r.Ready(r.Context()) == nil }

func (r rig) seesAlive(other rig) bool {
	alive, err := r.db.Alive(r.Context(), r.db.Reader, other.ID())
	require.NoError(r, err)
	return alive
}

const addSetting = `INSERT INTO settings (name, value) VALUES ($1, '')`

func TestASilentWriteFailsAndItsLocksAreFreed(t *testing.T) {
	t.Parallel()
	r, direct, proxy := behindProxy(t, 2*time.Second)
	err := r.db.Decisions.Write(func(tx *database.Tx) error {
		// Only the coordinator can now end the transaction.
		require.NoError(t, tx.Do(`SET idle_in_transaction_session_timeout = 0`))
		proxy.Silence()
		return tx.Do(addSetting, "lost")
	})
	require.True(t, database.Unavailable(err), err)
	require.NoError(t, direct.db.Decisions.Exec(addSetting, "other"))
	r.eventually(r.isReady)
	assert.Zero(t, r.count(`settings WHERE name = 'lost'`))

	proxy.Silence()
	r.eventually(r.isReady)
	proxy.Silence()
	r.eventually(func() bool { return r.db.General.Exec(addSetting, "later") == nil })
}

func TestAPeerThatWentSilentInsideAStatementLosesItsLock(t *testing.T) {
	t.Parallel()
	r, direct, _ := behindProxy(t, 2*time.Second)
	peer, err := pgconn.Connect(t.Context(), direct.at.Database+"?application_name=stepmesh%20peer%20format%20999")
	require.NoError(t, err)
	defer peer.Close(t.Context())
	require.NoError(t, peer.Exec(t.Context(), "BEGIN; "+database.DecisionsLock).Close())
	// The server now waits for rows that never come.
	peer.Frontend().Send(&pgproto3.Query{String: `COPY settings FROM STDIN`})
	require.NoError(t, peer.Frontend().Flush())
	r.eventually(func() bool { return r.db.Decisions.Exec(addSetting, "next") == nil })
}

func TestAStatementThatTheServerWorksOnOutlastsTheLease(t *testing.T) {
	t.Parallel()
	r, _, _ := behindProxy(t, 2*time.Second)
	require.NoError(t, r.db.General.Exec(`SELECT pg_sleep(3)`))
}

func TestFullARunOfHalfAMillionScenariosIsStoredUnderAShortLease(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("only with STEPMESH_FULL=1")
	}
	r, _, _ := behindProxy(t, 3*time.Second)
	require.NoError(t, r.Coordinators.Serve(true))
	run := r.submit(500_000)
	require.NoError(t, r.Runs.Cancel(run, "ada"))
	assert.True(t, r.turn(run, noon).Finished)
}

func TestACoordinatorThatCannotCommitLetsItsLeaseRunOut(t *testing.T) {
	t.Parallel()
	r, direct, _ := behindProxy(t, time.Second)
	r.eventually(func() bool { return r.Coordinators.Serve(true) == nil })
	// Reads and the lease's own row are not held up by this.
	require.NoError(t, direct.db.General.Write(func(tx *database.Tx) error {
		require.NoError(t, tx.Do(`LOCK TABLE journal`))
		go func() { _ = r.db.Commits.Exec(`DELETE FROM journal`) }()
		r.eventually(func() bool { return !r.isReady() && !direct.seesAlive(r) })
		return nil
	}))
	r.eventually(func() bool { return r.isReady() && direct.seesAlive(r) })
}

func TestAFailoverLeadsAwayFromTheDemotedServer(t *testing.T) {
	t.Parallel()
	r, direct, proxy := behindProxy(t, time.Minute)
	require.NoError(t, r.db.General.Exec(addSetting, "before"))
	require.True(t, r.isReady())
	promoted := testbed.FailOver(t, direct.at.Database)
	require.True(t, database.Unavailable(r.db.General.Exec(addSetting, "refused")))
	require.False(t, r.isReady())

	proxy.Redirect(promoted.Address())
	r.eventually(r.isReady)
	require.NoError(t, r.db.General.Exec(addSetting, "after"))
	assert.Equal(t, 2, r.count(`settings`), "reads have moved too")

	// A URL may also name both servers.
	both := direct
	both.at.Database = strings.Replace(direct.at.Database, "/test", ","+promoted.Address()+"/test", 1)
	assert.Equal(t, 2, both.peer().count(`settings`))
	standby := direct
	standby.at.Database += "?target_session_attrs=any"
	assert.Equal(t, 1, standby.peer().count(`settings`))
}
