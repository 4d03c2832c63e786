package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

func newEnv(c *console) *cobra.Command {
	command := &cobra.Command{Use: "env", Short: "List the copies of environments that are up", Example: "  stepmesh env\n  stepmesh env remove --all", Args: cobra.NoArgs}
	s := newSettings(command)
	command.RunE = func(*cobra.Command, []string) error {
		if err := s.load(); err != nil {
			return err
		}
		copies := environments.Up(string(s.Data))
		for _, up := range copies {
			c.print(report.Copy(up) + "\n")
		}
		if copies == nil {
			c.note("No copy of an environment is up.")
		}
		return nil
	}
	command.AddCommand(newEnvRemove(c))
	return command
}

func newEnvRemove(c *console) *cobra.Command {
	command := &cobra.Command{Use: "remove [NAME...]", Short: "Take copies down", Example: "  stepmesh env remove --all"}
	s := newSettings(command)
	all := s.flags.Bool("all", false, "every copy that is not in use")
	command.RunE = func(command *cobra.Command, names []string) error {
		if err := s.load(); err != nil {
			return err
		}
		if *all == (len(names) > 0) {
			return errors.New("name the copies, or give --all; 'stepmesh env' lists them")
		}
		copies := environments.Up(string(s.Data))
		for _, name := range names {
			if !slices.ContainsFunc(copies, func(up services.Copy) bool { return up.Name == name }) {
				return fmt.Errorf("no copy %q is up; 'stepmesh env' lists them", name)
			}
		}
		var errs []error
		for _, up := range copies {
			chosen := *all && !up.Held || slices.Contains(names, up.Name)
			if !chosen {
				continue
			}
			if err := up.Remove(command.Context()); err != nil {
				errs = append(errs, err)
				continue
			}
			c.note(up.Name + " is down.")
		}
		return errors.Join(errs...)
	}
	return command
}

func newManifests(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "manifests", Short: "Write the files that say which service owns which steps",
		Long:    "Start the configuration's services, and write each one's manifest file. A run reads those to start only what it needs.",
		Example: "  stepmesh manifests", Args: cobra.NoArgs,
	}
	s := newSettings(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := s.load(); err != nil {
			return err
		}
		ctx, _ := interrupts(command.Context())
		survey, err := s.surveyHere(c)
		if err != nil {
			return err
		}
		byFile, err := survey.Manifests(ctx)
		if err != nil {
			return err
		}
		for _, file := range slices.Sorted(maps.Keys(byFile)) {
			if err := report.WriteFile(file, 0o666, func(w io.Writer) error { return writeBriefly(w, byFile[file]) }); err != nil {
				return err
			}
			c.note("Wrote " + file)
		}
		return nil
	}
	return command
}

// writeBriefly leaves out the fields that are not set, and has the same bytes in every build.
func writeBriefly(w io.Writer, m proto.Message) error {
	encoded, err := protojson.Marshal(m)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, report.LaidOut(string(encoded)))
	return err
}
