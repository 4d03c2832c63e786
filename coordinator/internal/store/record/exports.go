package record

import (
	"context"
)

// Export is how much of a scenario's traces has been exported.
type Export struct {
	Ordinal uint32
	// Spans counts the coordinator's own spans, in the order in which they ended.
	Spans   int
	version int64
}

// Unexported returns the scenarios of a run that have paused or ended since their last export.
func (s *Store) Unexported(ctx context.Context, run int64) ([]uint32, error) {
	return selectAll(ctx, s.reader, column[uint32], `SELECT ordinal FROM scenarios WHERE run = $1 AND version > exported_version`, run)
}

// Export returns how far a scenario's export is. Read it before the scenario itself.
func (s *Store) Export(ctx context.Context, run int64, ordinal uint32) (Export, error) {
	e := Export{Ordinal: ordinal}
	err := selectOne(ctx, s.reader, []any{&e.Spans, &e.version},
		`SELECT exported_spans, version FROM scenarios WHERE run = $1 AND ordinal = $2`, run, ordinal)
	return e, err
}

// Exported stores how far some exports have got.
func (s *Store) Exported(run int64, exports []Export) error {
	return s.commits.write(func(c *connection) error {
		for _, e := range exports {
			_, err := c.exec(`UPDATE scenarios SET exported_spans = $3, exported_version = $4 WHERE run = $1 AND ordinal = $2`,
				run, e.Ordinal, e.Spans, e.version)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
