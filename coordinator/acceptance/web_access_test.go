//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// routes returns the patterns of the web app's pages, from its source, so that no new one goes untested.
func routes(t *testing.T) (all []string) {
	sources, err := filepath.Glob(filepath.Join(testbed.Root(), "coordinator/internal/front/web/*.go"))
	require.NoError(t, err)
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			list, ok := node.(*ast.CompositeLit)
			if !ok || fmt.Sprint(list.Type) != "pages" {
				continue
			}
			for _, pair := range list.Elts {
				all = append(all, strings.Trim(pair.(*ast.KeyValueExpr).Key.(*ast.BasicLit).Value, `"`))
			}
		}
	}
	require.Greater(t, len(all), 20)
	return all
}

func pagesOf(t *testing.T, file, ordinal string) (all []string) {
	values := strings.NewReplacer("{ordinal}/holds/{hold}", "2/holds/1",
		"{$}", "", "{project}", "shop", "{path...}", file, "{run}", "1", "{ordinal}", ordinal, "{attempt}", "0", "{step}", "0", "{position}", "0", "{team}", "alpha")
	for _, route := range routes(t) {
		all = append(all, values.Replace(route))
	}
	return all
}

func TestThoseOutsideAProjectGetNothingFromAnyPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha", "beta")
	w.write("private-word.html", "<script>private-word</script>")
	w.write("features/a.feature", "Feature: F\n  Scenario: Of alpha\n    Given alpha fails\n  Scenario: Of beta\n    Given beta attaches the file private-word.html as text/html\n    And private-word is owed\n"+
		"  Scenario: Of beta too\n    Given beta attaches 1 MiB and fails\n")
	w.mustRun(0, "stepmesh push")
	w.mustRun(1, "stepmesh run --hold 1ms --label build=private-word")
	for _, name := range []string{"otto", "tess", "vic"} {
		w.addUser(name)
	}
	w.must("ada", "AccountService/SetTeamPerson", object{"team": "alpha", "user": "tess"})
	w.must("ada", "ProjectService/SetMember", object{"project": "shop", "user": "vic", "role": "ROLE_VIEWER"})
	for _, path := range append(pagesOf(t, "features/a.feature", "1"), "/projects/shop/download/", "/api/runs/1/reports/html") {
		status := map[string]int{}
		for _, caller := range []string{"", "otto", "tess", "vic"} {
			response, content := w.send(caller, http.MethodGet, path, nil) //nolint:bodyclose // send does.
			status[caller] = response.StatusCode
			switch {
			case caller != "vic":
				assert.NotRegexp(t, "private-word|Of beta", string(content), "%s as %q", path, caller)
			case strings.Contains(path, "attachments"):
				assert.Equal(t, "application/octet-stream", response.Header.Get("Content-Type"))
				assert.Contains(t, response.Header.Get("Content-Disposition"), "attachment")
				assert.Contains(t, response.Header.Get("Content-Security-Policy"), "sandbox")
			default:
				assert.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", path)
			}
		}
		assert.Contains(t, []int{http.StatusSeeOther, http.StatusUnauthorized}, status[""], path)
		if strings.Contains(path, "shop") || strings.Contains(path, "runs/1") {
			assert.Equal(t, []int{404, 200}, []int{status["otto"], status["vic"]}, path)
		}
	}
	_, own := w.send("tess", http.MethodGet, "/runs/1/scenarios/0", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(own), "Of alpha")
}

func TestAProjectPastTheLimitsSpoilsNoPageForOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.addUser("otto")
	for i := range 5 {
		// Each is 220 MiB with its examples filled in.
		w.write(fmt.Sprintf("features/%d.feature", i), outline(220, "alpha logs "+strings.Repeat("x", 1<<20)))
	}
	w.mustRun(0, "stepmesh push")
	_, page := w.send("otto", http.MethodGet, "/gaps", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(page), "are not counted (5 in projects that you are not in)")
	assert.Contains(t, w.must("ada", "CatalogService/GetOwners", nil).String(), "shop:features/0.feature:1:1: its project is too large")
}

func TestAFormKeepsAnEnvironmentThatIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.must("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": object{
		"name": "old", "settings": object{"environment": "gone"}, "schedule": object{"everyMinutes": 5, "paused": true},
	}})
	_, page := w.send("ada", http.MethodGet, "/projects/shop/schedule?name=old", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(page), `<option value="gone" selected>gone (not available)`)
}

