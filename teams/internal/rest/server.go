// Package rest is the little JSON-over-HTTP framework that the shop's components
// share, as an organisation's services would. It knows nothing of Stepmesh.
//
// Resources name each other by URL, so no component needs another's address.
package rest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Server is one component, on loopback.
type Server struct {
	// URL is where the component listens.
	URL string
	// Client calls other components as part of the current trace.
	Client *http.Client

	mux       *http.ServeMux
	server    *http.Server
	stopTrace func()
}

// delay makes every answer slower, to give a load run something to find.
var delay, _ = time.ParseDuration(os.Getenv("SHOP_DELAY"))

// Start starts a component with no routes yet.
func Start(name, version string) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+cmp.Or(os.Getenv("STEPMESH_PORT"), "0"))
	if err != nil {
		return nil, err
	}
	provider, stopTrace, err := tracerProvider(name, version)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	traced := []otelhttp.Option{otelhttp.WithTracerProvider(provider), otelhttp.WithPropagators(propagation.TraceContext{})}
	s := &Server{URL: "http://" + listener.Addr().String(), mux: http.NewServeMux(), stopTrace: stopTrace}
	s.Client = &http.Client{Transport: otelhttp.NewTransport(http.DefaultTransport, traced...), Timeout: 30 * time.Second}
	s.server = &http.Server{Handler: otelhttp.NewHandler(s.mux, name, traced...), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Close stops the component, and exports its last spans.
func (s *Server) Close() {
	_ = s.server.Close()
	s.stopTrace()
}

// NewID returns an id for a resource, and the resource's URL in a collection.
func (s *Server) NewID(collection string) (id, url string) {
	id = strings.ToLower(rand.Text()[:8])
	return id, s.URL + "/" + collection + "/" + id
}

// Error is an answer other than success.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("%d %s: %s", e.Status, http.StatusText(e.Status), e.Message)
}

// Refuse returns the error of a request that the component's rules do not allow.
func Refuse(format string, args ...any) error {
	return &Error{http.StatusConflict, fmt.Sprintf(format, args...)}
}

// ErrNotFound is the error of a request for a resource that does not exist.
var ErrNotFound = &Error{http.StatusNotFound, "no such resource"}

// Handle adds a route, whose handler takes and gives JSON.
func Handle[In, Out any](s *Server, pattern string, handler func(*http.Request, In) (Out, error)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		trace.SpanFromContext(r.Context()).SetName(pattern)
		time.Sleep(delay)
		var in In
		if r.Method != http.MethodGet {
			if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&in); err != nil {
				reply(w, http.StatusBadRequest, Error{Message: err.Error()})
				return
			}
		}
		out, err := handler(r, in)
		if err == nil {
			reply(w, http.StatusOK, out)
		} else if known, ok := errors.AsType[*Error](err); ok && known.Status < http.StatusInternalServerError {
			reply(w, known.Status, known)
		} else {
			fail(w, r, err)
		}
	})
}

// HandlePage adds a route, whose handler writes its own answer.
func (s *Server) HandlePage(pattern string, handler http.HandlerFunc) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		trace.SpanFromContext(r.Context()).SetName(pattern)
		handler(w, r)
	})
}

// fail keeps the cause from the caller, as services do. It is in the log and the trace.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	span := trace.SpanFromContext(r.Context())
	log.Printf("%s failed: %q (trace %s)", r.Pattern, err, span.SpanContext().TraceID())
	span.RecordError(err)
	span.SetStatus(codes.Error, err.Error())
	reply(w, http.StatusInternalServerError, Error{Message: "something went wrong"})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
