//go:build unix

package store_test

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/backup"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func (r rig) backUp() []byte {
	var written bytes.Buffer
	require.NoError(r, r.Backup(r.Context(), &written))
	return written.Bytes()
}

// restore closes each run that it gives up with the number of its scenarios that are done, as its tally.
func restore(ctx context.Context, at database.Location, from io.Reader, carryOn bool) ([]int64, error) {
	return backup.Restore(ctx, at, from, carryOn, func(p queue.Progress) ([]byte, error) {
		var ended uint32
		for _, count := range p.Counts {
			if count.Phase == done {
				ended += count.N
			}
		}
		return fmt.Append(nil, ended), nil
	})
}

func backupComesBack(r rig) {
	require.NoError(r, r.Projects.Create("shop", "ada"))
	require.NoError(r, r.change(save("a.feature", 0, "")))
	require.NoError(r, r.Definitions.Save("shop", nightly(0), "ada"))
	r.complete(r.submit(withManifest(r, "1")))
	open := r.submit(submission(1, "", ""))
	require.NoError(r, r.Queue.Commit(r.claim(open, 0)[0], queue.Change{
		Phase: waiting, WakeAt: noon, Secrets: &engine.Secrets{Values: []string{"s"}}, Facts: answered(&stepv1.Evidence{Notes: []string{string(make([]byte, 3<<20))}}),
	}))
	before, err := r.Journal.Scenario(r.Context(), open, 0)
	require.NoError(r, err)
	_, err = restore(r.Context(), r.at, bytes.NewReader(r.backUp()), false)
	require.ErrorContains(r, err, "not empty")

	restored := func(at database.Location, carryOn bool) rig {
		unfinished, err := restore(r.Context(), at, bytes.NewReader(r.backUp()), carryOn)
		require.NoError(r, err)
		require.Equal(r, []int64{open}, unfinished)
		return rig{T: r.T, at: at}.peer()
	}
	for _, at := range []database.Location{r.another(), {Dir: r.TempDir()}} {
		moved := restored(at, true)
		for _, table := range backup.Tables {
			assert.Equal(r, r.count(table), moved.count(table), table)
		}
		after, err := moved.Journal.Scenario(r.Context(), open, 0)
		require.NoError(r, err)
		assert.True(r, proto.Equal(before, after))
		moved.claim(open, 1)
		assert.Equal(r, open+1, moved.submit(submission(1, "")))
	}

	recovered := restored(r.another(), false)
	assert.True(r, recovered.turn(open, noon).Finished)
	for ordinal := range uint32(2) {
		scenario, err := recovered.Journal.Scenario(r.Context(), open, ordinal)
		require.NoError(r, err)
		assert.Equal(r, recordv1.Status_STATUS_OUTCOME_UNKNOWN, scenario.Status)
		assert.Contains(r, view.Decisive(scenario.Attempts[0]).Message, "restored from a backup")
	}
	progress, err := recovered.Queue.Progress(r.Context(), open)
	require.NoError(r, err)
	assert.Equal(r, "2", string(progress.Tally))
	assert.Equal(r, 1, recovered.count("definitions WHERE next_time = 0"))

	// A table that a later migration adds must be backed up too.
	tables := `sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`
	if r.Shared() {
		tables = `pg_tables WHERE schemaname = current_schema()`
	}
	assert.Equal(r, len(backup.Tables)+len([]string{"coordinators", "settings", "receivers", "refusals", "adoptions", database.FormatTable}), r.count(tables))
}

func damagedBackup(r rig) {
	r.submit(submission(1, ""))
	whole := r.backUp()
	at := r.another()
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	for _, damaged := range [][]byte{whole[:len(whole)-20], flipped, []byte("Feature: no backup"), nil} {
		_, err := restore(r.Context(), at, bytes.NewReader(damaged), true)
		require.Error(r, err)
		assert.Regexp(r, "damaged or cut short|not a backup", err.Error())
	}
	_, err := restore(r.Context(), at, bytes.NewReader(whole), true)
	assert.NoError(r, err)
}

func newerVersion(r rig) {
	require.NoError(r, r.db.General.Exec(`INSERT INTO `+database.FormatTable+` (version_id, is_applied) VALUES (999, true)`))
	_, err := store.Open(r.Context(), r.at)
	assert.ErrorContains(r, err, "a newer Stepmesh has written it (format 999")
	_, err = restore(r.Context(), r.another(), bytes.NewReader(r.backUp()), false)
	assert.ErrorContains(r, err, "a newer Stepmesh has written it (format 999")
}
