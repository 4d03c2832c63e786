package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

func TestAnEmptySecretSendsNothingAstrayOrUnsigned(t *testing.T) {
	settings := &config.Settings{Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(settings.Dir, "blank"), []byte("\n"), 0o600))
	blank := config.Parameter{File: "blank"}
	url := config.Parameter{Value: "https://ci.example"}
	for _, target := range []config.Target{{Webhook: blank}, {Webhook: url, Secret: blank}, {Slack: blank}, {Token: blank}} {
		_, err := NewSender(target, settings)
		assert.EqualError(t, err, "blank is empty")
	}
}

func TestAPauseIsKeptForAnHourAtMost(t *testing.T) {
	for header, want := range map[string]time.Duration{"": 0, "-1": 0, "30": 30 * time.Second, "1798718146": time.Hour, "Fri, 31 Dec 9999 23:59:59 GMT": time.Hour} {
		assert.Equal(t, want, retryAfter(header), header)
	}
}

func TestAURLInTheClearIsRefusedAndNotShown(t *testing.T) {
	for _, address := range []string{"http://ci.example/private", "ftp://ci.example/private", "ci.example/private"} {
		_, err := NewSender(config.Target{Webhook: config.Parameter{Value: config.Text(address)}}, &config.Settings{})
		assert.EqualError(t, err, "its URL must start with https://")
	}
	_, err := NewSender(config.Target{Webhook: webhook, Secret: config.Parameter{Value: "c2hvcnQ="}}, &config.Settings{})
	assert.ErrorContains(t, err, "24 or more random bytes")
}

// senderTo returns a sender whose messages go to a handler.
func senderTo(t *testing.T, target config.Target, handler http.HandlerFunc) *Sender {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address := config.Parameter{Value: config.Text(server.URL + "/private")}
	if target.Slack == (config.Parameter{}) {
		target.Webhook = address
	} else {
		target.Slack = address
	}
	sender, err := NewSender(target, &config.Settings{})
	require.NoError(t, err)
	return sender
}

func TestAWebhookIsSigned(t *testing.T) {
	key := []byte("twenty-four bytes of key")
	secret := config.Parameter{Value: config.Text("whsec_" + base64.StdEncoding.EncodeToString(key))}
	headers := make(chan http.Header, 1)
	sender := senderTo(t, config.Target{Secret: secret}, func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header })
	require.Nil(t, sender.Send(t.Context(), "id-1", []byte("{}")))

	header := <-headers
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("id-1." + header.Get("Webhook-Timestamp") + ".{}"))
	assert.Equal(t, "id-1", header.Get("Webhook-Id"))
	assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), header.Get("Webhook-Signature"))
}

func TestWhichAnswersAreWorthAnotherTry(t *testing.T) {
	for name, c := range map[string]struct {
		token  string
		status int
		body   string
		want   *Setback
	}{
		"accepted":                   {"", 202, "", nil},
		"down":                       {"", 503, "<h1>Down</h1>", &Setback{Problem: "503 Service Unavailable"}},
		"too many":                   {"", 429, "", &Setback{Problem: "429 Too Many Requests"}},
		"not found":                  {"", 404, "", &Setback{Problem: "404 Not Found"}},
		"unauthorized":               {"", 401, "", &Setback{Problem: "401 Unauthorized"}},
		"gone":                       {"", 410, "", &Setback{Problem: "410 Gone", Final: true}},
		"Slack's webhook is revoked": {"", 404, "no_service", &Setback{Problem: "404 Not Found: no_service", Final: true}},
		"Slack redirects":            {"", 307, "", &Setback{Problem: "307 Temporary Redirect", Final: true}},
		"Slack is down":              {"", 503, "", &Setback{Problem: "503 Service Unavailable"}},
		"redirected":                 {"", 307, "", &Setback{Problem: "307 Temporary Redirect"}},
		"Slack accepts":              {"t", 200, `{"ok":true}`, nil},
		"Slack refuses":              {"t", 200, `{"error":"invalid_auth"}`, &Setback{Problem: "Slack says: invalid_auth", Final: true}},
		"Slack has trouble":          {"t", 200, `{"error":"ratelimited"}`, &Setback{Problem: "Slack says: ratelimited"}},
	} {
		target := config.Target{Token: config.Parameter{Value: config.Text(c.token)}}
		if strings.HasPrefix(name, "Slack") {
			target.Slack = webhook
		}
		sender := senderTo(t, target, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		assert.Equal(t, c.want, sender.Send(t.Context(), "id", nil), name)
	}
}

func TestABrokenConnectionIsTriedAgainAndDoesNotShowTheURL(t *testing.T) {
	sender := senderTo(t, config.Target{}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	setback := sender.Send(t.Context(), "id", nil)
	require.NotNil(t, setback)
	assert.False(t, setback.Final)
	assert.NotContains(t, setback.Problem, "private")
}
