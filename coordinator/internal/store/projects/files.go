package projects

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// MaxFiles bounds the files of one project.
const MaxFiles = 10_000

// Revision is one state of a file.
type Revision struct {
	Path string
	// Number counts up for each path, through deletions too.
	Number uint32
	Author string
	Time   time.Time
	// Hash is that of the text. It is empty for a deletion.
	Hash    string
	Deleted bool
	// MovedTo is for a deletion that was a move.
	MovedFrom, MovedTo string
	// Pushed says that a checkout has this text too.
	Pushed bool
}

const revisionColumns = `path, number, author, time, hash, hash = '',
	CASE WHEN hash = '' THEN '' ELSE moved END, CASE WHEN hash = '' THEN moved ELSE '' END, pushed`

func revisionFields(r *Revision) []any {
	return []any{&r.Path, &r.Number, &r.Author, database.Time(&r.Time), &r.Hash, &r.Deleted, &r.MovedFrom, &r.MovedTo, &r.Pushed}
}

// Files keeps every revision of the projects' files.
type Files struct{ db *database.DB }

// NewFiles returns those in a database.
func NewFiles(db *database.DB) *Files { return &Files{db} }

// List returns the latest revisions of up to n files that exist, or that are deleted, whose paths come after one.
func (f *Files) List(ctx context.Context, project string, deleted bool, after string, n int) ([]Revision, error) {
	return database.SelectAll(ctx, f.db.Reader, revisionFields, `SELECT `+revisionColumns+` FROM revisions
		WHERE project = $1 AND latest = 1 AND (hash = '') = ($2 = 1) AND path > $3 ORDER BY path LIMIT $4`, project, deleted, after, n)
}

// Revisions returns up to n revisions of a file, newest first. Unless upTo is 0 they start at that one.
func (f *Files) Revisions(ctx context.Context, project, path string, upTo uint32, n int) ([]Revision, error) {
	if upTo == 0 || upTo > math.MaxInt32 {
		upTo = math.MaxInt32
	}
	return database.SelectAll(ctx, f.db.Reader, revisionFields, `SELECT `+revisionColumns+` FROM revisions
		WHERE project = $1 AND path = $2 AND number <= $3 ORDER BY number DESC LIMIT $4`, project, path, upTo, n)
}

// Text returns the text with the hash of a revision. That of a deletion is empty.
func (f *Files) Text(ctx context.Context, hash string) (string, error) {
	if hash == "" {
		return "", nil
	}
	var content string
	err := database.SelectOne(ctx, f.db.Reader, database.Column(&content), `SELECT data FROM blobs WHERE hash = $1`, hash)
	return content, err
}

// FileChange saves a file if it has a Text, moves it if it has a MoveTo, and otherwise deletes it.
type FileChange struct {
	Path string
	// BaseRevision is the one that the change was made to, or 0 for a file that does not exist.
	BaseRevision uint32
	Text         *string
	MoveTo       string
}

// Change makes all of the changes or none. pushed says that they come from a checkout.
func (f *Files) Change(project string, changes []FileChange, pushed bool, by string) ([]Revision, error) {
	var revisions []Revision
	err := f.db.General.Write(func(tx *database.Tx) error {
		revisions = nil
		if err := Check(tx, project); err != nil {
			return err
		}
		e := editor{tx: tx, project: project, by: by, pushed: pushed}
		for _, change := range changes {
			r, err := e.apply(change)
			if err != nil {
				return fmt.Errorf("%s: %w", change.Path, err)
			}
			revisions = append(revisions, r)
		}
		return tx.Require(fmt.Errorf("a project may have %d files: %w", MaxFiles, database.ErrTooMany),
			`SELECT 1 WHERE (SELECT count(*) FROM revisions WHERE project = $1 AND latest = 1 AND hash <> '') <= $2`, project, MaxFiles)
	})
	if err != nil {
		return nil, err
	}
	return revisions, nil
}
