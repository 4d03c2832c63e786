//go:build unix

package database_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestRetentionGivesRoomBackInAFileOfTheFirstRelease(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "stepmesh.db")
	stored, err := os.ReadFile(filepath.Join(testbed.Root(), "coordinator", "acceptance", "testdata", "0.1.0.db"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, stored, 0o600))
	r := rig{T: t, at: database.Location{Dir: dir}}.peer()
	size := func() (total int64) {
		for _, path := range []string{file, file + "-wal"} {
			info, err := os.Stat(path)
			require.NoError(t, err)
			total += info.Size()
		}
		return total
	}
	entries := r.count(`journal`)
	// The first round rewrites the file, and the second shrinks it bit by bit.
	for range 2 {
		run := r.submit(1)
		require.NoError(t, r.db.General.Exec(`INSERT INTO evidence (run, ordinal, version, fact, data) VALUES ($1, 0, 1, 0, zeroblob(10000000))`, run))
		require.NoError(t, r.db.General.Exec(`UPDATE runs SET closed = 1, finished = 1 WHERE id = $1`, run))
		require.Greater(t, size(), int64(10_000_000))
		require.NoError(t, r.Retention.Expire(t.Context(), time.Unix(1, 0)))
		assert.Less(t, size(), int64(1_000_000))
	}
	assert.Equal(t, entries, r.count(`journal`))
	assert.Equal(t, 1, r.count(`pragma_integrity_check WHERE integrity_check = 'ok'`))
}
