package database

import (
	"context"
	"database/sql"

	"google.golang.org/protobuf/proto"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// componentsFormat is the one that brings the index of components.
const componentsFormat = 2

// component is a row of that index.
type component struct {
	run, ordinal  int64
	attempt       int32
	name, version string
}

// indexComponents fills the index from the spans that are stored, which SQL cannot read.
func indexComponents(ctx context.Context, tx *sql.Tx) error {
	for run := int64(0); ; {
		var next sql.NullInt64
		if err := tx.QueryRowContext(ctx, `SELECT min(run) FROM spans WHERE run > $1`, run).Scan(&next); err != nil || !next.Valid {
			return err
		}
		run = next.Int64
		found, err := componentsOf(ctx, tx, run)
		if err != nil {
			return err
		}
		for c := range found {
			_, err := tx.ExecContext(ctx, `INSERT INTO components (run, ordinal, attempt, name, version) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
				plain([]any{c.run, c.ordinal, c.attempt, c.name, c.version})...)
			if err != nil {
				return err
			}
		}
	}
}

func componentsOf(ctx context.Context, tx *sql.Tx, run int64) (map[component]bool, error) {
	rows, err := tx.QueryContext(ctx, `SELECT ordinal, data FROM spans WHERE run = $1`, run)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := map[component]bool{}
	for rows.Next() {
		var ordinal int64
		var encoded []byte
		if err := rows.Scan(&ordinal, &encoded); err != nil {
			return nil, err
		}
		// A damaged span must not keep the record from opening.
		span := &recordv1.ComponentSpan{}
		if proto.Unmarshal(encoded, span) == nil {
			found[component{run, ordinal, int32(span.GetAttempt()), span.GetService(), span.GetVersion()}] = true
		}
	}
	return found, rows.Err()
}
