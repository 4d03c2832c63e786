package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ListErrorGroups groups the scenarios that have ended so far and did not pass.
func (a *App) ListErrorGroups(ctx context.Context, r *apiv1.ListErrorGroupsRequest) (*apiv1.ListErrorGroupsResponse, error) {
	v, err := a.see(ctx, r.GetRun(), ownScenarios)
	if err != nil {
		return nil, err
	}
	if r.GetSort() != "" && !slices.Contains(diagnose.Sorts, r.GetSort()) {
		return nil, invalid("groups are sorted by %s", strings.Join(diagnose.Sorts, ", "))
	}
	failures, err := a.store.Failures(ctx, r.GetRun(), diagnose.Explain)
	if err != nil {
		return nil, err
	}
	failures = slices.DeleteFunc(failures, func(f *apiv1.Failure) bool { return !v.shows(&apiv1.ScenarioSummary{Teams: f.GetTeams()}) })
	groups, next, err := pageOf(r, diagnose.Group(failures, r.GetSort()))
	return &apiv1.ListErrorGroupsResponse{Groups: groups, NextPageToken: next}, errors.Join(err, a.markSeen(ctx, v.run, groups))
}

func (a *App) markSeen(ctx context.Context, run *recordv1.Run, groups []*apiv1.ErrorGroup) (err error) {
	for i := 0; err == nil && i < len(groups); i++ {
		groups[i].SeenInRun, err = a.store.Seen(ctx, run.GetProject(), groups[i].GetFailures()[0].GetCause(), run.GetId())
	}
	return err
}

func (a *App) groups(ctx context.Context, run *recordv1.Run) ([]*apiv1.ErrorGroup, error) {
	failures, err := a.store.Failures(ctx, run.GetId(), diagnose.Explain)
	if err != nil {
		return nil, err
	}
	groups := diagnose.Group(failures, "")
	return groups, a.markSeen(ctx, run, groups)
}

func (a *App) traced(ctx context.Context, run int64, ordinal uint32) (t diagnose.Traced, err error) {
	t.Scenario, err = a.store.Scenario(ctx, run, ordinal)
	if err == nil {
		t.Spans, err = a.store.Spans(ctx, run, ordinal)
	}
	return t, err
}

// Diagnose returns a scenario with its trace, and if it did not pass, why.
func (a *App) Diagnose(ctx context.Context, r *apiv1.DiagnoseRequest) (*apiv1.DiagnoseResponse, error) {
	v, err := a.seeScenario(ctx, r.GetRun(), r.GetOrdinal())
	if err != nil {
		return nil, err
	}
	scenario, err := a.traced(ctx, r.GetRun(), r.GetOrdinal())
	if err != nil {
		return nil, err
	}
	n := int64(r.GetAttempt())
	attempts := scenario.GetAttempts()
	if n > int64(len(attempts)) {
		return nil, refuse(connect.CodeNotFound, "the scenario has no attempt %d", n)
	}
	if n > 0 && n < int64(len(attempts)) {
		scenario.Scenario = &recordv1.Scenario{Plan: scenario.GetPlan(), Phase: recordv1.Phase_PHASE_DONE, Status: attempts[n-1].GetStatus(), Attempts: attempts[:n]}
	}
	d := diagnose.Diagnose(scenario)
	d.Links = a.links(v.run, d)
	d.Contacts, err = a.contacts(ctx, d, r.GetRun())
	if err == nil && d.GetFailure() != nil && scenario.GetPlan().GetKey() != "" {
		err = a.addLastPass(ctx, v, scenario, d)
	}
	response := &apiv1.DiagnoseResponse{Diagnosis: d}
	if uri := scenario.GetPlan().GetUri(); err == nil && selection.IsDiagram(uri) {
		response.Diagram, err = a.store.SourceText(ctx, r.GetRun(), uri)
	}
	return response, err
}

