package runs

import (
	"context"
	"errors"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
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
	Occurrence *projects.Occurrence
}

// Request is an idempotency key, with a hash of what it came with.
type Request struct{ Key, Hash string }

var (
	// ErrRepeated says that the request has a run already.
	ErrRepeated = errors.New("the request has been made before")
	// ErrKeyReused says that an idempotency key came with another request before.
	ErrKeyReused = errors.New("the idempotency key was used for a different request")
)

// Requested returns the run of a request, or [database.ErrNotFound].
func (r *Runs) Requested(ctx context.Context, project string, request Request) (int64, error) {
	return requested(ctx, r.db.Reader, project, request)
}

func requested(ctx context.Context, from database.Source, project string, request Request) (int64, error) {
	var run int64
	var hash string
	if err := database.SelectOne(ctx, from, []any{&run, &hash}, `SELECT id, request_hash FROM runs WHERE project = $1 AND request_key = $2`, project, request.Key); err != nil {
		return 0, err
	}
	if hash != request.Hash {
		return 0, ErrKeyReused
	}
	return run, nil
}

// Submit stores a run and sets its id, also with [ErrRepeated]. This process holds a run that is not served.
func (r *Runs) Submit(sub Submission) error {
	f, err := r.freeze(sub)
	if err != nil {
		return err
	}
	// This comes first, so that no resume ever sees the run without a live holder.
	if err := r.db.Enter(); err != nil {
		return err
	}
	return r.db.General.Write(func(tx *database.Tx) error {
		if err := sub.admit(tx); err != nil {
			return err
		}
		if err := r.insertRun(tx, f); err != nil {
			return err
		}
		if err := insertInputs(tx, sub); err != nil {
			return err
		}
		if err := f.insertScenarios(tx); err != nil {
			return err
		}
		return audit.NoteRun(tx, sub.Run.GetId(), sub.Run.GetStartedBy(), "started run")
	})
}

func (sub Submission) admit(tx *database.Tx) (err error) {
	project := sub.Run.GetProject()
	if sub.Request.Key != "" {
		sub.Run.Id, err = requested(context.Background(), tx, project, sub.Request)
		if err == nil {
			return ErrRepeated
		}
		if !errors.Is(err, database.ErrNotFound) {
			return err
		}
	}
	if project != "" {
		if err := projects.Check(tx, project); err != nil {
			return err
		}
	}
	if sub.Occurrence != nil {
		return sub.Occurrence.Use(tx)
	}
	return nil
}

// IsolatedScope starts the scope of a run that has started all of its teams. No environment has such a name.
const IsolatedScope = "run "

// insertRun sets the run's id.
func (r *Runs) insertRun(tx *database.Tx, f *frozen) error {
	run := f.Run
	scope := run.GetEnvironment()
	if run.GetIsolated() {
		scope = IsolatedScope + run.GetUid()
	}
	holder := r.db.ID()
	if run.GetServed() || run.GetPublished() {
		holder = ""
	}
	outsideHistory := run.GetTrial() || f.load != nil
	return database.SelectOne(context.Background(), tx, database.Column(&run.Id),
		`INSERT INTO runs (uid, project, environment, definition, request_key, request_hash, served, holder, locking, stage, parallel, spec, secrets, trial, scope, copies, published, load, variant)
		VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19) RETURNING id`,
		run.GetUid(), run.GetProject(), run.GetEnvironment(), run.GetDefinition(), f.Request.Key, f.Request.Hash, run.GetServed(), holder,
		f.locking, recordv1.Stage_STAGE_SET_UP, run.GetParallel(), f.spec, f.secrets, outsideHistory, scope, run.GetCopies(), run.GetPublished(), f.load,
		verdict.SetupOf(run).Variant)
}

func insertInputs(tx *database.Tx, sub Submission) error {
	for _, m := range sub.Manifests {
		if err := blobs.InsertManifest(tx, m); err != nil {
			return err
		}
	}
	for position, source := range sub.Sources {
		if err := insertSource(tx, sub.Run.GetId(), position, source); err != nil {
			return err
		}
	}
	return nil
}

func insertSource(tx *database.Tx, run int64, position int, source *recordv1.Source) error {
	hash, err := blobs.InsertText(tx, source.GetText())
	if err != nil {
		return err
	}
	var gherkin any
	if source.GetGherkin() != "" {
		gherkin, err = blobs.InsertText(tx, source.GetGherkin())
		if err != nil {
			return err
		}
	}
	return tx.Do(`INSERT INTO sources (run, position, uri, hash, gherkin) VALUES ($1, $2, $3, $4, $5)`, run, position, source.GetUri(), hash, gherkin)
}
