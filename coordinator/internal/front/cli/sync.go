package cli

import (
	"context"
	"fmt"
	"strings"

	"connectrpc.com/connect"
	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/mirror"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// mirroring makes a command of a function that brings files here and in a project together.
func mirroring(f *selecting, c *console, force *bool, do func(context.Context, *api.Services, *mirror.Mirror) (mirror.Outcome, error)) runE {
	return remotely(f.settings, c, func(ctx context.Context, server *api.Services, args []string) error {
		project, err := f.project()
		if err != nil {
			return err
		}
		outcome, err := do(ctx, server, &mirror.Mirror{Server: server.Files, URL: server.URL, Project: project, Paths: args, Default: f.paths(nil), Data: string(f.Data), Force: *force})
		for _, line := range outcome.Done {
			c.print(report.Line(line) + "\n")
		}
		for _, line := range outcome.Notes {
			c.note(line)
		}
		switch {
		case err != nil:
			return err
		case outcome.Conflicts != nil:
			c.note(fmt.Sprintf("%s\nNothing was changed. Bring the two versions together by hand, and then use --force.", strings.Join(outcome.Conflicts, "\n")))
			return errNotPassed
		case outcome.Done == nil:
			c.note("There was nothing to change.")
		}
		return nil
	})
}

func newPush(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "push [PATH...]", Short: "Store files in a project of a shared coordinator",
		Long:    "Store files, by default those in features/, under the paths that they have from here.\nIt overwrites nothing that somebody has changed in the web app and you have not pulled.",
		Example: "  stepmesh push --server https://stepmesh.example --project shop --create",
	}
	f := &selecting{settings: newClientSettings(command)}
	force := f.flags.Bool("force", false, "overwrite what others have changed; it stays in each file's history")
	prune := f.flags.Bool("prune", false, "also delete files that were pushed from elsewhere, and are not here")
	create := f.flags.Bool("create", false, "create the project if it does not exist")
	command.RunE = mirroring(f, c, force, func(ctx context.Context, server *api.Services, m *mirror.Mirror) (mirror.Outcome, error) {
		if _, err := server.Projects.GetProject(ctx, &apiv1.GetProjectRequest{Project: m.Project}); api.Refused(err, connect.CodeNotFound) {
			if !*create {
				return mirror.Outcome{}, fmt.Errorf("%w; --create makes a new one", err)
			}
			if _, err := server.Projects.CreateProject(ctx, &apiv1.CreateProjectRequest{Name: m.Project}); err != nil {
				return mirror.Outcome{}, err
			}
		}
		return m.Push(ctx, *prune)
	})
	return command
}

func newPull(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "pull [PATH...]", Short: "Fetch the files of a project",
		Long:    "Write a project's files below this folder. It overwrites nothing that you have changed and not pushed.",
		Example: "  stepmesh pull --server https://stepmesh.example --project shop",
	}
	f := &selecting{settings: newClientSettings(command)}
	force := f.flags.Bool("force", false, "overwrite what you have changed here")
	command.RunE = mirroring(f, c, force, func(ctx context.Context, _ *api.Services, m *mirror.Mirror) (mirror.Outcome, error) {
		return m.Pull(ctx)
	})
	return command
}
