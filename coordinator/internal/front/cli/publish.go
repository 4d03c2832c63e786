package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/publish"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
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
		if err != nil {
			return err
		}
		if err := s.load(); err != nil {
			return err
		}
		url, err := s.serverURL()
		if err != nil {
			return err
		}
		project, err := s.project()
		if err != nil {
			return err
		}
		here, err := s.openExisting(command.Context())
		if err != nil {
			return err
		}
		defer here.Close()
		finish := publishing(command.Context(), c, here, run, &recordv1.Launch{Publish: url, PublishProject: project})
		return finish()
	}
	return command
}

// quarantinesAt returns those of the project that a run is published to. That also finds a wrong token, role or coordinator before anything has started.
func quarantinesAt(ctx context.Context, c *console, run *recordv1.Run) ([]*apiv1.QuarantinedScenario, error) {
	launch := run.GetLaunch()
	server, err := clientOf(launch.GetPublish(), c)
	if err != nil {
		return nil, err
	}
	found, err := server.Projects.GetProject(ctx, &apiv1.GetProjectRequest{Project: launch.GetPublishProject()})
	if err != nil {
		return nil, err
	}
	if found.GetProject().GetRole() != apiv1.Role_ROLE_MEMBER {
		return nil, fmt.Errorf("you are a viewer of project %s, and only its members may publish to it", launch.GetPublishProject())
	}
	if err := publish.CheckLevel(run, found.GetEngineLevel()); err != nil {
		return nil, err
	}
	all, err := paging.All(ctx, server.Insight.ListQuarantines, &apiv1.ListQuarantinesRequest{Project: launch.GetPublishProject()})
	return all.GetScenarios(), err
}

func announceRun(ctx context.Context, c *console, from *publish.Source, id int64, launch *recordv1.Launch) (*publish.Publisher, error) {
	run, err := from.Runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	server, err := clientOf(launch.GetPublish(), c)
	if err != nil {
		return nil, err
	}
	found, err := server.Projects.GetProject(ctx, &apiv1.GetProjectRequest{Project: launch.GetPublishProject()})
	if err != nil {
		return nil, err
	}
	if err := publish.CheckLevel(run, found.GetEngineLevel()); err != nil {
		return nil, err
	}
	return from.Announce(ctx, id, server.Pipelines, launch.GetPublishProject())
}

// publishing announces a run, and sends its results as they come. The function that it returns sends the rest.
func publishing(ctx context.Context, c *console, here *wiring.Coordinator, run int64, launch *recordv1.Launch) (finish func() error) {
	if launch.GetPublish() == "" {
		return func() error { return nil }
	}
	var p *publish.Publisher
	send := func(ctx context.Context, last bool) error {
		if p == nil {
			announced, err := announceRun(ctx, c, here.Publishing, run, launch)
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
