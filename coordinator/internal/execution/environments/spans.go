package environments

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
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/internal/link"
)

// spanPort takes OTLP on loopback.
type spanPort struct {
	address string
	close   func()
	// exports counts those that have come.
	exports atomic.Int64
}

const (
	// spanQuiet is several times the delay that a service's exporter is given. maxSpanWait bounds the wait for such a pause.
	spanQuiet   = 500 * time.Millisecond
	maxSpanWait = 3 * time.Second
	// drainLimit is how long the exports that are under way have, when a port closes.
	drainLimit = 5 * time.Second
)

// awaitSpans lets the services send what they hold. Many flush nothing when they are stopped, as a Python program does not by default.
func (all Copies) awaitSpans() {
	if len(all.withServices()) == 0 {
		return
	}
	port := cmp.Or(all[0].spans, &spanPort{})
	for deadline := time.Now().Add(maxSpanWait); time.Now().Before(deadline); {
		before := port.exports.Load()
		time.Sleep(spanQuiet)
		if port.exports.Load() == before {
			return
		}
	}
}

// openSpanPort is for a command's run. It takes a free port if it is given no address.
func (l *Launcher) openSpanPort(ctx context.Context, address string) (*spanPort, error) {
	listener, err := listenForSpans(ctx, address)
	if err != nil {
		return nil, err
	}
	return l.takeSpans(ctx, listener, listener.Addr().String())
}

func listenForSpans(ctx context.Context, address string) (net.Listener, error) {
	address = cmp.Or(address, "127.0.0.1:0")
	if !link.Loopback(address) {
		return nil, fmt.Errorf("otlp-listen is %s, and a run takes spans only on loopback; a shared coordinator takes them from elsewhere", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("taking spans: %w", err)
	}
	return listener, nil
}

// takeSpans serves a listener, which the record knows as port.
func (l *Launcher) takeSpans(ctx context.Context, listener net.Listener, port string) (*spanPort, error) {
	receiver, err := l.NewReceiver(ctx, port)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	mux := http.NewServeMux()
	receiver.Mount(mux)
	receiver.MountRelay(mux)
	p := &spanPort{address: listener.Addr().String()}
	// Each export holds underWay for reading.
	var underWay sync.RWMutex
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		underWay.RLock()
		defer underWay.RUnlock()
		p.exports.Add(1)
		mux.ServeHTTP(w, r)
	})
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, Protocols: &http.Protocols{}, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	p.close = sync.OnceFunc(func() {
		drain(&underWay)
		_ = server.Close()
		receiver.Close()
	})
	return p, nil
}

// drain waits for the exports that are under way, whose senders may have ended.
// [http.Server.Shutdown] would also wait for each connection that has yet to send something.
func drain(underWay *sync.RWMutex) {
	drained := make(chan struct{})
	go func() {
		underWay.Lock()
		defer underWay.Unlock()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(drainLimit):
	}
}

// reopenSpanPort takes the port that an environment had before if it can, for the services that have outlived a coordinator.
func (l *Launcher) reopenSpanPort(ctx context.Context, environment string) (*spanPort, error) {
	file := filepath.Join(l.Dir, "otlp-"+environment)
	before, _ := os.ReadFile(file)
	listener, err := listenForSpans(ctx, string(before))
	if err != nil {
		listener, err = listenForSpans(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	port, err := l.takeSpans(ctx, listener, traces.SharedPort)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(file, []byte(port.address), 0o600); err != nil {
		port.close()
		return nil, err
	}
	return port, nil
}

// direct tells a site's services to send their spans here, unless their own variables say otherwise.
func (p *spanPort) direct(site Site) Site {
	site.Services = slices.Clone(site.Services)
	for i, spec := range site.Services {
		env := map[string]string{}
		if spec.Env["OTEL_EXPORTER_OTLP_ENDPOINT"]+spec.Env["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] == "" {
			env["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = "http://" + p.address + tracing.RelayPath
			env["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"] = "http/protobuf"
			env["OTEL_BSP_SCHEDULE_DELAY"] = "100"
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
