//go:build unix

package record

import (
	"bytes"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func save(path string, base uint32, text string) *apiv1.FileChange {
	return &apiv1.FileChange{Path: path, BaseRevision: base, Change: &apiv1.FileChange_Text{Text: text}}
}

func (r rig) change(changes ...*apiv1.FileChange) error {
	_, err := r.ChangeFiles(&apiv1.ChangeFilesRequest{Project: "shop", Changes: changes}, "ada")
	return err
}

func filesKeepRevisions(r rig) {
	require.NoError(r, r.CreateProject("shop", "ada"))
	require.NoError(r, r.change(save("b.feature", 0, "one"), save("Z.feature", 0, "")))
	require.NoError(r, r.change(save("b.feature", 1, "two")))
	require.NoError(r, r.change(save("b.feature", 1, "two")), "the same change again")
	assert.ErrorIs(r, r.change(save("c.feature", 0, "new"), save("b.feature", 1, "stale")), ErrMovedOn)
	assert.ErrorIs(r, r.change(save("b.feature", 0, "over it")), ErrTaken)
	assert.ErrorIs(r, r.change(save("z.feature", 0, "in another case")), ErrTaken)
	require.NoError(r, r.change(&apiv1.FileChange{Path: "b.feature", BaseRevision: 2, Change: &apiv1.FileChange_MoveTo{MoveTo: "B.feature"}}))
	assert.ErrorIs(r, r.change(save("b.feature", 2, "after the move")), ErrMovedOn)

	files, err := r.Files(r.Context(), "shop", false, "", 10)
	require.NoError(r, err)
	require.Len(r, files, 2)
	assert.Equal(r, []string{"B.feature", "b.feature", "Z.feature"}, []string{files[0].Path, files[0].MovedFrom, files[1].Path})
	revisions, err := r.Revisions(r.Context(), "shop", "b.feature", 0, 10)
	require.NoError(r, err)
	var texts []string
	for _, revision := range append(revisions, files[0]) {
		text, err := r.Text(r.Context(), revision)
		require.NoError(r, err)
		texts = append(texts, text)
	}
	assert.Equal(r, []string{"", "two", "one", "two"}, texts)
}

func anOccurrenceIsUsedOnce(r rig) {
	require.NoError(r, r.CreateProject("shop", "ada"))
	require.NoError(r, r.SaveDefinition("shop", &apiv1.Definition{Name: "nightly"}, noon, "ada"))
	assert.ErrorIs(r, r.SaveDefinition("shop", &apiv1.Definition{Name: "nightly", Revision: 7}, noon, "ada"), ErrMovedOn)
	due := func(now time.Time) Submission {
		all, err := r.Due(r.Context(), now)
		require.NoError(r, err)
		require.Len(r, all, 1)
		sub := submission(1, "")
		sub.Run.Project = "shop"
		sub.Run.Definition = "nightly"
		sub.Occurrence = all[0]
		all[0].Next = now.Add(time.Hour)
		return sub
	}
	mine, theirs := due(noon), due(noon)
	run := r.submit(mine)
	assert.ErrorIs(r, r.peer().Submit(theirs), ErrMovedOn)

	later := due(noon.Add(time.Hour))
	assert.ErrorIs(r, r.Submit(later), ErrOverlap)
	require.NoError(r, r.Skip(later.Occurrence, "overlap", "(schedule)"))
	r.complete(run)
	r.submit(due(noon.Add(2 * time.Hour)))
	assert.Equal(r, 2, r.count("runs"))
}

func anInvitationIsUsedOnce(r rig) {
	invite := func(hash, kind, by, subject string, life time.Duration) {
		require.NoError(r, r.AddToken(&Token{Hash: hash, Kind: kind, Person: by, Subject: subject, Role: apiv1.Role_ROLE_MEMBER, Expires: time.Now().Add(life)}))
	}
	invite("first", SetUp, "", "", time.Hour)
	invite("second", SetUp, "", "", time.Hour)
	require.NoError(r, r.Join("first", Newcomer{Name: "ada", Password: "x"}))
	assert.ErrorIs(r, r.Join("second", Newcomer{Name: "eve", Password: "x"}), ErrNotFound)
	assert.ErrorIs(r, r.UpdateUser(&apiv1.UpdateUserRequest{Name: "ada", Disabled: new(true)}, "ada"), ErrLast)

	require.NoError(r, r.CreateProject("shop", "ada"))
	invite("shop", Invitation, "ada", "shop", time.Hour)
	invite("old", Invitation, "ada", "shop", -time.Second)
	assert.ErrorIs(r, r.Join("old", Newcomer{Name: "bo", Password: "x"}), ErrNotFound)
	assert.ErrorIs(r, r.Join("shop", Newcomer{Name: "ada", Password: "y"}), ErrTaken)
	require.NoError(r, r.Join("shop", Newcomer{Name: "bo", Password: "x"}))
	assert.ErrorIs(r, r.Join("shop", Newcomer{Name: "cy", Password: "x"}), ErrNotFound)

	invite("way back", Invitation, "bo", "shop", time.Hour)
	require.NoError(r, r.SetMember("shop", "bo", 0, "ada"))
	assert.ErrorIs(r, r.Join("way back", Newcomer{Name: "bo"}), ErrNotFound)
	assert.ErrorIs(r, r.SetMember("shop", "ada", apiv1.Role_ROLE_VIEWER, "ada"), ErrLast)
}

func withManifest(r rig, version string) Submission {
	m, err := registry.NewManifest(&stepv1.Manifest{Team: "bank", Version: version})
	require.NoError(r, err)
	sub := submission(1, "@"+version)
	sub.Manifests = []*registry.Manifest{m}
	return sub
}

func retention(r rig) {
	old := r.submit(withManifest(r, "1"))
	pinned := r.submit(withManifest(r, "2"))
	open := r.submit(withManifest(r, "3"))
	r.complete(old)
	r.complete(pinned)
	require.NoError(r, r.Pin(pinned, true, "ada"))
	require.NoError(r, r.Expire(r.Context(), noon))
	require.Equal(r, 3, r.count("runs"))

	require.NoError(r, r.Expire(r.Context(), noon.Add(time.Second)))
	kept, err := r.Runs(r.Context(), RunFilter{}, 0, 10)
	require.NoError(r, err)
	assert.Equal(r, []int64{open, pinned}, kept)
	assert.Equal(r, 4, r.count("blobs"))
	for _, table := range runTables {
		assert.Zero(r, r.count(table+" WHERE run = 1"), table)
	}
}

func deletedProject(r rig) {
	require.NoError(r, r.CreateProject("shop", "ada"))
	require.NoError(r, r.change(save("a.feature", 0, "text")))
	sub := submission(1, "")
	sub.Run.Project = "shop"
	run := r.submit(sub)
	require.ErrorIs(r, r.DeleteProject("shop", "ada"), ErrInUse)
	r.complete(run)
	require.NoError(r, r.DeleteProject("shop", "ada"))

	require.NoError(r, r.CreateProject("shop", "eve"))
	events, err := r.Events(r.Context(), "shop", 0, 10)
	require.NoError(r, err)
	assert.Len(r, events, 1)
	assert.Zero(r, r.count("runs")+r.count("revisions")+r.count("blobs"))
}

func backupComesBack(r rig) {
	require.NoError(r, r.CreateProject("shop", "ada"))
	require.NoError(r, r.change(save("a.feature", 0, "")))
	require.NoError(r, r.SaveDefinition("shop", &apiv1.Definition{Name: "nightly"}, noon, "ada"))
	r.complete(r.submit(withManifest(r, "1")))
	open := r.submit(submission(1, "", ""))
	require.NoError(r, r.Commit(r.claim(open, 0)[0], Change{
		Phase: waiting, WakeAt: noon, Secrets: &engine.Secrets{Values: []string{"s"}}, Facts: answered(&stepv1.Evidence{Notes: []string{string(make([]byte, 3<<20))}}),
	}))
	before, err := r.Scenario(r.Context(), open, 0)
	require.NoError(r, err)
	_, err = Restore(r.Context(), r.at, bytes.NewReader(r.backup()), false)
	require.ErrorContains(r, err, "not empty")

	restore := func(at Location, carryOn bool) rig {
		unfinished, err := Restore(r.Context(), at, bytes.NewReader(r.backup()), carryOn)
		require.NoError(r, err)
		require.Equal(r, []int64{open}, unfinished)
		return rig{T: r.T, at: at}.peer()
	}
	for _, at := range []Location{r.another(), {Dir: r.TempDir()}} {
		moved := restore(at, true)
		for _, table := range backedUp {
			assert.Equal(r, r.count(table), moved.count(table), table)
		}
		after, err := moved.Scenario(r.Context(), open, 0)
		require.NoError(r, err)
		assert.True(r, proto.Equal(before, after))
		moved.claim(open, 1)
		assert.Equal(r, open+1, moved.submit(submission(1, "")))
	}

	recovered := restore(r.another(), false)
	assert.True(r, recovered.turn(open, noon).Finished)
	for ordinal := range uint32(2) {
		scenario, err := recovered.Scenario(r.Context(), open, ordinal)
		require.NoError(r, err)
		assert.Equal(r, recordv1.Status_STATUS_OUTCOME_UNKNOWN, scenario.Status)
		assert.Contains(r, view.Decisive(scenario.Attempts[0]).Message, "restored from a backup")
	}
	assert.Equal(r, 1, recovered.count("definitions WHERE next_time = 0"))

	// A table that a later migration adds must be backed up too.
	tables := `sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`
	if r.Shared() {
		tables = `pg_tables WHERE schemaname = current_schema()`
	}
	assert.Equal(r, len(backedUp)+len([]string{"coordinators", "settings", formatTable}), r.count(tables))
}

func damagedBackup(r rig) {
	r.submit(submission(1, ""))
	whole := r.backup()
	at := r.another()
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	for _, backup := range [][]byte{whole[:len(whole)-20], flipped, []byte("Feature: no backup"), nil} {
		_, err := Restore(r.Context(), at, bytes.NewReader(backup), true)
		require.Error(r, err)
		assert.Regexp(r, "damaged or cut short|not a backup", err.Error())
	}
	_, err := Restore(r.Context(), at, bytes.NewReader(whole), true)
	assert.NoError(r, err)
}

func newerVersion(r rig) {
	require.NoError(r, r.library.exec(`INSERT INTO `+formatTable+` (version_id, is_applied) VALUES (999, true)`))
	_, err := Open(r.Context(), r.at)
	assert.ErrorContains(r, err, "a newer Stepmesh has written it (format 999")
	_, err = Restore(r.Context(), r.another(), bytes.NewReader(r.backup()), false)
	assert.ErrorContains(r, err, "a newer Stepmesh has written it (format 999")
}
