package steps_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/messaging"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

const head = "team: shop\nconnections:\n  api: {url: \"${API}\"}\nsteps:\n"

func load(t *testing.T, source string) (*messaging.Service, error) {
	path := filepath.Join(t.TempDir(), "team.yaml")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return messaging.Load(path)
}

// mirror answers each call with its body, and with the status that /status/N asks for.
type mirror struct {
	mu    sync.Mutex
	calls []string
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, strings.TrimSpace(r.Method+" "+r.RequestURI+" "+string(body)))
	status := http.StatusOK
	_, _ = fmt.Sscanf(r.URL.Path, "/status/%d", &status)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func (m *mirror) seen() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls
}

func serve(t *testing.T, steps string) (*stepsdk.Team, *mirror) {
	m := &mirror{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	t.Setenv("API", server.URL)
	t.Setenv("STEPMESH_STATE", t.TempDir())
	service, err := load(t, head+steps)
	require.NoError(t, err)
	opened, err := service.Listen(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	require.Empty(t, service.Inbox())
	return service.Team, m
}

func TestValuesKeepTheirTypesAndAreNeverReadAgain(t *testing.T) {
	team, m := serve(t, `
  "{who:string} pays {sum:float} for {n:int}":
    - call: api POST /pay
      json: {who: <who>, sum: <sum>, n: <n>, note: "by <who>", code: 007, rate: 1.10, plain: '\<b> \${x}'}
      expect: {json: {who: <who>, sum: <sum>}}
      keep: {payment.<who>: json}
    - call: api POST /again
      json: ["${session.payment.<who>.sum}"]
`)
	steptest.New(t, team).Step(`"${API} <n>" pays .50 for 0012345678901234567890123`)
	require.Len(t, m.seen(), 2)
	assert.JSONEq(t, `{"who": "${API} <n>", "sum": 0.50, "n": 12345678901234567890123, "note": "by ${API} <n>", "code": "007", "rate": 1.10, "plain": "<b> ${x}"}`,
		strings.TrimPrefix(m.seen()[0], "POST /pay "))
	assert.Contains(t, m.seen()[0], ":12345678901234567890123")
	assert.Equal(t, "POST /again [0.50]", m.seen()[1])
}

func TestTablesAndDocStringsAreBodiesAndExpectations(t *testing.T) {
	team, m := serve(t, `
  "the rows are:":
    - {call: api POST /, json: [{a: 1, b: x}], expect: {json: <table>}}
  "the row is:":
    - {call: api POST /, json: {a: 1}, expect: {json: <table row>}}
  "the fields are:":
    - {call: api POST /, json: {a: 1}, expect: {json: <table fields>}}
  "the document is:":
    - {call: api POST /, json: {a: 1}, expect: {json: <doc string>}}
  "this is sent:":
    - {call: api POST /, json: <doc string>}
`)
	s := steptest.New(t, team)
	s.Step("this is sent:", stepsdk.DocString{Content: `{"a": 1.0}`})
	assert.Equal(t, []string{`POST / {"a":1.0}`}, m.seen())
	for _, c := range []struct {
		text  string
		below any
		want  string
	}{
		{"the rows are:", stepsdk.Table{{"a", "b"}, {"1", "x"}}, "passed"},
		{"the rows are:", stepsdk.Table{{"a", "b"}, {"2", "x"}}, "failed"},
		{"the rows are:", stepsdk.Table{{"a", "b"}}, "needs a header and a row"},
		{"the rows are:", stepsdk.Table{{"a", "a"}, {"2", "1"}}, `the name "a" twice`},
		{"the rows are:", stepsdk.DocString{}, "needs a table"},
		{"the row is:", stepsdk.Table{{"a"}, {"1"}}, "passed"},
		{"the row is:", stepsdk.Table{{"a"}, {"1"}, {"2"}}, "one row below its header"},
		{"the fields are:", stepsdk.Table{{"a", "1"}}, "passed"},
		{"the fields are:", stepsdk.Table{{"a", "2"}}, "failed"},
		{"the document is:", stepsdk.DocString{Content: `{"a": 1}`}, "passed"},
		{"the document is:", stepsdk.DocString{Content: `{"a": {"$present": true}}`}, "failed"},
		{"the document is:", stepsdk.DocString{Content: `{}`}, "failed"},
	} {
		assert.Contains(t, s.Try(c.text, c.below).String(), c.want, c)
	}
}

func TestAFailedActionEndsItsStep(t *testing.T) {
	team, m := serve(t, `
  "status {n:int} is fine":
    - {call: api POST /status/<n>, json: {a: 1}, expect: {json: {a: 1}}}
    - {call: api POST /next}
  "status {n:int} is expected":
    - {call: api POST /status/<n>, expect: {status: <n>}}
`)
	s := steptest.New(t, team)
	assert.Regexp(t, `(?s)team.yaml:7: call api POST /status/<n>: .*500`, s.Try("status 500 is fine").Message)
	assert.Len(t, m.seen(), 1)
	s.Step("status 500 is expected")
}

func TestASecretIsHiddenEvenIfExpectFails(t *testing.T) {
	team, _ := serve(t, `
  "it is kept":
    - call: api POST /
      json: {a: swordfish-1234}
      expect: {json: {a: other}}
      keep: {it: {from: $.a, secret: true}}
`)
	result := steptest.New(t, team).Try("it is kept")
	assert.Equal(t, steptest.Failed, result.Status)
	assert.NotContains(t, fmt.Sprintf("%#v", result), "swordfish")
}

const undoing = `
  "{body:string} gets {n:int}":
    - call: api POST /status/<n>
      text: <body>
      keep: {id: $.id}
      undo: {call: "api DELETE /${session.id}"}
  "{name:word} gets {n:int} by name":
    - {call: api POST /status/<n>, undo: [{call: api DELETE /<name>/first}, {call: api DELETE /<name>/second}]}
  "a value is missing":
    - {call: api POST /, undo: {call: "api DELETE /${session.other}"}}
  "a table is noted:":
    - {call: api POST /, undo: {call: api PUT /, json: <table row>}}
`

func TestWhatIsUndone(t *testing.T) {
	team, m := serve(t, undoing)
	t.Run("scenario", func(t *testing.T) {
		s := steptest.New(t, team)
		s.Step(`'{"id": 1}' gets 200`)
		s.Step("a table is noted:", stepsdk.Table{{"a"}, {"b"}})
		s.Step("own gets 200 by name")
		assert.Contains(t, s.Try(`'{}' gets 200`).Message, "its undo was not noted", "the first id is not this action's")
		assert.Equal(t, steptest.Failed, s.Try("taken gets 409 by name").Status)
		assert.Equal(t, steptest.Failed, s.Try(`'{"id": 2}' gets 500`).Status)
		assert.Contains(t, s.Try("a value is missing").Message, "it was not sent")
	})
	assert.Equal(t, []string{"DELETE /2", "DELETE /own/first", "DELETE /own/second", `PUT / {"a":"b"}`, "DELETE /1"}, m.seen()[6:])
	left, err := os.ReadDir(filepath.Join(os.Getenv("STEPMESH_STATE"), "undo"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheManifestIsWorkedOutWithNoEnvironment(t *testing.T) {
	service, err := load(t, head+`  "{_:word} adds {who:word}":
    - {call: api POST /, json: "${session.shop}", keep: {user.<who>: json}, undo: {call: "api DELETE /${session.user.<who>.id}"}}
  "{who:word} is there":
    - {call: "api GET /${session.user.<who>.id}/${session.foreign.id}"}
  the link is followed:
    description: Once only.
    repeatable: false
    timeout: 2 minutes
    actions: [call: api GET /confirm]
  "a search has:":
    repeatable: true
    actions: [{call: api POST /search, json: <table>}]
`)
	require.NoError(t, err)
	built, err := (*glue.Team)(service.Team).Build()
	require.NoError(t, err)
	assert.False(t, built.Manifest.GetKeepsState())
	var listed []string
	for _, p := range built.Manifest.GetPatterns() {
		listed = append(listed, fmt.Sprintln(p.GetLocation().GetLine(), p.GetSource(), p.GetRepeatable(), p.GetNeeds(), p.GetProvides(),
			p.GetTable() == stepv1.Need_NEED_REQUIRED, p.GetTimeout().AsDuration(), p.GetDescription()))
	}
	assert.Equal(t, []string{
		"5 {word} adds {word} false [shop] [user.<2>] false 0s \n",
		"7 {word} is there true [user.<1>] [] false 0s \n",
		"9 the link is followed false [] [] false 2m0s Once only.\n",
		"14 a search has: true [] [] true 0s \n",
	}, listed)
	_, err = service.Listen(t.Context())
	assert.ErrorContains(t, err, "team.yaml:3: the environment variable ${API} is not set")
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	source := head + `  "{int} is unnamed": [call: api GET /] # needs a name
  "{state:word} is unused": [call: api GET /] # no action has <state>
  "{a:colour} is unknown": [call: api GET /<a>] # colour
  "{other:word} is unused": [call: api GET /<other>] # line 6 has the same sentence
  no list: {call: api GET /} # a step is a list of actions
  "{email:word} slips":
    - cal: api GET / # the nearest is "call"
    - call: apj GET / # the nearest is "api"
    - call: api GET /<emial> # the nearest is "email"
    - call: api GET /${sesion.a} # is no reference
    - call: api GET /${new.wrd} # there is no such value
    - call: api GET /
      expcet: {status: 200} # the nearest is "expect"
    - expect: {status: 200} # with no dash
    - call: api GET /
      expect: {} # check
      keep: {<email>: $.id} # is no session key
    - call: api GET /
      expect:
        json:
          a: {$contians: b} # $contains
      keep: {a: {from: $.a, secrte: true}} # the nearest is "secret"
      undo: {call: api DELETE /, keep: {a: $.a}} # has no keep or undo
  again:
    repeatable: true # cannot be repeatable
    examples: [agian] # does not match
    actions: [{call: api POST /, undo: {call: api DELETE /}}]
`
	_, err := load(t, source)
	require.Error(t, err)
	for i, line := range strings.Split(source, "\n") {
		if _, want, ok := strings.Cut(line, " # "); ok {
			assert.Regexp(t, fmt.Sprintf(`team.yaml:%d: .*\Q%s\E`, i+1, want), err.Error())
		}
	}
}

func TestAFailedStepSaysWhetherItHadAnEffect(t *testing.T) {
	const fails = "{call: api GET /status/404}"
	for actions, had := range map[string]bool{
		"[{call: api POST /status/201}, " + fails + "]":                    true,
		"[{call: api POST /status/201}, {call: api POST /status/409}]":     true,
		"[{call: api POST /, json: {a: 1}, expect: {json: {a: 2}}}]":       true,
		"[{call: api POST /, json: {a: 1}, keep: {b: $.b}}]":               true,
		"[{call: api POST /status/303}]":                                   true,
		"{repeatable: false, actions: [{call: api GET /}, " + fails + "]}": true,
		"{repeatable: true, actions: [{call: api POST /}, " + fails + "]}": false,
		"[{call: api GET /}, {call: api POST /status/409}]":                false,
		"[{call: api POST /status/503}]":                                   false,
	} {
		team, _ := serve(t, "  go: "+actions)
		built, err := (*glue.Team)(team).Build()
		require.NoError(t, err)
		request := &stepv1.ExecuteRequest{DefinitionId: built.Manifest.GetPatterns()[0].GetId(), Step: &stepv1.Step{Text: "go"}, Scenario: &stepv1.Scenario{Id: "1"}}
		result := built.Execute(t.Context(), request).Result
		assert.Equal(t, stepv1.Outcome_OUTCOME_FAILED, result.GetOutcome(), actions)
		assert.Equal(t, &had, result.HadEffect, actions)
	}
}
