package record

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Submission is all that a run is frozen with.
type Submission struct {
	Run       *recordv1.Run
	Sources   []*recordv1.Source
	Manifests []*registry.Manifest
	Plans     []*recordv1.Plan
}

// Submit stores a run, sets its id, and holds it for this process.
func (s *Store) Submit(sub Submission) error {
	spec, secrets, err := s.freeze(sub)
	if err != nil {
		return err
	}
	// The lock comes first, so that no resume ever sees the run without an owner.
	lock, err := s.lock(sub.Run.GetUid())
	if err != nil {
		return err
	}
	err = s.write(func(c *connection) error {
		err := selectOne(context.Background(), c, column(&sub.Run.Id),
			`INSERT INTO runs (uid, environment, stage, parallel, spec, secrets) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id`,
			sub.Run.GetUid(), sub.Run.GetEnvironment(), recordv1.Stage_STAGE_SET_UP, sub.Run.GetParallel(), spec, secrets)
		if err != nil {
			return err
		}
		return errors.Join(insertInputs(c, sub), insertPlans(c, sub.Run.GetId(), sub.Plans))
	})
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	s.hold(sub.Run.GetId(), lock)
	return nil
}

// freeze parts a run from the values of its secret parameters.
func (s *Store) freeze(sub Submission) (spec, sealed []byte, err error) {
	run, secrets := proto.CloneOf(sub.Run), map[string]string{}
	for name, p := range run.GetParameters() {
		if p.GetSecret() {
			secrets[name], p.Value = p.GetValue(), ""
		}
	}
	for _, m := range sub.Manifests {
		run.ManifestHashes = append(run.ManifestHashes, manifestKey(m))
	}
	if len(secrets) > 0 {
		if sealed, err = s.vault.seal(secrets); err != nil {
			return nil, nil, err
		}
	}
	spec, err = proto.Marshal(run)
	return spec, sealed, err
}

func insertInputs(c *connection, sub Submission) error {
	for _, m := range sub.Manifests {
		if err := insertManifest(c, m); err != nil {
			return err
		}
	}
	for i, source := range sub.Sources {
		sum := sha256.Sum256([]byte(source.GetText()))
		hash := hex.EncodeToString(sum[:])
		if err := insertBlob(c, hash, []byte(source.GetText())); err != nil {
			return err
		}
		_, err := c.exec(`INSERT INTO sources (run, position, uri, hash) VALUES ($1, $2, $3, $4)`, sub.Run.GetId(), i, source.GetUri(), hash)
		if err != nil {
			return err
		}
	}
	return nil
}

func insertPlans(c *connection, run int64, plans []*recordv1.Plan) error {
	for _, p := range plans {
		encoded, err := proto.Marshal(p)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", p.GetUri(), p.GetLine(), err)
		}
		_, err = c.exec(`INSERT INTO plans (run, ordinal, key, teams, plan) VALUES ($1, $2, $3, $4, $5)`,
			run, p.GetOrdinal(), p.GetKey(), ","+strings.Join(plan.Teams(p.GetSteps()), ",")+",", encoded)
		if err != nil {
			return err
		}
		_, err = c.exec(`INSERT INTO scenarios (run, ordinal, stage, phase) VALUES ($1, $2, $3, $4)`, run, p.GetOrdinal(), p.GetStage(), queued)
		if err != nil {
			return err
		}
	}
	return nil
}

// Run returns a run, without the values of its secret parameters.
func (s *Store) Run(ctx context.Context, id int64) (*recordv1.Run, error) {
	var spec []byte
	var finished sql.NullInt64
	var cancelled bool
	err := selectOne(ctx, s.reader, []any{&spec, &finished, &cancelled}, `SELECT spec, finished, cancelled FROM runs WHERE id = $1`, id)
	run := &recordv1.Run{}
	if err = errors.Join(err, proto.Unmarshal(spec, run)); err != nil {
		return nil, fmt.Errorf("run %d: %w", id, err)
	}
	run.Id, run.Cancelled = id, cancelled
	if finished.Valid {
		run.Finished = timestamppb.New(time.Unix(0, finished.Int64))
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
	if err := s.vault.open(sealed, &secrets); err != nil {
		return nil, err
	}
	for name, value := range secrets {
		run.Parameters[name].Value = value
	}
	return run, nil
}

// Sources returns the files that a run was frozen with.
func (s *Store) Sources(ctx context.Context, run int64) ([]*recordv1.Source, error) {
	return selectAll(ctx, s.reader, func(source **recordv1.Source) []any {
		*source = &recordv1.Source{}
		return []any{&(*source).Uri, &(*source).Text}
	}, `SELECT uri, data FROM sources JOIN blobs USING (hash) WHERE run = $1 ORDER BY position`, run)
}

// Cancel marks a run as cancelled. Its next claim acts on that.
func (s *Store) Cancel(run int64) error {
	return s.write(func(c *connection) error {
		_, err := c.exec(`UPDATE runs SET cancelled = 1 WHERE id = $1 AND finished IS NULL`, run)
		return err
	})
}
