package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func newRuns(c *console) *cobra.Command {
	command := &cobra.Command{Use: "runs", Short: "List runs, newest first", Example: "  stepmesh runs\n  stepmesh runs --label artifact=v7 --format json", Args: cobra.NoArgs}
	s := newSettings(command)
	request := &apiv1.ListRunsRequest{}
	s.serverFlags()
	s.flags.StringVar(&request.Label, "label", "", "only those with this `KEY=VALUE`")
	s.flags.StringVar(&request.Team, "of-team", "", "only those that use the steps of the team with this `name`")
	s.flags.BoolVar(&request.Unfinished, "unfinished", false, "only those that have not finished")
	limit := s.flags.Uint32("limit", 20, "the most to list")
	format := s.choice("format", "table", "json")
	command.RunE = reading(s, c, func(ctx context.Context, from *api.Services, _ []string) error {
		all := &apiv1.ListRunsResponse{}
		request.Project = string(s.Project)
		for len(all.GetRuns()) < int(*limit) {
			request.PageSize = *limit - uint32(len(all.GetRuns()))
			page, err := from.Runs.ListRuns(ctx, request)
			if err != nil {
				return err
			}
			all.Runs = append(all.Runs, page.GetRuns()...)
			request.PageToken = page.GetNextPageToken()
			if request.GetPageToken() == "" {
				break
			}
		}
		if format.value == "json" {
			return report.JSON(c, all)
		}
		if all.GetRuns() == nil {
			c.note("There is no such run.")
		}
		c.print(c.style.Runs(all.GetRuns()))
		return nil
	})
	return command
}

func newReport(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "report RUN", Short: "Write the reports of a run that has finished",
		Example: "  stepmesh report 12 --format junit:junit.xml", Args: cobra.ExactArgs(1),
	}
	s := newSettings(command)
	s.serverFlags()
	formats := s.formatFlag()
	command.RunE = reading(s, c, func(ctx context.Context, from *api.Services, args []string) error {
		run, err := runNumber(args[0])
		if err != nil {
			return err
		}
		if *formats == nil {
			*formats = []string{"pretty"}
		}
		reports, err := s.reports(*formats)
		if err != nil {
			return err
		}
		return writeReports(c, reports[:len(*formats)], func(w io.Writer, format string) error { return fetchReport(ctx, from, run, w, format) })
	})
	return command
}

func newPin(c *console) *cobra.Command {
	command := &cobra.Command{Use: "pin RUN", Short: "Keep a run, however old it gets", Example: "  stepmesh pin 12", Args: cobra.ExactArgs(1)}
	s := newSettings(command)
	s.serverFlags()
	remove := s.flags.Bool("remove", false, "let it be deleted again")
	command.RunE = reading(s, c, func(ctx context.Context, from *api.Services, args []string) error {
		run, err := runNumber(args[0])
		if err != nil {
			return err
		}
		if _, err := from.Runs.PinRun(ctx, &apiv1.PinRunRequest{Run: run, Unpin: *remove}); err != nil {
			return err
		}
		if *remove {
			c.note(fmt.Sprintf("Run %d is not pinned.", run))
		} else {
			c.note(fmt.Sprintf("Run %d is pinned.", run))
		}
		return nil
	})
	return command
}
