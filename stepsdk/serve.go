package stepsdk

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/stepmesh/stepmesh/stepsdk/internal/host"
)

// Main serves the team until SIGTERM or Ctrl-C, drains, and returns. A second
// signal ends the process at once. If the team cannot be served, Main says why and
// exits with status 1. With --manifest among the program's arguments it prints
// the team's manifest instead.
func Main(team *Team) {
	if err := run(team); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(team *Team) error {
	if slices.Contains(os.Args[1:], "--manifest") {
		steps, err := team.glue().Build()
		if err != nil {
			return err
		}
		_, err = fmt.Println(protojson.Format(steps.Manifest.Manifest))
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return Serve(ctx, team)
}

// ServeOption sets something about [Serve].
type ServeOption struct{ listener net.Listener }

// Listener makes [Serve] use, and then close, this listener instead of opening one.
func Listener(listener net.Listener) ServeOption { return ServeOption{listener} }

// Serve serves the team inside another program, until ctx ends. It then takes no
// new steps, lets the running ones end, and waits for their results to be stored.
// It does not wait for a handler that has overrun its timeout, but the port stays open
// until that has returned: this is how a coordinator knows that it still holds its locks.
//
// It listens on STEPMESH_LISTEN, by default a free loopback port. It registers in
// Consul, at CONSUL_HTTP_ADDR, only when STEPMESH_REGISTER names an environment.
func Serve(ctx context.Context, team *Team, options ...ServeOption) error {
	steps, err := team.glue().Build()
	if err != nil {
		return err
	}
	var listener net.Listener
	for _, option := range options {
		listener = option.listener
	}
	if listener == nil {
		listener, err = host.Listen(ctx)
		if err != nil {
			return err
		}
	}
	return host.Serve(ctx, steps, listener)
}
