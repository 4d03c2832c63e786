package record

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// MaxFiles bounds the files of one project.
const MaxFiles = 10_000

// ErrMovedOn says that somebody else has changed what a change was based on.
var ErrMovedOn = errors.New("somebody has changed it meanwhile")

const revisionColumns = `path, number, author, time, hash, hash = '',
	CASE WHEN hash = '' THEN '' ELSE moved END, CASE WHEN hash = '' THEN moved ELSE '' END, pushed`

var revisionFields = fresh(func(r *apiv1.Revision) []any {
	return []any{&r.Path, &r.Number, &r.Author, stamp(&r.Time), &r.Hash, &r.Deleted, &r.MovedFrom, &r.MovedTo, &r.Pushed}
})

// Files returns the latest revisions of up to n files that exist, or that are deleted, whose paths come after one.
func (s *Store) Files(ctx context.Context, project string, deleted bool, after string, n int) ([]*apiv1.Revision, error) {
	return selectAll(ctx, s.reader, revisionFields, `SELECT `+revisionColumns+` FROM revisions
		WHERE project = $1 AND latest = 1 AND (hash = '') = ($2 = 1) AND path > $3 ORDER BY path LIMIT $4`, project, deleted, after, n)
}

// Revisions returns up to n revisions of a file, newest first. Unless upTo is 0 they start at that one.
func (s *Store) Revisions(ctx context.Context, project, path string, upTo uint32, n int) ([]*apiv1.Revision, error) {
	if upTo == 0 || upTo > math.MaxInt32 {
		upTo = math.MaxInt32
	}
	return selectAll(ctx, s.reader, revisionFields, `SELECT `+revisionColumns+` FROM revisions
		WHERE project = $1 AND path = $2 AND number <= $3 ORDER BY number DESC LIMIT $4`, project, path, upTo, n)
}

// Text returns the text of a revision. That of a deletion is empty.
func (s *Store) Text(ctx context.Context, r *apiv1.Revision) (text string, err error) {
	if !r.GetDeleted() {
		err = selectOne(ctx, s.reader, column(&text), `SELECT data FROM blobs WHERE hash = $1`, r.GetHash())
	}
	return text, err
}

// ChangeFiles makes all of the changes or none. Each has a text, a deletion or a move.
func (s *Store) ChangeFiles(request *apiv1.ChangeFilesRequest, by string) (revisions []*apiv1.Revision, err error) {
	project := request.GetProject()
	err = s.library.write(func(c *connection) error {
		revisions = nil
		if err := checkProject(c, project); err != nil {
			return err
		}
		for _, change := range request.GetChanges() {
			r, err := (&editor{s, c, project, by, request.GetPushed()}).change(change)
			if err != nil {
				return fmt.Errorf("%s: %w", change.GetPath(), err)
			}
			revisions = append(revisions, r)
		}
		return c.require(fmt.Errorf("a project may have %d files: %w", MaxFiles, ErrTooMany),
			`SELECT 1 WHERE (SELECT count(*) FROM revisions WHERE project = $1 AND latest = 1 AND hash <> '') <= $2`, project, MaxFiles)
	})
	return revisions, err
}

type editor struct {
	store       *Store
	c           *connection
	project, by string
	pushed      bool
}

// present returns a path's latest revision. One that never existed counts as deleted.
func (e *editor) present(path string) (r *apiv1.Revision, err error) {
	err = selectOne(context.Background(), e.c, revisionFields(&r), `SELECT `+revisionColumns+` FROM revisions WHERE project = $1 AND path = $2 AND latest = 1`, e.project, path)
	if errors.Is(err, ErrNotFound) {
		return &apiv1.Revision{Path: path, Deleted: true}, nil
	}
	return r, err
}

func (e *editor) change(change *apiv1.FileChange) (*apiv1.Revision, error) {
	present, err := e.present(change.GetPath())
	hash := ""
	if _, saves := change.GetChange().(*apiv1.FileChange_Text); saves && err == nil {
		hash, err = insertText(e.c, change.GetText())
	}
	moves := change.GetMoveTo() != ""
	switch {
	case err != nil:
		return nil, err
	// A change that is sent twice finds its work done.
	case hash == present.GetHash() && !moves:
		return present, e.confirm(present)
	case present.GetDeleted() && (moves || change.GetBaseRevision() != 0 && change.GetBaseRevision() != present.GetNumber()):
		return nil, fmt.Errorf("%w: it has been deleted or moved", ErrMovedOn)
	case !present.GetDeleted() && change.GetBaseRevision() == 0:
		return nil, ErrTaken
	case !present.GetDeleted() && change.GetBaseRevision() != present.GetNumber():
		return nil, fmt.Errorf("%w: %s saved revision %d", ErrMovedOn, present.GetAuthor(), present.GetNumber())
	case moves:
		return e.move(present, change.GetMoveTo())
	case hash == "":
		return e.add(present, "", "", "deleted file")
	}
	return e.add(present, hash, "", "saved file")
}

// confirm notes that a checkout has a revision too.
func (e *editor) confirm(r *apiv1.Revision) error {
	if !e.pushed || r.GetPushed() {
		return nil
	}
	r.Pushed = true
	return e.c.do(`UPDATE revisions SET pushed = 1 WHERE project = $1 AND path = $2 AND latest = 1`, e.project, r.GetPath())
}

func (e *editor) move(from *apiv1.Revision, path string) (*apiv1.Revision, error) {
	target, err := e.present(path)
	if err == nil && !target.GetDeleted() {
		err = fmt.Errorf("%s: %w", path, ErrTaken)
	}
	if err == nil {
		_, err = e.add(from, "", path, "moved")
	}
	if err != nil {
		return nil, err
	}
	return e.add(target, from.GetHash(), from.GetPath(), "moved it to")
}

func (e *editor) add(before *apiv1.Revision, hash, moved, action string) (*apiv1.Revision, error) {
	now := e.store.Now()
	path := before.GetPath()
	r := &apiv1.Revision{Path: path, Number: before.GetNumber() + 1, Author: e.by, Time: timestamppb.New(now), Hash: hash, Deleted: hash == "", MovedFrom: moved, Pushed: e.pushed}
	return r, firstError(
		func() error { return e.checkCase(before) },
		func() error {
			return e.c.do(`UPDATE revisions SET latest = 0 WHERE project = $1 AND path = $2 AND latest = 1`, e.project, path)
		},
		func() error {
			return e.c.do(`INSERT INTO revisions (project, path, folded, number, latest, hash, author, time, moved, pushed)
				VALUES ($1, $2, $3, $4, 1, $5, $6, $7, $8, $9)`,
				e.project, path, strings.ToLower(path), r.GetNumber(), hash, e.by, now, moved, e.pushed)
		},
		func() error { return e.store.note(e.c, e.by, action, e.project, path) })
}

// checkCase refuses a new file that a pull to Windows or macOS would write over another.
func (e *editor) checkCase(before *apiv1.Revision) error {
	if !before.GetDeleted() {
		return nil
	}
	return e.c.require(fmt.Errorf("%w, in another letter case", ErrTaken),
		`SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM revisions WHERE project = $1 AND folded = $2 AND latest = 1 AND hash <> '')`, e.project, strings.ToLower(before.GetPath()))
}
