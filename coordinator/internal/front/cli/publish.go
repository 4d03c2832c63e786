package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/app"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// publishPatience keeps a coordinator that has gone away from holding a job for ever.
const publishPatience = 5 * time.Minute

func newPublish(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "publish RUN", Short: "Send a run that was made here to a shared coordinator",
		Example: "  stepmesh publish 12 --server https://stepmesh.example --project shop", Args: cobra.ExactArgs(1),
	}
	s := newSettings(command)
	s.serverFlags()
	command.RunE = func(command *cobra.Command, args []string) error {
		run, err := runNumber(args[0])
		err = cmp.Or(err, s.load())
		if err != nil {
			return err
		}
		project, err := s.project()
		url, urlErr := s.serverURL()
		err = cmp.Or(urlErr, err)
		if err != nil {
			return err
		}
		a, err := s.openExisting(command.Context())
		if err != nil {
			return err
		}
		defer a.Close()
		return publishing(command.Context(), c, a, run, &recordv1.Launch{Publish: url, PublishProject: project})()
	}
	return command
}

// quarantinesAt returns those of the project that a run is published to. That also finds a wrong token before anything has started.
func quarantinesAt(ctx context.Context, c *console, launch *recordv1.Launch) ([]*apiv1.QuarantinedScenario, error) {
	server, err := clientOf(launch.GetPublish(), c)
	if err != nil {
		return nil, err
	}
	all, err := app.All(ctx, server.ListQuarantines, &apiv1.ListQuarantinesRequest{Project: launch.GetPublishProject()})
	return all.GetScenarios(), err
}

// publishing announces a run, and sends its results as they come. The function that it returns sends the rest.
func publishing(ctx context.Context, c *console, a *app.App, run int64, launch *recordv1.Launch) (finish func() error) {
	if launch.GetPublish() == "" {
		return func() error { return nil }
	}
	var p *app.Publisher
	send := func(ctx context.Context, last bool) error {
		if p == nil {
			server, err := clientOf(launch.GetPublish(), c)
			if err != nil {
				return err
			}
			announced, err := a.Publish(ctx, run, server, launch.GetPublishProject())
			if err != nil {
				return err
			}
			p = announced
			c.note(fmt.Sprintf("Run %d is published at %s", run, p.There.GetUrl()))
		}
		return p.Send(ctx, last)
	}
	going, stop := context.WithCancel(ctx)
	var sending sync.WaitGroup
	// The announcement comes before any step, but a coordinator that is away does not hold the run up for long.
	first, cancel := context.WithTimeout(going, 30*time.Second)
	defer cancel()
	if send(first, false) == nil {
		sending.Go(func() {
			for going.Err() == nil {
				select {
				case <-going.Done():
				case <-time.After(2 * time.Second):
					_ = send(going, false)
				}
			}
		})
	}
	return func() error {
		stop()
		sending.Wait()
		patience, cancel := context.WithTimeout(ctx, publishPatience)
		defer cancel()
		if err := send(patience, true); err != nil {
			return fmt.Errorf("run %d is not published: %w\nTo try again: stepmesh publish %[1]d --server %[3]s --project %[4]s", run, err, launch.GetPublish(), launch.GetPublishProject())
		}
		return nil
	}
}