func TestSigningInIsGuarded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	signIn := func(form object, headers ...string) (*http.Response, string) {
		response, content := w.send("", http.MethodPost, "/sign-in", strings.NewReader(form.String()), headers...)
		return response, string(content)
	}
	var cookie *http.Cookie
	for next, want := range map[string]string{"/runs/1?tab=log#call": "/runs/1?tab=log#call", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/", "/\t/other.example": "/", "javascript:1": "/"} {
		response, answer := signIn(object{"name": "ada", "password": password, "next": next}) //nolint:bodyclose // send does.
		assert.JSONEq(t, object{"url": want}.String(), answer)
		cookie = response.Cookies()[0]
	}
	for _, next := range []string{"/#/../\t/other.example", "/#/../\n/other.example", `/#/../\other.example`} {
		response, _ := w.send("ada", http.MethodGet, "/sign-in?next="+url.QueryEscape(next), nil) //nolint:bodyclose // send does.
		assert.Equal(t, "/", response.Header.Get("Location"), next)
	}
	assert.True(t, cookie.HttpOnly && cookie.SameSite == http.SameSiteLaxMode)
	for _, path := range []string{"/sign-in", "/sign-out", "/stepmesh.api.v1.AccountService/InviteUser"} {
		response, _ := w.send("", http.MethodPost, path, strings.NewReader("{}"), "Cookie", cookie.Name+"="+cookie.Value, "Sec-Fetch-Site", "same-site") //nolint:bodyclose // send does.
		assert.Equal(t, http.StatusForbidden, response.StatusCode, "another site's page asks for %s", path)
	}
	for range 5 {
		_, answer := signIn(object{"name": "ada", "password": "a wrong guess"}) //nolint:bodyclose // send does.
		assert.Contains(t, answer, "the password is wrong")
	}
	_, answer := signIn(object{"name": "ada", "password": password}) //nolint:bodyclose // send does.
	assert.Contains(t, answer, "too many tries")
}

func TestMarkupStaysTextOnEveryPage(t *testing.T) {
	t.Parallel()
	const markup = `"'></textarea></title><marquee>x</marquee><img/src=x>`
	const file = "a&amp;b 'c' #1 %2F.feature"
	w := newWorld(t)
	w.probe("alpha")
	w.shared("", "alpha")
	b := w.browser()
	w.write("note", markup)
	text := strings.ReplaceAll("@<marquee>\nFeature: M\n  Scenario: M\n    Given alpha logs M\n    And alpha attaches the file note as text/html\n    And alpha stores M as "+
		object{markup: markup}.String()+"\n    And alpha lists:\n      | M |\n    And alpha fails with M\n    # owed by: alpha\n    And M\n  Scenario: M\n    * alpha posts '<marquee>' to <server>/<marquee>\n", "M", markup)
	shop := func(method string, request object) {
		request["project"] = "shop"
		w.must("ada", method, request)
	}
	shop("FileService/ChangeFiles", object{"changes": []object{{"path": file, "text": w.expand(text)}}})
	shop("DefinitionService/SaveDefinition", object{"definition": object{
		"name": markup, "schedule": object{"everyMinutes": 10_000}, "settings": object{"labels": object{"a": markup}, "parameters": object{markup: object{"value": markup}}},
	}})
	shop("RunService/SubmitRun", object{"definition": markup})
	shop("InsightService/SetQuarantine", object{"key": markup, "title": markup, "reason": markup, "until": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)})
	w.must("ada", "AccountService/CreateToken", object{"name": markup})
	w.awaitRun(1)
	b.signIn("ada")
	pages := slices.DeleteFunc(pagesOf(t, url.PathEscape(file), "0"), regexp.MustCompile("download|attachments|log").MatchString)
	for _, tab := range []string{"calls", "log", "screenshots", "session", "trace"} {
		pages = append(pages, "/runs/1/scenarios/0?step=all&tab="+tab, "/runs/1/scenarios/1?tab="+tab+"#call-0-0")
	}
	shown := 0
	for _, path := range append(pages, "/steps?q="+url.QueryEscape(markup), "/projects/shop/schedule?name="+url.QueryEscape(markup), "/projects/shop/runs?definition="+url.QueryEscape(markup)) {
		b.open(path)
		shown += min(1, strings.Count(b.text("main"), "<marquee>"))
		assert.Equal(t, "0", until[string](b, `String(document.querySelectorAll("marquee, img[src=x]").length)`), path)
	}
	assert.Greater(t, shown, 20)
	b.open("/projects/shop")
	b.click(file)
	b.holds(w.expand(text))
	b.click("Run")
	b.line(9)
	b.sees("#inspector pre", markup)
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	w.env = append(w.env, "CLIENT_SECRET="+provider.ClientSecret)
	w.shared(fmt.Sprintf("oidc: {name: Acme, issuer: %q, client-id: %q, client-secret: {env: CLIENT_SECRET}, domains: [acme.example]}\n", provider.Issuer(), provider.ClientID), "alpha")
	b := w.browser()
	signIn := func(at, email string) {
		provider.QueueUser(&mockoidc.MockUser{Subject: "id-" + email, Email: email, EmailVerified: true})
		b.open(at)
		b.click("Continue with Acme")
	}
	signOut := func() {
		b.click("Account of")
		b.click("Sign out")
		b.sees("h1", "Sign in")
	}
	signIn("/teams", "Lead@acme.example")
	b.sees("h1", "Teams")
	b.sees("header", "lead@acme.example")
	signOut()
	b.inspect("sign-in-provider")

	provider.QueueUser(&mockoidc.MockUser{Subject: "id-unconfirmed", Email: "unconfirmed@acme.example"})
	b.open("/")
	b.click("Continue with Acme")
	b.sees("main", "does not say that unconfirmed@acme.example is confirmed")
	b.refused(403)
	signIn("/", "guest@elsewhere.example")
	b.sees("main", "ask a colleague for an invitation")
	b.refused(403)
	signIn(w.must("ada", "ProjectService/InviteMember", object{"project": "shop", "role": "ROLE_VIEWER"}).text("invitation.url"), "guest@elsewhere.example")
	b.sees("nav", "shop")
	signOut()
	w.must("ada", "AccountService/UpdateUser", object{"name": "guest@elsewhere.example", "disabled": true})
	signIn("/", "guest@elsewhere.example")
	b.sees("main", "is disabled")
	b.refused(403)

	w.addUser("taken@acme.example")
	signIn("/", "taken@acme.example")
	b.sees("main", "has an account already")
	b.refused(409)
	b.signIn("taken@acme.example")
	start := func(password string) int {
		response, _ := w.send("taken@acme.example", http.MethodPost, "/oidc/start", strings.NewReader(object{"password": password}.String())) //nolint:bodyclose // send does.
		return response.StatusCode
	}
	assert.Equal(t, http.StatusBadRequest, start(""), "a token alone")
	assert.Equal(t, http.StatusForbidden, w.returnWithoutPassword("taken@acme.example", provider))
	provider.QueueUser(&mockoidc.MockUser{Subject: "id-taken@acme.example"})
	b.open("/account")
	b.fill("Your password", password)
	b.click("Connect Acme")
	b.sees("main", "You can sign in with Acme")
	// On the account page itself, a click on "Sign out" could hit the page that the link to it is about to replace.
	b.open("/")
	signOut()
	signIn("/", "taken@acme.example")
	b.sees("h1", "Home")
	b.open("/oidc/return?state=guessed&code=guessed")
	b.sees("main", "was not started here")
	b.refused(400)
	assert.Equal(t, http.StatusConflict, start(password), "a second identity")

	reset := w.must("ada", "AccountService/InviteUser", object{"name": "taken@acme.example"}).text("invitation.code")
	w.vars["before"] = w.vars["taken@acme.example"]
	w.join("taken@acme.example", reset)
	code, _ := w.call("before", "AccountService/GetSelf", nil)
	assert.Equal(t, "unauthenticated", code)
	assert.Nil(t, w.must("taken@acme.example", "AccountService/GetSelf", nil).get("user.singleSignOn"))
}

