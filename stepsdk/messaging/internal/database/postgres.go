package database

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/access"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// postgres sends and reads all values as text, which loses no digit. The extended protocol takes only one statement.
type postgres struct{ config *pgconn.Config }

func newPostgreSQL(s access.Settings) (server, error) {
	config, err := pgconn.ParseConfig(s.Address)
	// The outer error quotes the URL.
	if cause := errors.Unwrap(err); cause != nil {
		return nil, cause
	}
	if err != nil {
		return nil, errors.New("its options cannot be used")
	}
	if s.User != "" {
		config.User = s.User
	}
	if s.Password != "" {
		config.Password = s.Password
	}
	if s.TLS != nil {
		config.TLSConfig = s.TLS.Clone()
		config.TLSConfig.ServerName = config.Host
		for _, fallback := range config.Fallbacks {
			fallback.TLSConfig = s.TLS.Clone()
			fallback.TLSConfig.ServerName = fallback.Host
		}
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["DateStyle"] = "ISO"
	return postgres{config}, nil
}

func (postgres) close() error { return nil }

func (p postgres) query(ctx context.Context, s statement, values []any, into *result) error {
	conn, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	// Closing rolls back.
	defer conn.Close(ctx)
	conn.Frontend().SetMaxBodyLen(2 * maxBytes)
	if err := conn.Exec(ctx, "BEGIN READ ONLY").Close(); err != nil {
		return err
	}
	reader := send(ctx, conn, s, values)
	readRows(reader, into)
	if into.failure != nil {
		return nil
	}
	_, err = reader.Close()
	if errors.As(err, new(*pgproto3.ExceededMaxBodyLenErr)) {
		into.failure = errTooLarge
		return nil
	}
	if isPostgresRefusal(err) {
		return refusal{err}
	}
	return err
}

func (p postgres) execute(ctx context.Context, s statement, values []any, into *result) error {
	conn, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	reader := send(ctx, conn, s, values)
	readRows(reader, into)
	tag, err := reader.Close()
	if isPostgresRefusal(err) {
		return refusal{err}
	}
	if err != nil {
		return noAnswer(err)
	}
	into.affected = tag.RowsAffected()
	return nil
}

// isPostgresRefusal is false for a fatal error, which may come after the commit.
func isPostgresRefusal(err error) bool {
	var answer *pgconn.PgError
	return errors.As(err, &answer) && answer.SeverityUnlocalized == "ERROR"
}

func send(ctx context.Context, conn *pgconn.PgConn, s statement, values []any) *pgconn.ResultReader {
	texts := make([][]byte, len(values))
	for i, value := range values {
		if value != nil {
			texts[i] = append([]byte{}, template.TextOf(value)...)
		}
	}
	text := s.withPlaceholders(func(n int, _, _ []token) string { return fmt.Sprint("$", n+1) })
	return conn.ExecParams(ctx, text, texts, nil, nil, nil)
}

func readRows(reader *pgconn.ResultReader, into *result) {
	fields := reader.FieldDescriptions()
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	into.setColumns(names)
	types := pgtype.NewMap()
	for into.failure == nil && reader.NextRow() {
		into.add(reader.Values(), func(column int, cell []byte) any { return postgresValue(types, fields[column].DataTypeOID, cell) })
	}
}

func postgresValue(types *pgtype.Map, oid uint32, cell []byte) any {
	text := string(cell)
	switch oid {
	case pgtype.BoolOID:
		return text == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return number(text)
	case pgtype.JSONOID, pgtype.JSONBOID:
		return jsonValue(cell)
	case pgtype.TimestampOID:
		return localTime(text)
	case pgtype.TimestamptzOID:
		var moment time.Time
		if types.Scan(oid, pgtype.TextFormatCode, cell, &moment) == nil {
			return moment.UTC().Format(time.RFC3339Nano)
		}
	case pgtype.ByteaOID:
		var data []byte
		if types.Scan(oid, pgtype.TextFormatCode, cell, &data) == nil {
			return hex.EncodeToString(data)
		}
	default:
		return postgresArray(types, oid, cell)
	}
	return text
}

// postgresArray returns the text of what is no array of a built-in type.
func postgresArray(types *pgtype.Map, oid uint32, cell []byte) any {
	known, ok := types.TypeForOID(oid)
	if !ok {
		return string(cell)
	}
	codec, ok := known.Codec.(*pgtype.ArrayCodec)
	var array pgtype.Array[pgtype.Text]
	if !ok || types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, cell, &array) != nil {
		return string(cell)
	}
	list := make([]any, len(array.Elements))
	for i, element := range array.Elements {
		if element.Valid {
			list[i] = postgresValue(types, codec.ElementType.OID, []byte(element.String))
		}
	}
	for i := len(array.Dims) - 1; i > 0; i-- {
		var outer []any
		for inner := range slices.Chunk(list, int(array.Dims[i].Length)) {
			outer = append(outer, inner)
		}
		list = outer
	}
	return list
}
