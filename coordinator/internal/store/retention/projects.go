package retention

import (
	"errors"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// ErrInUse says that a project has a run that must be kept.
var ErrInUse = errors.New("it has a run that is unfinished or pinned")

// DeleteProject deletes all of a project. Its events stay, where a later project of its name cannot read them.
func (s *Retention) DeleteProject(name, by string) error {
	for {
		var ids []int64
		err := s.db.General.Write(func(tx *database.Tx) error {
			err := tx.Require(ErrInUse, `SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM runs WHERE project = $1 AND (closed = 0 OR pinned = 1))`, name)
			if err != nil {
				return err
			}
			ids, err = deletable(tx, `project = $2`, name)
			if err != nil {
				return err
			}
			if len(ids) > 0 {
				return deleteRuns(tx, ids)
			}
			return deleteEmptyProject(tx, name, by)
		})
		if err != nil || len(ids) == 0 {
			return err
		}
	}
}

// projectDeletions removes all of the project in $1 but its runs.
var projectDeletions = []string{
	`DELETE FROM projects WHERE name = $1`,
	`DELETE FROM members WHERE project = $1`,
	`DELETE FROM revisions WHERE project = $1`,
	`DELETE FROM definitions WHERE project = $1`,
	`DELETE FROM quarantines WHERE project = $1`,
	`DELETE FROM expired_failures WHERE project = $1`,
	`DELETE FROM tokens WHERE kind = '` + accounts.Invitation + `' AND subject = $1`,
	`UPDATE loans SET project = project || ' (deleted)' WHERE project = $1`,
	`UPDATE events SET project = project || ' (deleted)' WHERE project = $1`,
}

func deleteEmptyProject(tx *database.Tx, name, by string) error {
	if err := audit.Note(tx, by, "deleted project", name, name); err != nil {
		return err
	}
	for _, statement := range projectDeletions {
		if err := tx.Do(statement, name); err != nil {
			return err
		}
	}
	return blobs.DeleteOrphans(tx)
}
