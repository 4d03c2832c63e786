package runs

import (
	"context"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/holds"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ContinueScenario returns once the decision is in the record. The scenario goes on whatever becomes of the caller.
func (s *Service) ContinueScenario(ctx context.Context, r *apiv1.ContinueScenarioRequest) (*apiv1.ContinueScenarioResponse, error) {
	v, err := s.Guard.Run(ctx, r.GetRun(), access.Member)
	if err != nil {
		return nil, err
	}
	if !v.Run.GetServed() && !v.Caller.Direct {
		return nil, refusal.New(connect.CodeFailedPrecondition, "run %d is not executed by this coordinator; continue it where it was started", r.GetRun())
	}
	if r.GetHold() == 0 {
		return nil, refusal.Invalid("name the hold that you have seen, by the number that ListScenarios gives")
	}
	if len(r.GetFiles()) > 0 && (r.GetEnd() || r.GetSameText()) {
		return nil, refusal.Invalid("files are for going on with their text; leave them out, or else end and same_text")
	}
	request := holds.Request{Run: r.GetRun(), Ordinal: r.GetOrdinal(), Hold: r.GetHold(), By: v.Caller.GetName(), Checked: r.GetUnsettled()}
	defer s.Executor.Wake(r.GetRun())
	if r.GetEnd() {
		err = s.Holds.End(ctx, request)
	} else {
		err = s.continueWithText(ctx, v.Run, r, request)
	}
	if err != nil {
		return nil, err
	}
	return &apiv1.ContinueScenarioResponse{}, nil
}

func (s *Service) continueWithText(ctx context.Context, run *recordv1.Run, r *apiv1.ContinueScenarioRequest, request holds.Request) error {
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	request.Files, err = s.todaysText(ctx, run, r)
	if err != nil {
		return err
	}
	return s.Holds.Continue(ctx, request)
}

// todaysText returns no files for a scenario that keeps its text.
func (s *Service) todaysText(ctx context.Context, run *recordv1.Run, r *apiv1.ContinueScenarioRequest) ([]selection.File, error) {
	if len(r.GetFiles()) > 0 {
		return s.Chooser.FilesOf(ctx, run.GetProject(), &apiv1.Selection{Files: r.GetFiles(), OwnSteps: r.GetOwnSteps()})
	}
	if !run.GetStored() || !run.GetServed() || r.GetSameText() {
		return nil, nil
	}
	p, err := s.Journal.Plan(ctx, run.GetId(), r.GetOrdinal())
	if err != nil {
		return nil, err
	}
	return s.Chooser.FilesOf(ctx, run.GetProject(), &apiv1.Selection{Paths: []string{p.GetUri()}})
}
