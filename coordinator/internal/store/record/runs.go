package record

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
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Run returns a run, without the values of its secret parameters, and with the credentials in the others hidden.
func (s *Store) Run(ctx context.Context, id int64) (*recordv1.Run, error) {
	return selectRun(ctx, s.reader, id)
}

func selectRun(ctx context.Context, from source, id int64) (*recordv1.Run, error) {
	run := &recordv1.Run{}
	var cancelled sql.NullString
	var finished, began *timestamppb.Timestamp
	var pinned bool
	err := selectOne(ctx, from, []any{message{run}, stamp(&finished), &cancelled, &pinned, stamp(&began)}, `SELECT spec, finished, cancelled, pinned, load_began FROM runs WHERE id = $1`, id)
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

// Unseal returns a run with the values of its secret parameters, for executing it.
func (s *Store) Unseal(ctx context.Context, id int64) (*recordv1.Run, error) {
	run, err := s.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	var sealed []byte
	var secrets map[string]string
	if err := selectOne(ctx, s.reader, column(&sealed), `SELECT secrets FROM runs WHERE id = $1`, id); err != nil {
		return nil, err
	}
	if err := s.vault.Open(sealed, &secrets); err != nil {
		return nil, err
	}
	for name, value := range secrets {
		run.Parameters[name].Value = value
	}
	return run, nil
}

// RunFilter picks runs. What it leaves empty picks all.
type RunFilter struct {
	// Project may point at "", for the runs that were started with no server.
	Project *string
	// Person picks the runs of the projects that a user is in.
	Person                  string
	Team, Label, Definition string
	Unfinished, NoTrials    bool
}

// Runs returns the ids of up to n runs, newest first. Unless before is 0 they are older than that run.
func (s *Store) Runs(ctx context.Context, f RunFilter, before int64, n int) ([]int64, error) {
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
	where(f.Team != "", `id IN (SELECT run FROM marks WHERE mark = ?)`, teamMark(f.Team))
	where(f.Label != "", `id IN (SELECT run FROM marks WHERE mark = ?)`, labelMark(f.Label))
	where(f.Definition != "", `definition = ?`, f.Definition)
	where(f.NoTrials, `(trial = ? OR load IS NOT NULL)`, false)
	if f.Unfinished {
		conditions = append(conditions, `closed = 0 AND finished IS NULL`)
	}
	return selectAll(ctx, s.reader, column[int64], `SELECT id FROM runs WHERE `+strings.Join(conditions, " AND ")+` ORDER BY id DESC LIMIT $1`, args...)
}

// Teams returns the names of the teams whose steps or hooks a run was planned with.
func (s *Store) Teams(ctx context.Context, run int64) ([]string, error) {
	return selectAll(ctx, s.reader, column[string], `SELECT substr(mark, 6) FROM marks WHERE run = $1 AND mark LIKE 'team:%' ORDER BY mark`, run)
}

// Sources returns the files that a run was frozen with.
func (s *Store) Sources(ctx context.Context, run int64) ([]*recordv1.Source, error) {
	return selectAll(ctx, s.reader, fresh(func(source *recordv1.Source) []any { return []any{&source.Uri, &source.Text, &source.Gherkin} }),
		`SELECT uri, written.data, COALESCE(made.data, '') FROM sources JOIN blobs written ON written.hash = sources.hash
		LEFT JOIN blobs made ON made.hash = sources.gherkin WHERE run = $1 ORDER BY position`, run)
}

// SourceText returns the text of one of them.
func (s *Store) SourceText(ctx context.Context, run int64, uri string) (string, error) {
	texts, err := selectAll(ctx, s.reader, column[string], `SELECT data FROM sources JOIN blobs ON blobs.hash = sources.hash WHERE run = $1 AND uri = $2`, run, uri)
	return cmp.Or(texts...), err
}

// Cancel marks an unfinished run as cancelled. Its next claim acts on that.
func (s *Store) Cancel(run int64, by string) error {
	return s.decisions.write(func(c *connection) error {
		changed, err := c.exec(`UPDATE runs SET cancelled = $2 WHERE id = $1 AND finished IS NULL AND cancelled IS NULL`, run, by)
		if err != nil || changed == 0 {
			return err
		}
		return s.noteRun(c, run, by, "cancelled run")
	})
}

// AddReplacedTeams notes that other instances have taken the place of some teams of an unfinished run.
func (s *Store) AddReplacedTeams(id int64, teams []string) error {
	return s.library.write(func(c *connection) error {
		run := &recordv1.Run{}
		err := selectOne(context.Background(), c, []any{message{run}}, `SELECT spec FROM runs WHERE id = $1`, id)
		if err != nil {
			return err
		}
		all := slices.Concat(run.GetLaunch().GetReplacedTeams(), teams)
		run.Launch.ReplacedTeams = slices.Compact(slices.Sorted(slices.Values(all)))
		spec, err := proto.Marshal(run)
		if err != nil {
			return err
		}
		return c.do(`UPDATE runs SET spec = $2, variant = $3 WHERE id = $1 AND finished IS NULL`, id, spec, verdict.SetupOf(run).Variant)
	})
}

// Pin says whether a run must be kept.
func (s *Store) Pin(run int64, pinned bool, by string) error {
	return s.library.write(func(c *connection) error {
		if err := c.must(ErrNotFound, `UPDATE runs SET pinned = $2 WHERE id = $1`, run, pinned); err != nil {
			return err
		}
		return s.noteRun(c, run, by, map[bool]string{true: "pinned run", false: "unpinned run"}[pinned])
	})
}

// CloseRun notes that nothing is left to do for a finished run that this process holds.
func (s *Store) CloseRun(run int64, progress *apiv1.Progress) error {
	tally, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, progress)
	if err != nil {
		return err
	}
	return s.decisions.write(func(c *connection) error {
		if err := c.must(ErrHeld, `UPDATE runs SET closed = 1, tally = $3 WHERE id = $1 AND holder = $2`, run, s.id, tally); err != nil {
			return err
		}
		// Nobody takes spans for it any more, unless it is served.
		return c.do(`DELETE FROM prints WHERE run IN (SELECT id FROM runs WHERE id = $1 AND served = 0)`, run)
	})
}
