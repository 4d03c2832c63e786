// Package backup writes the whole record to a stream, and fills an empty record from one.
//
// A backup is gzip around a stream of gob: a header, the rows of each table in
// parts, and an empty part. It is the same for both databases.
package backup

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/retention"
)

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
	switch c.Kind {
	case 'i':
		return c.Integer
	case 't':
		return string(c.Bytes)
	case 'b':
		// Gob reads empty bytes as nil, which would be stored as NULL.
		return append([]byte{}, c.Bytes...)
	}
	return nil
}

// Tables holds those that a backup has. Adoptions mean something only to the receivers of spans that were running.
var Tables = slices.Concat([]string{
	"runs", "blobs", "addresses", "users", "team_people", "tokens", "projects", "members",
	"revisions", "definitions", "quarantines", "events", "expired_failures", "tickets", "reservations", "shared_rows", "loans",
}, slices.DeleteFunc(slices.Clone(retention.RunTables), func(table string) bool { return table == "adoptions" }))
