package call_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/call"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

func TestAuthComesFromTheCallOrTheConnection(t *testing.T) {
	s := serve(t, accept)
	b := s.bench(t, `auth: {bearer: "${session.token.<who>}"}`)
	_, err := b.Compile(`call: api GET /`)
	require.ErrorContains(t, err, "does not fit this step")
	b.Arguments["who"] = "Noor"
	steptest.Set(b.Scenario(), stepsdk.NewKey[string]("token.Noor"), "of-noor")
	for source, want := range map[string]string{
		`{call: api GET /}`:                                          "Bearer of-noor",
		`{call: api GET /, as: <who>}`:                               "Bearer of-noor",
		`{call: api GET /, auth: none}`:                              "",
		`{call: api GET /, auth: {basic: {user: a, password: 007}}}`: "Basic YTowMDc=",
	} {
		pass(t, b, source)
		assert.Equal(t, want, s.last().Header.Get("Authorization"), source)
	}

	pass(t, s.bench(t, `auth: {bearer: admin}`), `{call: api GET /, as: Noor}`)
	assert.Empty(t, s.last().Header.Get("Authorization"), "a person must not pass with the team's rights")
}

func TestCredentialsAreHiddenInEvidence(t *testing.T) {
	t.Setenv("GATE", "gate-4f9a2c71")
	t.Setenv("WORD", "word-8b3e5d10")
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			fmt.Fprint(w, `{"t": "ticket-77aa31c9"}`)
			return
		}
		fmt.Fprint(w, "saw ", r.Header.Get("X-Gate"), " ", r.Header.Get("X-Ticket"))
	})
	b := s.bench(t, `headers: {X-Gate: "${GATE}"}`+"\n"+`auth: {sign-in: {call: POST /login, json: {w: "${WORD}"}, token: $.t, header: X-Ticket}}`)
	calls := pass(t, b, `call: api GET /echo`).Result.Calls
	require.Len(t, calls, 2)
	assert.Equal(t, "ticket-77aa31c9", s.last().Header.Get("X-Ticket"))
	assert.Equal(t, "saw [hidden] [hidden]", calls[1].Response)
	assert.NotRegexp(t, "word-8b3e5d10|ticket-77aa31c9", fmt.Sprint(calls))
}

// issuer takes only the latest of its tokens.
type issuer struct {
	*server
	issued, valid atomic.Int64
}

func newIssuer(t *testing.T, extra string) *issuer {
	i := &issuer{}
	i.server = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			i.valid.Store(i.issued.Add(1))
			fmt.Fprintf(w, `{"access_token": "token-%d" %s}`, i.valid.Load(), extra)
		} else if r.Header.Get("Authorization") != fmt.Sprint("Bearer token-", i.valid.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return i
}

func (i *issuer) oauth2() string {
	return `auth: {oauth2: {token-url: "` + i.URL + `/token", client-id: tests, client-secret: "s:t", scopes: [a, b], params: {audience: api}}}`
}

func TestScenariosShareOneSignIn(t *testing.T) {
	i := newIssuer(t, `, "expires_in": 3600`)
	b := i.bench(t, i.oauth2())
	compiled, err := b.Compile(`call: api POST /pay`)
	require.NoError(t, err)
	require.NoError(t, b.Connection.Open(t.Context()))
	team := stepsdk.NewTeam("bench")
	team.Step("pay", func(t *stepsdk.T) error {
		request, err := compiled.Fill(nil)
		require.NoError(t, err)
		reply, err := request(t)
		require.NoError(t, err)
		return reply.Unexpected["status"]
	})
	var group sync.WaitGroup
	for range 20 {
		scenario := steptest.New(t, team)
		group.Go(func() { assert.Equal(t, steptest.Passed, scenario.Try("pay").Status) })
	}
	group.Wait()
	assert.EqualValues(t, 1, i.issued.Load())
	assert.Equal(t, "audience=api&grant_type=client_credentials&scope=a+b", i.all()[0].body)
	user, password, _ := i.all()[0].BasicAuth()
	assert.Equal(t, "tests s%3At", user+" "+password)
}

