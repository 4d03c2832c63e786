package record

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

// scanner takes a column's value, unless that is NULL.
type scanner[T any] func(T)

func (take scanner[T]) Scan(value any) error {
	var v sql.Null[T]
	err := v.Scan(value)
	if v.Valid {
		take(v.V)
	}
	return err
}

func moment(into *time.Time) sql.Scanner {
	return scanner[int64](func(n int64) { *into = time.Unix(0, n) })
}

func stamp(into **timestamppb.Timestamp) sql.Scanner {
	return scanner[int64](func(n int64) { *into = timestamppb.New(time.Unix(0, n)) })
}

// message takes a column that holds an encoded one. It replaces what the message had.
type message struct{ into proto.Message }

func (m message) Scan(value any) error {
	encoded, ok := value.([]byte)
	if !ok && value != nil {
		return fmt.Errorf("a message is stored as %T", value)
	}
	return proto.Unmarshal(encoded, m.into)
}

// column is the fields of a row that has one.
func column[T any](into *T) []any { return []any{into} }

// fresh is the fields of a row that goes into a new T.
func fresh[T any](fields func(*T) []any) func(**T) []any {
	return func(into **T) []any {
		*into = new(T)
		return fields(*into)
	}
}

// asJSON takes a binary column that holds JSON.
type asJSON struct{ into any }

func (j asJSON) Scan(value any) error {
	encoded, ok := value.([]byte)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", value)
	}
	return json.Unmarshal(encoded, j.into)
}
