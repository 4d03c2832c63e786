package environments

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
)

// The kinds of error that a caller can act on. Their messages may be shown to anybody who is signed in.
var (
	// ErrNoTeams says that an environment has no team at all.
	ErrNoTeams = errors.New("no teams")
	// ErrUnknown says that a request names an environment, a team or a service that does not exist.
	ErrUnknown = errors.New("no such name")
	// ErrReserved says that an environment is for other projects.
	ErrReserved = errors.New("reserved")
	// ErrNotReady says that the teams of an environment cannot be had now.
	ErrNotReady = errors.New("not ready")
	// ErrAllInUse says that an environment may have no further copy.
	ErrAllInUse = errors.New("all copies are in use")
	// ErrStopped says that the services which a run has started are down.
	ErrStopped = errors.New("the services that the run started have stopped, and may have lost what its steps did")
)

// kindError is of a kind, and has a message of its own.
type kindError struct {
	kind    error
	message string
}

func (e kindError) Error() string { return e.message }
func (e kindError) Unwrap() error { return e.kind }

func errorOf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Sprintf(format, args...)}
}

// outOfReach keeps all but the first line for the log, as the error may have a service's log in it.
func outOfReach(environment string, err error) error {
	slog.Warn("cannot reach the teams", "environment", environment, "error", err)
	first, _, _ := strings.Cut(err.Error(), "\n")
	first, _, _ = strings.Cut(first, ". Its ")
	return errorOf(ErrNotReady, "environment %s is out of reach: %s", environment, first)
}
