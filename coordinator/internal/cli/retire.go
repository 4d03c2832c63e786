package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/read/gherkin"
)

func newRetire(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "retire TEAM [PATH...]",
		Short:   "Remove a team that has stopped for good from Consul",
		Long:    "A team that has stopped still owns its steps. This ends that, unless a scenario needs them.",
		Example: "  stepmesh retire loyalty --env test",
		Args:    cobra.MinimumNArgs(1),
	}
	f := &selecting{settings: newSettings(command)}
	f.text(&f.Env, "env", "the environment's `name`")
	f.consulFlag()
	force := f.flags.Bool("force", false, "retire the team though scenarios have its steps")
	f.noServices = true
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := f.load(); err != nil {
			return err
		}
		survey, surveyErr := f.surveyHere(c)
		chosen, err := f.survey(args[1:], c.note)
		if err = errors.Join(err, surveyErr); err == nil {
			err = gherkin.Join(chosen.Faults)
		}
		if err != nil {
			return err
		}
		broken, err := survey.Retire(command.Context(), chosen, args[0], *force)
		switch {
		case err != nil:
			return err
		case broken != nil:
			defer c.note("The team is not retired. To do so all the same, add --force.")
			return showFindings(c, broken, "text", false)
		}
		c.print(fmt.Sprintf("Team %s is retired from environment %s.\n", args[0], survey.Site.Environment))
		return nil
	}
	return command
}
