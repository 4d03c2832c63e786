package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"connectrpc.com/connect"
	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// aboutRun makes a command of a function that does something to one run of a shared coordinator.
func aboutRun(s *settings, c *console, do func(ctx context.Context, server *api.Services, run int64) error) runE {
	return remotely(s, c, func(ctx context.Context, server *api.Services, args []string) error {
		run, err := runNumber(args[0])
		if err != nil {
			return err
		}
		return do(ctx, server, run)
	})
}

func newFollow(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "follow RUN", Short: "Show a run of a shared coordinator, as run would have", Long: "Show a run from its start to its end. Ctrl-C leaves it to go on.",
		Example: "  stepmesh follow 12 --format junit:junit.xml", Args: cobra.ExactArgs(1),
	}
	s := newClientSettings(command)
	formats := s.formatFlag()
	command.RunE = aboutRun(s, c, func(ctx context.Context, server *api.Services, run int64) error {
		reports, err := s.reports(*formats)
		if err != nil {
			return err
		}
		removeOldReports(reports)
		found, err := server.Runs.GetRun(ctx, &apiv1.GetRunRequest{Run: run})
		if err != nil {
			return err
		}
		first, _ := interrupts(ctx)
		return followServed(ctx, first, c, s, server, found.GetSummary(), reports, nil)
	})
	return command
}

func newCancel(c *console) *cobra.Command {
	command := &cobra.Command{Use: "cancel RUN", Short: "Cancel a run of a shared coordinator", Example: "  stepmesh cancel 12", Args: cobra.ExactArgs(1)}
	command.RunE = aboutRun(newClientSettings(command), c, func(ctx context.Context, server *api.Services, run int64) error {
		if _, err := server.Runs.CancelRun(ctx, &apiv1.CancelRunRequest{Run: run}); err != nil {
			return err
		}
		found, err := server.Runs.GetRun(ctx, &apiv1.GetRunRequest{Run: run})
		if err != nil {
			return err
		}
		switch state := found.GetSummary().GetRun(); {
		case !state.GetCancelled():
			c.note(fmt.Sprintf("Run %d had finished already.", run))
		case state.GetFinished() != nil:
			c.note(fmt.Sprintf("Run %d is cancelled, and has finished.", run))
		default:
			c.note(fmt.Sprintf("Run %d is cancelled, and finishes after its clean-up.", run))
		}
		return nil
	})
	return command
}

func newRerun(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "rerun RUN", Short: "Run again what did not pass, on a shared coordinator",
		Long:    "Run the scenarios that did not pass again, with the same text and settings. No scenario or\nrun-level hook with an unknown outcome is repeated unless it is named.",
		Example: "  stepmesh rerun 12", Args: cobra.ExactArgs(1),
	}
	s := newClientSettings(command)
	options := &starting{}
	formats := s.formatFlag()
	options.addFlags(s)
	unsettled := s.flags.UintSlice("unsettled", nil, "also these `ordinals`, though a step of each may have had its effect")
	command.RunE = aboutRun(s, c, func(ctx context.Context, server *api.Services, run int64) error {
		reports, err := s.reports(*formats)
		if err != nil {
			return err
		}
		removeOldReports(reports)
		request := &apiv1.RerunFailedRequest{Run: run}
		for _, ordinal := range *unsettled {
			request.Unsettled = append(request.Unsettled, uint32(ordinal))
		}
		request.Secrets, err = s.secretsFor(ctx, server, run)
		if err != nil {
			return err
		}
		err = options.start(ctx, c, server, reports, func(ctx context.Context, key string) (*apiv1.RunSummary, []string, error) {
			request.IdempotencyKey = key
			response, err := server.Runs.RerunFailed(ctx, request)
			return response.GetSummary(), response.GetWarnings(), err
		})
		if api.Refused(err, connect.CodeAborted) {
			c.note(err.Error())
			return errNotPassed
		}
		return err
	})
	return command
}

// secretsFor reads the secrets again that the configuration here gave a run.
func (s *settings) secretsFor(ctx context.Context, server *api.Services, id int64) (map[string]string, error) {
	found, err := server.Runs.GetRun(ctx, &apiv1.GetRunRequest{Run: id})
	if err != nil {
		return nil, err
	}
	run := found.GetSummary().GetRun()
	secrets := map[string]string{}
	for name, configured := range s.SiteOf(config.Text(run.GetEnvironment())).Params {
		if run.GetParameters()[name].GetSecret() && !slices.Contains(run.GetConfiguredParameters(), name) {
			p, resolveErr := s.Resolve(configured)
			secrets[name] = p.GetValue()
			err = errors.Join(err, resolveErr)
		}
	}
	return secrets, err
}
