//go:build unix

package database_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestCoordinatorsLeaveOutTheStepsOfTheDatabasesClockUntilNoRunIsOpen(t *testing.T) {
	t.Parallel()
	// With this path, a function of the test stands in for the server's clock.
	address := testbed.StartPostgreSQL(t).NewDatabase(t) + "?search_path=public,pg_catalog"
	r := rig{T: t, at: database.Location{Database: address, Lease: time.Hour}}.peer()
	require.NoError(t, r.db.General.Exec(`CREATE TABLE lead AS SELECT 0 AS hours`))
	require.NoError(t, r.db.General.Exec(`CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql
		AS 'SELECT pg_catalog.clock_timestamp() + make_interval(hours => hours) FROM lead'`))
	hoursAhead := func(r rig) float64 {
		require.NoError(t, r.db.Renew())
		return time.Until(r.Now()).Round(time.Minute).Hours()
	}
	run := r.submit(1)
	peer := r.peer()
	require.Zero(t, hoursAhead(peer))
	for _, hours := range []int{5, 0, -3, 2} {
		require.NoError(t, r.db.General.Exec(`UPDATE lead SET hours = $1`, hours))
		assert.Zero(t, hoursAhead(r), hours)
		assert.True(t, r.seesAlive(peer), hours)
		assert.Zero(t, hoursAhead(peer), hours)
		assert.Zero(t, hoursAhead(r.peer()), "one that starts after a step to %d", hours)
	}
	require.NoError(t, r.SettleClock(t.Context()))
	assert.Zero(t, hoursAhead(r))

	require.NoError(t, r.db.General.Exec(`UPDATE runs SET closed = 1, finished = $2 WHERE id = $1`, run, r.Now().Add(-time.Hour)))
	require.NoError(t, r.SettleClock(t.Context()))
	assert.Equal(t, []float64{2, 2}, []float64{hoursAhead(r), hoursAhead(peer)})
}

func TestAStepThatOnlyAnotherCoordinatorHasSeenIsDenied(t *testing.T) {
	t.Parallel()
	r := rig{T: t, at: database.Location{Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Hour}}.peer()
	require.NoError(t, r.db.Renew())
	r.db.TrustClock()
	require.NoError(t, r.db.General.Exec(`INSERT INTO settings VALUES ('clock', '3600000000000')`))
	require.NoError(t, r.db.Renew())
	assert.WithinDuration(t, time.Now(), r.Now(), time.Minute)
	assert.Equal(t, 1, r.count(`settings WHERE name = 'clock' AND value = '0'`))
}
