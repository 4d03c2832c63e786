package runs

import (
	"context"
	"slices"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// warnings collects what a submission has to tell.
type warnings []string

func (w *warnings) add(text string) { *w = append(*w, text) }

// SubmitRun starts a run. It goes on whatever becomes of the caller.
func (s *Service) SubmitRun(ctx context.Context, r *apiv1.SubmitRunRequest) (*apiv1.SubmitRunResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	once, err := submit.Once(r.GetIdempotencyKey(), essence(r, s.Rules))
	if err != nil {
		return nil, err
	}
	order := submit.Order{
		Project: r.GetProject(), By: caller.GetName(), Definition: r.GetDefinition(),
		Selection: r.GetSelection(), Settings: r.GetSettings(), Trial: r.GetTrial(), Once: once,
	}
	var told warnings
	id, err := s.Submitter.Submit(ctx, order, told.add)
	if err != nil {
		return nil, err
	}
	summary, err := s.Results.SummaryOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return &apiv1.SubmitRunResponse{Summary: summary, Warnings: told}, nil
}

// essence is what a request's hash is made of. It has no secret in it, and no order, whose seed a pipeline's second try would choose anew.
func essence(r *apiv1.SubmitRunRequest, rules *environments.Rules) *apiv1.SubmitRunRequest {
	r = proto.CloneOf(r)
	if r.GetSelection() != nil {
		r.Selection.Order = ""
	}
	for name, p := range r.GetSettings().GetParameters() {
		if p.GetSecret() || rules.IsSecret(r.GetSettings().GetEnvironment(), name) {
			p.Value = ""
		}
	}
	return r
}

// DryRun finds each step's owner.
func (s *Service) DryRun(ctx context.Context, r *apiv1.DryRunRequest) (*apiv1.DryRunResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer)
	if err != nil {
		return nil, err
	}
	order := submit.Order{Project: r.GetProject(), By: caller.GetName(), Definition: r.GetDefinition(), Selection: r.GetSelection(), Settings: r.GetSettings()}
	var told warnings
	dry, err := s.Submitter.DryRun(ctx, order, told.add)
	if err != nil {
		return nil, err
	}
	response := &apiv1.DryRunResponse{Run: dry.Run, Sources: dry.Sources, Warnings: told}
	for scenario, err := range dry.Scenarios {
		if err != nil {
			return nil, err
		}
		response.Scenarios = append(response.Scenarios, scenario)
	}
	for _, m := range dry.Manifests {
		response.Manifests = append(response.Manifests, m.Manifest)
	}
	return response, nil
}

// PreviewSelection gives what is wrong with a selection as an answer, as a form asks while somebody is still typing.
func (s *Service) PreviewSelection(ctx context.Context, r *apiv1.PreviewSelectionRequest) (*apiv1.PreviewSelectionResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.Chooser.ReadTouching(ctx, r.GetProject(), r.GetEnvironment(), r.GetSelection())
	if code, problem := refusal.Explain(err); code == connect.CodeInvalidArgument {
		return &apiv1.PreviewSelectionResponse{Problem: problem}, nil
	}
	if err != nil {
		return nil, err
	}
	preview := &apiv1.PreviewSelectionResponse{Scenarios: uint32(len(chosen.Scenarios)), Files: map[string]uint32{}, Tags: map[string]uint32{}, Touched: chosen.Touched()}
	for _, p := range chosen.Plans() {
		preview.Files[p.GetUri()]++
		for _, tag := range slices.Compact(slices.Sorted(slices.Values(p.GetTags()))) {
			preview.Tags[tag]++
		}
	}
	if chosen.Faults != nil {
		preview.Problem = gherkin.Join(chosen.Faults).Error()
	}
	return preview, nil
}