func TestAnExpiredSignInIsRenewedBeforeTheCall(t *testing.T) {
	i := newIssuer(t, `, "expires_in": "0.000001"`)
	b := i.bench(t, i.oauth2())
	pass(t, b, `call: api POST /pay`)
	pass(t, b, `call: api DELETE /pay`)
	assert.Equal(t, []string{"POST /token", "POST /pay", "POST /token", "DELETE /pay"}, i.lines())

	for life, calls := range map[time.Duration]int{-time.Hour: 4, time.Hour: 3} {
		claims := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(life).Unix()))
		s := serve(t, replying(http.StatusOK, "application/json", `{"jwt": "h.`+claims+`.s"}`))
		b = s.bench(t, `auth: {sign-in: {call: POST /login, token: $.jwt}}`)
		pass(t, b, `call: api POST /pay`)
		pass(t, b, `call: api POST /pay`)
		assert.Len(t, s.all(), calls)
	}
}

func TestOnlyAReadIsSentAgainAfter401(t *testing.T) {
	i := newIssuer(t, "")
	b := i.bench(t, i.oauth2())
	pass(t, b, `call: api GET /a`)
	i.valid.Store(0)
	assert.Empty(t, pass(t, b, `call: api GET /b`).Reply.Unexpected)
	i.valid.Store(0)
	assert.ErrorContains(t, pass(t, b, `call: api POST /c`).Reply.Unexpected["status"], "401")
	assert.Empty(t, pass(t, b, `call: api POST /d`).Reply.Unexpected)
	i.valid.Store(0)
	head := &template.Node{Kind: template.String, Text: "GET /confirm"}
	once, err := b.Connection.Compile(action.Spec{Head: head, Options: head.Without(), Once: true, Compiler: &template.Compiler{}})
	require.NoError(t, err)
	assert.ErrorContains(t, b.Do(once).Reply.Unexpected["status"], "401")
	assert.Equal(t, []string{"POST /token", "GET /a", "GET /b", "POST /token", "GET /b", "POST /c", "POST /token", "POST /d", "GET /confirm"}, i.lines())
}

func TestAFailedSignInStopsTheCall(t *testing.T) {
	for message, handler := range map[string]http.HandlerFunc{
		"status 403":     replying(http.StatusForbidden, "", ""),
		"no token at":    replying(http.StatusOK, "", `{"t": null}`),
		"may have acted": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		s := serve(t, handler)
		err := s.bench(t, `auth: {sign-in: {call: POST /login, token: $.t}}`).Run(`call: api POST /pay`).Err
		require.ErrorContains(t, err, message)
		require.NotErrorIs(t, err, action.ErrNoAnswer)
		assert.Equal(t, []string{"POST /login"}, s.lines())
	}
}

func website(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/login":
		w.Header().Add("Set-Cookie", "sid=of-"+r.URL.Query().Get("user")+"; HttpOnly")
		w.Header().Add("Set-Cookie", `prefs={"a":1}; Path=/shop`)
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	case "/logout":
		w.Header().Add("Set-Cookie", "sid=; Max-Age=0")
	case "/moved":
		http.Redirect(w, r, "/home", http.StatusTemporaryRedirect)
	case "/away":
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	case "/circle":
		http.Redirect(w, r, "/circle", http.StatusFound)
	}
}

