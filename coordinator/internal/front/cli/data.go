package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func newData(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "data [SET]", Short: "Show which rows of test data are free, lent or out",
		Long:    "With no set, it counts the rows of each. It exits with 1 if a set lends nothing, as when its file cannot be read.",
		Example: "  stepmesh data\n  stepmesh data accounts --env test\n  stepmesh data give-back accounts NL01", Args: cobra.MaximumNArgs(1),
	}
	s := newDataSettings(command)
	format := s.choice("format", "table", "json")
	command.RunE = withData(s, c, func(ctx context.Context, from *api.Services, args []string) error {
		sets, err := paging.All(ctx, from.Data.ListDataSets, &apiv1.ListDataSetsRequest{Project: string(s.Project), Environment: s.environment()})
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return showDataSets(c, sets, format.value)
		}
		rows, err := paging.All(ctx, from.Data.ListDataRows, &apiv1.ListDataRowsRequest{Project: string(s.Project), Environment: s.environment(), Set: args[0]})
		if err != nil {
			return err
		}
		return showDataRows(c, report.FindDataSet(sets.GetSets(), args[0]), rows, format.value)
	})
	command.AddCommand(newGiveBack(c))
	return command
}

func showDataSets(c *console, sets *apiv1.ListDataSetsResponse, format string) error {
	if format == "json" {
		if err := report.JSON(c, sets); err != nil {
			return err
		}
	} else {
		c.print(c.style.DataSets(sets.GetSets()))
	}
	if len(sets.GetSets()) == 0 {
		c.note(fmt.Sprintf("Environment %s has no test data. Name its files under test-data in the configuration.", sets.GetEnvironment()))
	}
	return noteDataProblems(c, sets.GetSets()...)
}

func showDataRows(c *console, set *apiv1.DataSet, rows *apiv1.ListDataRowsResponse, format string) error {
	if format == "json" {
		if err := report.JSON(c, rows); err != nil {
			return err
		}
	} else {
		c.print(c.style.DataRows(set, rows.GetRows()))
	}
	if slices.ContainsFunc(rows.GetRows(), report.AwaitsPerson) {
		c.note(report.Line(fmt.Sprintf("Put a row in order, and then free it with: stepmesh data give-back %s ROW", set.GetName())))
	}
	return noteDataProblems(c, set)
}

func noteDataProblems(c *console, sets ...*apiv1.DataSet) error {
	var err error
	for _, set := range sets {
		if set.GetProblem() != "" {
			c.note(report.Plain(fmt.Sprintf("Set %s lends nothing: %s", set.GetName(), set.GetProblem())))
			err = errNotPassed
		}
	}
	return err
}

const giveBackName = "give-back"

func newGiveBack(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: giveBackName + " SET ROW", Short: "Free a row that is out or used up",
		Long:    "The next scenario gets the row as it is. So check it first, and put it in order.",
		Example: "  stepmesh data give-back accounts NL01 --env test", Args: cobra.ExactArgs(2),
	}
	s := newDataSettings(command)
	command.RunE = withData(s, c, func(ctx context.Context, from *api.Services, args []string) error {
		given, err := from.Data.GiveBackRow(ctx, &apiv1.GiveBackRowRequest{Project: string(s.Project), Environment: s.environment(), Set: args[0], Row: args[1]})
		if err != nil {
			return err
		}
		c.note(report.GivenBack(args[0], given.GetRow()))
		return nil
	})
	return command
}

func newDataSettings(command *cobra.Command) *settings {
	s := newSettings(command)
	s.text(&s.Env, "env", "the environment's `name`")
	s.consulFlag()
	s.serverFlags()
	return s
}

// withData is like [reading], but an environment has its data before anything has run here. An empty record that is thrown away then stands in.
func withData(s *settings, c *console, do func(ctx context.Context, from *api.Services, args []string) error) runE {
	return func(command *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		if s.Server != "" {
			if _, err := s.project(); err != nil {
				return err
			}
			server, err := s.client(c)
			if err != nil {
				return err
			}
			return do(command.Context(), server, args)
		}
		s.Project = ""
		site, err := s.siteOptions().Site(func(string) {})
		if err != nil {
			return err
		}
		// A row that is given back in Consul needs a record, for the audit.
		keepsRecord := command.Name() == giveBackName && site.Consul != ""
		if !keepsRecord && !wiring.RecordOf(s.Settings).Exists() {
			c.note(fmt.Sprintf("%s holds no record, so no run has borrowed a row here.", s.Data))
			scratch, err := os.MkdirTemp("", "stepmesh-data-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			s.Data = config.Text(scratch)
		}
		here, err := wiring.OpenForData(command.Context(), s.Settings, site)
		if err != nil {
			return err
		}
		defer here.Close()
		return do(access.Direct(command.Context()), here.API, args)
	}
}
