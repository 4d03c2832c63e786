package app

import (
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
)

// refusal is an error that its caller can act on, and may read.
type refusal struct {
	code connect.Code
	error
}

func (r refusal) Unwrap() error { return r.error }

func refuse(code connect.Code, format string, args ...any) error {
	return refusal{code, fmt.Errorf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(connect.CodeInvalidArgument, format, args...)
}

// blame puts an error, if there is one, down to the request.
func blame(err error) error {
	if err == nil {
		return nil
	}
	return refusal{connect.CodeInvalidArgument, err}
}

// about says what an error, if there is one, is about.
func about(err error, what, name string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %.300q: %w", what, name, err)
}

var codes = map[error]connect.Code{
	record.ErrNotFound: connect.CodeNotFound, record.ErrTaken: connect.CodeAlreadyExists, record.ErrKeyReused: connect.CodeAlreadyExists,
	record.ErrMovedOn: connect.CodeAborted, record.ErrTooMany: connect.CodeResourceExhausted,
	record.ErrNotWaiting: connect.CodeFailedPrecondition, record.ErrLast: connect.CodeFailedPrecondition, record.ErrInUse: connect.CodeFailedPrecondition, errNoTeams: connect.CodeFailedPrecondition,
	context.Canceled: connect.CodeCanceled, context.DeadlineExceeded: connect.CodeDeadlineExceeded,
}

// Explain returns the kind of an error, and what a caller over the network may be told of it.
func Explain(err error) (code connect.Code, message string) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.code, err.Error()
	}
	if record.Unavailable(err) {
		return connect.CodeUnavailable, "the database is out of reach; try again"
	}
	for cause, code := range codes {
		if errors.Is(err, cause) {
			return code, err.Error()
		}
	}
	return connect.CodeInternal, "something went wrong; the coordinator's log says what"
}
