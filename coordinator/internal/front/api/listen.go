package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/internal/link"
)

// Listener is where a shared coordinator takes requests.
type Listener struct {
	net.Listener
	// URL is where people reach it.
	URL    string
	server *http.Server
}

// Listen demands TLS, or a proxy that has it, for any address but loopback.
func Listen(ctx context.Context, c config.Serving) (*Listener, error) {
	l := &Listener{server: &http.Server{
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 15 * time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, Protocols: &http.Protocols{}, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}}
	l.server.Protocols.SetHTTP1(true)
	l.server.Protocols.SetHTTP2(true)
	l.server.Protocols.SetUnencryptedHTTP2(true)
	scheme, err := l.secure(c)
	if err != nil {
		return nil, err
	}
	l.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", string(c.Listen))
	if err != nil {
		return nil, err
	}
	l.URL = scheme + "://" + l.Addr().String()
	if c.URL != "" {
		l.URL, err = CleanURL(string(c.URL))
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Listener) secure(c config.Serving) (scheme string, err error) {
	local := link.Loopback(string(c.Listen))
	secure := c.TLSCert+c.TLSKey != ""
	switch {
	case !local && !secure && !c.BehindProxy:
		return "", fmt.Errorf("serving on %s needs TLS: give --tls-cert and --tls-key, or --behind-proxy if a proxy in front has it", c.Listen)
	case (!local || c.BehindProxy) && c.URL == "":
		return "", errors.New("say with --url where people reach the coordinator, as in https://stepmesh.example")
	case !secure:
		return "http", nil
	}
	// Reading the files at each handshake picks up a renewed certificate.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(string(c.TLSCert), string(c.TLSKey))
		return &pair, err
	}
	l.server.TLSConfig = &tls.Config{GetCertificate: load, MinVersion: tls.VersionTLS12}
	if _, err := load(nil); err != nil {
		return "", fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
	}
	return "https", nil
}

// CleanURL returns that of a coordinator in one spelling. It refuses one to which a token would travel in the clear.
func CleanURL(text string) (string, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.Path+u.RawQuery+u.Fragment != "":
		return "", errors.New("a coordinator's URL is written as https://HOST or https://HOST:PORT")
	case u.Scheme == "http" && !link.Loopback(net.JoinHostPort(u.Hostname(), "0")):
		return "", fmt.Errorf("%s is not on this machine, so its URL must start with https", u.Host)
	}
	return u.Scheme + "://" + strings.ToLower(u.Host), nil
}

// Serve returns when it fails, or has been shut down.
func (l *Listener) Serve(handler http.Handler) error {
	l.server.Handler = handler
	if l.server.TLSConfig != nil {
		return l.server.ServeTLS(l.Listener, "", "")
	}
	return l.server.Serve(l.Listener)
}

// Shutdown lets the requests in flight end, for a while.
func (l *Listener) Shutdown() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close()
	}
}
