package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/gate"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// checkEveryProject judges the stored scenarios that touch a component. Of a project that the caller is not in, it only counts them.
func (s *Service) checkEveryProject(ctx context.Context, r *apiv1.CheckGateRequest) (*apiv1.CheckGateResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	wanted := r.GetSelection()
	if r.GetTested() == nil || r.GetProject()+r.GetDefinition()+wanted.GetShard() != "" || len(wanted.GetFiles())+len(wanted.GetPaths()) > 0 {
		return nil, refusal.Invalid("a gate for every project needs the version that was tested, and takes no project, definition, shard, files or paths")
	}
	if err := checkRuns(r); err != nil {
		return nil, refusal.Blame(err)
	}
	if err := s.Chooser.Check(ctx, "", wanted); err != nil {
		return nil, err
	}
	all, err := s.Projects.All(ctx, caller.GetName())
	if err != nil {
		return nil, err
	}
	whole := &apiv1.CheckGateResponse{Open: true, Pending: true, Tested: r.GetTested(), Touched: &apiv1.Touched{}}
	var hidden missed
	for _, project := range all {
		if project.Role >= accounts.Viewer {
			if err := s.addProject(ctx, whole, project.Name, r); err != nil {
				return nil, fmt.Errorf("project %s: %w", project.Name, err)
			}
			continue
		}
		found, err := s.count(ctx, project, &apiv1.FindTouchingRequest{Selection: wanted, Environment: r.GetEnvironment()})
		if err != nil {
			return nil, err
		}
		hidden.scenarios += found.scenarios
		hidden.faulty = hidden.faulty || found.faulty
	}
	whole.NotChecked = append(whole.NotChecked, hidden.describe(notIn)...)
	if whole.GetScenarios() == 0 && !unexcused(whole) {
		return nil, refusal.Invalid("no stored scenario that the filters pick touches %q", r.GetTested().GetComponent())
	}
	conclude(whole, r.GetAllowUnchecked())
	return whole, nil
}

func (s *Service) addProject(ctx context.Context, whole *apiv1.CheckGateResponse, project string, r *apiv1.CheckGateRequest) error {
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	faulty := &recordv1.NotChecked{Reason: "in files with faults, of project " + project}
	chosen, err := s.Chooser.Read(ctx, project, r.GetSelection())
	if refusal.Code(err) == connect.CodeInvalidArgument {
		whole.NotChecked = append(whole.NotChecked, faulty)
		return nil
	}
	if err != nil {
		return err
	}
	if chosen.Faults != nil {
		whole.NotChecked = append(whole.NotChecked, faulty)
		chosen.Faults = nil
	}
	filtered, err := s.filtered(ctx, project, r.GetEnvironment(), chosen, "")
	if err != nil {
		return err
	}
	whole.NotChecked = append(whole.NotChecked, filtered...)
	if len(chosen.Scenarios) == 0 {
		return nil
	}
	own := &apiv1.CheckGateRequest{Project: project, Labels: r.GetLabels(), Environment: r.GetEnvironment(), AllowQuarantined: r.GetAllowQuarantined(), Tested: r.GetTested()}
	part, err := s.Gatekeeper.judge(ctx, own, chosen, s.presentTeams)
	if errors.Is(err, selection.ErrUntouched) {
		return nil
	}
	if errors.Is(err, selection.ErrUnknownName) {
		whole.NotChecked = append(whole.NotChecked, &recordv1.NotChecked{Reason: "of project " + project + ", which knows no team or component of that name"})
		return nil
	}
	if err != nil {
		return err
	}
	add(whole, project, part)
	return nil
}

// add puts the project in front of each place, as a folder.
func add(whole *apiv1.CheckGateResponse, project string, part *apiv1.CheckGateResponse) {
	whole.Open = whole.GetOpen() && part.GetOpen()
	whole.Pending = whole.GetPending() && (part.GetOpen() || part.GetPending())
	whole.Scenarios += part.GetScenarios()
	whole.Passed += part.GetPassed()
	whole.Runs = append(whole.Runs, part.GetRuns()...)
	for _, entry := range part.GetEntries()[:min(len(part.GetEntries()), gate.MaxEntries-len(whole.GetEntries()))] {
		entry.Place = project + "/" + entry.GetPlace()
		whole.Entries = append(whole.Entries, entry)
	}
	for _, remark := range part.GetTouched().GetRemarks() {
		whole.Touched.Remarks = append(whole.Touched.Remarks, "Project "+project+": "+remark)
	}
	for _, scenario := range part.GetTouched().GetScenarios() {
		scenario.Place = project + "/" + scenario.GetPlace()
		whole.Touched.Scenarios = append(whole.Touched.Scenarios, scenario)
	}
}

func conclude(whole *apiv1.CheckGateResponse, allowUnchecked bool) {
	slices.Sort(whole.GetRuns())
	for _, missed := range whole.GetNotChecked() {
		missed.Allowed = missed.GetAllowed() || allowUnchecked
	}
	if unexcused(whole) || whole.GetScenarios() == 0 {
		whole.Open = false
		whole.Pending = false
	}
	whole.Pending = whole.GetPending() && !whole.GetOpen()
	needPass(whole)
}

func unexcused(whole *apiv1.CheckGateResponse) bool {
	return slices.ContainsFunc(whole.GetNotChecked(), func(missed *recordv1.NotChecked) bool { return !missed.GetAllowed() })
}

// needPass shuts a gate for a version that quarantines alone would open.
func needPass(response *apiv1.CheckGateResponse) {
	if response.GetTested() != nil && response.GetPassed() == 0 {
		response.Open = false
	}
}
