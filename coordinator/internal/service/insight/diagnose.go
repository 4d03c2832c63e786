package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Diagnose returns a scenario with its trace, and if it did not pass, why.
func (s *Service) Diagnose(ctx context.Context, r *apiv1.DiagnoseRequest) (*apiv1.DiagnoseResponse, error) {
	v, err := s.Guard.Scenario(ctx, r.GetRun(), r.GetOrdinal())
	if err != nil {
		return nil, err
	}
	scenario, err := s.Results.Traced(ctx, r.GetRun(), r.GetOrdinal())
	if err != nil {
		return nil, err
	}
	scenario.Scenario, err = upToAttempt(scenario.Scenario, int64(r.GetAttempt()))
	if err != nil {
		return nil, err
	}
	d := diagnose.Diagnose(scenario)
	d.Links = links(s.Rules.Links(v.Run.GetEnvironment()), v.Run, d)
	d.Contacts, err = s.contacts(ctx, d, r.GetRun())
	if err != nil {
		return nil, err
	}
	if d.GetFailure() != nil {
		d.LastPass, d.Differences, err = s.Results.SinceLastPass(ctx, v.Run, scenario, v.Shows)
		if err != nil {
			return nil, err
		}
	}
	response := &apiv1.DiagnoseResponse{Diagnosis: d}
	if uri := scenario.GetPlan().GetUri(); selection.IsDiagram(uri) {
		response.Diagram, err = s.Runs.SourceText(ctx, r.GetRun(), uri)
		if err != nil {
			return nil, err
		}
	}
	return response, nil
}

// upToAttempt returns a scenario as if it had ended with its nth attempt. 0 stands for its last.
func upToAttempt(scenario *recordv1.Scenario, n int64) (*recordv1.Scenario, error) {
	attempts := scenario.GetAttempts()
	if n > int64(len(attempts)) {
		return nil, refusal.New(connect.CodeNotFound, "the scenario has no attempt %d", n)
	}
	if n == 0 || n == int64(len(attempts)) {
		return scenario, nil
	}
	return &recordv1.Scenario{Plan: scenario.GetPlan(), Phase: recordv1.Phase_PHASE_DONE, Status: attempts[n-1].GetStatus(), Attempts: attempts[:n]}, nil
}

// contacts returns those of the teams and services in a trace.
func (s *Service) contacts(ctx context.Context, d *apiv1.Diagnosis, id int64) (map[string]string, error) {
	run, err := s.Runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	// Reading every manifest of a large catalog would be slow.
	run.ManifestHashes = slices.DeleteFunc(run.GetManifestHashes(), func(key string) bool {
		team, _, _ := strings.Cut(key, "/")
		return !slices.ContainsFunc(d.GetSpans(), func(s *apiv1.TraceSpan) bool { return s.GetService() == team })
	})
	manifests, err := s.Manifests.OfRun(ctx, run)
	if err != nil {
		return nil, err
	}
	contacts := map[string]string{}
	for _, m := range manifests {
		contacts[m.GetTeam()] = cmp.Or(contacts[m.GetTeam()], m.GetContact())
	}
	return contacts, nil
}

// linkMargin allows for clocks that differ, and for what a component logs just after a step.
const linkMargin = 5 * time.Second

// links returns those to the step that failed, or else to the whole attempt.
func links(templates map[string]config.Link, run *recordv1.Run, d *apiv1.Diagnosis) []*apiv1.Link {
	attempt := view.Last(d.GetScenario().GetAttempts())
	if attempt == nil {
		return nil
	}
	from := attempt.GetStarted()
	to := attempt.GetEnded()
	failure := d.GetFailure()
	if failure != nil {
		step := attempt.GetSteps()[d.GetStep()]
		from = cmp.Or(view.Last(step.GetTries()).GetStarted(), step.GetReached())
		to = step.GetEnded()
	}
	moment := config.Moment{
		Trace: d.GetTraceId(), Team: failure.GetTeam(), Service: cmp.Or(failure.GetService(), failure.GetTeam()), Environment: run.GetEnvironment(),
		From: from.AsTime().Add(-linkMargin), To: cmp.Or(to, timestamppb.Now()).AsTime().Add(linkMargin),
	}
	var all []*apiv1.Link
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		all = append(all, &apiv1.Link{Name: name, Url: templates[name].Fill(moment)})
	}
	return all
}
