package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

func newSteps(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "steps [WORDS]",
		Short: "Search the catalog of steps",
		Long:  "List the steps that have all the words, and those that match the words as a sentence.\nThe composite steps of the project are among them.",
		Example: `  stepmesh steps refund
  stepmesh steps Noor buys shoes for 80 euros
  stepmesh steps --env test --format json`,
	}
	s := &selecting{settings: newSettings(command)}
	s.siteFlags()
	s.storedFlags()
	format := s.choice("format", "text", "json")
	command.RunE = surveying(s, c, func(ctx context.Context, survey surveyor, args []string) error {
		query := strings.Join(args, " ")
		own, err := s.composites(c.note)
		if err != nil {
			return err
		}
		listing, err := survey.Steps(ctx, own, query)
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

// composites reads the project's .steps files here, and tells which cannot be read.
func (f *selecting) composites(notify environments.Notify) (*selection.Selection, error) {
	if f.stored {
		return &selection.Selection{}, nil
	}
	own, err := selection.ReadComposites(f.DefaultPaths())
	if err != nil {
		return nil, err
	}
	for _, fault := range check.FaultyFiles([]check.Part{{Selection: own}}) {
		notify("The steps of a file are not listed: " + fault)
	}
	return own, nil
}
