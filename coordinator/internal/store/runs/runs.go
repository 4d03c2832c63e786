// Package runs stores a run with all that it is frozen with, and reads it back. What happens
// to its scenarios afterwards is written by package queue, and read by package journal.
package runs

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Runs keeps the runs.
type Runs struct{ db *database.DB }

// New returns those in a database.
func New(db *database.DB) *Runs { return &Runs{db} }

// Get returns a run, without the values of its secret parameters, and with the credentials in the others hidden.
func (r *Runs) Get(ctx context.Context, id int64) (*recordv1.Run, error) {
	return Read(ctx, r.db.Reader, id)
}

// Read is [Runs.Get] for the other parts of the store, which may be inside a transaction.
func Read(ctx context.Context, from database.Source, id int64) (*recordv1.Run, error) {
	run := &recordv1.Run{}
	var cancelled sql.NullString
	var finished, began *timestamppb.Timestamp
	var pinned bool
	err := database.SelectOne(ctx, from, []any{database.Message(run), database.Timestamp(&finished), &cancelled, &pinned, database.Timestamp(&began)}, `SELECT spec, finished, cancelled, pinned, load_began FROM runs WHERE id = $1`, id)
	if err != nil {
		return nil, fmt.Errorf("run %d: %w", id, err)
	}
	run.Pinned = pinned
	run.CancelledBy = cancelled.String
	run.Cancelled = cancelled.Valid
	run.Finished = finished
	run.Id = id
	run.SealedParameters = nil
	if run.GetLoad() != nil {
		run.Load.Began = began
	}
	return run, nil
}

// Filter picks runs. What it leaves empty picks all.
type Filter struct {
	// Project may point at "", for the runs that were started with no server.
	Project *string
	// Person picks the runs of the projects that a user is in.
	Person                  string
	Team, Label, Definition string
	Unfinished, NoTrials    bool
}

// List returns the ids of up to n runs, newest first. Unless before is 0 they are older than that run.
func (r *Runs) List(ctx context.Context, f Filter, before int64, n int) ([]int64, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	conditions := []string{"id < $2"}
	args := []any{n, before}
	where := func(wanted bool, condition string, arg any) {
		if wanted {
			args = append(args, arg)
			conditions = append(conditions, strings.ReplaceAll(condition, "?", "$"+strconv.Itoa(len(args))))
		}
	}
	where(f.Project != nil, `project = ?`, f.Project)
	where(f.Person != "", `project IN (SELECT project FROM members WHERE person = ?)`, f.Person)
	where(f.Team != "", `id IN (SELECT run FROM marks WHERE mark = ?)`, TeamMark(f.Team))
	where(f.Label != "", `id IN (SELECT run FROM marks WHERE mark = ?)`, labelMark(f.Label))
	where(f.Definition != "", `definition = ?`, f.Definition)
	where(f.NoTrials, `(trial = ? OR load IS NOT NULL)`, false)
	if f.Unfinished {
		conditions = append(conditions, `closed = 0 AND finished IS NULL`)
	}
	return database.SelectAll(ctx, r.db.Reader, database.Column[int64], `SELECT id FROM runs WHERE `+strings.Join(conditions, " AND ")+` ORDER BY id DESC LIMIT $1`, args...)
}

// Teams returns the names of the teams whose steps or hooks a run was planned with.
func (r *Runs) Teams(ctx context.Context, run int64) ([]string, error) {
	return database.SelectAll(ctx, r.db.Reader, database.Column[string], `SELECT substr(mark, 6) FROM marks WHERE run = $1 AND mark LIKE 'team:%' ORDER BY mark`, run)
}

// Sources returns the files that a run was frozen with.
func (r *Runs) Sources(ctx context.Context, run int64) ([]*recordv1.Source, error) {
	return database.SelectAll(ctx, r.db.Reader, database.Pointers(func(source *recordv1.Source) []any { return []any{&source.Uri, &source.Text, &source.Gherkin} }),
		`SELECT uri, written.data, COALESCE(made.data, '') FROM sources JOIN blobs written ON written.hash = sources.hash
		LEFT JOIN blobs made ON made.hash = sources.gherkin WHERE run = $1 ORDER BY position`, run)
}

// SourceText returns the text of one of them. It is empty if there is no such file.
func (r *Runs) SourceText(ctx context.Context, run int64, uri string) (string, error) {
	texts, err := database.SelectAll(ctx, r.db.Reader, database.Column[string], `SELECT data FROM sources JOIN blobs ON blobs.hash = sources.hash WHERE run = $1 AND uri = $2`, run, uri)
	if err != nil {
		return "", err
	}
	return cmp.Or(texts...), nil
}

// Cancel marks an unfinished run as cancelled. Its next claim acts on that.
func (r *Runs) Cancel(run int64, by string) error {
	return r.db.Decisions.Write(func(tx *database.Tx) error {
		changed, err := tx.Exec(`UPDATE runs SET cancelled = $2 WHERE id = $1 AND finished IS NULL AND cancelled IS NULL`, run, by)
		if err != nil || changed == 0 {
			return err
		}
		return audit.NoteRun(tx, run, by, "cancelled run")
	})
}

// AddReplacedTeams notes that other instances have taken the place of some teams of an unfinished run.
func (r *Runs) AddReplacedTeams(id int64, teams []string) error {
	return r.db.General.Write(func(tx *database.Tx) error {
		run := &recordv1.Run{}
		err := database.SelectOne(context.Background(), tx, []any{database.Message(run)}, `SELECT spec FROM runs WHERE id = $1`, id)
		if err != nil {
			return err
		}
		all := slices.Concat(run.GetLaunch().GetReplacedTeams(), teams)
		run.Launch.ReplacedTeams = slices.Compact(slices.Sorted(slices.Values(all)))
		spec, err := proto.Marshal(run)
		if err != nil {
			return err
		}
		return tx.Do(`UPDATE runs SET spec = $2, variant = $3 WHERE id = $1 AND finished IS NULL`, id, spec, verdict.SetupOf(run).Variant)
	})
}

// Pin says whether a run must be kept.
func (r *Runs) Pin(run int64, pinned bool, by string) error {
	action := "unpinned run"
	if pinned {
		action = "pinned run"
	}
	return r.db.General.Write(func(tx *database.Tx) error {
		if err := tx.Must(database.ErrNotFound, `UPDATE runs SET pinned = $2 WHERE id = $1`, run, pinned); err != nil {
			return err
		}
		return audit.NoteRun(tx, run, by, action)
	})
}
