package call_test

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/call"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

const awkward = `a "b" <c> & d=e; ]]> é ${HOME} {id} %41`

func TestAValueStaysInItsSegmentOrParameter(t *testing.T) {
	s := serve(t, accept)
	b := actiontest.New(t, call.Driver, "url: "+s.URL+"/v1/")
	b.Arguments["x"] = "a/b?c#d {id}+%41"
	const escaped = "a%2Fb%3Fc%23d%20%7Bid%7D%2B%2541"
	pass(t, b, `{call: "api GET /é f/<x>/{id}?q=<x>&r=s t", params: {id: <x>, n: [1.10, <x>]}}`)
	assert.Equal(t, "/v1/%C3%A9%20f/"+escaped+"/"+escaped+"?q="+escaped+"&r=s%20t&n=1.10&n="+escaped, s.last().RequestURI)

	for _, value := range []any{"", ".", "..", "../admin", `a\..\b`, "..;x", nil, []any{"a"}} {
		b.Arguments["x"] = value
		assert.Error(t, b.Run(`call: api DELETE /users/<x>`).Err, "%q", value)
		assert.Error(t, b.Run(`{call: "api DELETE /users/{id}", params: {id: <x>}}`).Err, "%q", value)
	}
	b.Arguments["x"] = nil
	assert.Error(t, b.Run(`{call: api DELETE /users, params: {owner: <x>}}`).Err)
	b.Arguments["x"] = "a\r\nX-Admin: yes"
	assert.ErrorContains(t, b.Run(`{call: api GET /, headers: {X-Note: <x>}}`).Err, "line break")
	assert.Len(t, s.all(), 1)
}

func TestAValueIsEscapedForEachBody(t *testing.T) {
	s := serve(t, accept)
	b := s.bench(t, "")
	b.Arguments["x"] = awkward
	b.Arguments["n"] = json.Number("12345678901234567890.10")

	pass(t, b, `{call: api POST /, json: {x: <x>, n: <n>, zip: 007}}`)
	quoted := template.TextOf([]any{awkward})
	assert.Equal(t, `{"n":12345678901234567890.10,"x":`+quoted[1:len(quoted)-1]+`,"zip":"007"}`, s.last().body)
	assert.Equal(t, "application/json", s.last().Header.Get("Content-Type"))

	pass(t, b, `{call: api POST /, form: {x: <x>, many: [1, 2]}}`)
	form, err := url.ParseQuery(s.last().body)
	require.NoError(t, err)
	assert.Equal(t, url.Values{"x": {awkward}, "many": {"1", "2"}}, form)

	pass(t, b, `{call: api POST /, xml: '<a b="<x>"><c><x></c><d><![CDATA[<x>]]></d></a>', headers: {content-type: text/xml}}`)
	var read struct {
		B string `xml:"b,attr"`
		C string `xml:"c"`
		D string `xml:"d"`
	}
	require.NoError(t, xml.Unmarshal([]byte(s.last().body), &read))
	assert.Equal(t, []string{awkward, awkward, awkward}, []string{read.B, read.C, read.D})
	assert.Equal(t, []string{"text/xml"}, s.last().Header.Values("Content-Type"))

	pass(t, b, `{call: api POST /, text: <x>}`)
	assert.Equal(t, awkward, s.last().body)
}

func TestAMultipartBodyHasFieldsAndFiles(t *testing.T) {
	s := serve(t, accept)
	b := s.bench(t, "")
	b.Arguments["x"] = awkward
	pass(t, b, `{call: api POST /, multipart: {x: <x>, meta: {json: {a: 1}}, files: [{file: testdata/api.yaml}, {text: hi, filename: <x>, type: text/csv}]}}`)
	_, parameters, err := mime.ParseMediaType(s.last().Header.Get("Content-Type"))
	require.NoError(t, err)
	form, err := multipart.NewReader(strings.NewReader(s.last().body), parameters["boundary"]).ReadForm(1 << 20)
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{"x": {awkward}, "meta": {`{"a":1}`}}, form.Value)
	files := form.File["files"]
	require.Len(t, files, 2)
	assert.Equal(t, []string{"api.yaml", awkward, "text/csv"}, []string{files[0].Filename, files[1].Filename, files[1].Header.Get("Content-Type")})
	file, err := files[0].Open()
	require.NoError(t, err)
	data, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Contains(t, string(data), "openapi: 3.0.3")
}

func TestATableOrADocStringIsABody(t *testing.T) {
	s := serve(t, replying(http.StatusCreated, "", ""))
	table := stepsdk.Table{{"id", "zip", "tags", "note"}, {"7", "1234", `["a"]`, ""}}
	plain := s.bench(t, "")
	pass(t, plain, `{call: api POST /users, json: <table row>}`, table)
	assert.Equal(t, `{"id":7,"tags":"[\"a\"]","zip":1234}`, s.last().body)
	pass(t, s.bench(t, "openapi: testdata/api.yaml"), `{call: api createUser, json: <table row>}`, table)
	assert.Equal(t, `{"id":7,"tags":["a"],"zip":"1234"}`, s.last().body)

	pass(t, plain, `{call: api POST /, json: <doc string>}`, stepsdk.DocString{Content: `{"a": 1.10}`})
	assert.Equal(t, `{"a":1.10}`, s.last().body)
	pass(t, plain, `{call: api POST /, xml: <doc string>}`, stepsdk.DocString{Content: `<a/>`})
	assert.Equal(t, `<a/>`, s.last().body)
	assert.ErrorContains(t, plain.Run(`{call: api POST /, xml: <doc string>}`, stepsdk.DocString{Content: `<a>`}).Err, "not XML")
}