// returnWithoutPassword sets out to the provider as a stranger, comes back with a user's token, and returns the status of that.
func (w *world) returnWithoutPassword(user string, provider *mockoidc.MockOIDC) int {
	started, answer := w.send("", http.MethodPost, "/oidc/start", strings.NewReader("{}")) //nolint:bodyclose // send does.
	var to struct{ URL string }
	require.NoError(w.t, json.Unmarshal(answer, &to))
	provider.QueueUser(&mockoidc.MockUser{Subject: "id-other"})
	request, err := http.NewRequest(http.MethodGet, to.URL, nil)
	require.NoError(w.t, err)
	sent, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(w.t, err)
	defer sent.Body.Close()
	trip := started.Cookies()[0]
	back, _ := w.send(user, http.MethodGet, strings.TrimPrefix(sent.Header.Get("Location"), w.vars["server"]), nil, //nolint:bodyclose // send does.
		"Cookie", trip.Name+"="+strings.Replace(trip.Value, "user=", "user="+url.QueryEscape(user), 1))
	return back.StatusCode
}

// BenchmarkALargeRunsPage opens a finished run of 10,000 scenarios in 100 files, from the click to the drawn page.
func BenchmarkALargeRunsPage(bench *testing.B) {
	w := newWorld(bench)
	w.shared("", "alpha")
	b := w.browser()
	for file := range 100 {
		w.write(fmt.Sprintf("features/%d.feature", file), "Feature: F\n  Scenario Outline: S\n    Given alpha logs <n>\n    Examples:\n      | n |\n"+strings.Repeat("      | 1 |\n", 100))
	}
	w.mustRun(0, "stepmesh run --parallel 64 --format progress")
	b.signIn("ada")
	for bench.Loop() {
		b.open("/runs/1")
		b.sees("main", "10000 passed")
	}
}
