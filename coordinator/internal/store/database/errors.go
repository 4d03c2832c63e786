package database

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The refusals that the parts of the store have in common.
var (
	// ErrNotFound says that the record has no such thing.
	ErrNotFound = errors.New("not found")
	// ErrTaken says that a name is in use.
	ErrTaken = errors.New("the name is taken")
	// ErrTooMany says that a limit has been reached.
	ErrTooMany = errors.New("there are too many already")
	// ErrLast says that a change would leave a project with no member, or the server with no administrator.
	ErrLast = errors.New("somebody has to remain")
	// ErrMovedOn says that somebody else has changed what a change was based on.
	ErrMovedOn = errors.New("somebody has changed it meanwhile")
)

// passingClasses holds the classes of PostgreSQL's errors that may pass:
// connection, transaction state, rollback, resources and operator.
var passingClasses = []string{"08", "25", "40", "53", "57"}

// PostgreSQL's codes for the errors that are told apart.
const (
	readOnlyTransaction = "25006"
	diskFull            = "53100"
)

// errStuck says that the server has a commit, and does not get on with it.
var errStuck = errors.New("the database has not confirmed a commit for longer than the lease")

// Full says whether an error is that of a database with no room left. Such a database is also [Unavailable].
func Full(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code == diskFull
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		return refusal.Code() == sqlite3.SQLITE_FULL || refusal.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
	}
	return false
}

// Describe says what is wrong with a database that is [Unavailable], in words that anybody may read.
func Describe(err error) string {
	if Full(err) {
		return "the database's disk is full"
	}
	if _, local := errors.AsType[*sqlite.Error](err); local {
		return "the database's disk is failing or over its quota"
	}
	if errors.Is(err, errStuck) {
		return errStuck.Error()
	}
	return "the database is out of reach"
}

// Unavailable says whether an error is one of a database that may soon be back. A
// write that ends in one may or may not have been made.
func Unavailable(err error) bool {
	if errors.Is(err, errStuck) {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains(passingClasses, refusal.Code[:2])
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		// The low byte is the kind of error.
		return Full(err) || refusal.Code()&0xff == sqlite3.SQLITE_IOERR
	}
	if _, unreachable := errors.AsType[*pgconn.ConnectError](err); unreachable {
		return true
	}
	if _, broken := errors.AsType[*net.OpError](err); broken {
		return true
	}
	return errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
