package traces

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Fingerprints returns a hash of each secret that must be hidden in a scenario's spans.
// inStep says that a step may be in flight, whose result may bring more.
// It returns [database.ErrNotFound] for a scenario that takes no spans any more.
func (s *Spans) Fingerprints(ctx context.Context, id int64, ordinal uint32) (prints mask.Prints, inStep bool, err error) {
	// The run is read first: its secrets are erased only after every scenario has its fingerprints.
	run, err := runs.New(s.db).Unseal(ctx, id)
	if err != nil {
		return nil, false, err
	}
	var phase recordv1.Phase
	var sealedSecrets, sealedFingerprints []byte
	var ended sql.NullInt64
	var closed bool
	err = database.SelectOne(ctx, s.db.Reader, []any{&phase, &sealedSecrets, &ended, &sealedFingerprints, &closed},
		`SELECT phase, scenarios.secrets, ended, data, closed = 1 AND served = 0 FROM scenarios JOIN runs ON id = run LEFT JOIN prints USING (run, ordinal)
		WHERE run = $1 AND ordinal = $2`, id, ordinal)
	if err != nil {
		return nil, false, err
	}
	if closed {
		return nil, false, database.ErrNotFound
	}
	if phase == recordv1.Phase_PHASE_DONE {
		if s.db.Now().Sub(time.Unix(0, ended.Int64)) >= LateSpans {
			return nil, false, database.ErrNotFound
		}
		prints, err = s.open(sealedFingerprints)
		return prints, false, err
	}
	var secrets engine.Secrets
	if err := s.db.Vault.Open(sealedSecrets, &secrets); err != nil {
		return nil, false, err
	}
	setUp, err := s.SetUpFingerprints(ctx, id)
	if err != nil {
		return nil, false, err
	}
	inStep = phase == recordv1.Phase_PHASE_RUNNING || phase == recordv1.Phase_PHASE_READY
	return append(secrets.Fingerprints(run), setUp...), inStep, nil
}

// InStep returns the scenarios of all runs in which a step may be in flight.
func (s *Spans) InStep(ctx context.Context) (map[Place]bool, error) {
	places, err := database.SelectAll(ctx, s.db.Reader, func(at *Place) []any { return []any{&at.Run, &at.Ordinal} },
		`SELECT run, ordinal FROM scenarios WHERE run IN (SELECT id FROM runs WHERE closed = 0) AND phase IN ($1, $2)`,
		recordv1.Phase_PHASE_RUNNING, recordv1.Phase_PHASE_READY)
	inStep := map[Place]bool{}
	for _, at := range places {
		inStep[at] = true
	}
	return inStep, err
}

// MaskerOfAll returns one that hides every secret which the record knows now, and this process can read.
func (s *Spans) MaskerOfAll(ctx context.Context) (*mask.Masker, error) {
	m := &mask.Masker{}
	open, err := database.SelectAll(ctx, s.db.Reader, database.Column[int64], `SELECT id FROM runs WHERE closed = 0`)
	if err != nil {
		return nil, err
	}
	for _, id := range open {
		if err := s.addOpenRun(ctx, m, id); err != nil {
			return nil, err
		}
	}
	// These are read last, so a scenario that ends meanwhile is not missed.
	ended, err := database.SelectAll(ctx, s.db.Reader, database.Column[[]byte], `SELECT data FROM prints`)
	if err != nil {
		return nil, err
	}
	for _, sealed := range ended {
		prints, err := s.open(sealed)
		if err != nil && !errors.Is(err, vault.ErrOtherKey) {
			return nil, err
		}
		m.AddPrints(prints)
	}
	return m, nil
}

func (s *Spans) addOpenRun(ctx context.Context, m *mask.Masker, id int64) error {
	run, err := runs.New(s.db).Unseal(ctx, id)
	if err != nil && !errors.Is(err, vault.ErrOtherKey) && !errors.Is(err, database.ErrNotFound) {
		return err
	}
	m.AddPrints(engine.Secrets{}.Fingerprints(run))
	begun, err := database.SelectAll(ctx, s.db.Reader, database.Column[[]byte], `SELECT secrets FROM scenarios WHERE run = $1 AND phase IN ($2, $3, $4) AND secrets IS NOT NULL`,
		id, recordv1.Phase_PHASE_RUNNING, recordv1.Phase_PHASE_WAITING, recordv1.Phase_PHASE_READY)
	if err != nil {
		return err
	}
	for _, sealed := range begun {
		var secrets engine.Secrets
		if err := s.db.Vault.Open(sealed, &secrets); err != nil && !errors.Is(err, vault.ErrOtherKey) {
			return err
		}
		m.AddPrints(secrets.Fingerprints(nil))
	}
	return nil
}

func (s *Spans) open(sealed []byte) (mask.Prints, error) {
	var fingerprints mask.Prints
	err := s.db.Vault.Open(sealed, &fingerprints)
	return fingerprints, err
}

// SetUpFingerprints returns those of the secrets that a run's before-run hooks have had.
func (s *Spans) SetUpFingerprints(ctx context.Context, run int64) (mask.Prints, error) {
	rows, err := database.SelectAll(ctx, s.db.Reader, database.Column[[]byte], `SELECT data FROM prints JOIN scenarios USING (run, ordinal) WHERE run = $1 AND stage = $2`,
		run, recordv1.Stage_STAGE_SET_UP)
	if err != nil {
		return nil, err
	}
	var all mask.Prints
	for _, sealed := range rows {
		fingerprints, err := s.open(sealed)
		if err != nil {
			return nil, err
		}
		all = append(all, fingerprints...)
	}
	return all, nil
}

// EraseFingerprints deletes those that have served their time. The minute more covers a span that is being masked just now.
// Those of before-run hooks serve until their run has finished.
func (s *Spans) EraseFingerprints() error {
	return s.db.Commits.Exec(`DELETE FROM prints WHERE taken < $1 AND NOT EXISTS (SELECT 1 FROM scenarios JOIN runs ON runs.id = scenarios.run
		WHERE scenarios.run = prints.run AND scenarios.ordinal = prints.ordinal AND scenarios.stage = $2 AND runs.finished IS NULL)`,
		s.db.Now().Add(-LateSpans-time.Minute), recordv1.Stage_STAGE_SET_UP)
}
