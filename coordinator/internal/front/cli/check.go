package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

func newCheck(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find problems in scenarios and steps, and run nothing",
		Example: `  stepmesh check
  stepmesh check --env test --candidate 127.0.0.1:7001   # what would this build break?`,
	}
	f := newSelecting(newSettings(command))
	f.siteFlags()
	f.storedFlags()
	candidate := f.flags.String("candidate", "", "report only what the build at `HOST:PORT` would break if it were published")
	strict := f.flags.Bool("strict", false, "fail on warnings too")
	format := f.choice("format", "text", "json")
	command.RunE = surveying(f, c, func(ctx context.Context, survey surveyor, args []string) error {
		chosen, err := f.surveyWithTraces(ctx, args, c.note)
		if err != nil {
			return err
		}
		var findings *catalogv1.Findings
		if f.flags.Changed("candidate") {
			findings, err = survey.CheckCandidate(ctx, chosen, *candidate)
		} else {
			findings, err = survey.Check(ctx, chosen)
		}
		if err != nil {
			return err
		}
		return showFindings(c, findings, format.value, *strict)
	})
	return command
}

func showFindings(c *console, findings *catalogv1.Findings, format string, strict bool) error {
	if format != "json" {
		c.print(c.style.Findings(findings))
	} else if err := report.JSON(c, findings); err != nil {
		return err
	}
	if check.Failed(findings, strict) {
		return errNotPassed
	}
	return nil
}
