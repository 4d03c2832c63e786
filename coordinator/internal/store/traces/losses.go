package traces

import (
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// firstLoss keeps the reason that a row of arrivals has, if it has one.
const firstLoss = `CASE WHEN arrivals.lost = '' THEN excluded.lost ELSE arrivals.lost END`

func lose(tx *database.Tx, a Attempt, reason string) error {
	if err := noteGap(tx, a.Place); err != nil {
		return err
	}
	return tx.Do(`INSERT INTO arrivals (run, ordinal, attempt, lost) VALUES ($1, $2, $3, $4)
		ON CONFLICT (run, ordinal, attempt) DO UPDATE SET lost = `+firstLoss, a.Run, a.Ordinal, a.Number, reason)
}

// Lose notes why some attempts may lack spans.
func (s *Inbox) Lose(attempts []Attempt, reason string) error {
	if len(attempts) == 0 {
		return nil
	}
	return s.db.General.Write(func(tx *database.Tx) error {
		for _, a := range attempts {
			if err := lose(tx, a, reason); err != nil {
				return err
			}
		}
		return nil
	})
}

// Refusal is a loss that may be that of any attempt which was under way.
type Refusal struct {
	// Key is the kind of loss, or [ExportKey] for an export that may yet come again.
	Key, Reason string
	Time        time.Time
}

const (
	// LinkedKey is for a refusal that bears only on the attempts that have spans of other traces.
	LinkedKey    = "linked"
	exportPrefix = "export "
	// retriesEnd is after every exporter has given up.
	retriesEnd = 10 * time.Minute
)

// ExportKey returns the key of an export's refusal.
func ExportKey(export []byte) string { return exportPrefix + Hash(string(export)) }

// Refuse notes refusals at a port. Of each kind only the latest is kept.
func (s *Inbox) Refuse(port string, refusals []Refusal) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		for _, r := range refusals {
			err := tx.Do(`INSERT INTO refusals (port, key, reason, latest) VALUES ($1, $2, $3, $4)
				ON CONFLICT (port, key) DO UPDATE SET reason = excluded.reason, latest = excluded.latest WHERE excluded.latest > refusals.latest`,
				port, r.Key, r.Reason, r.Time)
			if err != nil {
				return err
			}
		}
		// Of the exports that will not come again, the latest speaks for all.
		return tx.Do(`DELETE FROM refusals WHERE port = $1 AND key LIKE $2
			AND latest < (SELECT max(latest) FROM refusals WHERE port = $1 AND key LIKE $2 AND latest < $3)`, port, exportPrefix+"%", tx.Now().Add(-retriesEnd))
	})
}

// Retried takes back the refusal of an export that has come again.
func (s *Inbox) Retried(ctx context.Context, port, key string) error {
	var refused bool
	err := database.SelectOne(ctx, s.db.Reader, database.Column(&refused), `SELECT EXISTS (SELECT 1 FROM refusals WHERE port = $1 AND key = $2)`, port, key)
	if err != nil || !refused {
		return err
	}
	return s.db.General.Exec(`DELETE FROM refusals WHERE port = $1 AND key = $2`, port, key)
}

// RefusalsSince returns the reasons of those at a port. With linked, that of [LinkedKey] is among them.
func (s *Inbox) RefusalsSince(ctx context.Context, port string, since time.Time, linked bool) ([]string, error) {
	except := LinkedKey
	if linked {
		except = ""
	}
	return database.SelectAll(ctx, s.db.Reader, database.Column[string],
		`SELECT DISTINCT reason FROM refusals WHERE port = $1 AND latest >= $2 AND key <> $3 ORDER BY reason`, port, since, except)
}
