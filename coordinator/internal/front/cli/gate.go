package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

type gateCommand struct {
	*selecting
	console *console
	request apiv1.CheckGateRequest
	labels  []string
	wait    config.Duration
	format  *choice
}

func newGate(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "gate [PATH[:LINE]...]", Short: "Say whether a build may be released",
		Long: "Exit with 0 only if each scenario that 'run' would pick has passed, as it is written now,\nin the runs with the labels. A later pass clears a failure only in the same environment, with\nthe same ways and the same replaced teams. It runs nothing.",
		Example: `  stepmesh gate --label artifact=v7
  stepmesh gate --label artifact=v7 --server https://stepmesh.example --project shop --definition release --wait 30m`,
	}
	g := &gateCommand{selecting: newSelecting(newSettings(command)), console: c}
	g.flags.StringArrayVar(&g.labels, "label", nil, "count the runs with this `KEY=VALUE` (repeatable)")
	g.text(&g.Env, "env", "count only the runs in the environment of this `name`")
	g.flags.Lookup("env").DefValue = ""
	g.flags.Var(&g.wait, "wait", "how long to wait for results that are missing or unfinished")
	g.flags.BoolVar(&g.request.AllowQuarantined, "allow-quarantined", false, "open though a quarantined scenario has failed")
	g.storedFlags()
	g.flags.StringVar(&g.request.Definition, "definition", "", "with --server: take the scenarios of the run definition with this `name`")
	g.format = g.choice("format", "text", "json")
	command.RunE = reading(g.settings, c, g.run)
	return command
}

const gateEvery = 2 * time.Second

func (g *gateCommand) run(ctx context.Context, from records, args []string) error {
	check, err := g.checker(from, args)
	if err != nil {
		return err
	}
	gate, err := check(ctx)
	for deadline, told := time.Now().Add(time.Duration(g.wait)), false; err == nil && gate.GetPending() && time.Now().Before(deadline); told = true {
		if !told {
			g.console.note(fmt.Sprintf("Waiting up to %s for %s…", &g.wait, report.Count(int(gate.GetScenarios()-gate.GetPassed()), "scenario")))
		}
		time.Sleep(min(gateEvery, time.Until(deadline)))
		gate, err = check(ctx)
	}
	if err == nil && g.format.value == "json" {
		err = report.JSON(g.console, gate)
	} else if err == nil {
		g.console.print(g.console.style.Gate(gate, g.request.GetLabels()))
	}
	if err == nil && !gate.GetOpen() {
		return errNotPassed
	}
	return err
}

func (g *gateCommand) checker(from records, args []string) (check func(context.Context) (*apiv1.CheckGateResponse, error), err error) {
	r := &g.request
	r.Labels, err = pairs("label", g.labels)
	if err != nil {
		return nil, err
	}
	r.Project = string(g.Project)
	r.Environment = g.environment()
	if g.Server != "" {
		var empty bool
		r.Selection, empty, err = g.toSend(args, r.GetDefinition(), g.console.note)
		if empty {
			return nil, errors.New("the rerun file lists no scenario")
		}
		return func(ctx context.Context) (*apiv1.CheckGateResponse, error) {
			return from.(*api.Client).CheckGate(ctx, r)
		}, err
	}
	if g.stored || r.GetDefinition() != "" {
		return nil, errors.New("--stored and --definition need a shared coordinator; give --server")
	}
	chosen, err := g.choose(args, g.console.note)
	return func(ctx context.Context) (*apiv1.CheckGateResponse, error) {
		return from.(*app.App).Gate(ctx, r, chosen)
	}, err
}
