package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

type retireCommand struct {
	*selecting
	console *console
	force   bool
}

const notRetired = "The team is not retired. To do so all the same, add --force."

func newRetire(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "retire TEAM [PATH...]",
		Short:   "Remove a team that has stopped for good from Consul",
		Long:    "A team that has stopped still owns its steps. This ends that, unless a scenario needs them:\none here, or one that a shared coordinator stores.",
		Example: "  stepmesh retire loyalty --env test",
		Args:    cobra.MinimumNArgs(1),
	}
	r := &retireCommand{selecting: &selecting{settings: newSettings(command)}, console: c}
	r.text(&r.Env, "env", "the environment's `name`")
	r.consulFlag()
	r.serverFlag()
	r.flags.BoolVar(&r.force, "force", false, "retire the team without looking at any scenario")
	r.noServices = true
	command.RunE = func(command *cobra.Command, args []string) error { return r.run(command.Context(), args[0], args[1:]) }
	return command
}

func (r *retireCommand) run(ctx context.Context, team string, paths []string) error {
	if err := r.load(); err != nil {
		return err
	}
	survey, err := r.surveyHere(r.console)
	if err != nil {
		return err
	}
	chosen := &selection.Selection{}
	broken := (*catalogv1.Findings)(nil)
	if !r.force {
		chosen, broken, err = r.look(ctx, team, paths)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, notRetired)
		}
	}
	if broken == nil {
		broken, err = survey.Retire(ctx, chosen, team)
	}
	switch {
	case err != nil:
		return err
	case broken != nil:
		defer r.console.note(notRetired)
		return showFindings(r.console, broken, "text", false)
	}
	r.console.print(fmt.Sprintf("Team %s is retired from environment %s.\n", team, survey.Site.Environment))
	return nil
}

// look returns the scenarios here, and what stands in the way among those of a shared coordinator.
func (r *retireCommand) look(ctx context.Context, team string, paths []string) (*selection.Selection, *catalogv1.Findings, error) {
	chosen, err := r.survey(paths, r.console.note)
	switch {
	case err != nil:
		return nil, nil, err
	case chosen.Faults != nil:
		return nil, nil, gherkin.Join(chosen.Faults)
	case r.Server == "" && chosen.Scenarios == nil:
		return nil, nil, errors.New("name the scenarios that might need the team, or give --server")
	case r.Server == "":
		return chosen, nil, nil
	}
	url, err := r.serverURL()
	if err != nil {
		return nil, nil, err
	}
	server, err := clientOf(url, r.console)
	if err != nil {
		return nil, nil, err
	}
	stored, err := server.Catalog.GetOwners(ctx, &apiv1.GetOwnersRequest{Environment: string(r.Env)})
	if err != nil {
		return nil, nil, err
	}
	return chosen, check.InUse(stored.GetOwnership(), team), nil
}
