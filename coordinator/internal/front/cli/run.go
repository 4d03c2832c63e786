package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

type runCommand struct {
	*selecting
	starting
	console             *console
	set, labels         []string
	formats             *[]string
	dry                 bool
	cutWaits            config.Duration
	definition, publish string
	allowUnchecked      bool
	hold                config.Duration
}

func newRun(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [PATH[:LINE]... | @RERUN]",
		Short: "Run scenarios",
		Long: "Run scenarios, by default those in features/. Ctrl-C cancels the run and cleans up.\n" +
			"If the process dies instead, 'stepmesh resume' finishes the run.",
		Example: `  stepmesh run
  stepmesh run features/refund.feature:12 --team 127.0.0.1:7001
  stepmesh run --env test --tags "@smoke and not @slow" --parallel 8 --format junit:junit.xml
  stepmesh run --stored --touching inventory --team 127.0.0.1:7001 --publish https://stepmesh.example
  stepmesh run --server https://stepmesh.example --project shop --detach`,
	}
	r := &runCommand{selecting: newSelecting(newSettings(command)), console: c}
	r.formats = r.formatFlag()
	r.number(&r.Parallel, "parallel", "how many scenarios execute at once; one that waits takes no slot")
	r.number(&r.Retry, "retry", "how many more attempts a failed scenario gets")
	r.truth(&r.FailFast, "fail-fast", "begin no scenario after one has not passed")
	r.flags.Var(&r.hold, "hold", "keep a failed scenario open for this long, for 'stepmesh continue'")
	r.text(&r.Order, "order", "the `order` of scenarios: defined, reverse, random or random:SEED")
	r.cutWaits = config.NoLimit
	r.flags.Var(&r.cutWaits, "cut-waits", "end every wait after at most this long; a scenario that is shortened opens no gate")
	r.flags.BoolVar(&r.dry, "dry-run", false, "find each step's owner, and send nothing")
	r.number(&r.Copies, "environments", "how many copies of the environment share the scenarios, each with its own --parallel")
	r.flags.StringVar(&r.shard, "shard", "", "run part K of N, as `K/N`; the N parts have each scenario once")
	r.flags.StringVar(&r.publish, "publish", "", "run here, and send the results to the shared coordinator at this `URL`")
	r.flags.BoolVar(&r.allowUnchecked, "allow-unchecked", false, "with --stored, --touching and --publish: pass though some scenarios could not be run here")
	r.commonFlags()
	r.flags.Lookup("stored").Usage += "; with --touching and --publish, those of every project"
	command.RunE = func(command *cobra.Command, args []string) error { return r.run(command.Context(), args) }
	return command
}

func (r *runCommand) commonFlags() {
	r.siteFlags()
	r.flags.StringArrayVar(&r.set, "set", nil, "a parameter, as `KEY=VALUE` (repeatable)")
	r.flags.StringArrayVar(&r.labels, "label", nil, "a label to find the run by, as `KEY=VALUE` (repeatable)")
	r.duration(&r.StepTimeout, "step-timeout", "for steps with no timeout of their own; 0 lifts all timeouts")
	r.duration(&r.TeamWait, "team-wait", "how long a step waits for a team that is offline")
	r.duration(&r.MaxWait, "max-wait", "refuse a scenario that would wait longer")
	r.duration(&r.TraceQuiet, "trace-quiet", `how long a trace must be quiet before "Stepmesh sees" counts its spans`)
	r.text(&r.TimeZone, "time-zone", `the `+"`zone`"+` of "at" waits (default: this machine's)`)
	r.duration(&r.Keep, "keep", "after a failure, keep what was started for this long")
	r.timerFlags()
	r.text(&r.OTLPListen, "otlp-listen", "a loopback `address` at which to take spans from components that it has not started")
	r.storedFlags()
	r.flags.StringVar(&r.definition, "definition", "", "with --server: run the project's run definition of this `name`")
	r.addFlags(r.settings)
}

