package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type gateCommand struct {
	*selecting
	console        *console
	request        apiv1.CheckGateRequest
	present        map[string]*catalog.Catalog
	labels, tested []string
	wait           config.Duration
	format         *choice
}

func newGate(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "gate [PATH[:LINE]...]", Short: "Say whether a build may be released",
		Long: "Exit with 0 only if each scenario that 'run' would pick has passed, as it is written now,\nin the runs with the labels. A later pass clears a failure only in the same environment, with\nthe same ways and the same replaced teams. It runs nothing.",
		Example: `  stepmesh gate --label artifact=v7
  stepmesh gate --tested inventory=3.1.0 --server https://stepmesh.example
  stepmesh gate --label artifact=v7 --server https://stepmesh.example --project shop --definition release --wait 30m`,
	}
	g := &gateCommand{selecting: newSelecting(newSettings(command)), console: c, present: map[string]*catalog.Catalog{}}
	g.flags.StringArrayVar(&g.labels, "label", nil, "count the runs with this `KEY=VALUE` (repeatable)")
	g.flags.StringArrayVar(&g.tested, "tested", nil, "go by the scenarios that touch a component, and their results against one version, as `NAME=VERSION`")
	g.text(&g.Env, "env", "count only the runs in the environment of this `name`")
	g.flags.Lookup("env").DefValue = ""
	g.flags.Var(&g.wait, "wait", "how long to wait for results that are missing or unfinished")
	g.flags.BoolVar(&g.request.AllowQuarantined, "allow-quarantined", false, "open though a quarantined scenario has failed")
	g.flags.BoolVar(&g.request.AllowUnchecked, "allow-unchecked", false, "with --tested: open though you may not read some scenarios, or their files have faults")
	g.storedFlags()
	g.flags.StringVar(&g.request.Definition, "definition", "", "with --server: take the scenarios of the run definition with this `name`")
	g.format = g.choice("format", "text", "json", report.Markdown)
	command.RunE = func(command *cobra.Command, args []string) error { return g.run(command.Context(), args) }
	return command
}

const gateEvery = 2 * time.Second

// gateCheck asks the gate once.
type gateCheck func() (*apiv1.CheckGateResponse, error)

func (g *gateCommand) run(ctx context.Context, args []string) error {
	if err := g.load(); err != nil {
		return err
	}
	if err := g.readTested(args); err != nil {
		return err
	}
	if g.Server != "" {
		return g.runServed(ctx, args)
	}
	return g.runHere(ctx, args)
}

func (g *gateCommand) runServed(ctx context.Context, args []string) error {
	server, err := g.client(g.console)
	if err != nil {
		return err
	}
	if err := g.fillRequest(); err != nil {
		return err
	}
	wanted, empty, err := g.toSend(args, g.request.GetDefinition(), g.console.note)
	if err != nil {
		return err
	}
	if empty {
		return errors.New("the rerun file lists no scenario")
	}
	g.request.Selection = wanted
	return g.decide(func() (*apiv1.CheckGateResponse, error) { return server.Pipelines.CheckGate(ctx, &g.request) })
}

func (g *gateCommand) runHere(ctx context.Context, args []string) error {
	here, err := g.openToRead(ctx)
	if err != nil {
		return err
	}
	defer here.Close()
	if err := g.fillRequest(); err != nil {
		return err
	}
	if g.stored || g.request.GetDefinition() != "" {
		return errors.New("--stored and --definition need a shared coordinator; give --server")
	}
	chosen, err := g.choose(args, g.console.note)
	if err != nil {
		return err
	}
	return g.decide(func() (*apiv1.CheckGateResponse, error) {
		if err := readSightings(access.Direct(ctx), here.API, g.request.GetProject(), chosen); err != nil {
			return nil, err
		}
		return here.Gatekeeper.Judge(ctx, &g.request, chosen, g.presentTeams)
	})
}

// presentTeams looks at some teams as a run of today would find them, once for each setup.
func (g *gateCommand) presentTeams(ctx context.Context, run *recordv1.Run, teams []string) (*catalog.Catalog, error) {
	key := fmt.Sprint(verdict.SetupOf(run), teams)
	if known := g.present[key]; known != nil {
		return known, nil
	}
	options := g.siteOptions()
	options.Env = config.Text(run.GetEnvironment())
	options.Use = map[string]config.Text{}
	for service, way := range run.GetLaunch().GetWays() {
		options.Use[service] = config.Text(way)
	}
	if consul := run.GetLaunch().GetConsul(); consul != "" {
		options.GivenConsul = &consul
	}
	site, err := options.Site(g.console.note)
	if err != nil {
		return nil, err
	}
	site.OnlyTeams = teams
	g.present[key], err = wiring.Survey(g.Settings, site.For(run), g.console.note).Catalog(ctx)
	return g.present[key], err
}

func (g *gateCommand) fillRequest() (err error) {
	if !g.request.GetEveryProject() {
		g.request.Project = string(g.Project)
	}
	g.request.Environment = g.environment()
	g.request.Labels, err = pairs("label", g.labels)
	return err
}

func (g *gateCommand) decide(check gateCheck) error {
	gate, err := g.await(check)
	if err != nil {
		return err
	}
	if g.request.GetTested() != nil && gate.GetTested() == nil {
		return errors.New("the coordinator is too old for --tested")
	}
	if err := g.show(gate); err != nil {
		return err
	}
	if !gate.GetOpen() {
		return errNotPassed
	}
	return nil
}

func (g *gateCommand) show(gate *apiv1.CheckGateResponse) error {
	if g.format.value == "json" {
		return report.JSON(g.console, gate)
	}
	g.console.touched(gate.GetTouched())
	if g.format.value == report.Markdown {
		g.console.print(report.GateMarkdown(gate, g.request.GetLabels(), string(g.Server)))
	} else {
		g.console.print(g.console.style.Gate(gate, g.request.GetLabels()))
	}
	return nil
}

// await asks again while results are pending, for as long as --wait says.
func (g *gateCommand) await(check gateCheck) (*apiv1.CheckGateResponse, error) {
	gate, err := check()
	if err != nil {
		return nil, err
	}
	if gate.GetPending() && g.wait > 0 {
		g.console.note(fmt.Sprintf("Waiting up to %s for %s…", &g.wait, report.Count(int(gate.GetScenarios()-gate.GetPassed()), "scenario")))
	}
	deadline := time.Now().Add(time.Duration(g.wait))
	for gate.GetPending() && time.Now().Before(deadline) {
		time.Sleep(min(gateEvery, time.Until(deadline)))
		gate, err = check()
		if err != nil {
			return nil, err
		}
	}
	return gate, nil
}
