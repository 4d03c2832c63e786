package cli

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	// maxDiagnosed bounds the causes that are told in full without being asked for.
	maxDiagnosed = 5
	// maxRunsSearched is how far back the latest failure is looked for.
	maxRunsSearched = 200
)

type traceCommand struct {
	*settings
	console      *console
	scenarios    []uint
	all, groups  bool
	sort, format *choice
}

func newTrace(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "trace [RUN]", Short: "Show why scenarios failed, and whom to call",
		Long: "Show one scenario for each cause of failure in a run: by default, the latest run that has any.",
		Example: `  stepmesh trace
  stepmesh trace 12 --groups --sort team
  stepmesh trace 12 --scenario 3`,
		Args: cobra.MaximumNArgs(1),
	}
	t := &traceCommand{settings: newSettings(command), console: c}
	t.serverFlags()
	t.flags.UintSliceVar(&t.scenarios, "scenario", nil, "show those with these `ordinals`, passed or not")
	t.flags.BoolVar(&t.all, "all", false, "show every scenario that did not pass")
	t.flags.BoolVar(&t.groups, "groups", false, "only list the causes")
	t.sort = t.choice("sort", diagnose.Sorts...)
	t.format = t.choice("format", "text", "json")
	command.RunE = reading(t.settings, c, t.run)
	return command
}

func (t *traceCommand) run(ctx context.Context, from *api.Services, args []string) error {
	run, err := t.chooseRun(ctx, from, args)
	if err != nil || run == 0 {
		return err
	}
	groups, err := errorGroups(ctx, from, run, t.sort.value)
	if err != nil {
		return err
	}
	if t.groups && t.format.value == "json" {
		return report.JSON(t.console, &apiv1.ListErrorGroupsResponse{Groups: groups})
	}
	ordinals, err := t.ordinals(ctx, from, run, groups)
	if err != nil {
		return err
	}
	for _, ordinal := range ordinals {
		if err := t.show(ctx, from, run, ordinal); err != nil {
			return err
		}
	}
	switch {
	case t.format.value == "json" || t.scenarios != nil:
	case groups == nil:
		t.console.note(fmt.Sprintf("No scenario of run %d has failed. To see the trace of one, give --scenario.", run))
	case t.groups || len(groups) > 1 || groups[0].GetCount() > 1:
		t.console.print(t.console.style.Groups(groups, true))
	}
	return nil
}

func errorGroups(ctx context.Context, from *api.Services, run int64, sort string) ([]*apiv1.ErrorGroup, error) {
	all, err := paging.All(ctx, from.Insight.ListErrorGroups, &apiv1.ListErrorGroupsRequest{Run: run, Sort: sort})
	return all.GetGroups(), err
}

// chooseRun returns 0 if no recent run has failed.
func (t *traceCommand) chooseRun(ctx context.Context, from *api.Services, args []string) (int64, error) {
	if len(args) > 0 {
		return runNumber(args[0])
	}
	page, err := from.Runs.ListRuns(ctx, &apiv1.ListRunsRequest{Project: string(t.Project), PageSize: maxRunsSearched})
	if err != nil {
		return 0, err
	}
	if page.GetRuns() == nil {
		return 0, errors.New("there is no run yet")
	}
	for i, s := range page.GetRuns() {
		if s.GetProgress().GetFailed() || s.GetProgress().GetQuarantined() > 0 || s.GetProgress().GetHeld() > 0 || t.scenarios != nil {
			if i > 0 {
				t.console.note(fmt.Sprintf("The latest failure is in run %d; %s since had none.", s.GetRun().GetId(), report.Count(i, "run")))
			}
			return s.GetRun().GetId(), nil
		}
	}
	t.console.note(fmt.Sprintf("Nothing has failed in the latest %s.", report.Count(len(page.GetRuns()), "run")))
	return 0, nil
}

func (t *traceCommand) ordinals(ctx context.Context, from *api.Services, run int64, groups []*apiv1.ErrorGroup) (ordinals []uint32, err error) {
	switch {
	case t.groups:
	case t.scenarios != nil:
		for _, ordinal := range t.scenarios {
			ordinals = append(ordinals, uint32(min(ordinal, math.MaxUint32)))
		}
	case t.all:
		all, err := paging.All(ctx, from.Runs.ListScenarios, &apiv1.ListScenariosRequest{Run: run, NotPassed: true})
		for _, s := range all.GetScenarios() {
			ordinals = append(ordinals, s.GetOrdinal())
		}
		return ordinals, err
	default:
		for _, g := range groups[:min(len(groups), maxDiagnosed)] {
			ordinals = append(ordinals, g.GetFailures()[0].GetOrdinal())
		}
	}
	return ordinals, nil
}

func (t *traceCommand) show(ctx context.Context, from *api.Services, run int64, ordinal uint32) error {
	found, err := from.Insight.Diagnose(ctx, &apiv1.DiagnoseRequest{Run: run, Ordinal: ordinal})
	if err != nil {
		return err
	}
	if t.format.value == "json" {
		return report.JSON(t.console, found.GetDiagnosis())
	}
	t.console.print(t.console.style.Diagnosis(found.GetDiagnosis(), run))
	return nil
}
