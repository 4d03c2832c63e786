package traces

import (
	"context"
	"math"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

func noteGap(tx *database.Tx, at Place) error {
	return tx.Do(`INSERT INTO gaps (run, ordinal) SELECT run, ordinal FROM scenarios WHERE run = $1 AND ordinal = $2 ON CONFLICT DO NOTHING`,
		at.Run, min(at.Ordinal, math.MaxInt32))
}

// NoteGaps notes that some scenarios of a run may lack spans.
func (s *Spans) NoteGaps(run int64, ordinals []uint32) error {
	if len(ordinals) == 0 {
		return nil
	}
	return s.db.General.Write(func(tx *database.Tx) error {
		for _, ordinal := range ordinals {
			if err := noteGap(tx, Place{Run: run, Ordinal: ordinal}); err != nil {
				return err
			}
		}
		return nil
	})
}

// NoteGapsInAll notes that any scenario of a run may lack spans.
func (s *Spans) NoteGapsInAll(run int64) error {
	return s.db.General.Exec(`INSERT INTO gaps (run, ordinal) SELECT run, ordinal FROM scenarios WHERE run = $1 ON CONFLICT DO NOTHING`, run)
}

// NoteUnsettled notes the scenarios of a run whose spans are still in the inbox, when nobody will take them out.
func (s *Spans) NoteUnsettled(run int64) error {
	return s.db.General.Exec(`INSERT INTO gaps (run, ordinal) SELECT DISTINCT run, ordinal FROM inbox WHERE run = $1 ON CONFLICT DO NOTHING`, run)
}

// Gaps returns the ordinals of a run's scenarios that may lack spans.
func (s *Spans) Gaps(ctx context.Context, run int64) ([]uint32, error) {
	return database.SelectAll(ctx, s.db.Reader, database.Column[uint32], `SELECT ordinal FROM gaps WHERE run = $1 ORDER BY ordinal`, run)
}
