package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
)

// surveying makes a command of a function that looks at the teams, once the settings are loaded.
func surveying(s *settings, c *console, look func(ctx context.Context, survey app.Survey, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		site, err := s.site(c.note)
		if err != nil {
			return err
		}
		ctx, _ := interrupts(command.Context())
		return look(ctx, app.Survey{Site: site, Data: string(s.Data), Notify: c.note}, args)
	}
}
