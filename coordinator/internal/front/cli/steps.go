package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

func newSteps(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "steps [WORDS]",
		Short: "Search the catalog of steps",
		Long:  "List the steps that have all the words, and those that match the words as a sentence.",
		Example: `  stepmesh steps refund
  stepmesh steps Noor buys shoes for 80 euros
  stepmesh steps --env test --format json`,
	}
	s := &selecting{settings: newSettings(command)}
	s.siteFlags()
	s.serverFlags()
	format := s.choice("format", "text", "json")
	command.RunE = surveying(s, c, func(ctx context.Context, survey surveyor, args []string) error {
		query := strings.Join(args, " ")
		listing, err := survey.Steps(ctx, query)
		switch {
		case err != nil:
			return err
		case format.value == "json":
			return report.JSON(c, listing)
		case listing.GetNearest() && len(listing.GetTeams()) > 0:
			c.note(fmt.Sprintf("No step has all of %q. The nearest:", query))
		case listing.GetNearest():
			c.note(fmt.Sprintf("No step has all of %q.", query))
		}
		c.print(c.style.Listing(listing))
		return nil
	})
	return command
}