// contacts returns those of the teams and services in a trace.
func (a *App) contacts(ctx context.Context, d *apiv1.Diagnosis, id int64) (map[string]string, error) {
	run, err := a.store.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	// Reading every manifest of a large catalog would be slow.
	run.ManifestHashes = slices.DeleteFunc(run.GetManifestHashes(), func(key string) bool {
		team, _, _ := strings.Cut(key, "/")
		return !slices.ContainsFunc(d.GetSpans(), func(s *apiv1.TraceSpan) bool { return s.GetService() == team })
	})
	manifests, err := a.store.Manifests(ctx, run)
	contacts := map[string]string{}
	for _, m := range manifests {
		contacts[m.GetTeam()] = cmp.Or(contacts[m.GetTeam()], m.GetContact())
	}
	return contacts, err
}

func (a *App) addLastPass(ctx context.Context, v runView, scenario diagnose.Traced, d *apiv1.Diagnosis) error {
	last, err := a.store.History(v.run.GetEnvironment(), v.run.GetProject()).LastPass(ctx, scenario.GetPlan().GetKey(), v.run.GetId())
	if err != nil || last == nil || !v.shows(last) {
		return err
	}
	passed, err := a.traced(ctx, last.GetRun(), last.GetOrdinal())
	if err == nil {
		d.LastPass = last.GetRun()
		d.Differences = diagnose.Differences(scenario, passed)
	}
	return err
}

// linkMargin allows for clocks that differ, and for what a component logs just after a step.
const linkMargin = 5 * time.Second

// links returns those to the step that failed, or else to the whole attempt.
func (a *App) links(run *recordv1.Run, d *apiv1.Diagnosis) (links []*apiv1.Link) {
	attempt := view.Last(d.GetScenario().GetAttempts())
	if attempt == nil {
		return nil
	}
	from := attempt.GetStarted()
	to := attempt.GetEnded()
	if step := attempt.GetSteps()[min(int(d.GetStep()), len(attempt.GetSteps())):]; d.GetFailure() != nil {
		from = cmp.Or(view.Last(step[0].GetTries()).GetStarted(), step[0].GetReached())
		to = step[0].GetEnded()
	}
	moment := config.Moment{
		Trace: d.GetTraceId(), Team: d.GetFailure().GetTeam(), Service: cmp.Or(d.GetFailure().GetService(), d.GetFailure().GetTeam()), Environment: run.GetEnvironment(),
		From: from.AsTime().Add(-linkMargin), To: cmp.Or(to, timestamppb.Now()).AsTime().Add(linkMargin),
	}
	templates := a.config.SiteOf(config.Text(run.GetEnvironment())).Links
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		links = append(links, &apiv1.Link{Name: name, Url: templates[name].Fill(moment)})
	}
	return links
}

// CompareRuns goes by the scenarios' keys, so the runs may be of different environments and projects.
func (a *App) CompareRuns(ctx context.Context, r *apiv1.CompareRunsRequest) (*apiv1.CompareRunsResponse, error) {
	first, err := a.side(ctx, r.GetFirst())
	if err != nil {
		return nil, err
	}
	second, err := a.side(ctx, r.GetSecond())
	if err != nil {
		return nil, err
	}
	all, alike := diagnose.Compare(first, second)
	differences, next, err := pageOf(r, all)
	return &apiv1.CompareRunsResponse{Differences: differences, Alike: alike, NextPageToken: next}, err
}

func (a *App) side(ctx context.Context, id int64) (side diagnose.Side, err error) {
	v, err := a.see(ctx, id, viewer)
	if err != nil {
		return side, err
	}
	if v.run.GetFinished() == nil {
		return side, refuse(connect.CodeFailedPrecondition, "run %d has not finished", id)
	}
	failures, err := a.store.Failures(ctx, id, diagnose.Explain)
	side.Failures = map[uint32]*apiv1.Failure{}
	for _, f := range failures {
		side.Failures[f.GetOrdinal()] = f
	}
	err = errors.Join(err, a.store.EachSummary(ctx, id, 0, func(s *apiv1.ScenarioSummary) bool {
		if s.GetStage() == recordv1.Stage_STAGE_SCENARIOS {
			side.Scenarios = append(side.Scenarios, s)
		}
		return true
	}))
	return side, err
}
