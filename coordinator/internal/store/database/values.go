package database

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// plain turns arguments into what both databases store alike: an enum or a truth
// value into a number, and a time into nanoseconds, or NULL if it is zero.
func plain(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case nil, int64:
		case []byte:
			if v == nil {
				args[i] = nil
			}
		case string:
			// PostgreSQL refuses both, and a team's error may have either.
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(v, "\x00", "\uFFFD"), "\uFFFD")
		case bool:
			args[i] = int64(0)
			if v {
				args[i] = int64(1)
			}
		case time.Time:
			args[i] = v.UnixNano()
			if v.IsZero() {
				args[i] = nil
			}
		default:
			if converted, err := driver.DefaultParameterConverter.ConvertValue(arg); err == nil {
				args[i] = converted
			}
		}
	}
	return args
}

// Scanner takes a column's value, unless that is NULL.
type Scanner[T any] func(T)

// Scan implements [sql.Scanner].
func (take Scanner[T]) Scan(value any) error {
	var v sql.Null[T]
	if err := v.Scan(value); err != nil {
		return err
	}
	if v.Valid {
		take(v.V)
	}
	return nil
}

// Time takes a column that holds a time. NULL leaves it as it is.
func Time(into *time.Time) sql.Scanner {
	return Scanner[int64](func(n int64) { *into = time.Unix(0, n) })
}

// Timestamp is [Time] for a field of a message.
func Timestamp(into **timestamppb.Timestamp) sql.Scanner {
	return Scanner[int64](func(n int64) { *into = timestamppb.New(time.Unix(0, n)) })
}

// Message takes a column that holds an encoded one. It replaces what the message had.
func Message(into proto.Message) sql.Scanner { return messageScanner{into} }

type messageScanner struct{ into proto.Message }

func (m messageScanner) Scan(value any) error {
	encoded, ok := value.([]byte)
	if !ok && value != nil {
		return fmt.Errorf("a message is stored as %T", value)
	}
	return proto.Unmarshal(encoded, m.into)
}

// JSON takes a binary column that holds JSON.
func JSON(into any) sql.Scanner { return jsonScanner{into} }

type jsonScanner struct{ into any }

func (j jsonScanner) Scan(value any) error {
	encoded, ok := value.([]byte)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", value)
	}
	return json.Unmarshal(encoded, j.into)
}

// Column is the fields of a row that has one.
func Column[T any](into *T) []any { return []any{into} }

// Pointers is the fields of a row that goes into a new T, so that [SelectAll] returns pointers.
func Pointers[T any](fields func(*T) []any) func(**T) []any {
	return func(into **T) []any {
		*into = new(T)
		return fields(*into)
	}
}
