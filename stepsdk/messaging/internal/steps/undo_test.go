package steps_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

// ending lets a test end a scenario, and read what its hooks have said.
type ending struct {
	testing.TB
	end  func()
	said string
}

func (e *ending) Cleanup(f func())                  { e.end = f }
func (e *ending) Log(args ...any)                   { e.said += fmt.Sprintln(args...) }
func (e *ending) Errorf(format string, args ...any) { e.said += fmt.Sprintf(format, args...) }

// scenario runs one step, and returns its result and all that was logged or reported until the end.
func scenario(t *testing.T, team *stepsdk.Team, sentence string) (steptest.Result, string) {
	e := &ending{TB: t}
	result := steptest.New(e, team).Try(sentence)
	e.end()
	return result, e.said
}

func TestAnUndoTouchesOnlyWhatTheScenarioMayHaveMade(t *testing.T) {
	const redirect, named, fresh = "expect: {status: 303}", "{call: api DELETE /taken}", `{call: "api DELETE /${new.word}"}`
	for _, c := range []struct {
		status        int
		options, undo string
		runs          bool
	}{
		{200, redirect, named, false},
		{200, redirect, fresh, true},
		{201, redirect, named, true},
		{303, redirect, named, true},
		{200, "expect: {status: 201}", named, true},
		{200, "expect: {status: {$gte: 200}, json: {a: 2}}", named, true},
		{200, "redirects: follow, expect: {json: {a: 2}}", named, false},
		{303, "expect: {status: 303, headers: {Location: /home}}", named, false},
		{303, "expect: {status: 200}", named, false},
		{500, "expect: {status: 200}", named, false},
		{500, "expect: {status: 500}", named, true},
		{500, "keep: {a: $.a}", `{call: "api DELETE /${session.a}"}`, true},
		{500, `auth: {bearer: "${new.word}"}, as: "${new.word.b}"`, named, false},
		{500, "expect: {status: 200}", `{call: api DELETE /taken, headers: {X-Id: "${new.uuid}"}}`, false},
	} {
		team, m := serve(t, fmt.Sprintf("  go: [{call: api POST /status/%d, json: {a: 1}, %s, undo: %s}]", c.status, c.options, c.undo))
		result, _ := scenario(t, team, "go")
		if c.runs {
			assert.Len(t, m.seen(), 2, c)
			continue
		}
		assert.Len(t, m.seen(), 1, c)
		assert.Regexp(t, "its undo was not noted.*\ncheck by hand.*: call api DELETE /taken", result.Message, c)
	}
}

func TestUndosShowTheirValuesAndNoSecret(t *testing.T) {
	t.Setenv("PIN", "4711")
	team, _ := serve(t, `
  "{who:word} has {p:word} and {password:word}":
    - call: api POST /
      json: {id: 7, code: swordfish-1}
      keep: {id: $.id, code: {from: $.code, secret: true}}
      undo:
        call: api DELETE /${session.id}/<who>
        auth: {bearer: unseen-1}
        json: {a: "${session.code}", b: "${PIN}", c: <password>, password: <p>}
`)
	_, said := scenario(t, team, "Noor has unseen-2 and unseen-3")
	assert.Contains(t, said, "undo noted: call api DELETE /7/Noor {")
	assert.Contains(t, said, "undo done: call api DELETE /7/Noor {")
	assert.NotRegexp(t, "swordfish|4711|unseen", said)
}

func TestEveryVariableOfAnActionIsHidden(t *testing.T) {
	t.Setenv("PIN", "4711")
	t.Setenv("WORD", "open sesame\n")
	team, m := serve(t, `  go: [{call: api POST /, json: {a: "${PIN}"}, expect: {json: {a: "${WORD}"}}}]`)
	result, _ := scenario(t, team, "go")
	assert.Equal(t, []string{`POST / {"a":"4711"}`}, m.seen())
	require.Len(t, result.Calls, 1)
	assert.Contains(t, result.Calls[0].URL, "http://127.0.0.1:")
	assert.NotRegexp(t, "4711|sesame", result.Message+result.Calls[0].Request+result.Calls[0].Response)
}

