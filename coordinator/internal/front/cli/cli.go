// Package cli is the stepmesh command: it turns flags and the configuration into
// calls of the API or of the jobs that package wiring puts together, and shows what comes of them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/internal/version"
)

// errNotPassed ends a command that did its job, and whose output has said what is wrong.
var errNotPassed = errors.New("not passed")

// Main runs the command and returns its exit status: 0 if all passed, 1 if something
// did not, and 2 if the job could not be done.
func Main(args []string) int {
	paceCollector()
	c := newConsole(os.Stdout, os.Stderr)
	slog.SetDefault(slog.New(c.logHandler()))
	root := newRoot(c)
	root.SetArgs(args)
	err := root.ExecuteContext(context.Background())
	c.status("")
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errNotPassed):
		return 1
	}
	c.note(err.Error())
	return 2
}

func newRoot(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:     "stepmesh",
		Short:   "Run Gherkin scenarios across the step services of many teams",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, command.CommandPath())
	})
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...func(*console) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, newCommand := range commands {
			command := newCommand(c)
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Scenarios", newRun, newContinue, newResume, newRelease, newLoad, newGate, newGenerate)
	group("Services and environments", newEnv, newData, newManifests)
	group("Results", newTrace, newRuns, newReport, newHistory, newCompare, newQuarantine, newPin)
	group("Teams and their steps", newSteps, newCheck, newOwners, newRetire, newAnnounce, newVerify)
	group("With a shared coordinator", newLogin, newLogout, newPush, newPull, newPublish, newFollow, newCancel, newRerun)
	group("For its operator", newServe, newBackup, newRestore)
	root.AddCommand(&cobra.Command{
		Use: services.KeeperCommand, Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return services.Keep(command.Context(), args[0]) },
	})
	complete(root)
	return root
}
