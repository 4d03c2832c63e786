//go:build unix

package database_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/database"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// server is a database, and what its dialect does its own way.
type server struct {
	url string
	// writer makes the function bump, which adds a row to the table guarded.
	writer string
	// series is a table of 1,001 rows.
	series string
	// commit is in the request that makes a change last.
	commit string
}

func TestPostgreSQL(t *testing.T) {
	s := server{
		url:    strings.Replace(testbed.StartPostgreSQL(t).NewDatabase(t), "@", ":only-for-tests@", 1) + "?timezone=Asia/Kolkata",
		writer: "CREATE FUNCTION bump() RETURNS int AS $$ INSERT INTO guarded VALUES (2); SELECT 1 $$ LANGUAGE sql",
		series: "generate_series(1, 1001)",
		commit: "INSERT INTO once",
	}
	s.run(t)
	t.Run("types", func(t *testing.T) {
		assert.Equal(t, `[{"at":"2031-05-17T07:30:00.25Z","bytes":"00ff","grid":[[1,null],[3,4]],"json":{"id":9007199254740993},"nan":"NaN","none":[],"words":["a,b","NULL"],"yes":true}]`,
			s.open(t).rows(`SELECT true yes, 'NaN'::numeric nan, '{"id": 9007199254740993}'::jsonb AS json, '\x00ff'::bytea bytes,
				'2031-05-17 09:30:00.25+02'::timestamptz AS at, '{{1,NULL},{3,4}}'::int[] grid, ARRAY['a,b', 'NULL'] words, '{}'::int[] AS none`))
	})
	t.Run("a query cannot write in a WITH, or make itself writable", func(t *testing.T) {
		db := s.open(t)
		assert.ErrorContains(t, db.failure("query", "WITH gone AS (DELETE FROM guarded RETURNING 1) SELECT * FROM gone"), "read-only")
		assert.Error(t, db.failure("query", "SELECT set_config('transaction_read_only', 'off', false), bump()"))
		assert.Equal(t, `[{"n":1}]`, db.rows("SELECT n FROM guarded"))
	})
	t.Run("a procedure that fails after a commit needs its undo", func(t *testing.T) {
		done := s.open(t).Run(written("execute", "DO $$ BEGIN INSERT INTO once VALUES (2); COMMIT; RAISE 'too late'; END $$"))
		assert.ErrorContains(t, done.Reply.Failure, "too late")
		assert.False(t, done.Reply.Refused)
		assert.True(t, done.Reply.Unsure)
	})
	t.Run("tls does not fall back to plain text", func(t *testing.T) {
		done := actiontest.New(t, database.Driver, "tls: true\nsql: "+s.url).Run("query: db SELECT 1")
		assert.ErrorContains(t, done.Err, "TLS")
	})
}

func TestFullMariaDB(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("only with STEPMESH_FULL=1")
	}
	certificate := testbed.NewCertificate(t)
	s := server{
		url:    testbed.StartMariaDB(t, "--ssl-cert="+certificate.Cert, "--ssl-key="+certificate.Key),
		writer: "CREATE FUNCTION bump() RETURNS int RETURN NEXTVAL(counter)",
		series: "seq_1_to_1001",
		commit: "COMMIT",
	}
	s.open(t).execute("CREATE SEQUENCE counter NOCACHE")
	s.run(t)
	t.Run("types", func(t *testing.T) {
		db := s.open(t)
		db.execute("CREATE TABLE kinds (big bigint unsigned, filled decimal(6, 2) zerofill, flags bit(9), bytes blob, doc json, f float, yes boolean)")
		db.execute(`INSERT INTO kinds VALUES (18446744073709551615, 7.1, b'100000001', x'00ff', '{"a": 1}', 0.1, true)`)
		want := `[{"big":18446744073709551615,"bytes":"00ff","doc":"{\"a\": 1}","f":0.1,"filled":7.10,"flags":257,"yes":1}]`
		assert.Equal(t, want, db.rows("SELECT * FROM kinds"))
		db.Arguments["yes"] = true
		assert.Equal(t, want, db.rows("SELECT * FROM kinds WHERE yes = <yes>"))
	})
	t.Run("tls", func(t *testing.T) {
		db := session{actiontest.New(t, database.Driver, fmt.Sprintf("sql: %s\nca: %s", s.url, certificate.Cert)), t}
		assert.Contains(t, db.rows("SHOW STATUS LIKE 'Ssl_version'"), "TLSv1")
		assert.ErrorContains(t, actiontest.New(t, database.Driver, "tls: true\nsql: "+s.url).Run("query: db SELECT 1").Err, "unknown authority")
	})
}

