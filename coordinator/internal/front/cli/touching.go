package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// touched says what --touching has chosen, if it was given.
func (c *console) touched(t *apiv1.Touched) {
	if t != nil {
		c.note(report.Touched(t))
	}
}

// readSightings gives a selection what the traces of a project say of the names that it must touch.
func readSightings(ctx context.Context, from *api.Services, project string, chosen *selection.Selection) error {
	if chosen.Filter.Touching == nil {
		return nil
	}
	response, err := from.Pipelines.GetSightings(ctx, &apiv1.GetSightingsRequest{Project: project, Components: chosen.Filter.Touching, Keys: chosen.Keys()})
	chosen.Sightings = response.GetSightings()
	return err
}

// readOwnSightings reads those of the runs that were made here. It makes no record.
func (s *settings) readOwnSightings(ctx context.Context, chosen *selection.Selection) error {
	if chosen.Filter.Touching == nil || !wiring.RecordOf(s.Settings).Exists() {
		return nil
	}
	here, err := wiring.Open(ctx, s.Settings)
	if err != nil {
		return err
	}
	defer here.Close()
	return readSightings(access.Direct(ctx), here.API, "", chosen)
}

// readTraces goes by the project that a run is published to, as a job's own record is mostly new.
func (r *runCommand) readTraces(ctx context.Context, chosen *selection.Selection) error {
	if r.publish == "" || r.touching == nil {
		return r.readOwnSightings(ctx, chosen)
	}
	project, err := r.project()
	if err != nil {
		return err
	}
	server, _, err := r.publishClient()
	if err != nil {
		return err
	}
	return readSightings(ctx, server, project, chosen)
}

func (r *runCommand) publishClient() (server *api.Services, url string, err error) {
	url, err = api.CleanURL(r.publish)
	if err != nil {
		return nil, "", err
	}
	server, err = clientOf(url, r.console)
	return server, url, err
}

// surveyWithTraces is [selecting.survey] for a surveyor. A shared coordinator reads its own traces.
func (f *selecting) surveyWithTraces(ctx context.Context, args []string, notify environments.Notify) (*selection.Selection, error) {
	chosen, err := f.survey(args, notify)
	if err != nil || f.Server != "" {
		return chosen, err
	}
	return chosen, f.readOwnSightings(ctx, chosen)
}

// onlyTouching returns the plans of a selection, for a command that reaches a record and no team.
func (f *selecting) onlyTouching(ctx context.Context, from *api.Services, chosen *selection.Selection, c *console) ([]*recordv1.Plan, error) {
	if f.touching == nil {
		return chosen.Plans(), nil
	}
	preview, err := from.Runs.PreviewSelection(ctx, &apiv1.PreviewSelectionRequest{
		Project: string(f.Project), Environment: f.environment(), Selection: f.packed(chosen, nil),
	})
	if err != nil {
		return nil, err
	}
	if preview.GetProblem() != "" {
		return nil, errors.New(preview.GetProblem())
	}
	if preview.GetTouched() == nil {
		return nil, errors.New("the coordinator is too old for --touching")
	}
	c.touched(preview.GetTouched())
	touched := map[string]bool{}
	for _, s := range preview.GetTouched().GetScenarios() {
		touched[s.GetKey()] = true
	}
	return slices.DeleteFunc(chosen.Plans(), func(p *recordv1.Plan) bool { return !touched[p.GetKey()] }), nil
}
