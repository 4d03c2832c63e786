package record

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// connection is a writer's connection, with its prepared statements.
//
// Once a statement has failed, its write must return an error: PostgreSQL would answer the COMMIT by rolling back.
type connection struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func connect(db *sql.DB) (*connection, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	return &connection{conn, map[string]*sql.Stmt{}}, nil
}

func (c *connection) close() {
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	_ = c.conn.Close()
}

func (c *connection) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement := c.prepared[query]; statement != nil {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(ctx, query)
	if err == nil {
		c.prepared[query] = statement
	}
	return statement, err
}

// exec returns how many rows it changed.
func (c *connection) exec(query string, args ...any) (int64, error) {
	statement, err := c.prepare(context.Background(), query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), plain(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *connection) do(query string, args ...any) error {
	_, err := c.exec(query, args...)
	return err
}

// must is do for a statement that has to change a row. If it changes none, the error is otherwise.
func (c *connection) must(otherwise error, query string, args ...any) error {
	changed, err := c.exec(query, args...)
	if err == nil && changed == 0 {
		return otherwise
	}
	return err
}

// each runs statements that take the same arguments.
func (c *connection) each(queries []string, args ...any) error {
	for _, query := range queries {
		if err := c.do(query, args...); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) exists(query string, args ...any) (found bool, err error) {
	err = selectOne(context.Background(), c, column(&found), `SELECT EXISTS (`+query+`)`, args...)
	return found, err
}

// require returns otherwise if a query finds no row.
func (c *connection) require(otherwise error, query string, args ...any) error {
	found, err := c.exists(query, args...)
	if err == nil && !found {
		return otherwise
	}
	return err
}

// firstError does one thing after another, until one fails.
func firstError(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// insert adds rows to "TABLE (COLUMNS)", in statements of batch rows where there are enough.
func (c *connection) insert(into string, batch int, rows [][]any) error {
	for len(rows) > 0 {
		if len(rows) < batch {
			// Few sizes keep the prepared statements few.
			batch = max(1, batch/10)
			continue
		}
		query := insertQuery(into, batch, len(rows[0]))
		for ; len(rows) >= batch; rows = rows[batch:] {
			if err := c.do(query, slices.Concat(rows[:batch]...)...); err != nil {
				return err
			}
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