type session struct {
	*actiontest.Bench
	t *testing.T
}

func (s server) open(t *testing.T) session {
	return session{actiontest.New(t, database.Driver, "sql: "+s.url), t}
}

func (s session) pass(kind, statement string) map[string]any {
	s.t.Helper()
	done := s.Run(written(kind, statement))
	require.NoError(s.t, done.Err)
	require.NoError(s.t, done.Reply.Failure)
	return done.Reply.Document
}

func (s session) execute(statement string) string {
	s.t.Helper()
	return template.TextOf(s.pass("execute", statement))
}

func (s session) rows(statement string) string {
	s.t.Helper()
	return template.TextOf(s.pass("query", statement)["rows"])
}

func (s session) failure(kind, statement string) error {
	s.t.Helper()
	done := s.Run(written(kind, statement))
	require.NoError(s.t, done.Err)
	return done.Reply.Failure
}

func (s server) run(t *testing.T) {
	t.Run("values are bound", s.testBinding)
	t.Run("numbers are exact", s.testNumbers)
	t.Run("text is not taken for a number", s.testLooseComparison)
	t.Run("a query only reads", s.testReadOnly)
	t.Run("a change of no rows leaves nothing to undo", s.testNoRows)
	t.Run("results have limits", s.testLimits)
	t.Run("an execute with no answer is not sent again", s.testNoAnswer)
	t.Run("credentials are hidden", s.testEvidence)
}

func (s server) testBinding(t *testing.T) {
	db := s.open(t)
	db.execute("CREATE TABLE people (name varchar(200), note varchar(200), born date, seen timestamp(3) NULL)")
	name := `O'Neil \'; -- ? $1 <note> 名前🙂`
	db.Arguments = map[string]any{"name": name, "note": nil, "empty": "", "born": template.Cell("2001-02-03"), "one": json.Number("1")}
	assert.Equal(t, `{"affected":1,"rows":[{"born":"2001-02-03"}]}`, db.execute("INSERT INTO people VALUES (<name>, <note>, <born>, '2031-05-17 09:30:00.25') RETURNING born"))
	assert.Equal(t, []any{map[string]any{"name": name, "note": nil, "born": "2001-02-03", "seen": "2031-05-17T09:30:00.25"}},
		db.pass("query", "SELECT * FROM people WHERE name = <name> LIMIT <one>;")["rows"])
	for range 2 {
		assert.Equal(t, `{"affected":1,"rows":[]}`, db.execute("UPDATE people SET note = <empty>"))
	}
	assert.Equal(t, `[{"note":""}]`, db.rows("SELECT note FROM people WHERE note = <empty>"))
	assert.Equal(t, `[]`, db.rows("SELECT * FROM people WHERE name = <empty>"))
}

func (s server) testNumbers(t *testing.T) {
	db := s.open(t)
	db.execute("CREATE TABLE money (id bigint, amount decimal(30, 2))")
	db.execute("INSERT INTO money VALUES (9007199254740992, 12345678901234567890.11), (9007199254740993, 12345678901234567890.10)")
	db.Arguments = map[string]any{"id": json.Number("9007199254740993"), "amount": json.Number("12345678901234567890.10"), "cent": template.Cell("0.02")}
	want := `[{"amount":12345678901234567890.10,"id":9007199254740993}]`
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE id = <id>"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE id IN (<id>, 5)"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE amount = <amount>"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE amount BETWEEN <amount> AND <amount>"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE id IN (<id>, <id>)"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE amount IN (<amount>, <amount>)"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE amount <= <amount>"))
	assert.Equal(t, want, db.rows("SELECT * FROM money WHERE amount = LEAST(amount, <amount>)"))
	db.execute("UPDATE money SET amount = amount + <cent> WHERE id = <id>")
	assert.Equal(t, `[{"amount":12345678901234567890.12}]`, db.rows("SELECT amount FROM money WHERE id = <id>"))
}

func (s server) testLooseComparison(t *testing.T) {
	db := s.open(t)
	db.execute("CREATE TABLE codes (id int PRIMARY KEY, n int, code varchar(9))")
	db.execute("INSERT INTO codes VALUES (0, 0, 'abc'), (12, 12, '007')")
	for _, number := range []json.Number{"0", "7"} {
		db.Arguments["v"] = number
		assert.Equal(t, `[]`, db.rows("SELECT * FROM codes WHERE code = <v> OR <v> = code OR code IN ('x', <v>)"))
	}
	for _, text := range []string{"12abc", "abc", ""} {
		db.Arguments["v"] = text
		for _, column := range []string{"id", "n"} {
			assert.Error(t, db.failure("query", "SELECT * FROM codes WHERE "+column+" = <v>"), "%s = %q", column, text)
			done := db.Run(written("execute", "DELETE FROM codes WHERE "+column+" = <v>"))
			require.NoError(t, done.Err)
			assert.True(t, done.Reply.Refused, "%s = %q", column, text)
		}
	}
	assert.Equal(t, `[{"n":2}]`, db.rows("SELECT count(*) AS n FROM codes"))
}

