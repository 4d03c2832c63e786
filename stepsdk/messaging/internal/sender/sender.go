// Package sender makes the HTTP requests of a team with no code. Each is traced and recorded
// with its step. It follows no redirect, and sends nothing twice unless it is told that it may.
package sender

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// MaxBodyBytes bounds the body of a request, and that of a reply after decompression.
const MaxBodyBytes = 16 << 20

const maxIdleConnections = 64

// ErrNotSent is in the error for a request that surely did not reach the server.
var ErrNotSent = errors.New("nothing was sent")

// Request is what is sent.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	// Spellings holds names of headers as the user wrote them. See [Spell].
	Spellings []string
	Body      []byte
	// Reads says that the request changes nothing, so that it does no harm if it arrives twice.
	Reads bool
	// Anonymous withholds the client certificate.
	Anonymous bool
}

// Reply is what has come back.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Sender holds the connections to one system.
type Sender struct{ named, anonymous transports }

// transports keeps requests that change something apart. net/http sends a request again
// by itself when a connection that was used before breaks, and when HTTP/2 resets its stream.
type transports struct{ pooled, once *http.Transport }

// New reads the files that the sender needs.
func New(files TLS) (*Sender, error) {
	config, err := files.Load()
	if err != nil {
		return nil, err
	}
	anonymous := config.Clone()
	anonymous.Certificates = nil
	return &Sender{named: newTransports(config), anonymous: newTransports(anonymous)}, nil
}

func newTransports(config *tls.Config) transports {
	pooled := http.DefaultTransport.(*http.Transport).Clone()
	pooled.TLSClientConfig = config.Clone()
	pooled.MaxIdleConnsPerHost = maxIdleConnections
	once := &http.Transport{Proxy: pooled.Proxy, TLSClientConfig: config.Clone(), DisableKeepAlives: true, Protocols: new(http.Protocols)}
	once.TLSHandshakeTimeout = pooled.TLSHandshakeTimeout
	once.Protocols.SetHTTP1(true)
	return transports{pooled: pooled, once: once}
}

// Close ends the connections that are idle.
func (s *Sender) Close() {
	s.named.pooled.CloseIdleConnections()
	s.anonymous.pooled.CloseIdleConnections()
}

func (s *Sender) transport(r Request) *http.Transport {
	chosen := s.named
	if r.Anonymous {
		chosen = s.anonymous
	}
	if r.Reads {
		return chosen.pooled
	}
	return chosen.once
}

// Send makes a request as part of a step. If only the reply's body cannot be read,
// the status and the headers come with the error.
func (s *Sender) Send(ctx context.Context, t *stepsdk.T, r Request) (Reply, error) {
	if len(r.Body) > MaxBodyBytes {
		return Reply{}, fmt.Errorf("%w: the body is larger than the limit of %d MiB", ErrNotSent, MaxBodyBytes>>20)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	ctx = execution.WithTransport(ctx, speller{s.transport(r), r.Spellings})
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if r.Header != nil {
		request.Header = r.Header.Clone()
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	client := t.HTTP()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil && !connected.Load() {
		return Reply{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if err != nil && !r.Reads {
		return Reply{}, fmt.Errorf("the system may have acted on the request: %w", err)
	}
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	return read(response)
}

func read(response *http.Response) (Reply, error) {
	reply := Reply{Status: response.StatusCode, Header: response.Header}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBodyBytes+1))
	if err != nil {
		return reply, fmt.Errorf("the reply, with status %d, broke off: %w", reply.Status, err)
	}
	if len(body) > MaxBodyBytes {
		return reply, fmt.Errorf("the reply is larger than the limit of %d MiB", MaxBodyBytes>>20)
	}
	reply.Body = body
	return reply, nil
}