func TestCookiesAreKeptForEachPerson(t *testing.T) {
	s := serve(t, website)
	b := s.bench(t, "")
	pass(t, b, `{call: "api POST /login?user=ada", as: Ada}`)
	pass(t, b, `{call: "api POST /login?user=noor", as: Noor, redirects: follow, expect: {text: home}}`)
	assert.Equal(t, "sid=of-noor", s.last().Header.Get("Cookie"))
	pass(t, b, `call: api POST /login?user=nobody`)
	pass(t, b, `{call: api POST /logout, as: Noor}`)
	for source, want := range map[string]string{
		`{call: api GET /shop/cart, as: Ada}`: `prefs={"a":1}; sid=of-ada`,
		`{call: api GET /shopping, as: Ada}`:  "sid=of-ada",
		`{call: api GET /, as: Noor}`:         "",
		`{call: api GET /}`:                   "",
	} {
		done := pass(t, b, source)
		assert.Equal(t, want, s.last().Header.Get("Cookie"), source)
		assert.Equal(t, s.URL+s.last().RequestURI, done.Result.Calls[0].URL, "the jar must not hide its origin or its paths")
	}

	pass(t, s.bench(t, `auth: {sign-in: {call: "POST /login?user=team"}}`), `call: api GET /`)
	assert.Contains(t, s.last().Header.Get("Cookie"), "sid=of-team")
}

func TestRedirectsNeverRepeatAChange(t *testing.T) {
	s := serve(t, website)
	b := s.bench(t, "")
	assert.ErrorContains(t, pass(t, b, `call: api POST /login`).Reply.Unexpected["status"], "leads to /home")
	assert.ErrorContains(t, pass(t, b, `{call: api POST /moved, redirects: follow, expect: {text: home}}`).Reply.Unexpected["status"], "307")
	assert.Empty(t, pass(t, b, `{call: api POST /login, form: {a: b}, redirects: follow, expect: {text: home}}`).Reply.Unexpected)
	assert.Equal(t, []string{"POST /login", "POST /moved", "POST /login", "GET /home"}, s.lines())
	assert.Empty(t, s.last().body)
	assert.ErrorContains(t, b.Run(`{call: api GET /circle, redirects: follow}`).Reply.Failure, "10 redirects")
}

func TestCredentialsGoOnlyToTheConnectionsOrigin(t *testing.T) {
	files := testbed.NewCertificate(t)
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	require.NoError(t, err)
	home := unstarted(t, website)
	other := unstarted(t, website)
	for _, s := range []*server{home, other} {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}
		s.StartTLS()
	}
	b := home.bench(t, fmt.Sprintf("ca: %s\ncertificate: %[1]s\nkey: %s\nheaders: {X-Gate: gate}", files.Cert, files.Key))
	pass(t, b, `{call: "api POST /login?user=ada", as: Ada}`)
	const rest = `, as: Ada, auth: {bearer: token}, headers: {X-Own: own, Accept: text/html}, redirects: follow, expect: {text: home}}`
	carried := func(r got) string {
		h := r.Header
		return fmt.Sprint(len(r.TLS.PeerCertificates), h["Authorization"], h["Cookie"], h["X-Gate"], h["X-Own"], h["Accept"])
	}
	for _, link := range []string{other.URL + "/page", home.URL + "/away?to=" + other.URL + "/page"} {
		b.Arguments["link"] = link
		pass(t, b, `{call: api GET <link>`+rest)
		assert.Equal(t, "0 [] [] [] [] [text/html]", carried(other.last()), link)
	}
	assert.Len(t, other.all(), 2)
	for _, link := range []string{home.URL + "/page?a=b%2Fc#top", "/page?a=b%2Fc"} {
		b.Arguments["link"] = link
		pass(t, b, `{call: api GET <link>`+rest)
		assert.Equal(t, "/page?a=b%2Fc", home.last().RequestURI)
		assert.Equal(t, "1 [Bearer token] [sid=of-ada] [gate] [own] [text/html]", carried(home.last()))
	}
	for _, link := range []string{"", "page", "mailto:ada@example.org"} {
		b.Arguments["link"] = link
		assert.ErrorContains(t, b.Run(`call: api GET <link>`).Err, "whole address")
	}
	assert.ErrorContains(t, actiontest.New(t, call.Driver, "url: "+home.URL).Run(`call: api GET /`).Err, "certificate")
}