func (r *runCommand) run(ctx context.Context, args []string) error {
	if err := r.settings.load(); err != nil {
		return err
	}
	given, err := r.given()
	if err != nil {
		return err
	}
	reports, err := r.reports(*r.formats)
	if err != nil {
		return err
	}
	removeOldReports(reports, args...)
	switch {
	case r.publish != "" && r.flags.Changed("server"):
		return errors.New("--publish runs here and --server there; give one of them")
	case r.stored && r.touching != nil && r.publish != "":
		return r.runFetched(ctx, args, given, reports)
	case r.allowUnchecked:
		return errors.New("--allow-unchecked is for a run with --stored, --touching and --publish")
	case r.stored && r.touching != nil && len(r.teams)+len(r.use) > 0 && r.load == nil:
		return errors.New("to run the stored scenarios of every project here, name their coordinator with --publish URL")
	case r.Server != "" && r.publish == "":
		return r.runServed(ctx, args, given, reports)
	}
	if serverFlags := []string{"detach", "key", "definition", "stored"}; slices.ContainsFunc(serverFlags, r.flags.Changed) {
		return errors.New("--" + strings.Join(serverFlags, ", --") + " need a shared coordinator; give --server")
	}
	request, err := submit.NewRequest(given, r.Settings)
	if err != nil {
		return err
	}
	request.Run.Launch.Reports = reports
	if r.publish != "" && !r.dry {
		if err := r.preparePublishing(ctx, &request); err != nil {
			return err
		}
	}
	request.Selection, err = r.choose(args, r.console.note)
	if err != nil {
		return err
	}
	if len(request.Selection.Scenarios) == 0 {
		return r.runNothing(reports, request.Selection.LeftOut)
	}
	if err := r.readTraces(ctx, request.Selection); err != nil {
		return err
	}
	return r.runHere(ctx, request)
}

func (r *runCommand) preparePublishing(ctx context.Context, request *submit.Request) (err error) {
	launch := request.Run.GetLaunch()
	launch.Publish, err = api.CleanURL(r.publish)
	if err != nil {
		return err
	}
	launch.PublishProject, err = r.project()
	if err != nil {
		return err
	}
	request.Quarantines, err = quarantinesAt(ctx, r.console, request.Run)
	return err
}

// given returns the settings that only flags have.
func (r *runCommand) given() (*apiv1.Settings, error) {
	labels, err := pairs("label", r.labels)
	if err != nil {
		return nil, err
	}
	values, err := pairs("set", r.set)
	if err != nil {
		return nil, err
	}
	s := &apiv1.Settings{OnlyTeams: r.OnlyTeams.Split(), Labels: labels, Parameters: map[string]*stepv1.Parameter{}}
	for name, value := range values {
		s.Parameters[name] = &stepv1.Parameter{Value: value}
	}
	if r.flags.Changed("cut-waits") {
		s.CutWaits = durationpb.New(time.Duration(r.cutWaits))
	}
	if r.flags.Changed("hold") {
		s.Hold = durationpb.New(time.Duration(r.hold))
	}
	if r.load == nil {
		return s, nil
	}
	r.Format = nil
	s.Load, err = r.load.settings()
	return s, err
}

func pairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--%s takes KEY=VALUE, not %q", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

func (r *runCommand) runHere(ctx context.Context, request submit.Request) error {
	site, err := r.siteOptions().Site(r.console.note)
	if err != nil {
		return err
	}
	first, second := interrupts(ctx)
	reports := request.Run.GetLaunch().GetReports()
	if r.dry {
		record, err := submit.DryRun(first, wiring.Survey(r.Settings, site, r.console.note), request)
		if err != nil {
			return err
		}
		return show(r.console, reports, record)
	}
	here, err := wiring.Open(ctx, r.Settings)
	if err != nil {
		return err
	}
	defer here.Close()
	if left, _ := here.Executor.Abandoned(ctx); left != nil {
		r.console.note(fmt.Sprintf("%s in %s did not finish. Finish with 'stepmesh resume', or give up with 'stepmesh resume --cancel'.",
			report.Count(len(left), "earlier run"), r.recordName()))
	}
	if err := r.load.checkBaseline(access.Direct(ctx), here.API); err != nil {
		return err
	}
	execution, err := here.Executor.Start(first, request, site, r.console.note)
	if err != nil {
		return err
	}
	removeOldReports(reports)
	return followOwn(first, second, r.console, r.settings, here, execution, r.load)
}

func (r *runCommand) runNothing(reports []*recordv1.Report, leftOut []string) error {
	if r.shard == "" {
		r.console.note("The rerun file lists no scenario, so nothing runs.")
	} else {
		r.console.note("This shard has no scenario, so nothing runs.")
	}
	now := timestamppb.New(time.Now())
	return show(r.console, reports, report.Unstored(&recordv1.Run{Submitted: now, Finished: now, LeftOut: leftOut}, nil, nil, nil))
}
