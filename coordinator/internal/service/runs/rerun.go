package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/mask"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// RerunFailed repeats nothing with an unknown outcome unless it is named.
func (s *Service) RerunFailed(ctx context.Context, r *apiv1.RerunFailedRequest) (*apiv1.RerunFailedResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	first := v.Run
	if first.GetFinished() == nil || !first.GetServed() || first.GetLoad() != nil {
		return nil, refusal.New(connect.CodeFailedPrecondition, "run %d has not finished, is a load run, or did not run on this coordinator", r.GetRun())
	}
	repetition, err := repetitionOf(ctx, s.Journal, first, r.GetUnsettled())
	if err != nil {
		return nil, err
	}
	if len(repetition.Lines) == 0 {
		return nil, nothingToRepeat(r.GetRun(), repetition)
	}
	order := submit.Order{Project: first.GetProject(), By: v.Caller.GetName(), RerunOf: r.GetRun(), Trial: first.GetTrial(), Stored: first.GetStored()}
	order.Selection, err = selectionOf(ctx, s.Runs, first, repetition)
	if err != nil {
		return nil, err
	}
	if err := restoreParameters(ctx, s.Runs, first, r.GetSecrets()); err != nil {
		return nil, err
	}
	order.Settings, err = settingsOf(first, r.GetSecrets())
	if err != nil {
		return nil, err
	}
	order.Once, err = submit.Once(r.GetIdempotencyKey(), &apiv1.RerunFailedRequest{Run: r.GetRun(), Unsettled: r.GetUnsettled()})
	if err != nil {
		return nil, err
	}
	told := leftOutWarnings(r.GetRun(), repetition)
	id, err := s.Submitter.Submit(ctx, order, told.add)
	if err != nil {
		return nil, err
	}
	summary, err := s.Results.SummaryOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return &apiv1.RerunFailedResponse{Summary: summary, Warnings: told}, nil
}

func repetitionOf(ctx context.Context, from *journal.Journal, run *recordv1.Run, checked []uint32) (verdict.Repetition, error) {
	rerun := verdict.Rerun{First: run}
	err := from.EachSummary(ctx, run.GetId(), 0, func(scenario journal.Summary) bool {
		rerun.Add(convert.Summary(scenario))
		return true
	})
	if err != nil {
		return verdict.Repetition{}, err
	}
	return rerun.Repeat(nil, checked), nil
}

// nothingToRepeat is ABORTED if something has not passed, so that a caller can tell that from a run which has.
func nothingToRepeat(run int64, repetition verdict.Repetition) error {
	code := connect.CodeFailedPrecondition
	if len(repetition.LeftOut) > 0 {
		code = connect.CodeAborted
	}
	lines := append([]string{fmt.Sprintf("run %d has no scenario to run again", run)}, leftOutWarnings(run, repetition)...)
	return refusal.New(code, "%s", strings.Join(lines, "\n"))
}

func leftOutWarnings(run int64, repetition verdict.Repetition) warnings {
	var told warnings
	for _, what := range repetition.LeftOut {
		told.add("Left out: " + what + ".")
	}
	for _, ordinal := range repetition.Unsettled {
		told.add(fmt.Sprintf("Check by hand whether it did. Then name its ordinal, %d, as in: stepmesh rerun %d --unsettled %[1]d", ordinal, run))
	}
	return told
}

// selectionOf returns the scenarios to repeat, in the text that the first run had.
func selectionOf(ctx context.Context, from *stored.Runs, run *recordv1.Run, repetition verdict.Repetition) (*apiv1.Selection, error) {
	sources, err := from.Sources(ctx, run.GetId())
	if err != nil {
		return nil, err
	}
	failed := &apiv1.Selection{Rerun: true, LeftOut: repetition.LeftOut, Mappings: run.GetMappings(), OwnSteps: true}
	for _, source := range sources {
		if lines := repetition.Lines[source.GetUri()]; lines != nil || composite.IsFile(source.GetUri()) {
			failed.Files = append(failed.Files, &apiv1.File{Path: source.GetUri(), Text: source.GetText(), Lines: lines})
		}
	}
	return failed, nil
}

// restoreParameters gives a finished run the real values of the parameters that it shows with a credential hidden.
// If the key has changed since, they must be given again.
func restoreParameters(ctx context.Context, from *stored.Runs, run *recordv1.Run, given map[string]string) error {
	named, unreadable := from.NamedParameters(ctx, run.GetId())
	for name, p := range run.GetParameters() {
		if p.GetSecret() || !strings.Contains(p.GetValue(), mask.Hidden) {
			continue
		}
		if value, ok := named[name]; ok {
			p.Value = value
		} else if value, ok := given[name]; ok {
			p.Value = value
		} else if unreadable != nil {
			return refusal.New(connect.CodeFailedPrecondition, "the parameter %q cannot be read, so give it again: %v", name, unreadable)
		}
	}
	return nil
}

func settingsOf(run *recordv1.Run, secrets map[string]string) (*apiv1.Settings, error) {
	settings := &apiv1.Settings{
		Environment: run.GetEnvironment(), OnlyTeams: run.GetOnlyTeams(), Parallel: run.GetParallel(), Retry: new(run.GetRetry()), FailFast: new(run.GetFailFast()),
		StepTimeout: cmp.Or(run.GetStepTimeout(), &durationpb.Duration{}), TeamWait: run.GetTeamWait(), TimeZone: run.GetTimeZone(),
		Hold: run.GetHold(), MaxWait: run.GetMaxWait(), Labels: run.GetLabels(), CutWaits: run.GetCutWaits(), TraceQuiet: run.GetTraceQuiet(), Parameters: map[string]*stepv1.Parameter{},
	}
	for name, p := range run.GetParameters() {
		value, given := secrets[name]
		switch {
		case !p.GetSecret():
			settings.Parameters[name] = p
		case given:
			settings.Parameters[name] = &stepv1.Parameter{Value: value, Secret: true}
		case !slices.Contains(run.GetConfiguredParameters(), name):
			return nil, refusal.New(connect.CodeFailedPrecondition, "the secret parameter %q was erased when the run ended; give it again", name)
		}
	}
	return settings, nil
}
