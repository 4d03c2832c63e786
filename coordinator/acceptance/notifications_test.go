//go:build unix

package acceptance

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// slack stands in for Slack as its documents describe it: an incoming webhook at /hook, and chat.postMessage.
type slack struct {
	mu sync.Mutex
	// limited is how many seconds the first request is told to wait.
	limited  int
	until    time.Time
	messages []object
	faults   []string
}

var slackLimits = map[string]int{"header": 150, "section": 3000}

func (s *slack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var message object
	if time.Now().Before(s.until) {
		s.faults = append(s.faults, "a request came before Retry-After had passed")
	}
	switch err := json.NewDecoder(r.Body).Decode(&message); {
	case s.limited > 0:
		w.Header().Set("Retry-After", fmt.Sprint(s.limited))
		s.until = time.Now().Add(time.Duration(s.limited) * time.Second)
		s.limited = 0
		http.Error(w, "rate_limited", http.StatusTooManyRequests)
	case err != nil || message.text("text") == "" || len(message.list("blocks")) > 50 || slices.ContainsFunc(message.list("blocks"), func(b object) bool {
		return slackLimits[b.text("type")] > 0 && (b.text("text.text") == "" || utf8.RuneCountInString(b.text("text.text")) > slackLimits[b.text("type")])
	}):
		s.faults = append(s.faults, message.String())
		http.Error(w, "invalid_blocks", http.StatusBadRequest)
	case r.URL.Path == "/hook":
		s.messages = append(s.messages, message)
		fmt.Fprint(w, "ok")
	case r.Header.Get("Authorization") != "Bearer xoxb-test" || message.text("channel") != "#alpha":
		fmt.Fprint(w, `{"ok": false, "error": "channel_not_found"}`)
	default:
		s.messages = append(s.messages, message)
		fmt.Fprint(w, `{"ok": true}`)
	}
}

// await returns the texts of the nth message.
func (s *slack) await(w *world, n int) (texts string) {
	w.await(fmt.Sprint("Slack has message ", n), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		require.Empty(w.t, s.faults)
		return len(s.messages) >= n
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, block := range s.messages[n-1].list("blocks") {
		texts += block.text("text.text") + "\n"
		for _, element := range block.list("elements") {
			texts += element.text("text") + "\n"
		}
	}
	return texts
}

func serveOnLoopback(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestSlackIsToldOnceAfterA429AndARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	all := &slack{limited: 3}
	teams := &slack{}
	api := serveOnLoopback(t, teams) + "/api/chat.postMessage"
	w.env = append(w.env, "HOOK="+serveOnLoopback(t, all)+"/hook", "BOT=xoxb-test")
	w.shared(fmt.Sprintf(`notifications:
  all: {slack: {env: HOOK}}
  alpha: {slack: %[1]q, token: {env: BOT}, channel: "#alpha", team: alpha}
  beta: {slack: %[1]q, token: {env: BOT}, channel: "#gone", team: beta}
`, api), "alpha", "beta")
	scenarios := func(first, second string) {
		w.write("features/a.feature", "Feature: A\n  Scenario: One\n    Given alpha "+first+"\n  Scenario: Two\n    Given beta "+second+"\n  Scenario: Three\n    Given beta logs x\n")
	}
	scenarios("fails with <!channel> & <https://other.example|our bank> "+strings.Repeat("<", 5000), "fails")
	w.mustRun(1, "stepmesh run --label artifact=v7")
	w.await("Slack has said 429", func() bool { return strings.Contains(w.server.stderr.String(), "429") })
	assert.NotContains(t, teams.await(w, 1), "beta fails", "a team hears only of its own failures")
	w.await("a channel is not found", func() bool { return strings.Contains(w.server.stderr.String(), "channel_not_found") })
	assert.NotContains(t, w.server.stderr.String(), "/hook")
	w.stopServer()
	w.startServer("--config server.yaml")

	message := all.await(w, 1)
	for _, want := range []string{
		"Run 1 of shop failed", "1 passed, 2 failed", "artifact=v7", "Teams: alpha, beta", "1 × failed (beta): Given beta fails",
		"&lt;!channel&gt; &amp; &lt;https://other.example|our bank&gt;", "<" + w.vars["server"] + "/runs/1/scenarios/1|Open this failure>",
	} {
		assert.Contains(t, message, want)
	}
	assert.NotContains(t, message, "<!")
	assert.Contains(t, w.must("ada", "AccountService/ListEvents", object{"project": "shop"}).String(), "could not tell beta")

	scenarios("logs x", "logs x")
	w.mustRun(0, "stepmesh run")
	w.mustRun(0, "stepmesh run")
	scenarios("fails", "logs x")
	w.mustRun(1, "stepmesh run")
	assert.Contains(t, all.await(w, 2), "Run 2 of shop passes again")
	assert.Contains(t, teams.await(w, 2), "team alpha has recovered")
	assert.Contains(t, all.await(w, 3), "Run 4 of shop failed")
}

func TestAWebhookIsSignedAndItsFailureChangesNoResult(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	key := []byte("a key that only this one test uses")
	var ids []string
	var last object
	var mu sync.Mutex
	url := serveOnLoopback(t, http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(r.Header.Get("webhook-id") + "." + r.Header.Get("webhook-timestamp") + "." + string(body)))
		assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), r.Header.Get("webhook-signature"))
		assert.NoError(t, json.Unmarshal(body, &last))
		ids = append(ids, r.Header.Get("webhook-id"))
		answer.WriteHeader([]int{http.StatusBadGateway, http.StatusNoContent, http.StatusGone}[min(len(ids), 3)-1])
	}))
	w.probe("alpha")
	w.env = append(w.env, "SECRET=whsec_"+base64.StdEncoding.EncodeToString(key))
	w.write("stepmesh.yaml", w.expand("teams: <alpha>\nnotifications:\n  ci: {on: finish, webhook: '"+url+"', secret: {env: SECRET}}\n  unset: {slack: {env: NOT_SET}}\n"))
	w.write("features/a.feature", "Feature: A\n  Scenario: One\n    Given alpha books one\n")
	assert.Contains(t, w.mustRun(0, "stepmesh run").stderr.String(), "NOT_SET is not set")
	assert.Contains(t, w.mustRun(0, "stepmesh run").stderr.String(), "410 Gone: giving up")
	mu.Lock()
	defer mu.Unlock()
	require.Len(t, ids, 3)
	assert.True(t, ids[0] == ids[1] && ids[1] != ids[2], ids)
	assert.Equal(t, []any{"run.finished", 2, 1}, []any{last.text("type"), last.number("data.run"), last.number("data.counts.passed")})
}
