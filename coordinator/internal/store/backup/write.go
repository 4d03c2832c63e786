package backup

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/gob"
	"io"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Write writes the record as it is at one moment, while coordinators go on.
func Write(ctx context.Context, db *database.DB, w io.Writer) error {
	tx, err := db.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	header := backupHeader{Mark: backupMark}
	if err := tx.QueryRowContext(ctx, `SELECT max(version_id) FROM `+database.FormatTable).Scan(&header.Format); err != nil {
		return err
	}
	packed := gzip.NewWriter(w)
	encoder := gob.NewEncoder(packed)
	if err := encoder.Encode(header); err != nil {
		return err
	}
	for _, table := range Tables {
		if err := writeTable(ctx, tx, table, encoder); err != nil {
			return err
		}
	}
	if err := encoder.Encode(part{}); err != nil {
		return err
	}
	return packed.Close()
}

const partBytes = 1 << 20

func writeTable(ctx context.Context, tx *sql.Tx, table string, encoder *gob.Encoder) error {
	rows, err := tx.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	p := part{Table: table, Columns: columns}
	size := 0
	for rows.Next() {
		row, err := scanRow(rows, len(columns))
		if err != nil {
			return err
		}
		p.Rows = append(p.Rows, row)
		for _, value := range row {
			size += 8 + len(value.Bytes)
		}
		if size <= partBytes {
			continue
		}
		if err := encoder.Encode(p); err != nil {
			return err
		}
		p.Rows = nil
		size = 0
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return encoder.Encode(p)
}

func scanRow(rows *sql.Rows, columns int) ([]cell, error) {
	values := make([]any, columns)
	into := make([]any, columns)
	for i := range values {
		into[i] = &values[i]
	}
	if err := rows.Scan(into...); err != nil {
		return nil, err
	}
	row := make([]cell, columns)
	for i, value := range values {
		var err error
		row[i], err = cellOf(value)
		if err != nil {
			return nil, err
		}
	}
	return row, nil
}
