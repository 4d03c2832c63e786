package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// named returns the scenarios that paths and flags pick, or none if they say nothing.
func (f *selecting) named(ctx context.Context, from *api.Services, args []string, c *console) ([]*recordv1.Plan, error) {
	if len(args)+len(f.tags)+len(f.names)+len(f.touching) == 0 {
		return nil, nil
	}
	chosen, err := f.survey(args, c.note)
	if err != nil {
		return nil, err
	}
	if chosen.Scenarios == nil && chosen.Faults == nil {
		return nil, chosen.Filter.Nothing(f.paths(args))
	}
	if err := gherkin.Join(chosen.Faults); err != nil {
		return nil, err
	}
	return f.onlyTouching(ctx, from, chosen, c)
}

func newHistory(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "history [PATH[:LINE]...]", Short: "Show how scenarios have done over time",
		Example: "  stepmesh history --flaky\n  stepmesh history features/refund.feature:9",
	}
	f := newSelecting(newSettings(command))
	request := &apiv1.ListHistoriesRequest{PageSize: paging.MaxSize}
	f.serverFlags()
	f.text(&f.Env, "env", "the environment's `name`")
	f.flags.Uint32Var(&request.Depth, "depth", 20, "the most results for each scenario")
	f.flags.BoolVar(&request.OnlyFlaky, "flaky", false, "only those that are flaky")
	format := f.choice("format", "table", "json")
	command.RunE = reading(f.settings, c, func(ctx context.Context, from *api.Services, args []string) error {
		plans, err := f.named(ctx, from, args, c)
		if err != nil {
			return err
		}
		request.Project = string(f.Project)
		request.Environment = f.environment()
		histories, err := histories(ctx, from, request, plans)
		switch {
		case err != nil:
			return err
		case format.value == "json":
			return report.JSON(c, &apiv1.ListHistoriesResponse{Histories: histories})
		case request.GetOnlyFlaky() && histories == nil:
			c.note("No scenario is flaky in this environment.")
		case c.style.Histories(histories) == "":
			c.note("There is no such result in this environment. Those that were cancelled or did not run do not count.")
		case len(histories) == 1:
			c.print(c.style.Histories(histories) + "\n" + c.style.History(histories[0]))
		default:
			c.print(c.style.Histories(histories))
		}
		return nil
	})
	return command
}

// histories returns those of some scenarios, or with none those of the recent runs.
func histories(ctx context.Context, from *api.Services, request *apiv1.ListHistoriesRequest, plans []*recordv1.Plan) ([]*apiv1.History, error) {
	batches := [][]*recordv1.Plan{nil}
	if len(plans) > 0 {
		batches = slices.Collect(slices.Chunk(plans, paging.MaxSize))
	}
	var all []*apiv1.History
	for _, batch := range batches {
		request.Keys = nil
		for _, p := range batch {
			request.Keys = append(request.Keys, p.GetKey())
		}
		some, err := paging.All(ctx, from.Insight.ListHistories, request)
		if err != nil {
			return nil, err
		}
		all = append(all, some.GetHistories()...)
	}
	return all, nil
}

func newQuarantine(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "quarantine [PATH[:LINE]...]", Short: "Keep scenarios from failing runs, until a date",
		Long: "A quarantined scenario still runs and is shown, but does not fail the run. With no scenario, this lists them.",
		Example: `  stepmesh quarantine features/refund.feature:9 --until 2027-01-31 --reason "the batch is late; ticket 412"
  stepmesh quarantine features/refund.feature:9 --lift`,
	}
	f := newSelecting(newSettings(command))
	f.serverFlags()
	reason := f.flags.String("reason", "", "why")
	until := f.flags.String("until", "", "its last `day`, or a length such as 14d")
	lift := f.flags.Bool("lift", false, "end it now")
	command.RunE = reading(f.settings, c, func(ctx context.Context, from *api.Services, args []string) error {
		plans, err := f.named(ctx, from, args, c)
		if err != nil {
			return err
		}
		if plans == nil && *reason+*until == "" && !*lift {
			return listQuarantines(ctx, c, from, string(f.Project))
		}
		if plans == nil || *lift == (*until != "") {
			return errors.New("name the scenarios, and give either --until with --reason, or --lift")
		}
		request := &apiv1.SetQuarantineRequest{Project: string(f.Project), Reason: *reason}
		if !*lift {
			request.Until, err = endOf(*until)
			if err != nil {
				return err
			}
		}
		return setQuarantines(ctx, c, from, request, plans)
	})
	return command
}

func endOf(text string) (*timestamppb.Timestamp, error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return timestamppb.New(day.AddDate(0, 0, 1)), nil
	}
	if length, err := duration.Parse(text); err == nil {
		return timestamppb.New(time.Now().Add(length)), nil
	}
	return nil, fmt.Errorf("--until takes a day as in 2027-01-31, or a length as in 14d, not %q", text)
}

// setQuarantines lifts them if the request has no end.
func setQuarantines(ctx context.Context, c *console, from *api.Services, request *apiv1.SetQuarantineRequest, plans []*recordv1.Plan) error {
	verb := "quarantined "
	if request.GetUntil() == nil {
		verb = "lifted "
	}
	for _, p := range plans {
		request.Key = p.GetKey()
		request.Title = text.Clip(plan.Place(p)+"  "+p.GetName(), 900)
		if _, err := from.Insight.SetQuarantine(ctx, request); err != nil {
			return err
		}
		c.print(verb + report.Line(request.GetTitle()) + "\n")
	}
	return nil
}

func listQuarantines(ctx context.Context, c *console, from *api.Services, project string) error {
	all, err := paging.All(ctx, from.Insight.ListQuarantines, &apiv1.ListQuarantinesRequest{Project: project})
	if err != nil {
		return err
	}
	for _, q := range all.GetScenarios() {
		c.print(report.Line(q.GetTitle()) + "\n  " + report.Line(report.Quarantine(q.GetQuarantine())) + "\n")
	}
	if all.GetScenarios() == nil {
		c.note("No scenario is in quarantine.")
	}
	return nil
}
