package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

func newBackup(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "backup FILE", Short: "Copy the record into a file, while coordinators go on",
		Example: "  stepmesh backup stepmesh-2026-12-31.backup", Args: cobra.ExactArgs(1),
	}
	s := newSettings(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		if s.Server != "" && s.Database == "" && !s.flags.Changed("data") {
			return fmt.Errorf("a backup reads the record itself, and not through %s; run it where the coordinator is, with its --data or --database", s.Server)
		}
		if info, err := os.Stat(args[0]); err == nil && info.Mode().IsRegular() {
			return fmt.Errorf("%s exists, and a backup overwrites nothing", args[0])
		}
		here, err := s.openExisting(command.Context())
		if err != nil {
			return err
		}
		defer here.Close()
		err = report.WriteFile(args[0], 0o600, func(w io.Writer) error { return here.Backup(command.Context(), w) })
		if err != nil {
			return err
		}
		c.note("The backup of " + s.recordName() + " is in " + args[0] + ". It does not hold the key of the secrets.")
		return nil
	}
	return command
}

func newRestore(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "restore FILE", Short: "Fill a new record from a backup",
		Long: "Fill an empty data folder or database from a backup of either kind. A run that was unfinished\n" +
			"in the backup may have gone on since, so its open scenarios end with an unknown outcome.",
		Example: `  stepmesh restore stepmesh-2026-12-31.backup --data /var/lib/stepmesh
  stepmesh restore last.backup --database postgres://stepmesh@db.example/stepmesh --continue`,
		Args: cobra.ExactArgs(1),
	}
	s := newSettings(command)
	carryOn := s.flags.Bool("continue", false, "let unfinished runs go on; only if no coordinator has run since the backup")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		open, err := wiring.Restore(command.Context(), s.Settings, file, *carryOn)
		switch {
		case err != nil:
			return err
		case open == nil:
			c.note("Restored.")
		case *carryOn:
			c.note(fmt.Sprintf("Restored. These runs go on when a coordinator starts: %v.", open))
		default:
			c.note(fmt.Sprintf("Restored. These runs were unfinished, and have ended with unknown outcomes: %v.", open))
		}
		return nil
	}
	return command
}
