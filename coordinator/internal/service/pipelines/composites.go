package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// PresentTeams returns the teams that the environment of a run has now. It may leave out those that are not named.
type PresentTeams func(ctx context.Context, run *recordv1.Run, teams []string) (*catalog.Catalog, error)

// catalogs gives a gate the teams that today's scenarios are expanded against.
type catalogs struct {
	manifests *blobs.Manifests
	present   PresentTeams
	// latest spares each run the work on the manifests that it shares with the one before.
	latest *catalog.Catalog
}

// of returns the catalog of a run, with some of its teams as they are now. One that the run has brought itself, or that is gone, stays as it was.
func (c *catalogs) of(ctx context.Context, run *recordv1.Run, publishers []string) (*catalog.Catalog, error) {
	manifests, err := c.manifests.OfRun(ctx, run)
	if err != nil {
		return nil, err
	}
	publishers = slices.DeleteFunc(slices.Clone(publishers), func(team string) bool { return brought(run, team) })
	if len(publishers) > 0 {
		present, err := c.present(ctx, run, publishers)
		if err != nil && !errors.Is(err, environments.ErrNoTeams) && !errors.Is(err, environments.ErrUnknown) {
			return nil, fmt.Errorf("finding the present composite steps of %s: %w", strings.Join(publishers, ", "), err)
		}
		if err == nil {
			manifests = withPresent(manifests, present, publishers)
		}
	}
	c.latest = catalog.Of(manifests, c.latest)
	return c.latest.WithClock(wait.ClockOf(run)), nil
}

// choose picks scenarios again, as a run would with that run's teams.
func (c *catalogs) choose(ctx context.Context, run *recordv1.Run, chosen *selection.Selection) (*selection.Selection, error) {
	teams, err := c.of(ctx, run, nil)
	if err != nil {
		return nil, err
	}
	chosen, err = chosen.Against(teams)
	return chosen, refusal.Blame(err)
}

func brought(run *recordv1.Run, team string) bool {
	started := slices.ContainsFunc(run.GetLaunch().GetStarted(), func(title string) bool { return title == team || strings.HasPrefix(title, team+" (") })
	return slices.Contains(run.GetLaunch().GetReplacedTeams(), team) || run.GetPublished() && started
}

func withPresent(manifests []*registry.Manifest, present *catalog.Catalog, teams []string) []*registry.Manifest {
	for _, team := range teams {
		if now := present.Team(team).Manifests; len(now) > 0 {
			manifests = append(slices.DeleteFunc(manifests, func(m *registry.Manifest) bool { return m.GetTeam() == team }), now...)
		}
	}
	return manifests
}
