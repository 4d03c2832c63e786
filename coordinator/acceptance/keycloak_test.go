//go:build unix

package acceptance

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// tlsProxy ends TLS in front of the port that it is told for each request.
func tlsProxy(t *testing.T, port func() int) *httptest.Server {
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port())})
		r.SetXForwarded()
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(proxy.Close)
	return proxy
}

// visitor is a browser without scripts. Its tabs share its cookies.
type visitor struct {
	t      *testing.T
	client *http.Client
}

func newVisitor(t *testing.T, transport http.RoundTripper) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return visitor{t, &http.Client{Transport: transport, Jar: jar, CheckRedirect: stay}}
}

type shown struct {
	status         int
	location, text string
}

func (v visitor) send(method, address, body string, headers ...string) shown {
	v.t.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	require.NoError(v.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return shown{response.StatusCode, response.Header.Get("Location"), string(text)}
}

func (v visitor) open(address string) shown { return v.send(http.MethodGet, address, "") }

func (v visitor) submit(address string, form url.Values) shown {
	return v.send(http.MethodPost, address, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

// setOut begins a sign-on, and returns the provider's address.
func (v visitor) setOut(coordinator, next string) string {
	started := v.send(http.MethodPost, coordinator+"/oidc/start", object{"next": next}.String())
	var to object
	require.NoError(v.t, json.Unmarshal([]byte(started.text), &to), started)
	require.NotEmpty(v.t, to.text("url"), started)
	return to.text("url")
}

var loginForm = regexp.MustCompile(`<form id="kc-form-login"[^>]* action="([^"]+)"`)

// logIn fills in Keycloak's form, and returns the way back.
func (v visitor) logIn(address, user string) string {
	page := v.open(address)
	action := loginForm.FindStringSubmatch(page.text)
	require.NotNil(v.t, action, page)
	done := v.submit(html.UnescapeString(action[1]), url.Values{"username": {user}, "password": {password}})
	require.Equal(v.t, http.StatusFound, done.status, done)
	return done.location
}

// startKeycloak returns the proxy in front of a Keycloak that has a realm.
func startKeycloak(t *testing.T, w *world, realm object) *httptest.Server {
	home := os.Getenv("STEPMESH_KEYCLOAK")
	require.NotEmpty(t, home, "source .ci/keycloak first")
	port := testbed.FixedPorts(t, 1)
	proxy := tlsProxy(t, func() int { return port })
	keycloak := w.start(filepath.Join(home, "bin", "kc.sh")+" start --optimized",
		"KC_HTTP_ENABLED=true", "KC_HTTP_HOST=127.0.0.1", fmt.Sprint("KC_HTTP_PORT=", port), "KC_HOSTNAME="+proxy.URL, "KC_PROXY_HEADERS=xforwarded",
		"KC_CACHE=local", "KC_DB_URL=jdbc:h2:mem:keycloak;DB_CLOSE_DELAY=-1;NON_KEYWORDS=VALUE",
		"KC_BOOTSTRAP_ADMIN_USERNAME=admin", "KC_BOOTSTRAP_ADMIN_PASSWORD=admin", "JAVA_OPTS_APPEND=-XX:TieredStopAtLevel=1")
	// The script passes SIGTERM on to Java, which a kill would leave running.
	t.Cleanup(func() {
		_ = keycloak.command.Process.Signal(syscall.SIGTERM)
		w.finish(keycloak)
	})
	deadline := time.Now().Add(10 * time.Minute)
	for !strings.Contains(keycloak.stdout.String(), "Listening on") {
		require.True(t, keycloak.running() && time.Now().Before(deadline), keycloak)
		time.Sleep(100 * time.Millisecond)
	}
	admin := newVisitor(t, proxy.Client().Transport)
	var granted shown
	// It listens before it has made its administrator.
	for granted.status != http.StatusOK {
		require.True(t, keycloak.running() && time.Now().Before(deadline), "%v\n%s", granted, keycloak)
		time.Sleep(time.Second)
		granted = admin.submit(proxy.URL+"/realms/master/protocol/openid-connect/token",
			url.Values{"grant_type": {"password"}, "client_id": {"admin-cli"}, "username": {"admin"}, "password": {"admin"}})
	}
	var token object
	require.NoError(t, json.Unmarshal([]byte(granted.text), &token))
	made := admin.send(http.MethodPost, proxy.URL+"/admin/realms", realm.String(),
		"Content-Type", "application/json", "Authorization", "Bearer "+token.text("access_token"))
	require.Equal(t, http.StatusCreated, made.status, "%v\n%s", made, keycloak)
	return proxy
}

// realmLikeOkta has the address in the ID token, and email_verified only in userinfo.
func realmLikeOkta(coordinator string) object {
	mapper := func(claim, property, kind, inToken string) object {
		return object{"name": claim, "protocol": "openid-connect", "protocolMapper": "oidc-usermodel-property-mapper", "config": object{
			"claim.name": claim, "user.attribute": property, "jsonType.label": kind, "id.token.claim": inToken, "userinfo.token.claim": "true",
		}}
	}
	user := func(name string, verified bool) object {
		return object{
			"username": name, "email": name + "@acme.example", "emailVerified": verified, "firstName": name, "lastName": name, "enabled": true,
			"credentials": []object{{"type": "password", "value": password}},
		}
	}
	return object{
		"realm": "acme", "enabled": true, "users": []object{user("lead", true), user("doubtful", false)},
		"clientScopes": []object{{"name": "email", "protocol": "openid-connect", "protocolMappers": []object{
			mapper("email", "email", "String", "true"), mapper("email_verified", "emailVerified", "boolean", "false"),
		}}},
		"clients": []object{{
			"clientId": "stepmesh", "secret": "the client's secret", "redirectUris": []string{coordinator + "/oidc/return"}, "defaultClientScopes": []string{"email"},
		}},
	}
}

func TestFullSignOnWithKeycloakOverTwoCoordinators(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("set STEPMESH_FULL=1 to run this test")
	}
	w := newWorld(t)
	port := testbed.FixedPorts(t, 2)
	var chosen atomic.Int32
	balancer := tlsProxy(t, func() int { return port + int(chosen.Load()) })
	keycloak := startKeycloak(t, w, realmLikeOkta(balancer.URL))
	w.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: keycloak.Certificate().Raw})))
	w.probe("alpha")
	w.startNATS(-1)
	w.write("server.yaml", w.expand("teams: <alpha>\noidc: {issuer: '"+keycloak.URL+"/realms/acme', client-id: stepmesh, client-secret: {env: CLIENT_SECRET}, domains: [acme.example]}\n"))
	database := testbed.StartPostgreSQL(t).NewDatabase(t)
	for i := range 2 {
		w.background = w.start(fmt.Sprintf("stepmesh serve --config server.yaml --data server-%d --listen 127.0.0.1:%d --url %s --behind-proxy --database %s --nats %s",
			i, port+i, balancer.URL, database, w.nats.ClientURL()), "SSL_CERT_FILE="+w.path("authority.pem"), "CLIENT_SECRET=the client's secret")
		w.awaitText(&w.background.stdout, "Stepmesh is at")
	}

	lead := newVisitor(t, balancer.Client().Transport)
	firstTab := lead.setOut(balancer.URL, "/teams")
	secondTab := lead.setOut(balancer.URL, "/account")
	firstWayBack := lead.logIn(firstTab, "lead")
	chosen.Store(1)
	back := lead.open(firstWayBack)
	require.Equal(t, "/teams", back.location, "%v\n%s", back, w.background)
	assert.Equal(t, http.StatusBadRequest, lead.open(firstWayBack).status, "a way back works once")
	secondWayBack := lead.open(secondTab).location
	assert.Equal(t, http.StatusBadRequest, newVisitor(t, balancer.Client().Transport).open(secondWayBack).status, "another browser")
	assert.Equal(t, "/account", lead.open(secondWayBack).location)
	chosen.Store(0)
	assert.Contains(t, lead.open(balancer.URL+"/account").text, "lead@acme.example")

	doubtful := newVisitor(t, balancer.Client().Transport)
	refused := doubtful.open(doubtful.logIn(doubtful.setOut(balancer.URL, "/"), "doubtful"))
	assert.Equal(t, http.StatusForbidden, refused.status)
	assert.Contains(t, refused.text, "no confirmed e-mail address")
}
