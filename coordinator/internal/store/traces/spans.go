// Package traces keeps the spans that components send, from their arrival on: who takes them, which were lost,
// the fingerprints of the secrets to hide in them, and the index of their components.
// It also keeps how far each scenario's own spans have been exported.
package traces

import (
	"context"
	"slices"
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
	// spareSpans is the room past that for the first span of each component.
	spareSpans = 200
)

// Spans keeps the spans of components.
type Spans struct{ db *database.DB }

// NewSpans returns those in a database.
func NewSpans(db *database.DB) *Spans { return &Spans{db} }

// Add stores masked spans of a scenario, each once, as far as the limit allows.
func (s *Spans) Add(run int64, ordinal uint32, spans []*recordv1.ComponentSpan) error {
	return s.db.General.Write(func(tx *database.Tx) error { return addSpans(tx, run, ordinal, spans) })
}

func addSpans(tx *database.Tx, run int64, ordinal uint32, spans []*recordv1.ComponentSpan) error {
	var stored int64
	err := database.SelectOne(context.Background(), tx, database.Column(&stored),
		`SELECT (SELECT count(*) FROM spans WHERE run = $1 AND ordinal = $2) FROM runs WHERE id = $1`, run, ordinal)
	if err != nil {
		return err
	}
	indexed := map[Component]bool{}
	for _, span := range spans {
		if stored >= MaxSpans+spareSpans {
			break
		}
		encoded, err := proto.Marshal(span)
		if err != nil {
			return err
		}
		added, err := tx.Exec(`INSERT INTO spans (run, ordinal, id, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			run, ordinal, spanKey(span.GetSpan().GetId(), len(span.GetTraceId()) > 0, int(span.GetAttempt())), encoded)
		if err != nil {
			return err
		}
		stored += added
		c := Component{Ordinal: ordinal, Attempt: int(int32(span.GetAttempt())), Name: span.GetService(), Version: span.GetVersion()}
		if indexed[c] {
			continue
		}
		indexed[c] = true
		if err := index(tx, run, c); err != nil {
			return err
		}
	}
	// The new spans may tell a deeper cause, so the failure is explained again.
	return tx.Do(`DELETE FROM failures WHERE run = $1 AND ordinal = $2`, run, ordinal)
}

// spanKey tells a scenario's spans apart. Several of its attempts may adopt the same span.
func spanKey(id []byte, adopted bool, attempt int) []byte {
	if adopted {
		return append(slices.Clone(id), byte(attempt))
	}
	return id
}

// List returns those that components have sent for a scenario.
func (s *Spans) List(ctx context.Context, run int64, ordinal uint32) ([]*recordv1.ComponentSpan, error) {
	return database.SelectAll(ctx, s.db.Reader, database.Pointers(func(span *recordv1.ComponentSpan) []any { return []any{database.Message(span)} }),
		`SELECT data FROM spans WHERE run = $1 AND ordinal = $2 ORDER BY id`, run, ordinal)
}

// Counts returns how many each scenario of a run has, by its ordinal.
func (s *Spans) Counts(ctx context.Context, run int64) (map[uint32]int, error) {
	type row struct {
		ordinal uint32
		spans   int
	}
	rows, err := database.SelectAll(ctx, s.db.Reader, func(r *row) []any { return []any{&r.ordinal, &r.spans} },
		`SELECT ordinal, count(*) FROM spans WHERE run = $1 GROUP BY ordinal`, run)
	counts := map[uint32]int{}
	for _, r := range rows {
		counts[r.ordinal] = r.spans
	}
	return counts, err
}
