package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

func newOwners(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "owners [PATH...]",
		Short: "Show who owns each step, who uses it, and who depends on whom",
		Example: `  stepmesh owners
  stepmesh owners features/refund.feature --format mermaid`,
	}
	f := newSelecting(newSettings(command))
	f.siteFlags()
	f.storedFlags()
	format := f.choice("format", "table", "json", "csv", "mermaid")
	command.RunE = surveying(f, c, func(ctx context.Context, survey surveyor, args []string) error {
		chosen, err := f.surveyWithTraces(ctx, args, c.note)
		if err != nil {
			return err
		}
		// A file that cannot be read would make its steps look unused.
		if err := gherkin.Join(chosen.Faults); err != nil {
			return err
		}
		ownership, err := survey.Owners(ctx, chosen)
		if caveat := check.Caveat(ownership); caveat != "" {
			defer c.note("A step may be in more use than this shows: " + caveat + ".")
		}
		switch {
		case err != nil:
			return err
		case format.value == "json":
			return report.JSON(c, ownership)
		case format.value == "csv":
			return report.OwnershipCSV(c, ownership)
		case format.value == "mermaid":
			c.print(report.Mermaid(ownership))
		default:
			c.print(c.style.Ownership(ownership))
		}
		return nil
	})
	return command
}
