package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/announce"
)

func newAnnounce(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "announce HOST:PORT",
		Short: "Keep a running service registered in Consul",
		Long: "For a host that has no Consul client, as in Python or Java. Run it beside the service, until that is gone.\n" +
			"The service names its environment in STEPMESH_REGISTER. It is registered while it answers and is not draining.",
		Example: "  STEPMESH_REGISTER=test STEPMESH_LISTEN=127.0.0.1:7001 stepmesh-behave loyalty &\n  stepmesh announce 127.0.0.1:7001",
		Args:    cobra.ExactArgs(1),
	}
	service := announce.Service{Tell: c.note}
	flags := command.Flags()
	flags.StringVar(&service.Consul, "consul", "", "the `address` of Consul (default $CONSUL_HTTP_ADDR)")
	flags.StringVar(&service.Advertise, "advertise", "", "where coordinators reach the service, as `HOST:PORT` (default $STEPMESH_ADVERTISE, or the same address)")
	flags.StringVar(&service.Environment, "env", "", "refuse a service of any environment but the one of this `name`")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, _ := interrupts(command.Context())
		service.Address = args[0]
		service.Advertise = cmp.Or(service.Advertise, os.Getenv("STEPMESH_ADVERTISE"))
		return announce.Keep(ctx, service)
	}
	return command
}
