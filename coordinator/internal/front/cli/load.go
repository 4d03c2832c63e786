package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// loadFlags makes a run a load run.
type loadFlags struct {
	rate        string
	concurrency uint32
	length      config.Duration
	thresholds  []string
	baseline    int64
	format      *choice
}

func newLoad(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "load [PATH[:LINE]...]", Short: "Run scenarios over and over, and measure them",
		Long: "Start the scenarios in turn, at a set rate or with a set number under way, for a set time.\nTheir steps are real, and have their effects each time.",
		Example: `  stepmesh load features/buying.feature --rate 20/s --for 1m --threshold 'p95<500ms'
  stepmesh load features/buying.feature --concurrency 8 --for 1m --compare 12`,
	}
	l := &loadFlags{length: config.Duration(time.Minute)}
	r := &runCommand{selecting: newSelecting(newSettings(command)), console: c, formats: new([]string), starting: starting{load: l}}
	r.flags.StringVar(&l.rate, "rate", "", "how many scenarios to start, as in 20/s or 300/m")
	r.flags.Uint32Var(&l.concurrency, "concurrency", 0, "how many scenarios to keep under way")
	r.flags.Var(&l.length, "for", "how long to keep starting them")
	r.flags.StringArrayVar(&l.thresholds, "threshold", nil, "what must hold, as in p95<500ms, finance:p99<2s, failed<1% or rate>20 (repeatable)")
	r.flags.Int64Var(&l.baseline, "compare", 0, "fail if it is slower than this earlier load `run`")
	l.format = r.choice("format", "table", "json")
	r.commonFlags()
	earlier := r.flags.Int64("show", 0, "run nothing, and sum up this earlier load `run`")
	showEarlier := reading(r.settings, c, func(ctx context.Context, from *api.Services, _ []string) error { return l.show(ctx, c, from, *earlier) })
	command.RunE = func(command *cobra.Command, args []string) error {
		if r.flags.Changed("show") {
			return showEarlier(command, args)
		}
		return r.run(command.Context(), args)
	}
	return command
}

func (l *loadFlags) settings() (*recordv1.Load, error) {
	settings := &recordv1.Load{Concurrency: l.concurrency, Duration: durationpb.New(time.Duration(l.length)), Thresholds: l.thresholds}
	if l.rate != "" {
		count, unit, _ := strings.Cut(l.rate, "/")
		n, err := strconv.ParseFloat(count, 64)
		per, unitErr := duration.Parse("1" + cmp.Or(unit, "s"))
		if err != nil || unitErr != nil {
			return nil, fmt.Errorf("--rate is written as in 20/s or 300/m, not %q", l.rate)
		}
		settings.Rate = n / per.Seconds()
	}
	return settings, nil
}

// checkBaseline spares a run that could not be compared.
func (l *loadFlags) checkBaseline(ctx context.Context, from *api.Services) error {
	if l == nil || l.baseline == 0 {
		return nil
	}
	found, err := from.Runs.GetRun(ctx, &apiv1.GetRunRequest{Run: l.baseline})
	if err != nil {
		return err
	}
	if run := found.GetSummary().GetRun(); run.GetLoad() == nil || run.GetFinished() == nil {
		return fmt.Errorf("run %d is not a load run that has finished", l.baseline)
	}
	return nil
}

// show takes nil for the flags of a command that only follows a load run.
func (l *loadFlags) show(ctx context.Context, c *console, from *api.Services, run int64) error {
	if l == nil {
		l = &loadFlags{format: &choice{}}
	}
	response, err := from.Pipelines.GetLoadReport(ctx, &apiv1.GetLoadReportRequest{Run: run, Baseline: l.baseline})
	if err != nil {
		return err
	}
	if l.format.value != "json" {
		c.print(c.style.Load(response.GetReport()))
	} else if err := report.JSON(c, response.GetReport()); err != nil {
		return err
	}
	if report.LoadFailed(response.GetReport()) {
		return errNotPassed
	}
	return nil
}
