package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/internal/link"
)

// spanPort takes OTLP on loopback.
type spanPort struct {
	address string
	close   func()
}

func (a *App) newReceiver() *tracing.Receiver {
	return tracing.NewReceiver(a.store, a.backend, func(id int64) {
		// Later runs go by the causes that are stored, and a late span may have changed one.
		if run, err := a.store.Run(context.Background(), id); err == nil && run.GetFinished() != nil {
			_, _ = a.store.Failures(context.Background(), id, diagnose.Explain)
		}
	})
}

// openSpanPort takes a free port if it is given no address.
func (a *App) openSpanPort(ctx context.Context, address string) (*spanPort, error) {
	address = cmp.Or(address, "127.0.0.1:0")
	if !link.Loopback(address) {
		return nil, fmt.Errorf("otlp-listen is %s, and a run takes spans only on loopback; a shared coordinator takes them from elsewhere", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("taking spans: %w", err)
	}
	receiver := a.newReceiver()
	mux := http.NewServeMux()
	receiver.Mount(mux)
	receiver.MountRelay(mux)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, Protocols: &http.Protocols{}, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	return &spanPort{listener.Addr().String(), sync.OnceFunc(func() {
		_ = server.Close()
		receiver.Close()
	})}, nil
}

// direct tells a site's services to send their spans here, unless their own variables say otherwise.
func (p *spanPort) direct(site Site) Site {
	site.Services = slices.Clone(site.Services)
	for i, spec := range site.Services {
		env := map[string]string{}
		if spec.Env["OTEL_EXPORTER_OTLP_ENDPOINT"]+spec.Env["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] == "" {
			env = map[string]string{
				"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://" + p.address + tracing.RelayPath, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf", "OTEL_BSP_SCHEDULE_DELAY": "100",
			}
		}
		// With Stepmesh's own name, every component would be the same service, and no cause would have its team.
		if os.Getenv("OTEL_SERVICE_NAME") != "" {
			env["OTEL_SERVICE_NAME"] = spec.Name
		}
		maps.Copy(env, spec.Env)
		site.Services[i].Env = env
	}
	return site
}

// MountOTLP makes the server take spans from components.
func (s *Server) MountOTLP(mux *http.ServeMux) {
	receiver := s.newReceiver()
	receiver.Mount(mux)
	s.closers = append(s.closers, receiver.Close)
}

// directServices opens a port for the services that the server starts: the same one as before, for those that have outlived it.
func (s *Server) directServices(site Site) (Site, error) {
	if site.Services == nil {
		return site, nil
	}
	memory := filepath.Join(s.dir, "otlp-"+site.Environment)
	before, _ := os.ReadFile(memory)
	port, err := s.openSpanPort(s.ctx, string(before))
	if err != nil {
		port, err = s.openSpanPort(s.ctx, "")
	}
	if err != nil {
		return site, err
	}
	s.closers = append(s.closers, port.close)
	return port.direct(site), os.WriteFile(memory, []byte(port.address), 0o600)
}
