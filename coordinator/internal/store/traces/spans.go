// Package traces keeps the spans that components send, the fingerprints of the secrets
// to hide in them, and how far each scenario's own spans have been exported.
package traces

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// LateSpans is how long after its end a scenario takes spans, and so how long the fingerprints of its secrets are kept.
	LateSpans = 10 * time.Minute
	// ExportDelay is a little more than OpenTelemetry's exporters hold a span by default.
	ExportDelay = 6 * time.Second
	// MaxSpans bounds those that components send for one scenario.
	MaxSpans = 2000
)

// Spans keeps the spans of components.
type Spans struct{ db *database.DB }

// NewSpans returns those in a database.
func NewSpans(db *database.DB) *Spans { return &Spans{db} }

// Add stores spans of a scenario, each once, as far as the limit allows.
func (s *Spans) Add(run int64, ordinal uint32, spans []*recordv1.ComponentSpan) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		var stored int64
		err := database.SelectOne(context.Background(), tx, database.Column(&stored),
			`SELECT (SELECT count(*) FROM spans WHERE run = $1 AND ordinal = $2) FROM runs WHERE id = $1`, run, ordinal)
		if err != nil {
			return err
		}
		for _, span := range spans {
			if stored >= MaxSpans {
				break
			}
			encoded, err := proto.Marshal(span)
			if err != nil {
				return err
			}
			added, err := tx.Exec(`INSERT INTO spans (run, ordinal, id, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				run, ordinal, span.GetSpan().GetId(), encoded)
			if err != nil {
				return err
			}
			stored += added
			if err := index(tx, run, ordinal, span); err != nil {
				return err
			}
		}
		// The new spans may tell a deeper cause, so the failure is explained again.
		return tx.Do(`DELETE FROM failures WHERE run = $1 AND ordinal = $2`, run, ordinal)
	})
}

// List returns those that components have sent for a scenario.
func (s *Spans) List(ctx context.Context, run int64, ordinal uint32) ([]*recordv1.ComponentSpan, error) {
	return database.SelectAll(ctx, s.db.Reader, database.Pointers(func(span *recordv1.ComponentSpan) []any { return []any{database.Message(span)} }),
		`SELECT data FROM spans WHERE run = $1 AND ordinal = $2 ORDER BY id`, run, ordinal)
}
