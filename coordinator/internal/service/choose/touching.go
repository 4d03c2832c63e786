package choose

import (
	"context"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// ReadTouching is [Chooser.Read] and [Chooser.Touching].
func (c *Chooser) ReadTouching(ctx context.Context, project, environment string, wanted *apiv1.Selection) (*selection.Selection, error) {
	chosen, err := c.Read(ctx, project, wanted)
	if err != nil {
		return nil, err
	}
	return c.Touching(ctx, project, environment, chosen)
}

// Touching leaves the scenarios that a selection's names touch, for a caller that has no teams at hand.
func (c *Chooser) Touching(ctx context.Context, project, environment string, chosen *selection.Selection) (*selection.Selection, error) {
	if len(chosen.Filter.Touching) == 0 {
		return chosen, nil
	}
	teams, err := c.Teams(ctx, project, environment)
	if err != nil {
		return nil, err
	}
	chosen, err = chosen.Touching(teams)
	return chosen, refusal.Blame(err)
}

// Teams returns those of an environment, as far as this coordinator reaches any, and the other teams of a project's latest run.
// Jobs that publish their runs may have teams of their own.
func (c *Chooser) Teams(ctx context.Context, project, environment string) (*catalog.Catalog, error) {
	present, err := c.Environments.Catalog(ctx, environment, nil)
	if code := refusal.Code(err); code == connect.CodeInvalidArgument || code == connect.CodeFailedPrecondition {
		present = catalog.New(nil, nil)
	} else if err != nil {
		return nil, err
	}
	manifests, err := c.latestManifests(ctx, project)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(manifests, func(m *registry.Manifest) bool { return present.Names(m.GetTeam()) })
	return catalog.Of(slices.Concat(present.Manifests(), others), present), nil
}

func (c *Chooser) latestManifests(ctx context.Context, project string) ([]*registry.Manifest, error) {
	latest, err := c.Runs.List(ctx, runs.Filter{Project: &project, NoTrials: true}, 0, 1)
	if err != nil || len(latest) == 0 {
		return nil, err
	}
	run, err := c.Runs.Get(ctx, latest[0])
	if err != nil {
		return nil, err
	}
	return c.Manifests.OfRun(ctx, run)
}

// Sources returns all of a project's files that a run reads.
func (c *Chooser) Sources(ctx context.Context, project string) ([]selection.File, error) {
	return c.storedFiles(ctx, project, nil)
}