func TestAReplyTellsWhatIsNoSuccess(t *testing.T) {
	for status, refused := range map[int]bool{http.StatusFound: false, http.StatusConflict: true, http.StatusBadGateway: false} {
		reply := pass(t, serve(t, replying(status, "text/plain", "no luck")).bench(t, ""), `call: api POST /pay`).Reply
		assert.ErrorContains(t, reply.Unexpected["status"], "no luck")
		assert.Equal(t, refused, reply.Refused)
	}
	reply := pass(t, serve(t, replying(http.StatusOK, "application/json", `{"n": 1.10}`)).bench(t, ""), `call: api GET /`).Reply
	assert.Empty(t, reply.Unexpected)
	assert.Equal(t, map[string]any{"n": json.Number("1.10")}, reply.Document["json"])

	done := serve(t, replying(http.StatusCreated, "", strings.Repeat("x", 16<<20+1))).bench(t, "").Run(`call: api POST /`)
	require.NoError(t, done.Err, "it is answered, so that its undo is noted")
	assert.ErrorContains(t, done.Reply.Failure, "limit of 16 MiB")
}

func TestACallWithNoAnswerIsToldFromOneThatWasNotSent(t *testing.T) {
	s := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	b := s.bench(t, "")
	require.ErrorIs(t, b.Run(`call: api POST /pay`).Err, action.ErrNoAnswer)

	// The server does not speak TLS, so no request goes out.
	err := actiontest.New(t, call.Driver, "url: "+strings.Replace(s.URL, "http", "https", 1)).Run(`call: api POST /pay`).Err
	require.ErrorContains(t, err, "nothing was sent")
	assert.NotErrorIs(t, err, action.ErrNoAnswer)
	assert.Len(t, s.all(), 1)
}

func TestFaultsOfACallAreFoundAtStartUp(t *testing.T) {
	b := actiontest.New(t, call.Driver, "url: http://api.example\nopenapi: testdata/api.yaml")
	for source, message := range map[string]string{
		"call: api getUsr":                                  `team.yaml:1: api.yaml has no operation "getUsr"; the nearest is getUser`,
		"call: api GET /user/${session.id}":                 "has no path /user/{…}; the nearest is /users/{id}",
		"call: api PUT /users":                              "it has GET /users, POST /users",
		"call: api GTE /users":                              `the nearest is "GET"`,
		"call: api GET users":                               "write a method and a path",
		"call: api getUser":                                 `needs "id" under params`,
		"call: api listUsers":                               `needs the query parameter "state"`,
		"call: api GET /users?stat=new":                     `no query parameter "stat"; the nearest is state`,
		"call: api createUser":                              "needs a body",
		"call: api GET /broken":                             "leads nowhere\nTo go on without this check, write waive: schema",
		"call: api createUser\njsn: {}":                     `team.yaml:2: unknown key "jsn"; the nearest is "json"`,
		"{call: api createUser, json: {}, text: a}":         "only one of json and text",
		`{call: api createUser, json: '{"a": 1}'}`:          "one JSON string",
		"{call: api GET /broken, waive: all}":               `"all" is none of`,
		"{call: api GET /broken, auth: {basic: {user: a}}}": "password is missing",
		"{call: api createUser, multipart: {a: {file: x}}}": "no such file",
	} {
		_, err := b.Compile(source)
		assert.ErrorContains(t, err, message, source)
	}
	for _, source := range []string{"{call: api GET /broken, waive: schema}", "{call: api GET /login, waive: openapi}"} {
		_, err := b.Compile(source)
		assert.NoError(t, err, source)
	}
}

func TestRepliesAreCheckedUnlessThatIsWaived(t *testing.T) {
	s := serve(t, replying(http.StatusOK, "application/json", `{"id": 7, "zip": null}`))
	b := s.bench(t, "openapi: testdata/api.yaml")
	b.Arguments["link"] = s.URL + "/users/7"
	for _, source := range []string{`{call: api getUser, params: {id: 7}}`, `call: api GET /users/7`, `call: api GET <link>`} {
		assert.ErrorContains(t, b.Run(source).Reply.Failure, "$.zip: got null, want string", source)
	}
	assert.ErrorContains(t, b.Run(`call: api GET /users/7`).Reply.Failure, "write waive: nulls")
	assert.ErrorContains(t, b.Run(`call: api GET /users?state=new`).Reply.Failure, "write waive: schema")
	pass(t, b, `{call: api GET /users/7, waive: nulls}`)
	assert.ErrorContains(t, b.Run(`{call: "api GET /users?state=new", waive: nulls}`).Reply.Failure, "got object, want array")
	pass(t, b, `{call: api listUsers, params: {state: new, ids: [1, 2]}, waive: schema}`)
	assert.Equal(t, "/users?state=new&ids=1%2C2", s.last().RequestURI)

	cut := serve(t, replying(http.StatusOK, "application/json", `{"id": 7`)).bench(t, "openapi: testdata/api.yaml")
	assert.ErrorContains(t, cut.Run(`call: api GET /users/7`).Reply.Failure, "cannot be read as JSON")
}
