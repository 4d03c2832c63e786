//go:build unix

package store_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
)

func save(path string, base uint32, content string) projects.FileChange {
	return projects.FileChange{Path: path, BaseRevision: base, Text: &content}
}

func (r rig) change(changes ...projects.FileChange) error {
	_, err := r.Files.Change("shop", changes, false, "ada")
	return err
}

func filesKeepRevisions(r rig) {
	require.NoError(r, r.Projects.Create("shop", "ada"))
	require.NoError(r, r.change(save("b.feature", 0, "one"), save("Z.feature", 0, "")))
	require.NoError(r, r.change(save("b.feature", 1, "two")))
	require.NoError(r, r.change(save("b.feature", 1, "two")), "the same change again")
	assert.ErrorIs(r, r.change(save("c.feature", 0, "new"), save("b.feature", 1, "stale")), database.ErrMovedOn)
	assert.ErrorIs(r, r.change(save("b.feature", 0, "over it")), database.ErrTaken)
	assert.ErrorIs(r, r.change(save("z.feature", 0, "in another case")), database.ErrTaken)
	require.NoError(r, r.change(projects.FileChange{Path: "b.feature", BaseRevision: 2, MoveTo: "B.feature"}))
	assert.ErrorIs(r, r.change(save("b.feature", 2, "after the move")), database.ErrMovedOn)

	files, err := r.Files.List(r.Context(), "shop", false, "", 10)
	require.NoError(r, err)
	require.Len(r, files, 2)
	assert.Equal(r, []string{"B.feature", "b.feature", "Z.feature"}, []string{files[0].Path, files[0].MovedFrom, files[1].Path})
	revisions, err := r.Files.Revisions(r.Context(), "shop", "b.feature", 0, 10)
	require.NoError(r, err)
	var texts []string
	for _, revision := range append(revisions, files[0]) {
		text, err := r.Files.Text(r.Context(), revision.Hash)
		require.NoError(r, err)
		texts = append(texts, text)
	}
	assert.Equal(r, []string{"", "two", "one", "two"}, texts)
}

func nightly(revision uint32) projects.Definition {
	return projects.Definition{Name: "nightly", Revision: revision, Spec: []byte("opaque"), NextTime: noon}
}

func anOccurrenceIsUsedOnce(r rig) {
	require.NoError(r, r.Projects.Create("shop", "ada"))
	require.NoError(r, r.Definitions.Save("shop", nightly(0), "ada"))
	assert.ErrorIs(r, r.Definitions.Save("shop", nightly(7), "ada"), database.ErrMovedOn)
	due := func(now time.Time) runs.Submission {
		all, err := r.Definitions.Due(r.Context(), now)
		require.NoError(r, err)
		require.Len(r, all, 1)
		sub := submission(1, "")
		sub.Run.Project = "shop"
		sub.Run.Definition = "nightly"
		sub.Occurrence = all[0]
		all[0].Next = now.Add(time.Hour)
		return sub
	}
	mine := due(noon)
	theirs := due(noon)
	run := r.submit(mine)
	assert.ErrorIs(r, r.peer().Runs.Submit(theirs), database.ErrMovedOn)

	later := due(noon.Add(time.Hour))
	assert.ErrorIs(r, r.Runs.Submit(later), projects.ErrOverlap)
	require.NoError(r, r.Definitions.Skip(later.Occurrence, "overlap", "(schedule)"))
	r.complete(run)
	r.submit(due(noon.Add(2 * time.Hour)))
	assert.Equal(r, 2, r.count("runs"))
}

func overlappingOccurrences(r rig) {
	require.NoError(r, r.Projects.Create("shop", "ada"))
	require.NoError(r, r.Definitions.Save("shop", nightly(0), "ada"))
	for range 2 {
		due, err := r.Definitions.Due(r.Context(), noon.Add(time.Hour))
		require.NoError(r, err)
		assert.Equal(r, "opaque", string(due[0].Definition.Spec))
		sub := submission(1, "")
		sub.Run.Project = "shop"
		sub.Run.Definition = "nightly"
		sub.Occurrence = due[0]
		sub.Occurrence.Next = noon.Add(time.Hour)
		sub.Occurrence.Overlap = true
		r.submit(sub)
	}
	assert.Equal(r, 2, r.count("runs"))
}

func quarantines(r rig) {
	set := func(key, reason string, life time.Duration) {
		require.NoError(r, r.Quarantines.Set("shop", projects.Quarantine{Key: key, Reason: reason, Until: r.Now().Add(life), By: "ada"}))
	}
	set("kept", "flaky", time.Hour)
	set("kept", "still flaky", time.Hour)
	set("lifted", "flaky", time.Hour)
	set("over", "flaky", -time.Hour)
	require.NoError(r, r.Quarantines.Lift("shop", "lifted", "", "ada"))
	assert.ErrorIs(r, r.Quarantines.Lift("other", "kept", "", "ada"), database.ErrNotFound)
	standing, err := r.Quarantines.List(r.Context(), "shop")
	require.NoError(r, err)
	require.Len(r, standing, 1)
	assert.Equal(r, "still flaky", standing[0].Reason)
}
