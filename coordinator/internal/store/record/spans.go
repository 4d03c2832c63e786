package record

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// LateSpans is how long after its end a scenario takes spans, and so how long the prints of its secrets are kept.
	LateSpans = 10 * time.Minute
	// MaxSpans bounds those that components send for one scenario.
	MaxSpans = 2000
)

// ErrTooEarly says that a step is in flight, whose result may bring secrets that a span has in it.
var ErrTooEarly = errors.New("the scenario is inside a step")

// Prints returns what must be hidden in a scenario's spans, or [ErrTooEarly].
// It returns [ErrNotFound] for one that takes no spans any more.
func (s *Store) Prints(ctx context.Context, id int64, ordinal uint32) (prints mask.Prints, err error) {
	// The run is read first: its secrets are erased only after every scenario has its prints.
	run, err := s.Unseal(ctx, id)
	if err != nil {
		return nil, err
	}
	var phase recordv1.Phase
	var sealed, printed []byte
	var ended sql.NullInt64
	var closed bool
	err = selectOne(ctx, s.reader, []any{&phase, &sealed, &ended, &printed, &closed},
		`SELECT phase, scenarios.secrets, ended, data, closed = 1 AND served = 0 FROM scenarios JOIN runs ON id = run LEFT JOIN prints USING (run, ordinal)
		WHERE run = $1 AND ordinal = $2`, id, ordinal)
	switch {
	case err != nil:
		return nil, err
	case closed || phase == done && s.Now().Sub(time.Unix(0, ended.Int64)) >= LateSpans:
		return nil, ErrNotFound
	case phase == running || phase == ready:
		return nil, ErrTooEarly
	case phase == done:
		err = s.vault.Open(printed, &prints)
		return prints, err
	}
	var secrets engine.Secrets
	if err := s.vault.Open(sealed, &secrets); err != nil {
		return nil, err
	}
	setUp, err := s.SetUpPrints(ctx, id)
	return append(secrets.Fingerprints(run), setUp...), err
}

// SetUpPrints returns those of the secrets that a run's before-run hooks have had.
func (s *Store) SetUpPrints(ctx context.Context, run int64) (all mask.Prints, err error) {
	rows, err := selectAll(ctx, s.reader, column[[]byte], `SELECT data FROM prints JOIN scenarios USING (run, ordinal) WHERE run = $1 AND stage = $2`,
		run, recordv1.Stage_STAGE_SET_UP)
	if err != nil {
		return nil, err
	}
	for _, sealed := range rows {
		var prints mask.Prints
		if err := s.vault.Open(sealed, &prints); err != nil {
			return nil, err
		}
		all = append(all, prints...)
	}
	return all, nil
}

// ErasePrints deletes those that have served their time. The minute more covers a span that is being masked just now.
// Those of before-run hooks serve until their run has finished.
func (s *Store) ErasePrints() error {
	return s.commits.exec(`DELETE FROM prints WHERE taken < $1 AND NOT EXISTS (SELECT 1 FROM scenarios JOIN runs ON runs.id = scenarios.run
		WHERE scenarios.run = prints.run AND scenarios.ordinal = prints.ordinal AND scenarios.stage = $2 AND runs.finished IS NULL)`,
		s.Now().Add(-LateSpans-time.Minute), recordv1.Stage_STAGE_SET_UP)
}

// AddSpans stores spans of a scenario, each once, as far as the limit allows.
func (s *Store) AddSpans(run int64, ordinal uint32, spans []*recordv1.ComponentSpan) error {
	return s.library.write(func(c *connection) error {
		var stored int64
		err := selectOne(context.Background(), c, column(&stored), `SELECT (SELECT count(*) FROM spans WHERE run = $1 AND ordinal = $2) FROM runs WHERE id = $1`, run, ordinal)
		for i := 0; err == nil && i < len(spans) && stored < MaxSpans; i++ {
			var encoded []byte
			var added int64
			encoded, err = proto.Marshal(spans[i])
			if err == nil {
				added, err = c.exec(`INSERT INTO spans (run, ordinal, id, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, run, ordinal, spans[i].GetSpan().GetId(), encoded)
			}
			stored += added
		}
		if err != nil {
			return err
		}
		// They may tell a deeper cause.
		return c.do(`DELETE FROM failures WHERE run = $1 AND ordinal = $2`, run, ordinal)
	})
}

// Spans returns those that components have sent for a scenario.
func (s *Store) Spans(ctx context.Context, run int64, ordinal uint32) ([]*recordv1.ComponentSpan, error) {
	return selectAll(ctx, s.reader, fresh(func(span *recordv1.ComponentSpan) []any { return []any{message{span}} }),
		`SELECT data FROM spans WHERE run = $1 AND ordinal = $2 ORDER BY id`, run, ordinal)
}
