package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/link"
)

// Sender is a target with its secrets read.
type Sender struct {
	url, token string
	key        []byte
	slack      bool
}

const postMessage = "https://slack.com/api/chat.postMessage"

// NewSender refuses a URL to which a message would travel in the clear. No error has the URL, which may be the secret.
func NewSender(t config.Target, settings *config.Settings) (*Sender, error) {
	webhook, webhookErr := resolve(settings, t.Webhook)
	slack, slackErr := resolve(settings, t.Slack)
	token, tokenErr := resolve(settings, t.Token)
	secret, secretErr := resolve(settings, t.Secret)
	if err := errors.Join(webhookErr, slackErr, tokenErr, secretErr); err != nil {
		return nil, err
	}
	s := &Sender{url: cmp.Or(webhook+slack, postMessage), token: token, slack: webhook == ""}
	if !isPrivate(s.url) {
		return nil, errors.New("its URL must start with https://")
	}
	if secret == "" {
		return s, nil
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < 24 {
		return nil, errors.New("its secret must be 24 or more random bytes in base64, as from 'openssl rand -base64 32'")
	}
	s.key = key
	return s, nil
}

// resolve refuses a value that is given but empty: an empty URL would stand for Slack's, and an empty secret for no signature.
func resolve(settings *config.Settings, p config.Parameter) (string, error) {
	resolved, err := settings.Resolve(p)
	if err != nil {
		return "", err
	}
	value := strings.TrimSpace(resolved.GetValue())
	if value == "" && p != (config.Parameter{}) {
		return "", fmt.Errorf("%s is empty", cmp.Or(p.Env, p.File, "one of its values"))
	}
	return value, nil
}

// isPrivate says whether a message to an address is encrypted, or stays on this machine.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return u.Scheme == "https" || u.Scheme == "http" && link.Loopback(net.JoinHostPort(u.Hostname(), "0"))
}

// Setback is a failure to deliver.
type Setback struct {
	Problem string
	// Final says that another try would fail too. Otherwise After is the pause that was asked for, if any.
	Final bool
	After time.Duration
}

// Timeout bounds one try.
const Timeout = 15 * time.Second

var client = &http.Client{Timeout: Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Send makes one try, and returns nil if that has worked. A webhook is signed as Standard Webhooks has it.
func (s *Sender) Send(ctx context.Context, id string, body []byte) *Setback {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return &Setback{Problem: "its URL is not valid", Final: true}
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	} else if s.key != nil {
		now := fmt.Sprint(time.Now().Unix())
		mac := hmac.New(sha256.New, s.key)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		request.Header.Set("Webhook-Id", id)
		request.Header.Set("Webhook-Timestamp", now)
		request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	response, err := client.Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return &Setback{Problem: failure.Err.Error()}
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return s.judge(response, answer)
}

var (
	// transient holds the errors of Slack's Web API that are worth another try.
	transient = []string{"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}
	// slackError matches a body that is only one of Slack's error codes, and so is safe to show.
	slackError = regexp.MustCompile(`^[a-z_]{1,60}$`)
)

func (s *Sender) judge(response *http.Response, answer []byte) *Setback {
	setback := &Setback{Problem: response.Status, After: retryAfter(response.Header.Get("Retry-After"))}
	if code := response.StatusCode; code/100 != 2 {
		if slackError.Match(answer) {
			setback.Problem += ": " + string(answer)
		}
		setback.Final = s.isFinal(code)
		return setback
	}
	if s.token == "" {
		return nil
	}
	// Slack's Web API reports its errors with the status 200.
	var result struct {
		OK    bool
		Error string
	}
	if json.Unmarshal(answer, &result) == nil && result.OK {
		return nil
	}
	setback.Problem = "Slack says: " + text.Clip(result.Error, 60)
	setback.Final = result.Error != "" && !slices.Contains(transient, result.Error)
	return setback
}

// isFinal says whether a status other than 2xx ends the tries. To Standard Webhooks each is a failure that is tried
// again, except 410. Slack uses 4xx for what will not change, such as a revoked webhook or an archived channel.
func (s *Sender) isFinal(code int) bool {
	if !s.slack {
		return code == http.StatusGone
	}
	return code/100 != 5 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout
}

// maxPause keeps one wrong answer from silencing a target for days.
const maxPause = time.Hour

func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return min(time.Until(at), maxPause)
	}
	seconds, _ := strconv.ParseUint(header, 10, 20)
	return min(time.Duration(seconds)*time.Second, maxPause)
}
