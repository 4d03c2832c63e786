// Package refusal holds the errors that a caller can act on, and decides what a caller over the network is told of any error.
package refusal

import (
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/retention"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
)

// refusal is an error that its caller may read.
type refusal struct {
	code connect.Code
	error
}

func (r refusal) Unwrap() error { return r.error }

// New returns a refusal of some kind.
func New(code connect.Code, format string, args ...any) error {
	return refusal{code, fmt.Errorf(format, args...)}
}

// Invalid refuses a request for what is in it.
func Invalid(format string, args ...any) error {
	return New(connect.CodeInvalidArgument, format, args...)
}

// Blame puts an error, if there is one, down to the request.
func Blame(err error) error {
	if err == nil {
		return nil
	}
	return refusal{connect.CodeInvalidArgument, err}
}

// About says what an error, if there is one, is about.
func About(err error, what, name string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %.300q: %w", what, name, err)
}

// causes holds the errors of other packages that a caller may read.
var causes = []struct {
	err  error
	code connect.Code
}{
	{database.ErrNotFound, connect.CodeNotFound},
	{database.ErrTaken, connect.CodeAlreadyExists},
	{database.ErrMovedOn, connect.CodeAborted},
	{database.ErrTooMany, connect.CodeResourceExhausted},
	{database.ErrLast, connect.CodeFailedPrecondition},
	{runs.ErrKeyReused, connect.CodeAlreadyExists},
	{queue.ErrNotWaiting, connect.CodeFailedPrecondition},
	{retention.ErrInUse, connect.CodeFailedPrecondition},
	{environments.ErrUnknown, connect.CodeInvalidArgument},
	{environments.ErrReserved, connect.CodePermissionDenied},
	{environments.ErrNoTeams, connect.CodeFailedPrecondition},
	{environments.ErrNotReady, connect.CodeFailedPrecondition},
	{environments.ErrAllInUse, connect.CodeResourceExhausted},
	{context.Canceled, connect.CodeCanceled},
	{context.DeadlineExceeded, connect.CodeDeadlineExceeded},
}

// Explain returns the kind of an error, and what a caller over the network may be told of it.
func Explain(err error) (code connect.Code, message string) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.code, err.Error()
	}
	if database.Full(err) {
		// A client would take "unavailable" for a short outage, and try again for ever.
		return connect.CodeResourceExhausted, database.Describe(err) + "; try again when the coordinator's operator has made room"
	}
	if database.Unavailable(err) {
		return connect.CodeUnavailable, database.Describe(err) + "; try again"
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			return cause.code, err.Error()
		}
	}
	return connect.CodeInternal, "something went wrong; the coordinator's log says what"
}

// Code returns the kind of an error.
func Code(err error) connect.Code {
	code, _ := Explain(err)
	return code
}
