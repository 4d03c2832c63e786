package traces

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Export is how much of a scenario's traces has been exported.
type Export struct {
	Ordinal uint32
	// Spans counts the coordinator's own spans, in the order in which they ended.
	Spans   int
	version int64
}

// Exports keeps how far the export of each scenario is.
type Exports struct{ db *database.DB }

// NewExports returns those in a database.
func NewExports(db *database.DB) *Exports { return &Exports{db} }

// Pending returns the scenarios of a run that have paused or ended since their last export.
func (s *Exports) Pending(ctx context.Context, run int64) ([]uint32, error) {
	return database.SelectAll(ctx, s.db.Reader, database.Column[uint32], `SELECT ordinal FROM scenarios WHERE run = $1 AND version > exported_version`, run)
}

// Get returns how far a scenario's export is. Read it before the scenario itself.
func (s *Exports) Get(ctx context.Context, run int64, ordinal uint32) (Export, error) {
	e := Export{Ordinal: ordinal}
	err := database.SelectOne(ctx, s.db.Reader, []any{&e.Spans, &e.version},
		`SELECT exported_spans, version FROM scenarios WHERE run = $1 AND ordinal = $2`, run, ordinal)
	return e, err
}

// Save stores how far some exports have got.
func (s *Exports) Save(run int64, exports []Export) error {
	return s.db.Commits.Write(func(tx *database.Tx) error {
		for _, e := range exports {
			_, err := tx.Exec(`UPDATE scenarios SET exported_spans = $3, exported_version = $4 WHERE run = $1 AND ordinal = $2`,
				run, e.Ordinal, e.Spans, e.version)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
