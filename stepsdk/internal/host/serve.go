package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"

	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/consul"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// Listen opens the address in STEPMESH_LISTEN, or a free loopback port.
func Listen(ctx context.Context) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(os.Getenv("STEPMESH_LISTEN"), "127.0.0.1:0"))
}

// Serve serves the steps until ctx ends, and then drains. It closes the listener,
// but not before the last abandoned handler has returned, which may be after Serve has.
func Serve(ctx context.Context, steps *glue.Steps, listener net.Listener) error {
	patience, drainErr := setting("STEPMESH_DRAIN", "30s")
	linger, lingerErr := setting("STEPMESH_LINGER", "15s")
	options, secure, tlsErr := link.ServerOptions(listener.Addr().String())
	if err := errors.Join(drainErr, lingerErr, tlsErr); err != nil {
		_ = listener.Close()
		return err
	}
	s := newService(steps, os.Getenv("STEPMESH_REGISTER"))
	server := grpc.NewServer(options...)
	stepv1.RegisterStepServiceServer(server, s)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer s.shutDown(patience, func() {
		stop(server)
		// The server may have been stopped before it took the listener.
		_ = listener.Close()
	})

	withdraw, err := s.announce(ctx, advertised(listener, secure))
	if err != nil {
		return err
	}
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.BeginDrain()
	withdraw()
	slog.Info("draining", "team", steps.Manifest.GetTeam())
	if s.environment == "" || !s.Known() {
		linger = 0
	}
	// A coordinator may have died between committing a step to this instance and sending
	// it. Only this instance can tell its successor that the step never started.
	lingered := time.After(linger)
	s.Drain(patience)
	<-lingered
	return err
}

// shutDown closes the port, and lets the team clean up.
//
// A coordinator takes a closed port to mean that no handler runs behind it, and gives their
// locks away. So the port stays open until the last one returns, or the process ends.
func (s *service) shutDown(patience time.Duration, closePort func()) {
	s.Close()
	if s.Idle() {
		closePort()
		s.steps.Close()
		return
	}
	log := slog.With("team", s.steps.Manifest.GetTeam())
	log.Warn("a handler that overran its timeout is still running, so the port stays open until it returns or the process ends")
	go func() {
		s.AwaitIdle()
		closePort()
	}()
	// The clean-up may need something that the handler holds.
	cleaned := make(chan struct{})
	go func() {
		defer close(cleaned)
		s.steps.Close()
	}()
	select {
	case <-cleaned:
	case <-time.After(patience):
		log.Warn("the team's clean-up did not end within STEPMESH_DRAIN")
	}
}

func setting(variable, otherwise string) (time.Duration, error) {
	d, err := duration.Parse(cmp.Or(os.Getenv(variable), otherwise))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", variable, err)
	}
	return d, nil
}

// stop lets the last replies leave.
func stop(server *grpc.Server) {
	force := time.AfterFunc(time.Second, server.Stop)
	defer force.Stop()
	server.GracefulStop()
}

// advertised leaves the host empty for a listener on every interface. Consul then
// gives out the address of its own node.
func advertised(listener net.Listener, secure bool) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	address := cmp.Or(os.Getenv("STEPMESH_ADVERTISE"), net.JoinHostPort(host, port))
	if secure {
		return link.TLSPrefix + address
	}
	return address
}

// announce tells Consul, whoever started the process, and the log where the steps are.
func (s *service) announce(ctx context.Context, address string) (withdraw func(), err error) {
	log := slog.With("team", s.steps.Manifest.GetTeam())
	for _, warning := range s.steps.Warnings {
		log.Warn(warning)
	}
	withdraw = func() {}
	if s.environment != "" {
		registration, err := consul.Register(ctx, "", consul.Instance{
			Environment: s.environment, Manifest: s.steps.Manifest, Address: address, StartupID: s.startupID,
		})
		if err != nil {
			return nil, err
		}
		log = log.With("environment", s.environment)
		withdraw = func() {
			if err := registration.Close(); err != nil {
				log.Warn("could not leave Consul, which will notice by itself", "error", err)
			}
		}
	}
	if file := os.Getenv("STEPMESH_ADDRESS_FILE"); file != "" {
		if err := os.WriteFile(file, []byte(address+"\n"), 0o600); err != nil {
			withdraw()
			return nil, err
		}
	}
	log.Info("serving steps", "address", address, "patterns", len(s.steps.Manifest.GetPatterns()))
	return withdraw, nil
}
