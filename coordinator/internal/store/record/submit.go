package record

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Submission is all that a run is frozen with.
type Submission struct {
	Run       *recordv1.Run
	Sources   []*recordv1.Source
	Manifests []*registry.Manifest
	Plans     []*recordv1.Plan
	// Request, if it has a key, makes the submission happen at most once.
	Request Request
	// Occurrence, unless it is nil, is used up by the submission.
	Occurrence *Occurrence
}

// Request is an idempotency key, with a hash of what it came with.
type Request struct{ Key, Hash string }

var (
	// ErrRepeated says that the request has a run already.
	ErrRepeated = errors.New("the request has been made before")
	// ErrKeyReused says that an idempotency key came with another request before.
	ErrKeyReused = errors.New("the idempotency key was used for a different request")
)

// Requested returns the run of a request, or [ErrNotFound].
func (s *Store) Requested(ctx context.Context, project string, r Request) (int64, error) {
	return requested(ctx, s.reader, project, r)
}

func requested(ctx context.Context, from source, project string, r Request) (run int64, err error) {
	var hash string
	err = selectOne(ctx, from, []any{&run, &hash}, `SELECT id, request_hash FROM runs WHERE project = $1 AND request_key = $2`, project, r.Key)
	if err == nil && hash != r.Hash {
		return 0, ErrKeyReused
	}
	return run, err
}

// Submit stores a run and sets its id, also with [ErrRepeated]. This process holds a run that is not served.
func (s *Store) Submit(sub Submission) error {
	f, err := s.freeze(sub)
	if err == nil {
		// This comes first, so that no resume ever sees the run without a live holder.
		err = s.presence.enter(s.serving.Load())
	}
	if err != nil {
		return err
	}
	return s.library.write(func(c *connection) error {
		if err := sub.admit(c); err != nil {
			return err
		}
		return s.insertRun(c, f)
	})
}

func (sub Submission) admit(c *connection) (err error) {
	project := sub.Run.GetProject()
	if sub.Request.Key != "" {
		sub.Run.Id, err = requested(context.Background(), c, project, sub.Request)
		if err == nil {
			return ErrRepeated
		}
		if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	if project != "" {
		if err := checkProject(c, project); err != nil {
			return err
		}
	}
	if sub.Occurrence != nil {
		return sub.Occurrence.use(c, "")
	}
	return nil
}

// frozen is a submission that is ready to be stored. The rows of its scenarios lack the run's id, in their first column.
type frozen struct {
	Submission
	spec, secrets, load []byte
	scenarios           [][]any
	marks               map[string]bool
	locking             bool
}

func (s *Store) freeze(sub Submission) (f *frozen, err error) {
	f = &frozen{Submission: sub, marks: map[string]bool{}}
	run := proto.CloneOf(sub.Run)
	f.secrets, err = s.sealParameters(run)
	if err != nil {
		return nil, err
	}
	for _, m := range sub.Manifests {
		run.ManifestHashes = append(run.ManifestHashes, manifestKey(m))
		f.marks["manifest:"+manifestKey(m)] = true
	}
	for key, value := range run.GetLabels() {
		f.marks[labelMark(key+"="+value)] = true
	}
	for _, p := range sub.Plans {
		f.add(p)
	}
	if run.GetLoad() != nil {
		f.scenarios = f.templates(run.GetLoad())
		f.load, err = proto.Marshal(run.GetLoad())
		if err != nil {
			return nil, err
		}
	}
	f.spec, err = proto.Marshal(run)
	return f, err
}

func teamMark(team string) string   { return "team:" + team }
func labelMark(label string) string { return "label:" + label }

func (f *frozen) add(p *recordv1.Plan) {
	for _, team := range plan.Teams(p.GetSteps()) {
		f.marks[teamMark(team)] = true
	}
	locks := plan.LocksOf(p)
	f.locking = f.locking || locks != ""
	f.scenarios = append(f.scenarios, []any{nil, p.GetOrdinal(), p.GetStage(), queued, locks, p.GetQuarantine() != nil, p.GetCopy()})
}

// insertPlans encodes a few at a time, so that a large run is not in memory twice.
func (s *Store) insertPlans(c *connection, run *recordv1.Run, plans []*recordv1.Plan) error {
	for some := range slices.Chunk(plans, 1000) {
		var rows [][]any
		for _, p := range some {
			encoded, encodeErr := proto.Marshal(p)
			waits, err := plan.Waiting(p, run.GetSubmitted().AsTime(), run.GetTimeZone())
			err = errors.Join(err, encodeErr)
			if err != nil {
				return fmt.Errorf("%s: %w", plan.Place(p), err)
			}
			rows = append(rows, []any{
				run.GetId(), p.GetOrdinal(), p.GetKey(), p.GetUri(), p.GetLine(), p.GetFeature(), p.GetName(),
				"," + strings.Join(plan.Teams(p.GetSteps()), ",") + ",", plan.Length(p.GetSteps()), waits, encoded,
			})
		}
		if err := c.insert(`plans (run, ordinal, key, uri, line, feature, name, teams, steps, waits, plan)`, s.batch, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) insertRun(c *connection, f *frozen) error {
	run := f.Run
	holder := s.id
	scope := f.Run.GetEnvironment()
	if run.GetIsolated() {
		scope = isolated + run.GetUid()
	}
	if run.GetServed() || run.GetPublished() {
		holder = ""
	}
	err := selectOne(context.Background(), c, column(&run.Id),
		`INSERT INTO runs (uid, project, environment, definition, request_key, request_hash, served, holder, locking, stage, parallel, spec, secrets, trial, scope, copies, published, load, variant)
		VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19) RETURNING id`,
		run.GetUid(), run.GetProject(), run.GetEnvironment(), run.GetDefinition(), f.Request.Key, f.Request.Hash, run.GetServed(), holder,
		f.locking, recordv1.Stage_STAGE_SET_UP, run.GetParallel(), f.spec, f.secrets, run.GetTrial() || f.load != nil, scope, run.GetCopies(), run.GetPublished(), f.load,
		verdict.SetupOf(run).Variant)
	if err != nil {
		return err
	}
	var marks [][]any
	for _, mark := range slices.Sorted(maps.Keys(f.marks)) {
		marks = append(marks, []any{run.GetId(), mark})
	}
	for _, row := range f.scenarios {
		row[0] = run.GetId()
	}
	return firstError(
		func() error { return insertInputs(c, f.Submission) },
		func() error { return c.insert(`marks (run, mark)`, s.batch, marks) },
		func() error { return s.insertPlans(c, run, f.Plans) },
		func() error {
			return c.insert(`scenarios (run, ordinal, stage, phase, locks, quarantined, copy)`, s.batch, f.scenarios)
		},
		func() error { return s.noteRun(c, run.GetId(), run.GetStartedBy(), "started run") })
}

func insertInputs(c *connection, sub Submission) error {
	for _, m := range sub.Manifests {
		if err := insertManifest(c, m); err != nil {
			return err
		}
	}
	for i, source := range sub.Sources {
		hash, err := insertText(c, source.GetText())
		var gherkin any
		if err == nil && source.GetGherkin() != "" {
			gherkin, err = insertText(c, source.GetGherkin())
		}
		if err == nil {
			err = c.do(`INSERT INTO sources (run, position, uri, hash, gherkin) VALUES ($1, $2, $3, $4, $5)`, sub.Run.GetId(), i, source.GetUri(), hash, gherkin)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
