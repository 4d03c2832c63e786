package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/thlib/go-timezone-local/tzlocal"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

type runCommand struct {
	*selecting
	console      *console
	set, formats []string
	dry          bool
}

func newRun(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [PATH[:LINE]... | @RERUN]",
		Short: "Run scenarios",
		Long: "Run scenarios, by default those in features/. Ctrl-C cancels the run and cleans up.\n" +
			"If the process dies instead, 'stepmesh resume' finishes the run.",
		Example: `  stepmesh run
  stepmesh run features/refund.feature:12 --team 127.0.0.1:7001
  stepmesh run --env test --tags "@smoke and not @slow" --parallel 8 --format junit:junit.xml`,
	}
	r := &runCommand{selecting: newSelecting(newSettings(command)), console: c}
	r.siteFlags()
	r.flags.StringArrayVar(&r.set, "set", nil, "a parameter, as `KEY=VALUE` (repeatable)")
	r.flags.StringArrayVarP(&r.formats, "format", "f", nil, "`NAME[:FILE]`, with NAME one of "+strings.Join(report.Formats(), ", ")+" (repeatable)")
	r.number(&r.Parallel, "parallel", "how many scenarios execute at once; one that waits takes no slot")
	r.number(&r.Retry, "retry", "how many more attempts a failed scenario gets")
	setting(r.settings, &r.FailFast, "fail-fast", func(v *bool) { r.flags.BoolVar(v, "fail-fast", *v, "begin no scenario after one has not passed") })
	r.text(&r.Order, "order", "the `order` of scenarios: defined, reverse, random or random:SEED")
	r.flags.BoolVar(&r.dry, "dry-run", false, "find each step's owner, and send nothing")
	r.duration(&r.StepTimeout, "step-timeout", "for steps with no timeout of their own; 0 lifts all timeouts")
	r.duration(&r.TeamWait, "team-wait", "how long a step waits for a team that is offline")
	r.duration(&r.MaxWait, "max-wait", "refuse a scenario that would wait longer")
	r.text(&r.TimeZone, "time-zone", `the `+"`zone`"+` of "at" waits (default: this machine's)`)
	r.timerFlags()
	command.RunE = func(command *cobra.Command, args []string) error { return r.run(command.Context(), args) }
	return command
}

func (r *runCommand) run(ctx context.Context, args []string) error {
	request, err := r.request(args)
	if err != nil {
		return err
	}
	first, second := interrupts(ctx)
	if r.dry || len(request.Selection.Scenarios) == 0 {
		return r.sendNothing(first, request)
	}
	a, err := app.Open(ctx, r.storage())
	if err != nil {
		return err
	}
	defer a.Close()
	if n, _ := a.Abandoned(ctx); n > 0 {
		r.console.note(fmt.Sprintf("%s in %s did not finish. Finish with 'stepmesh resume', or give up with 'stepmesh resume --cancel'.",
			report.Count(n, "earlier run"), r.Data))
	}
	execution, err := a.Submit(first, request, r.console.note)
	if err != nil {
		return err
	}
	removeOldReports(request.Run.GetLaunch().GetReports())
	return follow(first, second, r.console, execution)
}

func (r *runCommand) sendNothing(ctx context.Context, request app.Request) error {
	if len(request.Selection.Scenarios) == 0 {
		r.console.note("The rerun file lists no scenario, so nothing runs.")
		request.Run.Submitted, request.Run.Finished = timestamppb.Now(), timestamppb.Now()
		return show(r.console, report.Record{Run: request.Run, Scenarios: func(func(*recordv1.Scenario, error) bool) {}})
	}
	record, err := app.Survey{Site: request.Site, Data: string(r.Data), Notify: r.console.note}.DryRun(ctx, request)
	if err != nil {
		return err
	}
	return show(r.console, record)
}

func (r *runCommand) request(args []string) (request app.Request, err error) {
	if err = r.load(); err != nil {
		return request, err
	}
	request.MaxWait = time.Duration(r.MaxWait)
	if request.Run, err = r.newRun(); err != nil {
		return request, err
	}
	if request.Selection, err = r.choose(args, r.console.note); err != nil {
		return request, err
	}
	request.Site, err = r.site(r.console.note)
	return request, err
}

func (r *runCommand) newRun() (run *recordv1.Run, err error) {
	run = &recordv1.Run{
		Parallel: uint32(r.Parallel), Retry: uint32(r.Retry), FailFast: r.FailFast,
		TeamWait: durationpb.New(time.Duration(r.TeamWait)), Launch: &recordv1.Launch{},
	}
	if r.StepTimeout > 0 {
		run.StepTimeout = durationpb.New(time.Duration(r.StepTimeout))
	}
	if run.TimeZone, err = r.zone(); err != nil {
		return nil, err
	}
	if run.Launch.Reports, err = r.reports(r.formats); err != nil {
		return nil, err
	}
	run.Parameters, err = r.parameters()
	return run, err
}

// zone gives the zone by name, so that a resume elsewhere keeps the same clock.
func (r *runCommand) zone() (string, error) {
	name := string(r.TimeZone)
	if name == "" {
		name, _ = tzlocal.RuntimeTZ()
		if _, err := wait.Zone(name); err != nil || name == "" {
			return time.Local.String(), nil
		}
	}
	zone, err := wait.Zone(name)
	if err != nil {
		return "", err
	}
	return zone.String(), nil
}

const maxParameterBytes = 1 << 20

// parameters keeps a secret parameter secret when --set gives it another value.
func (r *runCommand) parameters() (map[string]*stepv1.Parameter, error) {
	configured, parameters := r.SiteOf(r.Env).Params, map[string]*stepv1.Parameter{}
	for _, pair := range r.set {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--set takes KEY=VALUE, not %q", name)
		}
		parameters[name] = &stepv1.Parameter{Value: value, Secret: configured[name].Secret()}
	}
	return parameters, r.fillIn(parameters, configured)
}

func (r *runCommand) fillIn(parameters map[string]*stepv1.Parameter, configured map[string]config.Parameter) (err error) {
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if parameters[name] == nil {
			if parameters[name], err = r.Resolve(configured[name]); err != nil {
				return fmt.Errorf("parameter %s: %w", name, err)
			}
		}
	}
	size := 0
	for name, p := range parameters {
		if size += len(name) + len(p.GetValue()); size > maxParameterBytes || !utf8.ValidString(name+p.GetValue()) {
			return fmt.Errorf("parameter %q: parameters must be UTF-8, and come to at most %d MiB", name, maxParameterBytes>>20)
		}
	}
	return nil
}