func TestAnUndosBadValueStopsItsAction(t *testing.T) {
	team, m := serve(t, `
  "{name:word} is made":
    - call: api POST /
      json: {id: 7, link: /7, form: {a: b}}
      keep: {id: $.id, link: $.link, form: $.form}
      undo:
        - {call: "api DELETE ${session.link}"}
        - {call: "api PUT /${session.id}/<name>", json: "${session.form}"}
`)
	result, _ := scenario(t, team, "a/../b is made")
	assert.Regexp(t, `it was not sent.*team.yaml:12: .*"a/../b", which would lead to another path`, result.Message)
	assert.Empty(t, m.seen())
	result, _ = scenario(t, team, "b is made")
	assert.Equal(t, steptest.Passed, result.Status)
	assert.Equal(t, []string{"DELETE /7", `PUT /7/b {"a":"b"}`}, m.seen()[1:])
}

// front puts a handler before the mirror, which passes a call on by returning true.
func front(t *testing.T, steps string, handle func(http.ResponseWriter, *http.Request) bool) (*stepsdk.Team, *mirror) {
	m := &mirror{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handle(w, r) {
			m.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("STEPMESH_STATE", t.TempDir())
	service, err := load(t, fmt.Sprintf("team: shop\nconnections:\n  api: {url: %q, auth: {bearer: ours}}\n  other: {url: %[1]q}\nsteps:%s", server.URL, steps))
	require.NoError(t, err)
	opened, err := service.Listen(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return service.Team, m
}

func TestAnUndoSignsInAsItsCallDoes(t *testing.T) {
	team, m := front(t, `
  "{who:word} acts":
    - {call: api POST /, auth: none, undo: {call: api DELETE /a}}
    - {call: api POST /, as: <who>, undo: {call: api DELETE /a}}
    - call: api POST /
      auth: {bearer: <who>}
      undo: [{call: api DELETE /a}, {call: api DELETE /b, auth: {bearer: staff}}, {call: other DELETE /c}]
`, func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Set-Cookie", "id=7")
		r.RequestURI += " " + r.Header.Get("Authorization") + r.Header.Get("Cookie")
		return true
	})
	scenario(t, team, "Noor acts")
	assert.Equal(t, []string{"DELETE /a Bearer Noor", "DELETE /b Bearer staff", "DELETE /c", "DELETE /a id=7", "DELETE /a Bearer ours"}, m.seen()[3:])
}

func TestAChangeWithNoAnswerHasAnUnknownOutcome(t *testing.T) {
	team, m := front(t, `
  a payment is dropped: [{call: api POST /, undo: {call: api DELETE /first}}, {call: api POST /drop, undo: {call: api DELETE /second}}]
  a payment hangs: {timeout: 1s, actions: [call: api POST /hang]}
  a link is dropped: {repeatable: false, actions: [call: api GET /drop]}
  a read is dropped: [call: api POST /, call: api GET /drop]
  a search is dropped: {repeatable: true, actions: [call: api POST /drop]}
  an undo is dropped: [{call: api POST /, undo: [{call: api DELETE /drop}, {call: api DELETE /last}]}]
  a twin is dropped: [{call: api POST /, undo: {call: api DELETE /drop}}]
`, func(_ http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/hang":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return false
		}
		return true
	})
	result, _ := scenario(t, team, "a payment is dropped")
	assert.Equal(t, steptest.Unknown, result.Status)
	assert.Contains(t, result.Message, "only then do: call api DELETE /second")
	assert.Equal(t, []string{"POST /", "DELETE /first"}, m.seen())
	for sentence, want := range map[string]steptest.Status{
		"a payment hangs": steptest.Unknown, "a link is dropped": steptest.Unknown,
		"a read is dropped": steptest.Failed, "a search is dropped": steptest.Failed,
	} {
		result, _ := scenario(t, team, sentence)
		assert.Equal(t, want, result.Status, sentence)
	}
	_, said := scenario(t, team, "an undo is dropped")
	assert.Regexp(t, `(?s): unknown\n.*team.yaml:11: call api DELETE /drop: .*team.yaml:11$`, said)
	assert.Contains(t, m.seen(), "DELETE /last")
}

func TestEveryHookIsAtALineOfTheFile(t *testing.T) {
	team, _ := serve(t, undoing)
	built, err := (*glue.Team)(team).Build()
	require.NoError(t, err)
	require.NotEmpty(t, built.Manifest.GetHooks())
	for _, h := range built.Manifest.GetHooks() {
		assert.True(t, strings.HasSuffix(h.GetLocation().GetFile(), "team.yaml"), h)
	}
}
