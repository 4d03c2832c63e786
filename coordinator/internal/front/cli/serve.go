package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/internal/version"
)

type serveCommand struct {
	*settings
	console *console
	rescue  bool
}

func newServe(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a shared coordinator, with the web app and the API",
		Long: "Run a shared coordinator. With --database and --nats, any number of them share the work.\n" +
			"SIGTERM hands its runs over to the others, or keeps them for its next start.",
		Example: `  stepmesh serve
  stepmesh serve --listen :8720 --url https://stepmesh.example --behind-proxy \
    --database postgres://stepmesh@db.example/stepmesh --nats nats://nats.example --consul consul.example:8500`,
		Args: cobra.NoArgs,
	}
	s := &serveCommand{settings: newSettings(command), console: c}
	s.text(&s.Listen, "listen", "the `address` to listen on")
	s.text(&s.URL, "url", "the `URL` at which people reach it")
	s.text(&s.TLSCert, "tls-cert", "the `file` of its certificate")
	s.text(&s.TLSKey, "tls-key", "the `file` of that certificate's key")
	s.truth(&s.BehindProxy, "behind-proxy", "a proxy in front has TLS, and sets X-Forwarded-For")
	s.text(&s.Env, "env", "the `name` of the environment for runs that name none")
	s.consulFlag()
	s.servicesFlag()
	s.duration(&s.Keep, "keep", "after a failure, keep a run's own copy of its environment for this long")
	s.timerFlags()
	s.duration(&s.Drain, "drain", "how long SIGTERM waits for the steps in flight")
	s.duration(&s.Retention, "retention", "delete runs that finished longer ago, unless they are pinned; 0 keeps them all")
	s.flags.BoolVar(&s.rescue, "invite-administrator", false, "print a link that makes an administrator, though there is one")
	command.RunE = func(command *cobra.Command, _ []string) error { return s.run(command.Context()) }
	return command
}

func (s *serveCommand) run(ctx context.Context) error {
	if err := s.load(); err != nil {
		return err
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(s.console.err, nil)))
	if s.console.live {
		slog.SetDefault(slog.New(slog.NewTextHandler(s.console.err, nil)))
	}
	sites, err := s.siteOptions().Sites(func(text string) { slog.Warn(text) })
	if err != nil {
		return err
	}
	listener, err := api.Listen(ctx, s.Serving)
	if err != nil {
		return err
	}
	defer listener.Close()
	first, second := interrupts(ctx)
	server, err := wiring.Serve(first, s.Settings, sites, listener.URL)
	if err != nil {
		return err
	}
	err = s.serve(first, server, listener)
	slog.Info("draining")
	patience, cancel := context.WithTimeout(second, time.Duration(s.Drain))
	defer cancel()
	server.Drain(patience)
	listener.Shutdown()
	closeErr := server.Close()
	slog.Info("stopped")
	return errors.Join(err, closeErr)
}

func (s *serveCommand) serve(ctx context.Context, server *wiring.Server, listener *api.Listener) error {
	handler, err := server.Handler()
	if err != nil {
		return err
	}
	invitation, err := server.InviteAdministrator(ctx, s.rescue)
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() { failed <- listener.Serve(handler) }()
	slog.Info("serving", "url", listener.URL, "address", listener.Addr().String(), "coordinator", server.ID(), "version", version.String())
	if invitation != nil {
		s.console.print(fmt.Sprintf("To create the administrator, open this link within a day. It works once.\n\n  %s\n\n", invitation.GetUrl()))
	}
	s.console.print("Stepmesh is at " + listener.URL + "\n")
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	return err
}
