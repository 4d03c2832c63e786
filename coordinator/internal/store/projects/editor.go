package projects

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// editor makes one person's changes to a project's files, in one transaction.
type editor struct {
	tx          *database.Tx
	project, by string
	pushed      bool
}

// latest returns a path's latest revision. One that never existed counts as deleted.
func (e editor) latest(path string) (Revision, error) {
	var r Revision
	err := database.SelectOne(context.Background(), e.tx, revisionFields(&r),
		`SELECT `+revisionColumns+` FROM revisions WHERE project = $1 AND path = $2 AND latest = 1`, e.project, path)
	if errors.Is(err, database.ErrNotFound) {
		return Revision{Path: path, Deleted: true}, nil
	}
	return r, err
}

func (e editor) apply(change FileChange) (Revision, error) {
	latest, err := e.latest(change.Path)
	if err != nil {
		return Revision{}, err
	}
	hash := ""
	if change.Text != nil {
		hash, err = blobs.InsertText(e.tx, *change.Text)
		if err != nil {
			return Revision{}, err
		}
	}
	if hash == latest.Hash && change.MoveTo == "" {
		// A change that is sent twice finds its work done.
		return e.confirm(latest)
	}
	if err := checkBase(change, latest); err != nil {
		return Revision{}, err
	}
	switch {
	case change.MoveTo != "":
		return e.move(latest, change.MoveTo)
	case hash == "":
		return e.add(latest, "", "", "deleted file")
	}
	return e.add(latest, hash, "", "saved file")
}

// checkBase refuses a change that was not made to the latest revision.
func checkBase(change FileChange, latest Revision) error {
	isNew := change.BaseRevision == 0
	stale := !isNew && change.BaseRevision != latest.Number
	if latest.Deleted {
		if stale || change.MoveTo != "" {
			return fmt.Errorf("%w: it has been deleted or moved", database.ErrMovedOn)
		}
		return nil
	}
	if isNew {
		return database.ErrTaken
	}
	if stale {
		return fmt.Errorf("%w: %s saved revision %d", database.ErrMovedOn, latest.Author, latest.Number)
	}
	return nil
}

// confirm notes that a checkout has a revision too.
func (e editor) confirm(r Revision) (Revision, error) {
	if !e.pushed || r.Pushed {
		return r, nil
	}
	r.Pushed = true
	err := e.tx.Do(`UPDATE revisions SET pushed = 1 WHERE project = $1 AND path = $2 AND latest = 1`, e.project, r.Path)
	return r, err
}

func (e editor) move(from Revision, path string) (Revision, error) {
	target, err := e.latest(path)
	if err != nil {
		return Revision{}, err
	}
	if !target.Deleted {
		return Revision{}, fmt.Errorf("%s: %w", path, database.ErrTaken)
	}
	if _, err := e.add(from, "", path, "moved"); err != nil {
		return Revision{}, err
	}
	return e.add(target, from.Hash, from.Path, "moved it to")
}

// add stores the revision after one. moved is where the file came from, or for a deletion where it went.
func (e editor) add(before Revision, hash, moved, action string) (Revision, error) {
	if err := e.checkCase(before); err != nil {
		return Revision{}, err
	}
	r := Revision{
		Path: before.Path, Number: before.Number + 1, Author: e.by, Time: e.tx.Now(),
		Hash: hash, Deleted: hash == "", MovedFrom: moved, Pushed: e.pushed,
	}
	if err := e.tx.Do(`UPDATE revisions SET latest = 0 WHERE project = $1 AND path = $2 AND latest = 1`, e.project, r.Path); err != nil {
		return Revision{}, err
	}
	err := e.tx.Do(`INSERT INTO revisions (project, path, folded, number, latest, hash, author, time, moved, pushed)
		VALUES ($1, $2, $3, $4, 1, $5, $6, $7, $8, $9)`,
		e.project, r.Path, strings.ToLower(r.Path), r.Number, hash, e.by, r.Time, moved, e.pushed)
	if err != nil {
		return Revision{}, err
	}
	if err := audit.Note(e.tx, e.by, action, e.project, r.Path); err != nil {
		return Revision{}, err
	}
	return r, nil
}

// checkCase refuses a new file that a pull to Windows or macOS would write over another.
func (e editor) checkCase(before Revision) error {
	if !before.Deleted {
		return nil
	}
	return e.tx.Require(fmt.Errorf("%w, in another letter case", database.ErrTaken),
		`SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM revisions WHERE project = $1 AND folded = $2 AND latest = 1 AND hash <> '')`, e.project, strings.ToLower(before.Path))
}
