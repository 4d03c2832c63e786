package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/compare"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func newCompare(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "compare RUN RUN|FILE", Short: "Show where a run differs from another, or from another runner's report",
		Long: `Show the scenarios that are on one side only, or ended differently. It exits with 1 if there are any.
FILE is Cucumber JSON, Cucumber Messages or JUnit XML, or a folder of JUnit files.`,
		Example: "  stepmesh compare 1 2\n  stepmesh compare 1 cucumber.json", Args: cobra.ExactArgs(2),
	}
	s := newSettings(command)
	s.serverFlags()
	format := s.choice("format", "text", "json")
	command.RunE = reading(s, c, func(ctx context.Context, from *api.Services, args []string) error {
		first, err := runNumber(args[0])
		if err != nil {
			return err
		}
		second, err := runNumber(args[1])
		if err != nil {
			return compareWithReport(ctx, c, from, first, args[1], format.value)
		}
		return compareRuns(ctx, c, from, first, second, format.value)
	})
	return command
}

func compareRuns(ctx context.Context, c *console, from *api.Services, first, second int64, format string) error {
	all, err := paging.All(ctx, from.Insight.CompareRuns, &apiv1.CompareRunsRequest{First: first, Second: second})
	if err != nil {
		return err
	}
	if format != "json" {
		c.print(c.style.Differences(all.GetDifferences(), all.GetAlike(), first, second))
	} else if err := report.JSON(c, all); err != nil {
		return err
	}
	if all.GetDifferences() != nil {
		return errNotPassed
	}
	return nil
}

func compareWithReport(ctx context.Context, c *console, from *api.Services, id int64, path, format string) error {
	theirs, err := compare.Read(path)
	if err != nil {
		return err
	}
	run, err := comparableRun(ctx, from, id)
	if err != nil {
		return err
	}
	result, err := compare.Compare(run, theirs)
	if err != nil {
		return err
	}
	if format != "json" {
		c.print(c.style.Comparison(result, id))
	} else if err := report.ComparisonJSON(c, result); err != nil {
		return err
	}
	if !result.Same() {
		return errNotPassed
	}
	return nil
}

func comparableRun(ctx context.Context, from *api.Services, id int64) (compare.Run, error) {
	got, err := from.Runs.GetRun(ctx, &apiv1.GetRunRequest{Run: id})
	if err != nil {
		return compare.Run{}, err
	}
	run := got.GetSummary().GetRun()
	if run.GetFinished() == nil {
		return compare.Run{}, fmt.Errorf("run %d has not finished, so it cannot be compared yet", id)
	}
	if run.GetLoad() != nil {
		return compare.Run{}, fmt.Errorf("run %d is a load run, which repeats its scenarios; compare one of 'stepmesh run'", id)
	}
	// This call refuses a caller who would see only some of the scenarios.
	sources, err := paging.All(ctx, from.Runs.ListSources, &apiv1.ListSourcesRequest{Run: id})
	if err != nil {
		return compare.Run{}, err
	}
	scenarios, err := paging.All(ctx, from.Runs.ListScenarios, &apiv1.ListScenariosRequest{Run: id})
	if err != nil {
		return compare.Run{}, err
	}
	return compare.Run{Scenarios: scenarios.GetScenarios(), Sources: sources.GetSources()}, nil
}
