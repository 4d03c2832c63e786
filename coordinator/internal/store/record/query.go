package record

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// source is where a query goes: to the readers, or into the writer's transaction.
type source interface {
	prepare(ctx context.Context, query string) (*sql.Stmt, error)
}

// statements is the pool of readers, with its prepared statements.
type statements struct {
	db       *sql.DB
	prepared sync.Map
}

func (s *statements) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, ok := s.prepared.Load(query); ok {
		return statement.(*sql.Stmt), nil
	}
	statement, err := s.db.PrepareContext(ctx, query)
	if err == nil {
		s.prepared.Store(query, statement)
	}
	return statement, err
}

// selectAll returns a value for each row. fields says where a row's columns go.
func selectAll[T any](ctx context.Context, from source, fields func(*T) []any, query string, args ...any) ([]T, error) {
	statement, err := from.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, plain(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// ErrNotFound says that the record has no such thing.
var ErrNotFound = errors.New("not found")

// selectOne scans the one row of a query.
func selectOne(ctx context.Context, from source, into []any, query string, args ...any) error {
	statement, err := from.prepare(ctx, query)
	if err != nil {
		return err
	}
	err = statement.QueryRowContext(ctx, plain(args)...).Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}
