package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// RerunFailed repeats nothing with an unknown outcome unless it is named.
func (s *Server) RerunFailed(ctx context.Context, r *apiv1.RerunFailedRequest) (*apiv1.RerunFailedResponse, error) {
	v, err := s.see(ctx, r.GetRun(), member)
	if err != nil {
		return nil, err
	}
	if v.run.GetFinished() == nil || !v.run.GetServed() || v.run.GetLoad() != nil {
		return nil, refuse(connect.CodeFailedPrecondition, "run %d has not finished, is a load run, or did not run on this coordinator", r.GetRun())
	}
	o := order{project: v.run.GetProject(), by: v.caller.GetName(), rerunOf: r.GetRun(), trial: v.run.GetTrial()}
	repetition, err := s.repetitionOf(ctx, v.run, r.GetUnsettled())
	if err != nil {
		return nil, err
	}
	if len(repetition.Lines) == 0 {
		return nothingToRepeat(r.GetRun(), repetition)
	}
	o.selection, err = s.selectionOf(ctx, r.GetRun(), repetition)
	if err != nil {
		return nil, err
	}
	o.selection.Mappings = v.run.GetMappings()
	if err := s.restoreParameters(ctx, v.run, r.GetSecrets()); err != nil {
		return nil, err
	}
	o.settings, err = settingsOf(v.run, r.GetSecrets())
	if err != nil {
		return nil, err
	}
	summary, warnings, err := s.startOnce(ctx, o, r.GetIdempotencyKey(), &apiv1.RerunFailedRequest{Run: r.GetRun(), Unsettled: r.GetUnsettled()})
	return &apiv1.RerunFailedResponse{Summary: summary, Warnings: append(leftOutWarnings(r.GetRun(), repetition), warnings...)}, err
}

func (s *Server) repetitionOf(ctx context.Context, run *recordv1.Run, checked []uint32) (verdict.Repetition, error) {
	rerun := verdict.Rerun{First: run}
	err := s.store.EachSummary(ctx, run.GetId(), 0, func(scenario *apiv1.ScenarioSummary) bool {
		rerun.Add(scenario)
		return true
	})
	return rerun.Repeat(nil, checked), err
}

// nothingToRepeat is ABORTED if something has not passed, so that a caller can tell that from a run which has.
func nothingToRepeat(run int64, repetition verdict.Repetition) (*apiv1.RerunFailedResponse, error) {
	code := connect.CodeFailedPrecondition
	if len(repetition.LeftOut) > 0 {
		code = connect.CodeAborted
	}
	lines := append([]string{fmt.Sprintf("run %d has no scenario to run again", run)}, leftOutWarnings(run, repetition)...)
	return nil, refuse(code, "%s", strings.Join(lines, "\n"))
}

func leftOutWarnings(run int64, repetition verdict.Repetition) []string {
	var warnings []string
	for _, what := range repetition.LeftOut {
		warnings = append(warnings, "Left out: "+what+".")
	}
	for _, ordinal := range repetition.Unsettled {
		warnings = append(warnings, fmt.Sprintf("Check by hand whether it did. Then name its ordinal, %d, as in: stepmesh rerun %d --unsettled %[1]d", ordinal, run))
	}
	return warnings
}

func (s *Server) selectionOf(ctx context.Context, run int64, repetition verdict.Repetition) (*apiv1.Selection, error) {
	sources, err := s.store.Sources(ctx, run)
	if err != nil {
		return nil, err
	}
	failed := &apiv1.Selection{Rerun: true, LeftOut: repetition.LeftOut}
	for _, source := range sources {
		if lines := repetition.Lines[source.GetUri()]; lines != nil {
			failed.Files = append(failed.Files, &apiv1.File{Path: source.GetUri(), Text: source.GetText(), Lines: lines})
		}
	}
	return failed, nil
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
