package sender_test

import (
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

// sending returns a function that sends a request to the handler, in a step.
func sending(t *testing.T, handler http.HandlerFunc) func(path string, r sender.Request) error {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s, err := sender.New(sender.TLS{})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return func(path string, r sender.Request) (err error) {
		r.URL, err = url.Parse(server.URL + path)
		require.NoError(t, err)
		team := stepsdk.NewTeam("bench")
		team.Step("send", func(t *stepsdk.T) error {
			_, err = s.Send(t.Context(), t, r)
			return nil
		})
		steptest.New(t, team).Step("send")
		return err
	}
}

// These are the requests that net/http sends again when a used connection breaks.
func TestAChangeIsNeverReplayed(t *testing.T) {
	for _, r := range []sender.Request{
		{Method: http.MethodGet},
		{Method: http.MethodPost, Header: http.Header{"Idempotency-Key": {"k"}}, Body: []byte("80")},
	} {
		var arrived atomic.Int64
		send := sending(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/pay" {
				arrived.Add(1)
				panic(http.ErrAbortHandler)
			}
		})
		require.NoError(t, send("/warm", sender.Request{Method: http.MethodGet, Reads: true}))
		require.NoError(t, send("/warm", r))
		err := send("/pay", r)
		require.ErrorContains(t, err, "may have acted")
		require.NotErrorIs(t, err, sender.ErrNotSent)
		assert.EqualValues(t, 1, arrived.Load())
	}
}

func TestBodiesHaveALimit(t *testing.T) {
	large := make([]byte, sender.MaxBodyBytes+1)
	send := sending(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = packed.Write(large)
		_ = packed.Close()
	})
	require.ErrorIs(t, send("/", sender.Request{Method: http.MethodPost, Body: large}), sender.ErrNotSent)
	require.ErrorContains(t, send("/", sender.Request{Method: http.MethodGet}), "the reply is larger than the limit of 16 MiB")
}

func TestFaultyFilesAreNamed(t *testing.T) {
	files := testbed.NewCertificate(t)
	for message, faulty := range map[string]sender.TLS{
		"holds no certificate": {CA: files.Key},
		"gone.pem":             {CA: "gone.pem"},
		"give both":            {Certificate: files.Cert},
		"does not match":       {Certificate: files.Cert, Key: testbed.NewCertificate(t).Key},
	} {
		_, err := sender.New(faulty)
		assert.ErrorContains(t, err, message)
	}
}
