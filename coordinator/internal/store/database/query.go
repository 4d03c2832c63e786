package database

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// Source is where a query goes: to [DB.Reader], or into a [Tx].
type Source interface {
	prepare(ctx context.Context, query string) (*sql.Stmt, error)
}

// readers is the pool of connections that read, with its prepared statements.
type readers struct {
	pool     *sql.DB
	prepared sync.Map
}

func (r *readers) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, ok := r.prepared.Load(query); ok {
		return statement.(*sql.Stmt), nil
	}
	statement, err := r.pool.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	r.prepared.Store(query, statement)
	return statement, nil
}

// SelectAll returns a value for each row. fields says where a row's columns go.
func SelectAll[T any](ctx context.Context, from Source, fields func(*T) []any, query string, args ...any) ([]T, error) {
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

// SelectOne scans the one row of a query, or returns [ErrNotFound].
func SelectOne(ctx context.Context, from Source, into []any, query string, args ...any) error {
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
