package refusal

import (
	"errors"
	"fmt"
	"testing"

	"connectrpc.com/connect"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

func TestACallerReadsOnlyTheErrorsThatAreForThem(t *testing.T) {
	for _, c := range []struct {
		err     error
		code    connect.Code
		message string
	}{
		{About(database.ErrNotFound, "file", "a.feature"), connect.CodeNotFound, `file "a.feature": not found`},
		{About(Invalid("too long"), "token", "ci"), connect.CodeInvalidArgument, `token "ci": too long`},
		{Blame(database.ErrNotFound), connect.CodeInvalidArgument, "not found"},
		{fmt.Errorf("%w: none in test", environments.ErrNoTeams), connect.CodeFailedPrecondition, "no teams: none in test"},
		{&pgconn.PgError{Code: "53100"}, connect.CodeResourceExhausted, "the database's disk is full; try again when the coordinator's operator has made room"},
		{errors.New("open /var/lib/stepmesh/key: denied"), connect.CodeInternal, "something went wrong; the coordinator's log says what"},
	} {
		code, message := Explain(c.err)
		assert.Equal(t, c.code, code, c.message)
		assert.Equal(t, c.message, message)
	}
	assert.NoError(t, About(Blame(nil), "file", "a.feature"))
}
