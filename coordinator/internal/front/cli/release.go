package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func newRelease(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "release RUN", Short: "Free the locks that a run's handlers keep after their timeout",
		Long: "A handler that overruns its timeout keeps its scenario's locks, and its place under its team's\n" +
			"cap, until it returns or its instance is gone. Free them if you know that it does nothing more.",
		Example: "  stepmesh release 12", Args: cobra.ExactArgs(1),
	}
	s := newSettings(command)
	s.serverFlags()
	command.RunE = reading(s, c, func(ctx context.Context, from *api.Services, args []string) error {
		run, err := runNumber(args[0])
		if err != nil {
			return err
		}
		response, err := from.Runs.ReleaseRun(ctx, &apiv1.ReleaseRunRequest{Run: run})
		if err != nil {
			return err
		}
		if len(response.GetReleased()) == 0 {
			c.note(fmt.Sprintf("No handler of run %d keeps anything.", run))
		}
		for _, o := range response.GetReleased() {
			c.note(report.Line(fmt.Sprintf("%s: the handler of team %s at %s keeps nothing any more.", o.GetPlace(), o.GetTeam(), o.GetAddress())))
		}
		return nil
	})
	return command
}
