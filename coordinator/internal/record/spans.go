package record

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/mask"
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
		err = s.vault.open(printed, &prints)
		return prints, err
	}
	var secrets engine.Secrets
	err = s.vault.open(sealed, &secrets)
	return secrets.Prints(run), err
}

// ErasePrints deletes those that have served their time. The minute more covers a span that is being masked just now.
func (s *Store) ErasePrints() error {
	return s.commits.exec(`DELETE FROM prints WHERE taken < $1`, s.Now().Add(-LateSpans-time.Minute))
}

// AddSpans stores spans of a scenario, each once, as far as the limit allows.
func (s *Store) AddSpans(run int64, ordinal uint32, spans []*recordv1.ComponentSpan) error {
	return s.library.write(func(c *connection) error {
		var stored int64
		err := selectOne(context.Background(), c, column(&stored), `SELECT (SELECT count(*) FROM spans WHERE run = $1 AND ordinal = $2) FROM runs WHERE id = $1`, run, ordinal)
		for i := 0; err == nil && i < len(spans) && stored < MaxSpans; i++ {
			var encoded []byte
			var added int64
			if encoded, err = proto.Marshal(spans[i]); err == nil {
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
