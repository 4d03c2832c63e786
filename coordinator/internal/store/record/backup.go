package record

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/gob"
	"fmt"
	"io"
	"slices"
)

// A backup is gzip around a stream of gob: a header, the rows of each table in
// parts, and an empty part. It is the same for both databases.

const backupMark = "stepmesh backup"

type backupHeader struct {
	Mark   string
	Format int64
}

type part struct {
	Table   string
	Columns []string
	Rows    [][]cell
}

// cell is an integer, a text, bytes or NULL, by the first letter in Kind.
type cell struct {
	Kind    byte
	Integer int64
	Bytes   []byte
}

func cellOf(value any) (cell, error) {
	switch v := value.(type) {
	case nil:
		return cell{Kind: 'n'}, nil
	case int64:
		return cell{Kind: 'i', Integer: v}, nil
	case string:
		return cell{Kind: 't', Bytes: []byte(v)}, nil
	case []byte:
		return cell{Kind: 'b', Bytes: v}, nil
	}
	return cell{}, fmt.Errorf("a value is stored as %T", value)
}

func (c cell) value() any {
	return map[byte]any{'i': c.Integer, 't': string(c.Bytes), 'b': append([]byte{}, c.Bytes...)}[c.Kind]
}

var (
	// serialTables holds the tables whose ids the database counts.
	serialTables = []string{"runs", "tokens", "events", "seats"}
	backedUp     = slices.Concat([]string{"runs", "blobs", "addresses", "users", "team_people", "tokens", "projects", "members", "revisions", "definitions", "quarantines", "events", "expired_failures"}, runTables)
)

// Backup writes the record as it is at one moment, while coordinators go on.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	tx, err := s.reader.db.BeginTx(ctx, s.snapshot)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	header := backupHeader{Mark: backupMark}
	if err := tx.QueryRowContext(ctx, `SELECT max(version_id) FROM `+formatTable).Scan(&header.Format); err != nil {
		return err
	}
	packed := gzip.NewWriter(w)
	encoder := gob.NewEncoder(packed)
	err = encoder.Encode(header)
	for i := 0; err == nil && i < len(backedUp); i++ {
		err = backUpTable(ctx, tx, backedUp[i], encoder)
	}
	if err != nil {
		return err
	}
	return firstError(func() error { return encoder.Encode(part{}) }, packed.Close)
}

const partBytes = 1 << 20

func backUpTable(ctx context.Context, tx *sql.Tx, table string, encoder *gob.Encoder) error {
	rows, err := tx.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	p := part{Table: table}
	size := 0
	for p.Columns, err = rows.Columns(); err == nil && rows.Next(); {
		var row []cell
		row, err = scanRow(rows, len(p.Columns))
		if err != nil {
			return err
		}
		for _, c := range row {
			size += 8 + len(c.Bytes)
		}
		p.Rows = append(p.Rows, row)
		if size > partBytes {
			err = encoder.Encode(p)
			p.Rows = nil
			size = 0
		}
	}
	if err != nil {
		return err
	}
	return firstError(rows.Err, func() error { return encoder.Encode(p) })
}

func scanRow(rows *sql.Rows, n int) (row []cell, err error) {
	into := make([]any, n)
	for i := range into {
		into[i] = new(any)
	}
	row = make([]cell, n)
	err = rows.Scan(into...)
	for i := 0; err == nil && i < n; i++ {
		row[i], err = cellOf(*into[i].(*any))
	}
	return row, err
}
