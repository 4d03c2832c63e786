package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Tx is a writer's connection, with its prepared statements. A write gets it inside a transaction.
//
// Once a statement has failed, its write must return an error: PostgreSQL would answer the COMMIT by rolling back.
type Tx struct {
	db       *DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func newTx(db *DB) (*Tx, error) {
	conn, err := db.writes.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	return &Tx{db: db, conn: conn, prepared: map[string]*sql.Stmt{}}, nil
}

func (tx *Tx) close() {
	for _, statement := range tx.prepared {
		_ = statement.Close()
	}
	_ = tx.conn.Close()
}

func (tx *Tx) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement := tx.prepared[query]; statement != nil {
		return statement, nil
	}
	statement, err := tx.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	tx.prepared[query] = statement
	return statement, nil
}

// Now is [DB.Now].
func (tx *Tx) Now() time.Time { return tx.db.Now() }

// Shared is [DB.Shared].
func (tx *Tx) Shared() bool { return tx.db.Shared() }

// Among returns the SQL that tests the value in front of it against a query, and runs that query only once.
func (tx *Tx) Among(query string) string { return fmt.Sprintf(tx.db.dialect.among, query) }

// Exec runs a statement, and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	statement, err := tx.prepare(context.Background(), query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), plain(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Do runs a statement.
func (tx *Tx) Do(query string, args ...any) error {
	_, err := tx.Exec(query, args...)
	return err
}

// Must runs a statement that has to change a row. If it changes none, the error is otherwise.
func (tx *Tx) Must(otherwise error, query string, args ...any) error {
	changed, err := tx.Exec(query, args...)
	if err != nil {
		return err
	}
	if changed == 0 {
		return otherwise
	}
	return nil
}

// Exists says whether a query finds a row.
func (tx *Tx) Exists(query string, args ...any) (bool, error) {
	var found bool
	err := SelectOne(context.Background(), tx, Column(&found), `SELECT EXISTS (`+query+`)`, args...)
	return found, err
}

// Require returns otherwise if a query finds no row.
func (tx *Tx) Require(otherwise error, query string, args ...any) error {
	found, err := tx.Exists(query, args...)
	if err != nil {
		return err
	}
	if !found {
		return otherwise
	}
	return nil
}

// Insert adds rows to "TABLE (COLUMNS)", many to a statement where that is faster.
func (tx *Tx) Insert(into string, rows [][]any) error {
	batch := tx.db.dialect.batch
	for len(rows) > 0 {
		if len(rows) < batch {
			// Few sizes keep the prepared statements few.
			batch = max(1, batch/10)
			continue
		}
		query := insertQuery(into, batch, len(rows[0]))
		for len(rows) >= batch {
			if err := tx.Do(query, slices.Concat(rows[:batch]...)...); err != nil {
				return err
			}
			rows = rows[batch:]
		}
	}
	return nil
}

func insertQuery(into string, rows, columns int) string {
	var values strings.Builder
	for i := range rows * columns {
		if i%columns == 0 && i > 0 {
			values.WriteString("), (")
		} else if i > 0 {
			values.WriteString(", ")
		}
		values.WriteString("$" + strconv.Itoa(i+1))
	}
	return "INSERT INTO " + into + " VALUES (" + values.String() + ")"
}
