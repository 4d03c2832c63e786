package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// RerunFailed repeats nothing with an unknown outcome unless it is named.
func (s *Server) RerunFailed(ctx context.Context, r *apiv1.RerunFailedRequest) (*apiv1.RerunFailedResponse, error) {
	v, err := s.see(ctx, r.GetRun(), member)
	if err != nil {
		return nil, err
	} else if v.run.GetFinished() == nil || !v.run.GetServed() || v.run.GetLoad() != nil {
		return nil, refuse(connect.CodeFailedPrecondition, "run %d has not finished, is a load run, or did not run on this coordinator", r.GetRun())
	}
	o := order{project: v.run.GetProject(), by: v.caller.GetName(), rerunOf: r.GetRun(), trial: v.run.GetTrial()}
	var left []string
	if o.selection, left, err = s.failedOf(ctx, r); err != nil {
		return nil, err
	}
	o.selection.Mappings = v.run.GetMappings()
	if err := s.restoreParameters(ctx, v.run, r.GetSecrets()); err != nil {
		return nil, err
	}
	if o.settings, err = settingsOf(v.run, r.GetSecrets()); err != nil {
		return nil, err
	}
	summary, warnings, err := s.startOnce(ctx, o, r.GetIdempotencyKey(), &apiv1.RerunFailedRequest{Run: r.GetRun(), Unsettled: r.GetUnsettled()})
	return &apiv1.RerunFailedResponse{Summary: summary, Warnings: append(left, warnings...)}, err
}

// failedOf also returns a warning for what it leaves out.
func (s *Server) failedOf(ctx context.Context, r *apiv1.RerunFailedRequest) (_ *apiv1.Selection, left []string, err error) {
	var rerun report.Rerun
	err = s.store.EachSummary(ctx, r.GetRun(), 0, func(scenario *apiv1.ScenarioSummary) bool {
		rerun.Add(scenario)
		return true
	})
	lines, doubts := rerun.Lines(r.GetUnsettled())
	for _, d := range doubts {
		what := fmt.Sprintf("%s:%d is left out, as a step of it", d.GetUri(), d.GetLine())
		if d.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
			what = fmt.Sprintf("the scenarios of team %s are left out, as a run-level hook of it", d.GetName())
		}
		left = append(left, fmt.Sprintf("%s may have had its effect. Check that by hand, and then name its ordinal, %d", what, d.GetOrdinal()))
	}
	if err != nil {
		return nil, nil, err
	} else if len(lines) == 0 {
		return nil, nil, refuse(connect.CodeFailedPrecondition, "%s", strings.Join(append([]string{fmt.Sprintf("run %d has no scenario to run again", r.GetRun())}, left...), "\n"))
	}
	sources, err := s.store.Sources(ctx, r.GetRun())
	failed := &apiv1.Selection{}
	for _, source := range sources {
		if lines[source.GetUri()] != nil {
			failed.Files = append(failed.Files, &apiv1.File{Path: source.GetUri(), Text: source.GetText(), Lines: lines[source.GetUri()]})
		}
	}
	return failed, left, err
}

func settingsOf(run *recordv1.Run, secrets map[string]string) (*apiv1.Settings, error) {
	settings := &apiv1.Settings{
		Environment: run.GetEnvironment(), OnlyTeams: run.GetOnlyTeams(), Parallel: run.GetParallel(), Retry: new(run.GetRetry()), FailFast: new(run.GetFailFast()),
		StepTimeout: cmp.Or(run.GetStepTimeout(), &durationpb.Duration{}), TeamWait: run.GetTeamWait(), TimeZone: run.GetTimeZone(),
		Labels: run.GetLabels(), Parameters: map[string]*stepv1.Parameter{},
	}
	for name, p := range run.GetParameters() {
		value, given := secrets[name]
		switch {
		case !p.GetSecret():
			settings.Parameters[name] = p
		case given:
			settings.Parameters[name] = &stepv1.Parameter{Value: value, Secret: true}
		case !slices.Contains(run.GetConfiguredParameters(), name):
			return nil, refuse(connect.CodeFailedPrecondition, "the secret parameter %q was erased when the run ended; give it again", name)
		}
	}
	return settings, nil
}
