package call_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/call"
)

// server keeps the requests that it gets.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []got
}

type got struct {
	*http.Request
	body string
}

func unstarted(t *testing.T, handler http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, got{r, string(body)})
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func serve(t *testing.T, handler http.HandlerFunc) *server {
	s := unstarted(t, handler)
	s.Start()
	return s
}

func accept(http.ResponseWriter, *http.Request) {}

func replying(status int, mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (s *server) all() []got {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *server) last() got { return s.all()[len(s.all())-1] }

func (s *server) lines() (lines []string) {
	for _, r := range s.all() {
		lines = append(lines, r.Method+" "+r.RequestURI)
	}
	return lines
}

func (s *server) bench(t *testing.T, keys string) *actiontest.Bench {
	return actiontest.New(t, call.Driver, "url: "+s.URL+"\n"+keys)
}

// pass runs an action that must be answered, with no failure.
func pass(t *testing.T, b *actiontest.Bench, source string, trailing ...any) actiontest.Done {
	t.Helper()
	done := b.Run(source, trailing...)
	require.NoError(t, done.Err)
	require.NoError(t, done.Reply.Failure)
	return done
}
