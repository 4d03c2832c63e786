package database_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/database"
)

func written(kind, statement string) string { return kind + ": " + strconv.Quote("db "+statement) }

// startUp reaches no server.
func startUp(t *testing.T, scheme, kind, statement string) error {
	b := actiontest.New(t, database.Driver, "sql: "+scheme+"://127.0.0.1/none")
	b.Arguments["v"] = "x"
	defer b.Connection.Close()
	if _, err := b.Compile(written(kind, statement)); err != nil {
		return err
	}
	return b.Connection.Open(t.Context())
}

func TestStatementsAreCheckedAtStartUp(t *testing.T) {
	const quoted = "inside a quote or a comment"
	for _, c := range []struct{ kind, statement, postgres, mysql string }{
		{"query", "SELECT <v>;", "", ""},
		{"query", "/* it's */ (SELECT 'a;''b', <v>) -- INTO; 'x", "", ""},
		{"query", "SELECT '<v>'", quoted, quoted},
		{"query", "SELECT 'it''s %<v>%'", quoted, quoted},
		{"query", `SELECT "<v>"`, quoted, quoted},
		{"query", "SELECT 1 -- <v>", quoted, quoted},
		{"query", "SELECT 1 /* <v> */", quoted, quoted},
		{"query", "SELECT 1 -- a\n, <v>", "", ""},
		{"query", "SELECT 1 /* /* */ <v> */", quoted, ""},
		{"query", "SELECT $a$ <v> $a$", quoted, ""},
		{"query", "SELECT 1 # <v>", "", quoted},
		{"query", "SELECT `<v>`", "", quoted},
		{"query", "SELECT 1--<v>", quoted, ""},
		{"query", `SELECT 'a\', <v>, 'b'`, "", quoted},
		{"query", "SELECT 'a", "not closed", "not closed"},
		{"query", `SELECT E'a\' <v>'`, quoted, quoted},
		{"query", "SELECT * FROM t_<v>", "part of a name", "part of a name"},
		{"query", "SELECT <v>0", "part of a name", "part of a name"},
		{"query", "SELECT a ? 'b'", "", "placeholder"},
		{"query", "SELECT $1", "placeholder", ""},
		{"query", "SELECT 1; DELETE FROM t", "one statement", "one statement"},
		{"query", "DELETE FROM t", "only reads", "only reads"},
		{"query", "CREATE TABLE t (a int)", "only reads", "only reads"},
		{"query", "SELECT 1 INTO t", "INTO", "INTO"},
		{"query", "SELECT 1 /*! INTO @a */", "", "MySQL runs"},
		{"execute", "begin", "no effect", "no effect"},
		{"execute", "SET search_path = a", "no effect", "no effect"},
		{"execute", "<v>", "cannot be the statement", "cannot be the statement"},
		{"execute", "-- nothing", "write a statement", "write a statement"},
	} {
		for scheme, want := range map[string]string{"postgres": c.postgres, "mysql": c.mysql} {
			err := startUp(t, scheme, c.kind, c.statement)
			if want == "" {
				assert.NoError(t, err, "%s: %s", scheme, c.statement)
				continue
			}
			assert.Regexp(t, `^team.yaml:1: .*`+want, err, "%s: %s", scheme, c.statement)
		}
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://a:hunter/22@127.0.0.1/db":                "not a URL",
		"postgres://a:hunter22@127.0.0.1/db?sslmode=perhaps": "sslmode",
		"mysql://a:hunter22@127.0.0.1/db?multiStatements=1":  "takes no options",
		"sqlite://a:hunter22@127.0.0.1/db":                   "must start with",
	} {
		err := actiontest.New(t, database.Driver, "sql: "+address).Connection.Open(t.Context())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter")
	}
}