func (s server) testReadOnly(t *testing.T) {
	db := s.open(t)
	db.execute("CREATE TABLE guarded (n int)")
	db.execute("INSERT INTO guarded VALUES (1)")
	db.execute(s.writer)
	assert.Regexp(t, `(?i)read.only`, db.failure("query", "SELECT bump()"))
	assert.Equal(t, `[{"n":1}]`, db.rows("SELECT n FROM guarded"))
}

func (s server) testNoRows(t *testing.T) {
	db := s.open(t)
	const insert = "INSERT INTO names SELECT 1 FROM (SELECT 1) AS one WHERE NOT EXISTS (SELECT * FROM names)"
	for _, c := range []struct {
		statement string
		refused   bool
	}{
		{"CREATE TABLE names (n int)", false},
		{"CREATE TABLE copies AS SELECT * FROM names", false},
		{insert, false},
		{insert, true},
		{"update names set n = 2 where n = 3", true},
	} {
		done := db.Run(written("execute", c.statement))
		require.NoError(t, done.Err)
		require.NoError(t, done.Reply.Failure)
		assert.Equal(t, c.refused, done.Reply.Refused, c.statement)
	}
}

func (s server) testLimits(t *testing.T) {
	db := s.open(t)
	assert.Len(t, db.pass("query", "SELECT * FROM "+s.series+" LIMIT 1000")["rows"], 1000)
	assert.ErrorContains(t, db.failure("query", "SELECT * FROM "+s.series), "1000 rows")
	assert.ErrorContains(t, db.failure("query", "SELECT repeat('x', 2000) AS x FROM "+s.series), "1 MiB")
	assert.ErrorContains(t, db.failure("query", "SELECT repeat('x', 3000000) AS x"), "1 MiB")
	assert.ErrorContains(t, db.failure("query", "SELECT 1 AS id, 2 AS id"), `two columns have the name "id"`)

	db.execute("CREATE TABLE many (n int)")
	done := db.Run(written("execute", "INSERT INTO many SELECT * FROM "+s.series+" RETURNING n"))
	require.NoError(t, done.Err)
	assert.ErrorContains(t, done.Reply.Failure, "1000 rows")
	assert.False(t, done.Reply.Refused, "the rows are there, and need their undo")
	assert.Equal(t, `[{"n":1001}]`, db.rows("SELECT count(*) AS n FROM many"))
}

func (s server) testNoAnswer(t *testing.T) {
	db := s.open(t)
	db.execute("CREATE TABLE once (n int)")
	address, err := url.Parse(s.url)
	require.NoError(t, err)
	proxy := testbed.StartProxy(t, address.Host)
	address.Host = proxy.Address()
	trap := proxy.DropAnswers(s.commit)
	done := server{url: address.String()}.open(t).Run("execute: db INSERT INTO once VALUES (1)")
	assert.ErrorIs(t, done.Err, action.ErrNoAnswer)
	assert.EqualValues(t, 1, trap.Sprung.Load())
	assert.Eventually(t, func() bool { return db.rows("SELECT n FROM once") == `[{"n":1}]` }, time.Minute, 10*time.Millisecond)

	address.Host = fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	done = server{url: address.String()}.open(t).Run("execute: db INSERT INTO once VALUES (1)")
	require.Error(t, done.Err)
	assert.NotErrorIs(t, done.Err, action.ErrNoAnswer)
}

func (s server) testEvidence(t *testing.T) {
	db := s.open(t)
	db.Arguments = map[string]any{"password": "Tr0ub4dor-3", "who": "Noor"}
	done := db.Run(written("query", "SELECT <who> AS who, md5(<password>) AS x, concat('k3y-', 'in-a-row') AS api_key, concat('only-for', '-tests') AS y"))
	require.NoError(t, done.Err)
	require.Len(t, done.Result.Attachments, 1)
	evidence := fmt.Sprintf("%s", done.Result.Attachments[0])
	assert.Contains(t, evidence, "md5(<password>)")
	assert.Contains(t, evidence, `"who":"Noor"`)
	assert.NotRegexp(t, "Tr0ub4dor|k3y-in-a-row|only-for-tests", evidence)
}
