package database

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/access"
)

// mysqlServer runs each statement in a [sql.Tx], which database/sql never retries. The session takes one statement at a time.
type mysqlServer struct{ db *sql.DB }

func newMySQL(address *url.URL, s access.Settings) (server, error) {
	if address.RawQuery != "" {
		return nil, errors.New("a URL of MySQL takes no options; for TLS, give the connection tls or ca")
	}
	if address.Hostname() == "" {
		return nil, errors.New("the URL has no host")
	}
	password, _ := address.User.Password()
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	config.DBName = strings.TrimPrefix(address.Path, "/")
	config.User = cmp.Or(s.User, address.User.Username())
	config.Passwd = cmp.Or(s.Password, password)
	config.TLS = s.TLS
	config.ClientFoundRows = true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(0)
	return mysqlServer{db}, nil
}

func (m mysqlServer) close() error { return m.db.Close() }

func (m mysqlServer) query(ctx context.Context, s statement, values []any, into *result) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	tx, err := m.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // The session ends with it.
	text, arguments := bindMySQL(s, values)
	// Hanging up spares reading the rest of a result that is over a limit.
	err = fetch(ctx, tx, text, arguments, into, hangUp)
	if into.failure != nil {
		return nil
	}
	if err == nil {
		err = checkWarnings(ctx, tx)
	}
	if isMySQLRefusal(err) {
		return refusal{err}
	}
	return err
}

func (m mysqlServer) execute(ctx context.Context, s statement, values []any, into *result) error {
	tx, err := m.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // The session ends with it.
	err = change(ctx, tx, s, values, into)
	if err == nil {
		err = checkWarnings(ctx, tx)
	}
	if errors.Is(err, errCut) && !rollsBack(ctx, tx, s) {
		into.failure = fmt.Errorf("%w; the statement could not be rolled back", err)
		return nil
	}
	if err == nil {
		err = tx.Commit()
	}
	if isMySQLRefusal(err) {
		return refusal{err}
	}
	if err != nil {
		return noAnswer(err)
	}
	return nil
}

func change(ctx context.Context, tx *sql.Tx, s statement, values []any, into *result) error {
	text, arguments := bindMySQL(s, values)
	if s.has("RETURNING") || slices.Contains([]string{"SELECT", "CALL"}, s.verb()) {
		return fetch(ctx, tx, text, arguments, into, func() {})
	}
	done, err := tx.ExecContext(ctx, text, arguments...)
	if err != nil {
		return err
	}
	into.affected, err = done.RowsAffected()
	return err
}

// rollsBack is false for a statement that may have committed, and for a table with no transactions, of which the server warns.
func rollsBack(ctx context.Context, tx *sql.Tx, s statement) bool {
	if _, err := tx.ExecContext(ctx, "ROLLBACK"); err != nil {
		return false
	}
	const incompleteRollback = 1196
	warning, err := firstWarning(ctx, tx, incompleteRollback)
	return err == nil && warning == "" && slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "REPLACE", "WITH"}, s.verb())
}

// isMySQLRefusal is false where the server has ended the session, which it may do after a commit.
func isMySQLRefusal(err error) bool {
	const connectionKilled = 1927
	var answer *mysql.MySQLError
	if errors.As(err, &answer) {
		return answer.Number != connectionKilled && string(answer.SQLState[:2]) != "08"
	}
	return errors.Is(err, errCut)
}

var errCut = errors.New("the server has cut a value to fit")

// checkWarnings fails a statement in which the server has guessed, as when it takes '12abc' for 12.
func checkWarnings(ctx context.Context, tx *sql.Tx) error {
	const concatCut, outOfRange, dataTruncated, wrongValue, wrongValueForColumn, tooLong = 1260, 1264, 1265, 1292, 1366, 1406
	warning, err := firstWarning(ctx, tx, concatCut, outOfRange, dataTruncated, wrongValue, wrongValueForColumn, tooLong)
	if warning != "" {
		return fmt.Errorf("%w: %s", errCut, warning)
	}
	return err
}

func firstWarning(ctx context.Context, tx *sql.Tx, codes ...int) (string, error) {
	rows, err := tx.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	for rows.Next() {
		var level, message string
		var code int
		if err := rows.Scan(&level, &code, &message); err != nil {
			return "", err
		}
		if level != "Note" && slices.Contains(codes, code) {
			return message, nil
		}
	}
	return "", rows.Err()
}

// fetch calls failed when the result can no longer be judged.
func fetch(ctx context.Context, tx *sql.Tx, text string, arguments []any, into *result, failed func()) error {
	rows, err := tx.QueryContext(ctx, text, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	names := make([]string, len(columns))
	cells := make([][]byte, len(columns))
	targets := make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		targets[i] = &cells[i]
	}
	into.setColumns(names)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		into.affected++
		into.add(cells, func(column int, cell []byte) any { return mysqlValue(columns[column].DatabaseTypeName(), cell) })
		if into.failure != nil {
			failed()
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return rows.Close()
}

func mysqlValue(columnType string, cell []byte) any {
	switch strings.TrimPrefix(columnType, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR", "DECIMAL", "FLOAT", "DOUBLE":
		return number(string(cell))
	case "BIT":
		return number(new(big.Int).SetBytes(cell).String())
	case "JSON":
		return jsonValue(cell)
	case "DATETIME", "TIMESTAMP", "TIME":
		return localTime(string(cell))
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "GEOMETRY", "VECTOR":
		return hex.EncodeToString(cell)
	}
	return string(cell)
}
