package cli

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

func (r *runCommand) runServed(ctx context.Context, args []string, given *apiv1.Settings, reports []*recordv1.Report) error {
	// Both are told at once, as somebody who lacks one often lacks the other.
	server, clientErr := r.client(r.console)
	project, projectErr := r.project()
	err := errors.Join(clientErr, projectErr)
	if err != nil {
		return err
	}
	request := &apiv1.SubmitRunRequest{Project: project, Definition: r.definition}
	var empty bool
	request.Selection, empty, err = r.toSend(args, r.definition, r.console.note)
	if err != nil {
		return err
	}
	if empty {
		return r.runNothing(reports, request.GetSelection().GetLeftOut())
	}
	request.Settings, err = r.settingsToSend(ctx, server, given)
	if err != nil {
		return err
	}
	if r.dry {
		return r.dryServed(ctx, server, request, reports)
	}
	if err := r.load.checkBaseline(ctx, server); err != nil {
		return err
	}
	return r.start(ctx, r.console, server, reports, func(ctx context.Context, key string) (*apiv1.RunSummary, []string, error) {
		request.IdempotencyKey = key
		response, err := server.Runs.SubmitRun(ctx, request)
		return response.GetSummary(), response.GetWarnings(), err
	})
}

// settingsToSend gives the settings that a run here would have. Over a definition, only flags count.
func (r *runCommand) settingsToSend(ctx context.Context, server *api.Services, given *apiv1.Settings) (*apiv1.Settings, error) {
	given.Environment = r.environment()
	if given.GetEnvironment() == "" && r.definition == "" {
		// The configuration's parameters must be those of the environment that the run goes to.
		listed, err := paging.All(ctx, server.Catalog.ListEnvironments, &apiv1.ListEnvironmentsRequest{})
		if err != nil {
			return nil, err
		}
		for _, e := range listed.GetEnvironments() {
			if e.GetDefault() {
				given.Environment = e.GetName()
			}
		}
	}
	if r.definition != "" {
		r.Params = nil
		r.Environments = nil
	}
	here, err := submit.NewRequest(given, r.Settings)
	if err != nil {
		return nil, err
	}
	run := here.Run
	s := &apiv1.Settings{Labels: given.GetLabels(), Load: given.GetLoad(), CutWaits: given.GetCutWaits(), Hold: given.GetHold()}
	s.Parameters = run.GetParameters()
	for flag, set := range map[string]func(){
		"env":          func() { s.Environment = given.GetEnvironment() },
		"only-teams":   func() { s.OnlyTeams = run.GetOnlyTeams() },
		"parallel":     func() { s.Parallel = run.GetParallel() },
		"retry":        func() { s.Retry = new(run.GetRetry()) },
		"fail-fast":    func() { s.FailFast = new(run.GetFailFast()) },
		"step-timeout": func() { s.StepTimeout = durationpb.New(time.Duration(r.StepTimeout)) },
		"team-wait":    func() { s.TeamWait = run.GetTeamWait() },
		"trace-quiet":  func() { s.TraceQuiet = run.GetTraceQuiet() },
		"time-zone":    func() { s.TimeZone = run.GetTimeZone() },
	} {
		if r.definition == "" || r.flags.Changed(flag) {
			set()
		}
	}
	if s.GetLoad() != nil {
		s.Parallel = 0
	}
	if here.MaxWait >= 0 && (r.definition == "" || r.flags.Changed("max-wait")) {
		s.MaxWait = durationpb.New(here.MaxWait)
	}
	return s, nil
}

func (r *runCommand) dryServed(ctx context.Context, server *api.Services, request *apiv1.SubmitRunRequest, reports []*recordv1.Report) error {
	dry, err := server.Runs.DryRun(ctx, &apiv1.DryRunRequest{
		Project: request.GetProject(), Definition: request.GetDefinition(), Selection: request.GetSelection(), Settings: request.GetSettings(),
	})
	if err != nil {
		return err
	}
	var manifests []*registry.Manifest
	for _, sent := range dry.GetManifests() {
		m, err := registry.NewManifest(sent)
		if err != nil {
			return err
		}
		manifests = append(manifests, m)
	}
	for _, warning := range dry.GetWarnings() {
		r.console.note(warning)
	}
	return show(r.console, reports, report.Unstored(dry.GetRun(), dry.GetSources(), manifests, dry.GetScenarios()))
}
