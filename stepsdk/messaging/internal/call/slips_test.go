package call_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/call"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// compiles checks the fault of each action, where "" stands for none.
func compiles(t *testing.T, keys string, faults map[string]string) {
	t.Helper()
	b := actiontest.New(t, call.Driver, "url: http://api.example\n"+keys)
	for source, fault := range faults {
		_, err := b.Compile(source)
		if fault == "" {
			assert.NoError(t, err, source)
			continue
		}
		assert.ErrorContains(t, err, fault, source)
	}
}

func TestACheckThatSlipsOutOfExpectIsRefused(t *testing.T) {
	compiles(t, "", map[string]string{
		"call: api POST /\nexpect:\n  status: 201\njson: {a: 1}":                                     "team.yaml:4: json stands after expect, and not under it. To check the reply, move it under expect; to send it,",
		"{call: api GET /, expect: {status: 200}, headers: {A: b}}":                                  "headers stands after expect",
		"{call: api PUT /, expect: {status: 200}, xml: <a/>}":                                        "xml stands after expect",
		"{call: api PUT /, expect: {status: 200}, text: a}":                                          "text stands after expect",
		"{call: api GET /, json: {a: 1}}":                                                            "a GET has no body",
		"{call: api HEAD /, form: {a: 1}}":                                                           "a HEAD has no body",
		"{call: api GET /, auth: {sign-in: {call: GET /login, json: {a: 1}}}}":                       "a GET has no body",
		"{call: api DELETE /, json: {a: 1}, headers: {A: b}, expect: {status: 200}, params: {a: b}}": "",
	})
}

func TestAChangeThatFollowsRedirectsExpectsMoreThanAStatus(t *testing.T) {
	compiles(t, "", map[string]string{
		"{call: api DELETE /, redirects: follow}":                        "a redirect may lead to any page",
		"{call: api POST /, redirects: follow, expect: {status: 200}}":   "a redirect may lead to any page",
		"{call: api POST /, redirects: follow, expect: {text: Deleted}}": "",
		"{call: api POST /, redirects: follow, expect: {$.state: gone}}": "",
		"{call: api GET /, redirects: follow}":                           "",
	})
}

func TestAnUndoByGETIsAChange(t *testing.T) {
	b := actiontest.New(t, call.Driver, "url: http://api.example")
	options, err := template.Parse("team.yaml", "redirects: follow")
	require.NoError(t, err)
	_, err = b.Connection.Compile(action.Spec{Head: options.WithText("GET /delete"), Options: options, Once: true, Compiler: &template.Compiler{}})
	assert.ErrorContains(t, err, "a redirect may lead to any page")
}

func TestAMisspeltFieldIsRefused(t *testing.T) {
	const post = "call: api POST /teams\n"
	const zip = `no field "zpi"; the nearest is "zip"`
	compiles(t, "openapi: testdata/api.yaml\nwaive: nulls", map[string]string{
		post + "json: {privat: true}":                                    `team.yaml:2: the body of POST /teams has no field "privat"; the nearest is "private"`,
		post + "json: {Private: true}":                                   `no field "Private"`,
		post + "json: {members: [{zpi: a}]}":                             zip,
		post + "form: {titel: a}":                                        `no field "titel"`,
		post + "multipart: {lgo: a}":                                     `no field "lgo"`,
		post + "json: {private: true, unheard: 1, labels: {color: red}}": "",
		post + "json: {privat: true}\nwaive: schema":                     "",
		post + "json: {privat: true}\nwaive: openapi":                    "",

		post + "expect: {json: {emial: {$absent: true}}}":                            `the reply to POST /teams has no field "emial"; the nearest is "email"`,
		post + "expect: {json: {emial: {$not: {$present: true}}}}":                   `no field "emial"`,
		post + "expect: {status: 404, json: {reasn: {$absent: true}}}":               `no field "reasn"`,
		post + "expect: {json: {members: {$every: {zpi: {$absent: true}}}}}":         zip,
		post + "expect: {json: {members: {$unordered: [{zpi: {$absent: true}}]}}}":   zip,
		post + "expect: {'$.members[0].zpi': {$absent: true}}":                       zip,
		post + "expect: {'$.members[*]': {$every: {zpi: {$absent: true}}}}":          zip,
		post + "expect: {json: {email: {$absent: true}, password: {$absent: true}}}": "",
		post + "expect: {headers: {emial: {$absent: true}}}":                         "",
		post + "expect: {json: {emial: {$absent: true}}}\nwaive: schema":             "",
	})

	s := serve(t, accept)
	b := s.bench(t, "openapi: testdata/api.yaml")
	assert.ErrorContains(t, b.Run(post+"json: {members: <table>}", stepsdk.Table{{"zpi"}, {"1"}}).Err, zip)
	assert.ErrorContains(t, b.Run(post+"json: <doc string>", stepsdk.DocString{Content: `{"privat": true}`}).Err, `no field "privat"`)
	assert.Empty(t, s.all())
}

func TestAChangeIsNotSentWithAnEmptyValueInItsQuery(t *testing.T) {
	s := serve(t, accept)
	b := s.bench(t, "")
	b.Arguments["x"] = ""
	b.Arguments["list"] = []any{"a", ""}
	for _, source := range []string{
		`call: api DELETE /q?name=<x>`,
		`call: api POST /q?name=test-<x>`,
		`{call: api DELETE /q, params: {name: <x>}}`,
		`{call: api DELETE /q, params: {name: [a, <x>]}}`,
		`{call: api DELETE /q, params: {name: <list>}}`,
	} {
		assert.ErrorContains(t, b.Run(source).Err, "is empty", source)
	}
	pass(t, b, `call: api GET /q?name=<x>`)
	pass(t, b, `{call: "api DELETE /q?a=", params: {b: "", c: 1}}`)
	assert.Equal(t, []string{"GET /q?name=", "DELETE /q?a=&b=&c=1"}, s.lines())
}

func TestAStatusThatIsNotExpectedGetsNoAdviceToWaive(t *testing.T) {
	b := serve(t, replying(http.StatusUnauthorized, "text/plain", "who?")).bench(t, "openapi: testdata/api.yaml")
	assert.ErrorContains(t, pass(t, b, `call: api GET /users/7`).Reply.Unexpected["status"], "has the status 401")
	pass(t, b, `{call: api GET /users/7, expect: {status: {$oneOf: [200, 404]}}}`)
	assert.ErrorContains(t, b.Run(`{call: api GET /users/7, expect: {status: 401}}`).Reply.Failure, "waive: schema")
}

func TestAConnectionWaivesOnlyNulls(t *testing.T) {
	b := serve(t, replying(http.StatusOK, "application/json", `{"id": 7, "zip": null}`)).bench(t, "openapi: testdata/api.yaml\nwaive: nulls")
	pass(t, b, `call: api GET /users/7`)
	assert.ErrorContains(t, b.Run(`call: api GET /users?state=new`).Reply.Failure, "got object, want array")
	pass(t, b, `{call: "api GET /users?state=new", waive: schema}`)

	_, err := actiontest.Connect(call.Driver, "url: http://api.example\nwaive: schema")
	require.ErrorContains(t, err, "team.yaml:2: a connection can waive only nulls")
}
